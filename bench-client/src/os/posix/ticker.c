#include "os/os.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

constexpr uint64_t TICK_NS = 50'000'000;

struct os_ticker {
	void (*tick)(void *context);
	void *context;
	pthread_t thread;
	atomic_bool is_stopping;
};

static void *run_ticker(void *argument)
{
	struct os_ticker *ticker = argument;
	for (; !ticker->is_stopping; os_sleep_ns(TICK_NS))
		ticker->tick(ticker->context);
	return nullptr;
}

struct os_ticker *os_start_ticker(void (*tick)(void *context), void *context)
{
	struct os_ticker *ticker = malloc(sizeof *ticker);
	if (!ticker)
		return nullptr;
	*ticker = (struct os_ticker){ .tick = tick, .context = context };
	if (pthread_create(&ticker->thread, nullptr, run_ticker, ticker) == 0)
		return ticker;
	free(ticker);
	return nullptr;
}

void os_stop_ticker(struct os_ticker *ticker)
{
	if (!ticker)
		return;
	ticker->is_stopping = true;
	pthread_join(ticker->thread, nullptr);
	free(ticker);
}
