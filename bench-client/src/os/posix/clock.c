#include <time.h>

#include "core/timings.h"
#include "os/os.h"

uint64_t os_get_monotonic_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}

void os_sleep_ns(uint64_t duration_ns)
{
	struct timespec duration = { duration_ns / SECOND_NS, duration_ns % SECOND_NS };
	nanosleep(&duration, nullptr);
}
