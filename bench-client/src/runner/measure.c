/* The order of a run: the probe, the passes, and the benchmarks. */
#include <inttypes.h>
#include <string.h>

#include "benchmarks/benchmark.h"
#include "core/arithmetic.h"
#include "runner/schedule.h"
#include "runner/stages.h"

constexpr uint64_t MIN_TEST_AREA_BYTES = 16 * MIB;

void measurement_compute_verdict(struct measurement *measurement, uint32_t logical_sector_bytes,
				 bool synchronous)
{
	struct evidence evidence = { .passes = measurement->passes,
				     .pass_count = measurement->pass_count,
				     .samples = measurement->samples,
				     .sample_count = measurement->sample_count,
				     .logical_sector_bytes = logical_sector_bytes,
				     .caveats = measurement->caveats,
				     .synchronous = synchronous };
	verdict_compute(&evidence, &measurement->verdict);
	for (size_t i = 0; i < BENCHMARK_COUNT; i++) {
		struct benchmark_result *result = &measurement->results[i];
		if (BENCHMARKS[i]->compute_finding)
			result->finding = BENCHMARKS[i]->compute_finding(result);
	}
}

static void update_verdict(const struct io_context *io)
{
	measurement_compute_verdict(io->measurement, io->device->logical_sector_bytes,
				    io->request->synchronous);
}

static int check_test_area_size(struct run_context *context, const struct schedule *schedule)
{
	uint64_t usable_bytes = context->area.total_bytes;
	uint64_t pass_span_bytes = STEPS_PER_SIZE * context->io.request->pass_bytes;
	if (usable_bytes < MIN_TEST_AREA_BYTES)
		return error_set(context->io.error, -ERANGE,
				 "the target is too small: %" PRIu64
				 " MiB of it can be used, and a test needs %" PRIu64 " MiB",
				 usable_bytes / MIB, MIN_TEST_AREA_BYTES / MIB);
	if (schedule->method == METHOD_EXACT && usable_bytes < pass_span_bytes)
		return error_set(context->io.error, -ERANGE,
				 "the target is too small: a pass spans %" PRIu64
				 " MiB, and %" PRIu64 " MiB can be used; -t %" PRIu64 "M would fit",
				 pass_span_bytes / MIB, usable_bytes / MIB,
				 usable_bytes / STEPS_PER_SIZE / MIB);
	return 0;
}

static int run_passes(struct run_context *context, const struct schedule *schedule)
{
	struct measurement *measurement = context->io.measurement;
	size_t count = schedule_plan_passes(schedule, &measurement->verdict, measurement->passes);
	/* Drop the sweep's sizes that exceed -t. */
	while (count && measurement->passes[count - 1].size > context->io.request->pass_bytes)
		count--;
	measurement->pass_count = count;
	if (!count)
		return 0;
	return schedule->method == METHOD_EXACT ? run_exact_passes(context)
						: run_adaptive_passes(context);
}

static int run_benchmarks(struct run_context *context, unsigned tests)
{
	struct benchmark_result *results = context->io.measurement->results;
	int status = 0;
	for (int phase = PHASE_FIRST; phase <= PHASE_LAST; phase++)
		for (size_t i = 0; i < BENCHMARK_COUNT && !status; i++)
			if (tests & 1u << i && BENCHMARKS[i]->phase == phase && BENCHMARKS[i]->run)
				status = BENCHMARKS[i]->run(context, &results[i]);
	return status;
}

static int run_schedule(struct run_context *context, const struct schedule *schedule)
{
	struct measurement *measurement = context->io.measurement;
	int status = check_test_area_size(context, schedule);
	if (!status && schedule->timeout_ns) {
		status = run_probe(context, schedule->timeout_ns);
		update_verdict(&context->io);
		if (!status && measurement->verdict.outcome == OUTCOME_NO_PENALTY)
			status = run_disk_checks(context);
	}
	if (!status)
		status = run_passes(context, schedule);
	if (!status && schedule->method == METHOD_EXACT && schedule->access == DEVICE_DESTROY)
		status = run_blank_check(context);
	/* Collected before the benchmarks, whose conditions do not affect the verdict. */
	measurement->caveats = get_run_caveats(context);
	if (!status)
		status = run_benchmarks(context, schedule->tests);
	if (!status)
		update_verdict(&context->io);
	return status;
}

int measure_drive(struct device *device, const struct measure_request *request,
		  struct measurement *measurement, struct error *error)
{
	memset(measurement, 0, sizeof *measurement);
	int status = measure_validate_request(request, device->logical_sector_bytes, error);
	if (status)
		return status;
	struct schedule schedule =
		schedule_create(request, device->access, device->logical_sector_bytes);
	struct run_context context = { .io = { .device = device,
					       .request = request,
					       .measurement = measurement,
					       .error = error,
					       .access = schedule.access } };
	status = io_context_init(&context.io);
	if (status)
		return status;
	test_area_init(&context.area, &context.io,
		       max_i64(MIB, STEPS_PER_SIZE * schedule.max_size_bytes),
		       schedule_estimate_area_bytes(&schedule, request));
	status = run_schedule(&context, &schedule);
	test_area_destroy(&context.area);
	io_context_destroy(&context.io);
	if (status)
		*measurement = (struct measurement){ .written_bytes = measurement->written_bytes };
	return status;
}
