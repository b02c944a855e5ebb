/* io_queue.h: io_read() and io_write() with several requests in flight. Each int function returns
 * a negative errno on failure, with io->error set. */
#pragma once
#include "runner/io_context.h"

struct io_queue {
	struct io_context *io;
	struct queue_config config;
	uint64_t offsets_bytes[MAX_QUEUE_DEPTH]; /* of each slot's latest request */
	uint32_t in_flight_count;
};

/* Uses the request's engine, or else io_uring if it works and threads if not, and stores the
 * choice in the measurement. Writes are test data, so they fail under DEVICE_REWRITE. */
[[nodiscard]] int io_queue_open(struct io_queue *queue, struct io_context *io, bool is_write,
				uint32_t depth, uint32_t request_bytes);
/* Waits for the requests in flight, and discards their results. If the wait fails, the buffers
 * are deliberately leaked. */
void io_queue_close(struct io_queue *queue);

[[nodiscard]] int io_queue_submit(struct io_queue *queue, uint32_t slot, uint64_t offset_bytes);
/* Returns the number of completions stored. Fails if any of those requests did. */
[[nodiscard]] int io_queue_wait(struct io_queue *queue,
				struct queue_completion completions[static MAX_QUEUE_DEPTH]);

static inline unsigned char *io_queue_get_buffer(const struct io_queue *queue, uint32_t slot)
{
	return queue->config.buffers + (size_t)slot * queue->config.request_bytes;
}
