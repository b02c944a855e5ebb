#include "runner/workload.h"

#include <string.h>

#include "core/arithmetic.h"
#include "runner/access_pattern.h"
#include "runner/io_queue.h"
#include "runner/rate_estimator.h"

constexpr uint64_t INSPECTED_BYTES = 4 * KIB;

/* A workload in progress. */
struct workload_state {
	struct run_context *context;
	const struct workload *workload;
	struct workload_result *result;
	uint64_t deadline_ns;
	uint64_t timing_start_ns; /* the end of the warm-up */
	uint64_t completed_count;
	bool is_timing, is_ending;
	struct histogram histogram;
	struct rate_estimator estimator;
};

bool is_blank_block(const unsigned char *data, uint64_t size_bytes)
{
	return (data[0] == 0x00 || data[0] == 0xff) &&
	       memcmp(data, data + 1, min_i64(size_bytes, INSPECTED_BYTES) - 1) == 0;
}

static uint64_t take_next_position(struct workload_state *state)
{
	const struct workload *workload = state->workload;
	return workload->get_position(workload->pattern, state->result->issued_count++) %
	       state->context->area.total_bytes;
}

static bool can_issue_request(const struct workload_state *state)
{
	return !state->is_ending && state->result->issued_count < state->workload->max_count;
}

static void start_timing(struct workload_state *state, uint64_t now_ns)
{
	state->is_timing = true;
	state->timing_start_ns = state->estimator.interval_start_ns = now_ns;
}

static void record_completion(struct workload_state *state, const unsigned char *data,
			      uint64_t latency_ns)
{
	state->completed_count++;
	if (state->workload->operation == WORKLOAD_READ)
		state->result->blank_count += is_blank_block(data, state->workload->size_bytes);
	if (state->is_timing)
		histogram_add(&state->histogram, latency_ns);
}

/* Advances from the warm-up to timing to the end. Call it after the completions at now_ns. */
static void update_phase(struct workload_state *state, uint64_t now_ns)
{
	const struct workload *workload = state->workload;
	bool is_late = now_ns >= state->deadline_ns;
	if (!state->is_timing) {
		if (!state->is_ending &&
		    (state->completed_count >= workload->warm_up_count || is_late))
			start_timing(state, now_ns);
		return;
	}
	state->result->elapsed_ns = now_ns - state->timing_start_ns;
	state->is_ending |= is_late || (workload->stops_when_stable &&
					rate_estimator_update(&state->estimator, now_ns,
							      state->histogram.count));
	/* A draining queue is shallower than queue_depth. Writes count, since the flush does. */
	if (state->is_ending && workload->operation == WORKLOAD_READ)
		state->is_timing = false;
}

static int run_unqueued(struct workload_state *state, uint64_t now_ns)
{
	struct io_context *io = &state->context->io;
	struct test_area *area = &state->context->area;
	const struct workload *workload = state->workload;
	while (can_issue_request(state)) {
		uint64_t position = take_next_position(state), start_ns = now_ns;
		int status =
			workload->operation == WORKLOAD_READ
				? io_read(io, io->read_buffer, test_area_get_offset(area, position),
					  workload->size_bytes)
				: test_area_write(area, position, workload->size_bytes);
		if (!status && workload->operation == WORKLOAD_SYNC_WRITE)
			status = io_flush(io);
		if (status)
			return status;
		now_ns = io_get_time_ns(io);
		record_completion(state, io->read_buffer, now_ns - start_ns);
		update_phase(state, now_ns);
	}
	return 0;
}

static int submit_next_request(struct workload_state *state, struct io_queue *queue, uint32_t slot)
{
	return io_queue_submit(
		queue, slot,
		test_area_get_offset(&state->context->area, take_next_position(state)));
}

/* Refills each slot as soon as its request completes. The clock is read once for each wait. */
static int keep_queue_full(struct workload_state *state, struct io_queue *queue, uint64_t now_ns)
{
	uint64_t submitted_ns[MAX_QUEUE_DEPTH];
	struct queue_completion completions[MAX_QUEUE_DEPTH];
	int free_count = state->workload->queue_depth;
	for (int i = 0; i < free_count; i++)
		completions[i].slot = i;
	for (;;) {
		for (int i = 0; i < free_count && can_issue_request(state); i++) {
			submitted_ns[completions[i].slot] = now_ns;
			int status = submit_next_request(state, queue, completions[i].slot);
			if (status)
				return status;
		}
		if (queue->in_flight_count == 0)
			return 0;
		free_count = io_queue_wait(queue, completions);
		if (free_count < 0)
			return free_count;
		now_ns = io_get_time_ns(queue->io);
		for (int i = 0; i < free_count; i++)
			record_completion(state, io_queue_get_buffer(queue, completions[i].slot),
					  now_ns - submitted_ns[completions[i].slot]);
		update_phase(state, now_ns);
	}
}

/* `queue` is nullptr at a depth of 1. */
static int time_requests(struct workload_state *state, struct io_queue *queue)
{
	struct io_context *io = &state->context->io;
	uint64_t now_ns = io_get_time_ns(io);
	state->deadline_ns = now_ns + state->workload->timeout_ns;
	if (state->workload->warm_up_count == 0)
		start_timing(state, now_ns);
	int status = queue ? keep_queue_full(state, queue, now_ns) : run_unqueued(state, now_ns);
	if (!status && state->workload->operation == WORKLOAD_WRITE) {
		status = io_flush(io);
		state->result->elapsed_ns = io_get_time_ns(io) - state->timing_start_ns;
	}
	return status;
}

int workload_run(struct run_context *context, const struct workload *workload,
		 struct workload_result *result)
{
	*result = (struct workload_result){};
	struct workload_state state = { .context = context,
					.workload = workload,
					.result = result };
	struct io_queue queue;
	bool is_queued = workload->queue_depth > 1;
	int status = is_queued ? io_queue_open(&queue, &context->io,
					       workload->operation != WORKLOAD_READ,
					       workload->queue_depth, workload->size_bytes)
			       : 0;
	if (status)
		return status;
	uint64_t external_bytes = io_get_external_bytes(&context->io);
	status = time_requests(&state, is_queued ? &queue : nullptr);
	if (is_queued)
		io_queue_close(&queue);
	result->external_bytes = max_i64(io_get_external_bytes(&context->io) - external_bytes, 0);
	result->count = state.histogram.count;
	result->elapsed_ns = max_i64(result->elapsed_ns, 1);
	result->latency = histogram_get_latency(&state.histogram);
	return status;
}

int workload_run_uncached(struct run_context *context, const struct batch *batch,
			  uint64_t timeout_ns, uint64_t max_bytes, struct pass *pass)
{
	struct access_pattern pattern = {
		.slot_bytes = batch->step,
		.slot_count = batch_get_max_count(context, batch, max_bytes),
	};
	struct workload workload = {
		.operation = batch->operation == OPERATION_READ ? WORKLOAD_READ
			     : batch->synchronous		? WORKLOAD_SYNC_WRITE
								: WORKLOAD_WRITE,
		.size_bytes = batch->size,
		.queue_depth = 1,
		.get_position = get_sequential_position,
		.pattern = &pattern,
		.max_count = pattern.slot_count,
		.timeout_ns = timeout_ns,
	};
	struct workload_result result = {};
	int status = test_area_allocate_range(&context->area, pattern.slot_count * batch->step, MIB,
					      &pattern.start_position);
	if (!status)
		status = workload_run(context, &workload, &result);
	*pass = (struct pass){ .operation = batch->operation,
			       .count = result.count,
			       .size = batch->size,
			       .step = batch->step,
			       .elapsed_ns = result.elapsed_ns,
			       .latency = result.latency };
	return status;
}
