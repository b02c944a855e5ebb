/* Runs the rounds that core/probe.h plans. */
#include "core/arithmetic.h"
#include "core/probe.h"
#include "runner/random.h"
#include "runner/stages.h"

/* A preliminary search tries each comparison about twice. */
constexpr uint64_t PRELIMINARY_ROUNDS = 2 * MAX_COMPARISONS;
constexpr uint64_t PRELIMINARY_TIMEOUT_NS = SECOND_NS / 2;

static int run_round(struct run_context *context, const struct sample *batches, size_t batch_count)
{
	struct measurement *measurement = context->io.measurement;
	uint64_t max_span_bytes = test_area_get_max_range_bytes(&context->area);
	size_t order[MAX_ROUND_BATCHES];
	/* The sequential test's error rate depends on this shuffle. */
	random_permute(&context->io.random_state, order, batch_count);
	for (size_t i = 0; i < batch_count; i++) {
		struct sample *sample = &measurement->samples[measurement->sample_count++];
		*sample = batches[order[i]];
		sample->count = min_i64(sample->count, max_span_bytes / sample->step);
		struct batch batch = { .operation = OPERATION_WRITE,
				       .size = sample->size,
				       .offset = sample->offset,
				       .step = sample->step,
				       .count = sample->count };
		int status = batch_run(context, &batch, &sample->elapsed_ns);
		if (status)
			return status;
	}
	return 0;
}

/* Replaces the measurement's samples with those of a new search. */
static int run_search(struct run_context *context, uint64_t timeout_ns, uint64_t max_search_rounds,
		      bool *is_penalty_found)
{
	struct measurement *measurement = context->io.measurement;
	struct probe probe;
	probe_init(&probe, context->io.device->logical_sector_bytes, timeout_ns);
	measurement->sample_count = 0;
	int status = 0;
	while (!status) {
		struct sample batches[MAX_ROUND_BATCHES];
		size_t batch_count = probe_plan_round(&probe, measurement->samples,
						      measurement->sample_count, batches);
		if (!batch_count ||
		    (probe.stage == PROBE_COMPARING && probe.round_count >= max_search_rounds))
			break;
		status = run_round(context, batches, batch_count);
		if (context->caveats & CAVEAT_IGNORED_FLUSH && probe.stage == PROBE_COMPARING &&
		    probe.elapsed_ns > timeout_ns)
			break;
	}
	*is_penalty_found = sequential_test_is_accepted(&probe.test);
	return status;
}

int run_probe(struct run_context *context, uint64_t timeout_ns)
{
	struct io_context *io = &context->io;
	bool is_penalty_found = false;
	io_start_stage(io, "probing", 0, timeout_ns);
	/* A full write cache hides an ignored flush, so check before the probe fills it. */
	int status = run_flush_check(context);
	/* Unless reads wait for a platter, the area may be blank, and then has no penalty. Writing
	 * it first is only worth the wear if a short search finds none. */
	if (!status && io->access == DEVICE_DESTROY &&
	    2 * context->slow_read_count < context->read_count) {
		status = run_search(context, PRELIMINARY_TIMEOUT_NS, PRELIMINARY_ROUNDS,
				    &is_penalty_found);
		if (status || is_penalty_found)
			return status;
		test_area_require_written(&context->area);
		io_start_stage(io, "probing", 0, timeout_ns);
		status = run_flush_check(context);
	}
	if (!status)
		status = run_search(context, timeout_ns, UINT64_MAX, &is_penalty_found);
	/* Check again, since writing the test area may have filled the cache the first time. */
	return status || is_penalty_found ? status : run_flush_check(context);
}

uint64_t get_max_probe_bytes(enum device_access access, uint64_t timeout_ns)
{
	uint64_t write_bytes = probe_get_max_write_bytes(timeout_ns) + MAX_CHECK_BYTES;
	if (access == DEVICE_DESTROY)
		write_bytes += probe_get_max_write_bytes(PRELIMINARY_TIMEOUT_NS) +
			       2 * MAX_WINDOW_BYTES + MAX_EVICTION_BYTES;
	return write_bytes;
}
