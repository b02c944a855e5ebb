#include "runner/io_queue.h"

#include <stdlib.h>
#include <string.h>

#include "runner/random.h"

static int open_engine(struct io_queue *queue, enum queue_engine engine)
{
	struct device *device = queue->io->device;
	queue->config.engine = queue->io->measurement->engine = engine;
	return device->ops->open_queue(device, &queue->config);
}

int io_queue_open(struct io_queue *queue, struct io_context *io, bool is_write, uint32_t depth,
		  uint32_t request_bytes)
{
	*queue = (struct io_queue){
		.io = io,
		.config = { .is_write = is_write, .depth = depth, .request_bytes = request_bytes },
	};
	uint64_t buffer_bytes = (uint64_t)depth * request_bytes;
	int status = io_allocate_buffer(io, buffer_bytes, &queue->config.buffers);
	if (status)
		return status;
	/* For reads too, so that no page fault is timed. */
	for (size_t i = 0; i < buffer_bytes / sizeof(uint64_t); i++)
		((uint64_t *)queue->config.buffers)[i] = random_next(&io->random_state);

	enum queue_engine engine = io->request->engine;
	status = open_engine(queue, engine ? engine : ENGINE_IO_URING);
	if (status && !engine)
		status = open_engine(queue, ENGINE_THREADS);
	if (!status)
		return 0;
	free(queue->config.buffers);
	return error_set(io->error, status, "the %s engine cannot start: %s",
			 ENGINE_NAMES[queue->config.engine], strerror(-status));
}

void io_queue_close(struct io_queue *queue)
{
	struct device *device = queue->io->device;
	struct queue_completion completions[MAX_QUEUE_DEPTH];
	while (queue->in_flight_count > 0) {
		int count = device->ops->wait(device, completions);
		if (count < 0)
			break;
		queue->in_flight_count -= count;
	}
	device->ops->close_queue(device);
	/* Closing a ring does not wait for its requests, which may still access the buffers. */
	if (queue->in_flight_count == 0)
		free(queue->config.buffers);
}

static int finish_request(struct io_queue *queue, uint32_t slot, int status)
{
	return io_finish_request(queue->io, status, queue->config.is_write ? "writing" : "reading",
				 queue->offsets_bytes[slot], queue->config.request_bytes);
}

int io_queue_submit(struct io_queue *queue, uint32_t slot, uint64_t offset_bytes)
{
	struct io_context *io = queue->io;
	int status = io_check_can_continue(io);
	if (status)
		return status;
	if (queue->config.is_write) {
		io_stamp_test_data(io, io_queue_get_buffer(queue, slot),
				   queue->config.request_bytes);
		io->measurement->written_bytes += queue->config.request_bytes;
	}
	queue->offsets_bytes[slot] = offset_bytes;
	status = io->device->ops->submit(io->device, slot, offset_bytes);
	queue->in_flight_count += !status;
	return status ? finish_request(queue, slot, status) : 0;
}

int io_queue_wait(struct io_queue *queue,
		  struct queue_completion completions[static MAX_QUEUE_DEPTH])
{
	struct device *device = queue->io->device;
	int count = device->ops->wait(device, completions);
	if (count < 0)
		return error_set(queue->io->error, count, "waiting for queued requests failed: %s",
				 strerror(-count));
	queue->in_flight_count -= count;
	for (int i = 0; i < count; i++) {
		int status = finish_request(queue, completions[i].slot, completions[i].result);
		if (status)
			return status;
	}
	return count;
}
