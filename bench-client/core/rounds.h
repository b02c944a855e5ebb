/* rounds.h: iterates over the probe's samples, one round at a time. */
#pragma once
#include "core/timings.h"

constexpr size_t MAX_ROUND_BATCHES = 8;

/* Batches of one size and step that ran consecutively, in random order. */
struct round {
	const struct sample *batches;
	size_t count;
};

struct rounds {
	const struct sample *samples;
	size_t count;
};

/* Removes the next valid round from the front of *remaining. Returns false if there is none. */
[[nodiscard]] bool rounds_pop(struct rounds *remaining, struct round *round);

/* Returns the time of the fastest batch: the closest estimate of the cost of a flush alone. */
[[nodiscard]] int64_t rounds_get_min_batch_ns(struct rounds rounds);

/* Returns the typical cost of a flush, or slightly more. On a hard drive that exceeds the fastest
 * batch by the rotational latency. */
[[nodiscard]] int64_t rounds_estimate_flush_ns(struct rounds rounds);

/* Returns the median batch time; of two middle values, the greater. */
[[nodiscard]] int64_t round_get_median_ns(struct round round);

/* Returns the logarithm of the other batches' median write time over that of batch_index. */
[[nodiscard]] int64_t round_compute_log_speedup(struct round round, size_t batch_index,
						int64_t min_batch_ns);
