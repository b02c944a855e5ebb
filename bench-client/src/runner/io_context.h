/* io_context.h: the I/O state of one measure_drive() call. Every request goes through here, so
 * that each is preceded by the checks for a stop and for external writes, and each failure has a
 * message. Each int function returns 0, or a negative errno with io->error set. */
#pragma once
#include "runner/measure.h"

constexpr uint64_t IO_BUFFER_BYTES = MIB;

/* Progress is counted in requests if request_count is not 0, and otherwise in time. */
struct stage {
	const char *name;
	uint64_t request_count, expected_ns;
	uint64_t started_ns, completed_count;
};

struct io_context {
	struct device *device;
	const struct measure_request *request;
	struct measurement *measurement;
	struct error *error;
	enum device_access access; /* also DEVICE_READ if the request is read-only */
	uint64_t random_state;
	uint64_t *test_data;
	unsigned char *read_buffer;
	uint64_t transferred_bytes; /* read and written */
	struct stage stage;
	uint64_t next_progress_ns;
};

/* The caller sets the first five fields and zeroes the rest. */
[[nodiscard]] int io_context_init(struct io_context *io);
void io_context_destroy(struct io_context *io);

/* Allocates memory that is aligned for direct I/O. size_bytes is a multiple of
 * DEVICE_BUFFER_ALIGNMENT. The caller frees *buffer. */
[[nodiscard]] int io_allocate_buffer(struct io_context *io, uint64_t size_bytes,
				     unsigned char **buffer);

/* Returns the device's time, and reports progress if that is due. */
uint64_t io_get_time_ns(struct io_context *io);
void io_start_stage(struct io_context *io, const char *name, uint64_t request_count,
		    uint64_t expected_ns);

[[nodiscard]] int io_read(struct io_context *io, void *data, uint64_t offset_bytes,
			  uint64_t size_bytes);
/* Under DEVICE_REWRITE, writes original_data, which was read from the same range. Otherwise
 * ignores it, and writes test data that can be neither compressed nor deduplicated. */
[[nodiscard]] int io_write(struct io_context *io, const void *original_data, uint64_t offset_bytes,
			   uint64_t size_bytes);
[[nodiscard]] int io_flush(struct io_context *io);

/* The steps of io_read() and io_write(), for io_queue.h. */
[[nodiscard]] int io_check_can_continue(struct io_context *io);
/* Changes one word in each sector, so that a drive cannot deduplicate it. Returns `data`. */
void *io_stamp_test_data(struct io_context *io, void *data, uint64_t size_bytes);
/* Counts a successful request, or sets the error for a failed one. Returns `status`. */
[[nodiscard]] int io_finish_request(struct io_context *io, int status, const char *action,
				    uint64_t offset_bytes, uint64_t size_bytes);

/* Returns how much other programs have read and written, or 0 if that is not counted. */
[[nodiscard]] uint64_t io_get_external_bytes(struct io_context *io);
