/* rate_estimator.h: decides when a rate is stable, from its variation between intervals. */
#pragma once
#include <stdint.h>

/* Set interval_start_ns, and zero the rest. */
struct rate_estimator {
	uint64_t interval_start_ns, count_at_interval_start;
	uint64_t interval_count;
	double mean_rate, squared_deviations; /* Welford's sums */
};

/* Records that `count` requests have completed by now_ns. Returns true once the standard error of
 * the mean rate is below 1%, which takes at least a second. */
[[nodiscard]] bool rate_estimator_update(struct rate_estimator *estimator, uint64_t now_ns,
					 uint64_t count);
