/* The portable queue: each slot has a thread that makes one blocking system call at a time. */
#include "os/block.h"
#include "os/queue.h"
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

struct worker {
	struct thread_queue *queue;
	pthread_t thread;
	sem_t has_request; /* posting it publishes offset_bytes and queue->is_closing */
	uint64_t offset_bytes;
};

struct thread_queue {
	struct os_queue queue; /* must be first, so that the two share an address */
	struct queue_config config;
	struct os_handle *handle;
	struct worker workers[MAX_QUEUE_DEPTH];
	uint32_t worker_count;
	_Atomic bool is_closing;

	pthread_mutex_t mutex; /* guards the completions */
	pthread_cond_t has_completion;
	struct queue_completion completions[MAX_QUEUE_DEPTH];
	int completion_count;
};

/* Returns false once the queue is closing. */
static bool wait_for_request(struct worker *worker)
{
	while (sem_wait(&worker->has_request) != 0)
		continue; /* a signal handler ran */
	return !worker->queue->is_closing;
}

static void *run_worker(void *argument)
{
	struct worker *worker = argument;
	struct thread_queue *queue = worker->queue;
	uint32_t slot = worker - queue->workers, length_bytes = queue->config.request_bytes;
	unsigned char *data = queue->config.buffers + (size_t)slot * length_bytes;
	while (wait_for_request(worker)) {
		uint64_t offset_bytes = worker->offset_bytes;
		int64_t result =
			queue->config.is_write
				? os_write_at(queue->handle, data, length_bytes, offset_bytes)
				: os_read_at(queue->handle, data, length_bytes, offset_bytes);
		pthread_mutex_lock(&queue->mutex);
		queue->completions[queue->completion_count++] =
			(struct queue_completion){ slot, (int32_t)result };
		pthread_mutex_unlock(&queue->mutex);
		pthread_cond_signal(&queue->has_completion);
	}
	return nullptr;
}

static void submit_request(struct os_queue *base, uint32_t slot, uint64_t offset_bytes)
{
	struct worker *worker = &((struct thread_queue *)base)->workers[slot];
	worker->offset_bytes = offset_bytes;
	sem_post(&worker->has_request);
}

static int wait_for_completions(struct os_queue *base, struct queue_completion *completions)
{
	auto queue = (struct thread_queue *)base;
	pthread_mutex_lock(&queue->mutex);
	while (queue->completion_count == 0)
		pthread_cond_wait(&queue->has_completion, &queue->mutex);
	int count = queue->completion_count;
	memcpy(completions, queue->completions, count * sizeof *completions);
	queue->completion_count = 0;
	pthread_mutex_unlock(&queue->mutex);
	return count;
}

static void close_queue(struct os_queue *base)
{
	auto queue = (struct thread_queue *)base;
	queue->is_closing = true;
	for (uint32_t i = 0; i < queue->worker_count; i++) {
		sem_post(&queue->workers[i].has_request);
		pthread_join(queue->workers[i].thread, nullptr);
		sem_destroy(&queue->workers[i].has_request);
	}
	pthread_cond_destroy(&queue->has_completion);
	pthread_mutex_destroy(&queue->mutex);
	free(queue);
}

int os_open_thread_queue(struct os_handle *handle, const struct queue_config *config,
			 struct os_queue **result)
{
	struct thread_queue *queue = calloc(1, sizeof *queue);
	if (!queue)
		return -ENOMEM;
	queue->queue = (struct os_queue){ submit_request, wait_for_completions, close_queue };
	queue->config = *config;
	queue->handle = handle;
	pthread_mutex_init(&queue->mutex, nullptr);
	pthread_cond_init(&queue->has_completion, nullptr);
	for (; queue->worker_count < config->depth; queue->worker_count++) {
		struct worker *worker = &queue->workers[queue->worker_count];
		worker->queue = queue;
		sem_init(&worker->has_request, 0, 0);
		int code = pthread_create(&worker->thread, nullptr, run_worker, worker);
		if (code) {
			sem_destroy(&worker->has_request);
			close_queue(&queue->queue);
			return -code;
		}
	}
	*result = &queue->queue;
	return 0;
}
