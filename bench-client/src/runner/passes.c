/* Times the planned passes: each whole and in order, or interleaved until each rate converges. */
#include <stdlib.h>

#include "core/arithmetic.h"
#include "runner/random.h"
#include "runner/stages.h"

/* A batch starts with the write cache empty and ends by draining it, which can cost a hard drive
 * hundreds of milliseconds. So each batch of a pass is twice as long as the one before, until that
 * no longer changes its rate. */
constexpr uint64_t FIRST_BATCH_NS = 320 * MILLISECOND_NS;
constexpr uint64_t FIRST_BATCH_BYTES = 8 * MIB;
constexpr unsigned MAX_BATCHES = 4;
/* Two rates agree if the later is at most this much faster, or slower. */
constexpr double MAX_SPEEDUP = 1.055;
constexpr double MIN_SPEEDUP = 0.92;

/* Sets pass->operation, and returns a batch of the pass with a count of 0. */
static struct batch start_pass(const struct io_context *io, struct pass *pass,
			       struct histogram *histogram)
{
	pass->operation = io->access == DEVICE_READ ? OPERATION_READ : OPERATION_WRITE;
	return (struct batch){ .operation = pass->operation,
			       .size = pass->size,
			       .offset = pass->offset,
			       .step = pass->step,
			       .synchronous = io->request->synchronous,
			       .histogram = histogram };
}

/* Runs the batch and adds its count and time to *pass. */
static int extend_pass(struct run_context *context, struct pass *pass, const struct batch *batch,
		       uint64_t *elapsed_ns)
{
	int status = batch_run(context, batch, elapsed_ns);
	if (status)
		return status;
	pass->count += batch->count;
	pass->elapsed_ns += *elapsed_ns;
	pass->latency = histogram_get_latency(batch->histogram);
	return 0;
}

static int run_exact_pass(struct run_context *context, struct pass *pass)
{
	struct histogram histogram = {};
	struct batch batch = start_pass(&context->io, pass, &histogram);
	uint64_t request_count = context->io.request->pass_bytes / pass->size, elapsed_ns;
	int status = 0;
	batch.is_mib_aligned = true;
	/* One batch, unless the pass spans more than --rewrite holds in memory. */
	while (!status && pass->count < request_count) {
		batch.count = min_i64(request_count - pass->count,
				      test_area_get_max_range_bytes(&context->area) / pass->step);
		status = extend_pass(context, pass, &batch, &elapsed_ns);
	}
	return status;
}

int run_exact_passes(struct run_context *context)
{
	struct measurement *measurement = context->io.measurement;
	uint64_t request_count = 0;
	int status = 0;
	for (size_t i = 0; i < measurement->pass_count; i++)
		request_count += context->io.request->pass_bytes / measurement->passes[i].size;
	io_start_stage(&context->io, "timing the passes", request_count, 0);
	for (size_t i = 0; i < measurement->pass_count && !status; i++)
		status = run_exact_pass(context, &measurement->passes[i]);
	return status;
}

/* The progress of an adaptive pass. */
struct pass_state {
	struct batch batch;
	struct histogram histogram;
	unsigned batch_count;
	uint64_t issued_count; /* including the batches that were discarded */
	bool is_finished;
};

static uint64_t get_first_batch_bytes(const struct measure_request *request, uint64_t size_bytes)
{
	return clamp_i64(request->pass_bytes / 3, size_bytes, FIRST_BATCH_BYTES);
}

uint64_t get_max_adaptive_pass_bytes(const struct measure_request *request, uint64_t size_bytes)
{
	uint64_t batch_bytes = get_first_batch_bytes(request, size_bytes);
	return CALIBRATION_FACTOR * batch_bytes +
	       min_i64(request->pass_bytes, batch_bytes << MAX_BATCHES);
}

/* Adds the latest batch to *pass. If it was faster than those before, they had not reached the
 * sustained rate, and it replaces them. Returns whether the rates agreed. */
static bool merge_batch(struct pass *pass, struct pass_state *state, const struct pass *latest)
{
	double speedup = pass->count ? (double)latest->count * pass->elapsed_ns /
					       ((double)pass->count * latest->elapsed_ns)
				     : 0;
	if (speedup > MAX_SPEEDUP && latest->count >= pass->count)
		pass->count = pass->elapsed_ns = 0;
	pass->count += latest->count;
	pass->elapsed_ns += latest->elapsed_ns;
	pass->latency = histogram_get_latency(&state->histogram);
	return speedup <= MAX_SPEEDUP && speedup >= MIN_SPEEDUP;
}

static int run_next_batch(struct run_context *context, struct pass_state *state, struct pass *pass)
{
	const struct measure_request *request = context->io.request;
	struct batch *batch = &state->batch;
	if (!state->batch_count)
		*batch = start_pass(&context->io, pass, &state->histogram);
	uint64_t first_bytes = get_first_batch_bytes(request, pass->size);
	uint64_t max_count = batch_get_max_count(context, batch, first_bytes << state->batch_count);
	int status =
		state->batch_count ? 0 : batch_calibrate(context, batch, FIRST_BATCH_NS, max_count);
	if (status)
		return status;
	uint64_t total_count = request->pass_bytes / pass->size;
	batch->count = min_i64(min_i64(batch->count, max_count), total_count - state->issued_count);
	struct pass latest = { .count = batch->count };
	status = batch_run(context, batch, &latest.elapsed_ns);
	if (status)
		return status;
	state->issued_count += batch->count;
	state->batch_count++;
	/* A batch that fell far short of its planned time proves nothing. */
	bool is_long = batch->count == max_count || latest.elapsed_ns >= FIRST_BATCH_NS;
	state->is_finished = (merge_batch(pass, state, &latest) && is_long) ||
			     state->batch_count == MAX_BATCHES ||
			     state->issued_count == total_count;
	batch->count = max_i64(batch_scale_count(batch, latest.elapsed_ns,
						 FIRST_BATCH_NS << state->batch_count, total_count),
			       batch->count + 1);
	return 0;
}

/* Runs one batch of each unfinished pass, in random order so that drift affects all equally. */
static int run_round(struct run_context *context, struct pass_state *states, bool *is_finished)
{
	struct io_context *io = &context->io;
	size_t order[MAX_PASSES], pass_count = io->measurement->pass_count;
	random_permute(&io->random_state, order, pass_count);
	*is_finished = true;
	for (size_t i = 0; i < pass_count; i++) {
		struct pass *pass = &io->measurement->passes[order[i]];
		if (states[order[i]].is_finished)
			continue;
		*is_finished = false;
		int status = run_next_batch(context, &states[order[i]], pass);
		if (status)
			return status;
	}
	return 0;
}

int run_adaptive_passes(struct run_context *context)
{
	size_t pass_count = context->io.measurement->pass_count;
	struct pass_state *states = calloc(pass_count, sizeof *states);
	if (!states)
		return error_set(context->io.error, -ENOMEM,
				 "cannot allocate memory for %zu passes", pass_count);
	io_start_stage(&context->io, "timing the passes", 0, pass_count * 4 * FIRST_BATCH_NS);
	int status = 0;
	for (bool is_finished = false; !is_finished && !status;)
		status = run_round(context, states, &is_finished);
	free(states);
	return status;
}
