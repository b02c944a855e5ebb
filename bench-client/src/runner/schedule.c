#include "runner/schedule.h"

#include <inttypes.h>

#include "benchmarks/benchmark.h"
#include "core/arithmetic.h"
#include "core/probe.h"
#include "runner/stages.h"

constexpr uint64_t MAX_PASS_BYTES = 512 * GIB;
constexpr uint64_t MIN_SUSTAINED_BYTES = 64 * MIB;
constexpr uint64_t MAX_SUSTAINED_BYTES = 16 * KIB * GIB;
constexpr uint64_t PROBE_AREA_BYTES = 256 * MIB;
constexpr uint64_t BENCH_AREA_BYTES = 240 * MIB;
constexpr uint64_t RUN_AREA_BYTES = 512 * MIB;

struct measure_request measure_get_defaults(enum measure_method method)
{
	return (struct measure_request){ .method = method,
					 .tests = TESTS_DEFAULT,
					 .pass_bytes = 128 * MIB,
					 .sustained_bytes = 4 * GIB };
}

/* Returns the flags of the requested benchmarks that the target supports. */
static unsigned select_tests(const struct measure_request *request, enum device_access access,
			     bool is_read_only)
{
	bool includes_defaults = request->tests & TESTS_DEFAULT &&
				 (request->method == METHOD_ADAPTIVE ||
				  (request->method == METHOD_PROBE && is_read_only));
	unsigned tests = 0;
	for (size_t i = 0; i < BENCHMARK_COUNT; i++) {
		const struct benchmark *benchmark = BENCHMARKS[i];
		bool is_requested =
			request->tests & 1u << i || (includes_defaults && benchmark->is_default);
		if (benchmark->is_bench_only || request->method == METHOD_BENCH)
			is_requested = benchmark->is_bench_only && request->method == METHOD_BENCH;
		if (is_requested && !(benchmark->needs_write && is_read_only) &&
		    !(benchmark->needs_whole_device && access == DEVICE_SCRATCH))
			tests |= 1u << i;
	}
	return tests;
}

struct schedule schedule_create(const struct measure_request *request, enum device_access access,
				uint32_t logical_sector_bytes)
{
	struct schedule schedule = {
		.method = request->method,
		.access = request->read_only ? DEVICE_READ : access,
		.logical_sector_bytes = logical_sector_bytes,
		.min_size_bytes = request->min_size_bytes,
		.max_size_bytes = request->max_size_bytes,
	};
	/* Each default size is clamped to the other size, if that was set. */
	if (!schedule.max_size_bytes)
		schedule.max_size_bytes =
			max_i64(16 * logical_sector_bytes, request->min_size_bytes);
	if (!schedule.min_size_bytes)
		schedule.min_size_bytes =
			min_i64(2 * logical_sector_bytes, schedule.max_size_bytes);
	schedule.tests = select_tests(request, access, schedule.access == DEVICE_READ);
	if (schedule.access != DEVICE_READ && request->method != METHOD_EXACT &&
	    request->method != METHOD_BENCH)
		schedule.timeout_ns =
			request->timeout_ns ? request->timeout_ns : PROBE_DEFAULT_TIMEOUT_NS;
	return schedule;
}

size_t schedule_plan_passes(const struct schedule *schedule, const struct verdict *probe_verdict,
			    struct pass passes[static MAX_PASSES])
{
	struct plan plan = { passes, 0, schedule->logical_sector_bytes };
	if (schedule->method == METHOD_EXACT || schedule->method == METHOD_ADAPTIVE)
		plan_add_matrix(&plan, schedule->min_size_bytes, schedule->max_size_bytes);
	for (size_t i = 0; i < BENCHMARK_COUNT; i++)
		if (schedule->tests & 1u << i && BENCHMARKS[i]->plan_passes)
			BENCHMARKS[i]->plan_passes(&plan, probe_verdict);
	return plan.count;
}

uint64_t schedule_estimate_area_bytes(const struct schedule *schedule,
				      const struct measure_request *request)
{
	if (schedule->method == METHOD_BENCH)
		return BENCH_AREA_BYTES;
	if (schedule->method == METHOD_PROBE && !schedule->tests)
		return PROBE_AREA_BYTES;
	if (schedule->method != METHOD_EXACT || schedule->tests)
		return RUN_AREA_BYTES;
	struct pass passes[MAX_PASSES];
	uint64_t pass_span_bytes = (STEPS_PER_SIZE * request->pass_bytes + MIB - 1) / MIB * MIB;
	return schedule_plan_passes(schedule, &(struct verdict){}, passes) * pass_span_bytes;
}

/* Accepts 0, which selects the default size. */
static int validate_pass_size(const char *option, uint64_t size_bytes,
			      uint32_t logical_sector_bytes, struct error *error)
{
	if (size_bytes && (!is_power_of_two(size_bytes) || size_bytes < logical_sector_bytes ||
			   size_bytes > MAX_PASS_SIZE_BYTES))
		return error_set(error, -EINVAL,
				 "%s must be a power of two, from one logical sector (%" PRIu32
				 " bytes) to 1 MiB, got %" PRIu64,
				 option, logical_sector_bytes, size_bytes);
	return 0;
}

int measure_validate_request(const struct measure_request *request, uint32_t logical_sector_bytes,
			     struct error *error)
{
	if (!is_power_of_two(logical_sector_bytes) || logical_sector_bytes < 512 ||
	    logical_sector_bytes > MAX_LOGICAL_BYTES)
		return error_set(error, -EINVAL,
				 "the logical sector size must be a power of two from 512 bytes to "
				 "32 KiB, got %" PRIu32,
				 logical_sector_bytes);
	if (validate_pass_size("the smallest size (-l)", request->min_size_bytes,
			       logical_sector_bytes, error) ||
	    validate_pass_size("the largest size (-h)", request->max_size_bytes,
			       logical_sector_bytes, error))
		return -EINVAL;
	struct schedule schedule = schedule_create(request, DEVICE_DESTROY, logical_sector_bytes);
	if (schedule.min_size_bytes > schedule.max_size_bytes)
		return error_set(error, -EINVAL,
				 "the smallest size (-l) is above the largest (-h): %" PRIu64
				 " > %" PRIu64,
				 schedule.min_size_bytes, schedule.max_size_bytes);
	if (request->pass_bytes < schedule.max_size_bytes || request->pass_bytes > MAX_PASS_BYTES)
		return error_set(error, -EINVAL,
				 "the total of a pass (-t) must be from the largest size (-h) to "
				 "512 GiB, got %" PRIu64,
				 request->pass_bytes);
	if (request->tests & TEST_SUSTAINED && (request->sustained_bytes < MIN_SUSTAINED_BYTES ||
						request->sustained_bytes > MAX_SUSTAINED_BYTES))
		return error_set(error, -EINVAL,
				 "--sustained must be from 64 MiB to 16 TiB, got %" PRIu64,
				 request->sustained_bytes);
	return 0;
}

static uint64_t get_max_write_bytes(const struct schedule *schedule,
				    const struct measure_request *request)
{
	struct verdict probe_verdict = {};
	uint64_t write_bytes = 0;
	if (schedule->timeout_ns) {
		/* The worst case: a large unit at an unusual offset adds the most passes. */
		probe_verdict.unit_bytes = MAX_UNIT_BYTES;
		probe_verdict.aligned_offset_bytes = schedule->logical_sector_bytes;
		write_bytes = get_max_probe_bytes(schedule->access, schedule->timeout_ns);
	}
	struct pass passes[MAX_PASSES];
	size_t pass_count = schedule_plan_passes(schedule, &probe_verdict, passes);
	for (size_t i = 0; i < pass_count; i++)
		write_bytes += schedule->method == METHOD_EXACT
				       ? request->pass_bytes
				       : get_max_adaptive_pass_bytes(request, passes[i].size);
	for (size_t i = 0; i < BENCHMARK_COUNT; i++)
		if (schedule->tests & 1u << i && BENCHMARKS[i]->get_max_write_bytes)
			write_bytes += BENCHMARKS[i]->get_max_write_bytes(request);
	return write_bytes;
}

struct measure_requirements measure_get_requirements(const struct measure_request *request,
						     enum device_access access,
						     uint32_t logical_sector_bytes)
{
	struct schedule schedule = schedule_create(request, access, logical_sector_bytes);
	/* Above RUN_AREA_BYTES, evicting the cache periodically is cheaper than a larger file. */
	uint64_t area_bytes =
		min_i64(schedule_estimate_area_bytes(&schedule, request), RUN_AREA_BYTES);
	if (schedule.method == METHOD_EXACT)
		area_bytes = max_i64(area_bytes, STEPS_PER_SIZE * request->pass_bytes + 32 * MIB);
	bool is_bench = schedule.method == METHOD_BENCH;
	uint64_t eviction_bytes = is_bench ? CACHE_EVICTION_BYTES : MIN_EVICTION_BYTES;
	uint64_t reserve_bytes = schedule.access == DEVICE_SCRATCH && !is_bench
					 ? MAX_EVICTION_BYTES - eviction_bytes
					 : 0;
	return (struct measure_requirements){
		.test_area_bytes = area_bytes / MIB * MIB + eviction_bytes,
		.reserve_bytes = reserve_bytes,
		.write_bytes = schedule.access == DEVICE_READ
				       ? 0
				       : get_max_write_bytes(&schedule, request) + reserve_bytes,
	};
}
