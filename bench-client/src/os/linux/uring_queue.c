#include "os/posix/handle.h"
#include "os/queue.h"
#include <errno.h>
#include <liburing.h>
#include <stdlib.h>

struct uring_queue {
	struct os_queue queue; /* must be first, so that the two share an address */
	struct queue_config config;
	struct io_uring ring;
	bool has_fixed_buffers;
};

static void submit_request(struct os_queue *base, uint32_t slot, uint64_t offset_bytes)
{
	static constexpr uint8_t OPCODES[2][2] = {
		{ IORING_OP_READ, IORING_OP_WRITE },
		{ IORING_OP_READ_FIXED, IORING_OP_WRITE_FIXED },
	};
	auto queue = (struct uring_queue *)base;
	const struct queue_config *config = &queue->config;
	/* The ring has an entry for each slot. The file and the buffer are both at index 0. */
	*io_uring_get_sqe(&queue->ring) = (struct io_uring_sqe){
		.opcode = OPCODES[queue->has_fixed_buffers][config->is_write],
		.flags = IOSQE_FIXED_FILE,
		.off = offset_bytes,
		.addr = (uintptr_t)(config->buffers + (size_t)slot * config->request_bytes),
		.len = config->request_bytes,
		.user_data = slot,
	};
}

/* One system call both submits the new requests and waits. */
static int wait_for_completions(struct os_queue *base, struct queue_completion *completions)
{
	auto queue = (struct uring_queue *)base;
	struct io_uring_cqe *entries[MAX_QUEUE_DEPTH];
	unsigned count = 0;
	while (count == 0) {
		int code = io_uring_submit_and_wait(&queue->ring, 1);
		if (code < 0 && code != -EINTR)
			return code;
		count = io_uring_peek_batch_cqe(&queue->ring, entries, queue->config.depth);
	}
	for (unsigned i = 0; i < count; i++)
		completions[i] =
			(struct queue_completion){ entries[i]->user_data, entries[i]->res };
	io_uring_cq_advance(&queue->ring, count);
	return (int)count;
}

static void close_queue(struct os_queue *base)
{
	auto queue = (struct uring_queue *)base;
	/* A ring is destroyed asynchronously, and would keep the device open meanwhile. */
	io_uring_unregister_files(&queue->ring);
	io_uring_queue_exit(&queue->ring);
	free(queue);
}

static int create_ring(struct io_uring *ring, unsigned depth)
{
	/* These flags need Linux 6.1. With them, a completion does not interrupt the process. */
	int code = io_uring_queue_init(depth, ring,
				       IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
	return code == -EINVAL ? io_uring_queue_init(depth, ring, 0) : code;
}

int os_open_uring_queue(struct os_handle *handle, const struct queue_config *config,
			struct os_queue **result)
{
	struct uring_queue *queue = calloc(1, sizeof *queue);
	int code = queue ? create_ring(&queue->ring, config->depth) : -ENOMEM;
	if (code) {
		free(queue);
		return code;
	}
	queue->queue = (struct os_queue){ submit_request, wait_for_completions, close_queue };
	queue->config = *config;
	/* Linux 5.6 added this feature together with IORING_OP_READ and IORING_OP_WRITE. */
	code = queue->ring.features & IORING_FEAT_RW_CUR_POS
		       ? io_uring_register_files(&queue->ring, &handle->fd, 1)
		       : -ENOSYS;
	if (code) {
		close_queue(&queue->queue);
		return code;
	}
	/* Requests that would block go to kernel workers, by default at most four for each CPU. */
	io_uring_register_iowq_max_workers(&queue->ring, (unsigned[]){ config->depth, 0 });
	/* This saves pinning pages for each request, and fails beyond RLIMIT_MEMLOCK. */
	struct iovec buffers = { config->buffers, (size_t)config->depth * config->request_bytes };
	queue->has_fixed_buffers = io_uring_register_buffers(&queue->ring, &buffers, 1) == 0;
	*result = &queue->queue;
	return 0;
}
