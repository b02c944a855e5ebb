/* comparison.h: the probe's search. An offset comparison times writes of one size at a few
 * offsets, which are equally fast on a drive without its unit. Comparisons suggest a layout, or
 * show that there is none; only a sequential test (sequential_test.h) establishes a penalty. */
#pragma once
#include "core/rounds.h"

constexpr size_t MAX_COMPARISONS = 16;
constexpr int COMPARISON_MIN_ROUNDS = 3;

/* Sizes and offsets are in bytes. */
struct offset_comparison {
	uint64_t unit;
	/* If true, two writes of just over half a unit: wherever the boundary is, exactly one
	 * crosses it. If false, writes of a whole unit, of which one may be aligned. */
	bool is_straddling;
	uint64_t size, step;
	uint64_t offsets[MAX_ROUND_BATCHES];
	size_t offset_count;
};

struct comparison_stats {
	size_t round_count;
	uint64_t fastest_offset;
	size_t fastest_count; /* rounds in which fastest_offset was the fastest */
	/* Logarithms of ratios: */
	int64_t log_speedup;	/* the winsorized mean speedup of fastest_offset over the others */
	int64_t deviation;	/* the standard deviation of one round's speedup */
	int64_t standard_error; /* of log_speedup */
};

/* Fills `comparisons`, the main unit's first and then by unit, and returns their count. */
[[nodiscard]] size_t list_comparisons(uint64_t logical_sector_bytes,
				      struct offset_comparison comparisons[static MAX_COMPARISONS]);

/* Returns a straddling comparison whose first write crosses every boundary in the first half of
 * the range (start, start + span], and whose second crosses every other. */
[[nodiscard]] struct offset_comparison make_straddling_comparison(uint64_t unit, uint64_t start,
								  uint64_t span,
								  uint64_t logical_sector_bytes);

/* Fills stats[i] from the samples from first_samples[i] on; from all if that is nullptr. */
void compute_comparison_stats(const struct offset_comparison *comparisons, size_t count,
			      struct rounds rounds, const size_t *first_samples,
			      struct comparison_stats *stats);

/* Returns whether the speedup is large enough to matter, and its z-score is at least
 * min_z_tenths / 10. */
[[nodiscard]] bool comparison_has_speedup(const struct offset_comparison *comparison,
					  const struct comparison_stats *stats,
					  int64_t min_z_tenths);

/* Returns by how much the speedup's upper confidence bound exceeds what no_penalty allows.
 * A negative value means that the comparison is flat. */
[[nodiscard]] int64_t comparison_get_excess(const struct offset_comparison *comparison,
					    const struct comparison_stats *stats);
