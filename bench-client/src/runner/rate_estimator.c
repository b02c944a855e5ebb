#include "runner/rate_estimator.h"

#include <math.h>

#include "core/timings.h"

constexpr uint64_t INTERVAL_NS = 50 * MILLISECOND_NS;
constexpr uint64_t MIN_INTERVAL_COUNT = 20;
constexpr double MAX_RELATIVE_ERROR = 0.01;

bool rate_estimator_update(struct rate_estimator *estimator, uint64_t now_ns, uint64_t count)
{
	uint64_t elapsed_ns = now_ns - estimator->interval_start_ns;
	if (elapsed_ns < INTERVAL_NS)
		return false;
	double rate = (double)(count - estimator->count_at_interval_start) / elapsed_ns;
	double deviation = rate - estimator->mean_rate, n = ++estimator->interval_count;
	estimator->mean_rate += deviation / n;
	estimator->squared_deviations += deviation * (rate - estimator->mean_rate);
	estimator->interval_start_ns = now_ns;
	estimator->count_at_interval_start = count;
	return n >= MIN_INTERVAL_COUNT && sqrt(estimator->squared_deviations / (n - 1) / n) <
						  MAX_RELATIVE_ERROR * estimator->mean_rate;
}
