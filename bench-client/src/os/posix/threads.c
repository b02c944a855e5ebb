#include "os/os.h"
#include <pthread.h>
#include <stdatomic.h>

constexpr size_t MAX_THREADS = 32;
constexpr size_t STACK_BYTES = 1 << 20;

struct task_queue {
	os_task *task;
	void *context;
	size_t count;
	atomic_size_t next_index;
};

static void *run_tasks(void *argument)
{
	struct task_queue *queue = argument;
	for (size_t index; (index = queue->next_index++) < queue->count;)
		queue->task(queue->context, index);
	return nullptr;
}

void os_run_concurrently(os_task *task, void *context, size_t count)
{
	struct task_queue queue = { task, context, count, 0 };
	pthread_t threads[MAX_THREADS];
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	size_t thread_count = 0;
	while (thread_count < MAX_THREADS && queue.next_index + 1 < count &&
	       pthread_create(&threads[thread_count], &attributes, run_tasks, &queue) == 0)
		thread_count++;
	pthread_attr_destroy(&attributes);
	run_tasks(&queue);
	while (thread_count > 0)
		pthread_join(threads[--thread_count], nullptr);
}
