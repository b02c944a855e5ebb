/* slowdown.h: measures the sustained time ratio of misaligned to aligned writes.
 *
 * The sequential test's short batches cannot show it. A hard drive may read all partial sectors of
 * a track in one revolution, so that one misaligned write costs as much as a hundred. Each round
 * here times a long and a short batch of each kind. Their difference cancels the flush, and the
 * time in which the write cache fills and drains. */
#pragma once
#include "core/rounds.h"

constexpr size_t SLOWDOWN_MAX_ROUNDS = 16;
constexpr int64_t MAX_SLOWDOWN_PERCENT = 1000000;

enum write_kind : unsigned {
	KIND_ALIGNED,
	KIND_MISALIGNED,
	KIND_COUNT
};

/* In percent: an estimate and its 95% confidence interval. */
struct slowdown {
	int64_t median, low, high;
};

struct batch_pair {
	int64_t short_count, short_ns, long_count, long_ns;
};

/* Starts zeroed, except for the layout. */
struct slowdown_rounds {
	uint64_t unit, aligned_offset;
	struct batch_pair pairs[SLOWDOWN_MAX_ROUNDS][KIND_COUNT];
	size_t round_count;
};

/* Sets size, offset, step and count of each batch of the next round, and returns their number, or
 * 0 if the estimate is complete. */
[[nodiscard]] size_t slowdown_plan_round(const struct slowdown_rounds *rounds,
					 struct sample batches[static MAX_ROUND_BATCHES]);

/* Ignores a round of any other kind or layout. */
void slowdown_add_round(struct slowdown_rounds *rounds, struct round round);

/* rounds->round_count must be at least 1. */
[[nodiscard]] struct slowdown slowdown_estimate(const struct slowdown_rounds *rounds);

/* Sorts `percents`, and returns their median with a distribution-free 95% confidence interval. */
[[nodiscard]] struct slowdown slowdown_summarize(int64_t *percents, size_t count);
