/* selection.h: which comparison the probe runs next, and when it stops. Private to core/. */
#pragma once
#include "core/probe.h"

/* The search takes up to this many times its timeout while a comparison is undecided. */
constexpr uint64_t TIMEOUT_EXTENSION_FACTOR = 6;

/* Returns whether the comparison's speedup is significant enough to start a test. */
[[nodiscard]] bool is_candidate(const struct offset_comparison *comparison,
				const struct comparison_stats *stats);

/* Sets *index to the comparison with the highest priority. Returns false if none needs a round. */
[[nodiscard]] bool select_next_comparison(const struct probe *probe, struct rounds rounds,
					  const struct comparison_stats *stats, size_t *index);
