/* queue.h: several requests in flight on one device or file. A queue has `depth` slots. Each slot
 * has its own buffer, and holds at most one request. */
#pragma once
#include <stdint.h>

constexpr uint32_t MAX_QUEUE_DEPTH = 32;

enum queue_engine : uint8_t {
	ENGINE_UNSPECIFIED,
	ENGINE_IO_URING, /* Linux 5.6 and later, unless it is disabled */
	ENGINE_THREADS,	 /* one thread for each slot: works everywhere */
};

/* As --engine and a report spell them. */
static const char *const ENGINE_NAMES[] = { [ENGINE_IO_URING] = "io_uring",
					    [ENGINE_THREADS] = "threads" };

struct queue_config {
	enum queue_engine engine;
	bool is_write;
	uint32_t depth; /* from 1 to MAX_QUEUE_DEPTH */
	uint32_t request_bytes;
	unsigned char *buffers; /* depth * request_bytes, aligned for direct I/O */
};

struct queue_completion {
	uint32_t slot;
	int32_t result; /* the number of bytes transferred, or a negative errno */
};

struct os_queue {
	/* Adds a request in a free slot. It may not start until the next wait(). */
	void (*submit)(struct os_queue *queue, uint32_t slot, uint64_t offset_bytes);
	/* Blocks until a request has completed. Returns the number of completions stored, which is
	 * from 1 to `depth`, or a negative errno. */
	int (*wait)(struct os_queue *queue, struct queue_completion *completions);
	/* No request may be in flight, unless wait() has failed. */
	void (*close)(struct os_queue *queue);
};

struct os_handle;

/* Each returns 0 or a negative errno. `handle` and config->buffers must outlive the queue. */
[[nodiscard]] int os_open_uring_queue(struct os_handle *handle, const struct queue_config *config,
				      struct os_queue **result);
[[nodiscard]] int os_open_thread_queue(struct os_handle *handle, const struct queue_config *config,
				       struct os_queue **result);
