#include "runner/io_context.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runner/random.h"

constexpr uint64_t PROGRESS_INTERVAL_NS = 200 * MILLISECOND_NS;
constexpr uint64_t STAMP_INTERVAL_BYTES = 512;

int io_allocate_buffer(struct io_context *io, uint64_t size_bytes, unsigned char **buffer)
{
	*buffer = aligned_alloc(DEVICE_BUFFER_ALIGNMENT, size_bytes);
	if (!*buffer)
		return error_set(io->error, -ENOMEM, "cannot allocate a buffer of %" PRIu64 " KiB",
				 size_bytes / KIB);
	return 0;
}

int io_context_init(struct io_context *io)
{
	unsigned char *buffers;
	int status = io_allocate_buffer(io, 2 * IO_BUFFER_BYTES, &buffers);
	if (status)
		return status;
	io->random_state = io->request->seed;
	io->test_data = (uint64_t *)buffers;
	io->read_buffer = buffers + IO_BUFFER_BYTES;
	for (size_t i = 0; i < IO_BUFFER_BYTES / sizeof *io->test_data; i++)
		io->test_data[i] = random_next(&io->random_state);
	return 0;
}

void io_context_destroy(struct io_context *io)
{
	free(io->test_data);
}

static void report_progress(const struct io_context *io, uint64_t now_ns)
{
	const struct stage *stage = &io->stage;
	double elapsed_ns = now_ns - stage->started_ns;
	struct measure_progress progress = { .stage = stage->name };
	progress.fraction = stage->request_count
				    ? (double)stage->completed_count / stage->request_count
				    : elapsed_ns / stage->expected_ns;
	if (progress.fraction >= 1)
		progress.fraction = 1;
	else if (progress.fraction > 0)
		progress.remaining_ns = elapsed_ns / progress.fraction - elapsed_ns;
	io->request->progress(io->request->context, &progress);
}

uint64_t io_get_time_ns(struct io_context *io)
{
	uint64_t now_ns = io->device->ops->get_time_ns(io->device);
	if (io->request->progress && io->stage.name && now_ns >= io->next_progress_ns) {
		io->next_progress_ns = now_ns + PROGRESS_INTERVAL_NS;
		report_progress(io, now_ns);
	}
	return now_ns;
}

void io_start_stage(struct io_context *io, const char *name, uint64_t request_count,
		    uint64_t expected_ns)
{
	io->stage = (struct stage){ .name = name,
				    .request_count = request_count,
				    .expected_ns = expected_ns,
				    .started_ns = io->device->ops->get_time_ns(io->device) };
	io->next_progress_ns = 0;
	io_get_time_ns(io); /* reports progress */
}

/* Fails if another program may have written to the drive: writing back data that was read earlier
 * would undo that write. */
static int check_sole_writer(struct io_context *io)
{
	struct device_external_io external_io;
	int status = io->device->ops->get_external_io(io->device, &external_io);
	if (status == -EBUSY)
		return error_set(io->error, status,
				 "another program opened the drive for writing, so rewriting "
				 "stopped at once");
	if (status == -ESTALE)
		return error_set(
			io->error, status,
			"the system was suspended, and the drive may have changed meanwhile, "
			"so rewriting stopped");
	if (status)
		return error_set(io->error, status,
				 "cannot tell whether something else writes to the drive: %s",
				 strerror(-status));
	if (external_io.written_bytes)
		return error_set(io->error, -EBUSY,
				 "something else wrote to the drive, so rewriting stopped at once");
	return 0;
}

int io_check_can_continue(struct io_context *io)
{
	if (io->request->stop && *io->request->stop)
		return error_set(io->error, -EINTR, "the test was interrupted");
	return io->access == DEVICE_REWRITE ? check_sole_writer(io) : 0;
}

int io_finish_request(struct io_context *io, int status, const char *action, uint64_t offset_bytes,
		      uint64_t size_bytes)
{
	if (status)
		return error_set(io->error, status,
				 "%s %" PRIu64 " bytes at offset %" PRIu64 " failed: %s", action,
				 size_bytes, offset_bytes, strerror(-status));
	io->transferred_bytes += size_bytes;
	io->stage.completed_count++;
	return 0;
}

int io_read(struct io_context *io, void *data, uint64_t offset_bytes, uint64_t size_bytes)
{
	int status = io_check_can_continue(io);
	if (status)
		return status;
	status = io->device->ops->read(io->device, data, offset_bytes, size_bytes);
	return io_finish_request(io, status, "reading", offset_bytes, size_bytes);
}

void *io_stamp_test_data(struct io_context *io, void *data, uint64_t size_bytes)
{
	uint64_t *words = data, stamp = random_next(&io->random_state);
	for (uint64_t offset = 0; offset < size_bytes; offset += STAMP_INTERVAL_BYTES)
		words[offset / sizeof *words] ^= stamp;
	return data;
}

int io_write(struct io_context *io, const void *original_data, uint64_t offset_bytes,
	     uint64_t size_bytes)
{
	const void *data = io->access == DEVICE_REWRITE
				   ? original_data
				   : io_stamp_test_data(io, io->test_data, size_bytes);
	int status = io_check_can_continue(io);
	if (status)
		return status;
	io->measurement->written_bytes +=
		size_bytes; /* a failed write may still reach the medium */
	status = io->device->ops->write(io->device, data, offset_bytes, size_bytes);
	return io_finish_request(io, status, "writing", offset_bytes, size_bytes);
}

int io_flush(struct io_context *io)
{
	int status = io->device->ops->flush(io->device);
	if (status)
		return error_set(io->error, status, "flushing the drive's cache failed: %s",
				 strerror(-status));
	return io_check_can_continue(io);
}

uint64_t io_get_external_bytes(struct io_context *io)
{
	struct device_external_io external_io;
	if (io->device->ops->get_external_io(io->device, &external_io))
		return 0;
	return external_io.read_bytes + external_io.written_bytes;
}
