/* workload.h: times requests of one size at one queue depth. Each int function returns 0, or a
 * negative errno with context->io.error set. */
#pragma once
#include "runner/batch.h"

enum workload_operation : uint64_t {
	WORKLOAD_READ,
	WORKLOAD_WRITE,	     /* the time includes one closing flush */
	WORKLOAD_SYNC_WRITE, /* each write is followed by a flush; needs a queue depth of 1 */
};

/* It ends after max_count requests, or at timeout_ns once it has timed a request. */
struct workload {
	enum workload_operation operation;
	uint64_t size_bytes;
	/* At a depth of 1, a request is a plain system call, whatever the engine. */
	uint32_t queue_depth;
	/* Returns the test area position of request number `index`. It may exceed the ring's size.
	 */
	uint64_t (*get_position)(const void *pattern, uint64_t index);
	const void *pattern;
	uint64_t warm_up_count; /* these first completions are not timed; less than max_count */
	uint64_t max_count;
	uint64_t timeout_ns; /* includes the warm-up */
	bool stops_when_stable;
};

struct workload_result {
	uint64_t count, elapsed_ns; /* of the timed requests; neither is 0 */
	struct latency latency;
	/* These three include the warm-up, and reads that were in flight at the end. */
	uint64_t issued_count;
	uint64_t blank_count;	 /* reads for which is_blank_block() was true */
	uint64_t external_bytes; /* read and written by other programs */
};

[[nodiscard]] int workload_run(struct run_context *context, const struct workload *workload,
			       struct workload_result *result);

/* Runs the batch's requests at a depth of 1 on an uncached range, which also works under
 * DEVICE_REWRITE, until timeout_ns or max_bytes. Ignores batch->count. */
[[nodiscard]] int workload_run_uncached(struct run_context *context, const struct batch *batch,
					uint64_t timeout_ns, uint64_t max_bytes, struct pass *pass);

/* Returns whether every byte is 0x00 or every byte is 0xff, as in a block that was never written.
 * Only the first 4 KiB are inspected. */
[[nodiscard]] bool is_blank_block(const unsigned char *data, uint64_t size_bytes);
