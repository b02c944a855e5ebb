#include "core/selection.h"

#include "core/arithmetic.h"

constexpr uint64_t DEFAULT_BUDGET_BYTES = 256 * MIB; /* at PROBE_DEFAULT_TIMEOUT_NS */
constexpr uint64_t MIN_BUDGET_BYTES = 96 * MIB;
constexpr uint64_t CANDIDATE_BUDGET_BYTES = 192 * MIB; /* to finish a test after the search */
constexpr int64_t MAX_PROMISING_ROUNDS = 24;

/* Minimum z-scores of a speedup, in tenths. */
constexpr int64_t CANDIDATE_Z_TENTHS = 42;
constexpr int64_t PROMISING_Z_TENTHS = 22;
constexpr int64_t AFTER_TIMEOUT_Z_TENTHS = 30;

/* Returns how much the search may write within timeout_ns. */
static uint64_t get_budget_bytes(uint64_t timeout_ns)
{
	return max_i64(DEFAULT_BUDGET_BYTES / MIB * timeout_ns / PROBE_DEFAULT_TIMEOUT_NS * MIB,
		       MIN_BUDGET_BYTES);
}

uint64_t probe_get_max_write_bytes(uint64_t timeout_ns)
{
	return get_budget_bytes(TIMEOUT_EXTENSION_FACTOR * timeout_ns) + CANDIDATE_BUDGET_BYTES;
}

/* In ascending order. */
enum priority_level : unsigned {
	PRIORITY_NONE,
	PRIORITY_NOT_FLAT,
	PRIORITY_PROMISING_BUT_REJECTED,
	PRIORITY_TOO_FEW_ROUNDS,
	PRIORITY_PROMISING,
	PRIORITY_NEVER_RUN
};

struct priority {
	enum priority_level level;
	int64_t tiebreaker;
};

/* Stalls add noise to the speedup, but an offset is rarely the fastest of eight in two thirds of
 * the rounds by chance. */
static bool is_consistently_fastest(const struct offset_comparison *comparison,
				    const struct comparison_stats *stats)
{
	return comparison->offset_count == MAX_ROUND_BATCHES &&
	       stats->log_speedup > log_percent(140) &&
	       3 * stats->fastest_count >= 2 * stats->round_count;
}

/* The median of two rounds is their mean, which one stall can determine. Bisection is so expensive
 * that not even two stalls may start it. */
bool is_candidate(const struct offset_comparison *comparison, const struct comparison_stats *stats)
{
	if (stats->fastest_count >= 3 && is_consistently_fastest(comparison, stats))
		return true;
	return stats->round_count >= (comparison->is_straddling ? 5 : 3) &&
	       comparison_has_speedup(comparison, stats, CANDIDATE_Z_TENTHS);
}

static bool is_within_budget(const struct probe *probe, uint64_t timeout_ns)
{
	return probe->elapsed_ns < timeout_ns &&
	       probe->written_bytes < get_budget_bytes(timeout_ns);
}

/* A speedup that persists after its candidate was rejected is real, and another unit causes it. */
static bool has_unexplained_speedup(const struct probe *probe, const struct comparison_stats *stats)
{
	for (size_t i = 0; i < probe->comparison_count; i++)
		if (probe->rejection_counts[i] && stats[i].round_count > 5 &&
		    comparison_has_speedup(&probe->comparisons[i], &stats[i],
					   AFTER_TIMEOUT_Z_TENTHS))
			return true;
	return false;
}

/* Returns the z-score at which a comparison is promising, and so gets another round. */
static int64_t get_promising_z_tenths(const struct probe *probe,
				      const struct comparison_stats *total_stats)
{
	if (probe->rejected_candidate_count && has_unexplained_speedup(probe, total_stats))
		return PROMISING_Z_TENTHS / 4;
	return is_within_budget(probe, probe->timeout_ns) ? PROMISING_Z_TENTHS
							  : AFTER_TIMEOUT_Z_TENTHS;
}

static struct priority compute_priority(const struct probe *probe, size_t index,
					const struct comparison_stats *stats,
					const struct comparison_stats *total_stats,
					int64_t promising_z_tenths)
{
	const struct offset_comparison *comparison = &probe->comparisons[index];
	int64_t rejection_count = probe->rejection_counts[index], round_count = stats->round_count;
	bool has_budget = is_within_budget(probe, TIMEOUT_EXTENSION_FACTOR * probe->timeout_ns);
	bool is_promising = is_candidate(comparison, stats) ||
			    is_consistently_fastest(comparison, stats) ||
			    (round_count < MAX_PROMISING_ROUNDS &&
			     comparison_has_speedup(comparison, stats, promising_z_tenths));
	/* A unit also causes speedups in the comparisons of smaller units. So after a rejection,
	 * run every comparison, and then prefer the largest unit. */
	int64_t score =
		probe->rejected_candidate_count ? (int64_t)comparison->unit : stats->log_speedup;
	int64_t excess = comparison_get_excess(comparison, total_stats);
	if (probe->rejected_candidate_count && !rejection_count && !round_count)
		return (struct priority){ PRIORITY_NEVER_RUN, 0 };
	if (is_promising && rejection_count)
		return (struct priority){ PRIORITY_PROMISING_BUT_REJECTED,
					  score - rejection_count * (int64_t)MIB };
	if (is_promising)
		return (struct priority){ PRIORITY_PROMISING, score };
	if (round_count < COMPARISON_MIN_ROUNDS)
		return (struct priority){ PRIORITY_TOO_FEW_ROUNDS, -round_count };
	if (has_budget && excess >= 0)
		return (struct priority){ PRIORITY_NOT_FLAT, excess };
	return (struct priority){ PRIORITY_NONE, 0 };
}

bool select_next_comparison(const struct probe *probe, struct rounds rounds,
			    const struct comparison_stats *stats, size_t *index)
{
	struct priority highest = { PRIORITY_NONE, 0 };
	/* Unlike `stats`, these include the rounds before a rejection, as the verdict will. */
	struct comparison_stats total_stats[MAX_COMPARISONS];
	compute_comparison_stats(probe->comparisons, probe->comparison_count, rounds, nullptr,
				 total_stats);
	int64_t promising_z_tenths = get_promising_z_tenths(probe, total_stats);
	for (size_t i = 0; i < probe->comparison_count; i++) {
		struct priority priority =
			compute_priority(probe, i, &stats[i], &total_stats[i], promising_z_tenths);
		if (priority.level > highest.level ||
		    (priority.level == highest.level && priority.tiebreaker > highest.tiebreaker)) {
			highest = priority;
			*index = i;
		}
	}
	return highest.level != PRIORITY_NONE;
}
