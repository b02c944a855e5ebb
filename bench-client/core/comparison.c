#include "core/comparison.h"

#include "core/arithmetic.h"
#include "core/plan.h"

constexpr size_t KEPT_ROUNDS = 48; /* the latest ones */
constexpr size_t POOLED_ROUNDS = 8;
constexpr int64_t MIN_UNPOOLED_ROUNDS = 6;
/* The prior for the standard deviation, and how many rounds it counts as. */
constexpr uint64_t PRIOR_DEVIATION_PERCENT = 115;
constexpr int64_t PRIOR_WEIGHT = 3;

static struct offset_comparison make_whole_unit_comparison(uint64_t unit,
							   uint64_t logical_sector_bytes)
{
	struct offset_comparison comparison = { .unit = unit,
						.size = unit,
						.step = STEPS_PER_SIZE * unit };
	/* Every offset of the main unit. Of other units, 0 and the offset that a jumper aligns. */
	bool is_main_unit = unit == plan_get_main_unit(logical_sector_bytes);
	uint64_t stride = is_main_unit ? logical_sector_bytes : unit - logical_sector_bytes;
	for (uint64_t offset = 0; offset < unit && comparison.offset_count < MAX_ROUND_BATCHES;
	     offset += stride)
		comparison.offsets[comparison.offset_count++] = offset;
	return comparison;
}

struct offset_comparison make_straddling_comparison(uint64_t unit, uint64_t start, uint64_t span,
						    uint64_t logical_sector_bytes)
{
	return (struct offset_comparison){ .unit = unit,
					   .is_straddling = true,
					   .size = span / 2 + logical_sector_bytes,
					   .step = 2 * unit,
					   .offsets = { start, start + span / 2 },
					   .offset_count = 2 };
}

size_t list_comparisons(uint64_t logical_sector_bytes,
			struct offset_comparison comparisons[static MAX_COMPARISONS])
{
	uint64_t main_unit = plan_get_main_unit(logical_sector_bytes);
	size_t count = 0;
	comparisons[count++] = make_whole_unit_comparison(main_unit, logical_sector_bytes);
	for (uint64_t unit = 2 * logical_sector_bytes; unit <= MAX_UNIT_BYTES; unit *= 2) {
		if (unit == main_unit)
			continue;
		comparisons[count++] = make_whole_unit_comparison(unit, logical_sector_bytes);
		if (unit > 2 * logical_sector_bytes)
			comparisons[count++] =
				make_straddling_comparison(unit, 0, unit, logical_sector_bytes);
	}
	return count;
}

/* Sets batch_indexes[i] to the batch at offsets[i]. Returns false if the round does not belong to
 * the comparison. */
static bool match_round(const struct offset_comparison *comparison, struct round round,
			size_t *batch_indexes)
{
	if (round.count != comparison->offset_count || round.batches->size != comparison->size ||
	    round.batches->step != comparison->step)
		return false;
	for (size_t i = 0; i < comparison->offset_count; i++) {
		size_t index = 0;
		while (index < round.count && round.batches[index].offset != comparison->offsets[i])
			index++;
		if (index == round.count || round.batches[index].count != round.batches->count)
			return false;
		batch_indexes[i] = index;
	}
	return true;
}

/* Absolute round-to-round differences in speedup, from several comparisons. */
struct noise_pool {
	int64_t differences[MAX_COMPARISONS * POOLED_ROUNDS];
	size_t count;
};

/* Estimates a standard deviation from round-to-round differences, which do not depend on the true
 * speedup. Their median is 0.95 standard deviations, and is robust to stalls. */
static int64_t estimate_deviation(int64_t *differences, size_t count)
{
	return compute_median(differences, count) * 21 / 20;
}

/* Sorts `values`, and returns their mean with the outer third clamped to the rest. That is robust
 * to stalls and, unlike the median, precise where times differ by whole revolutions. */
static int64_t compute_winsorized_mean(int64_t *values, size_t count)
{
	size_t clamped_count = count < 3 ? 0 : (count + 4) / 6;
	int64_t sum = 0;
	sort_values(values, count);
	for (size_t i = 0; i < count; i++)
		sum += clamp_i64(values[i], values[clamped_count],
				 values[count - 1 - clamped_count]);
	return sum / (int64_t)count;
}

/* Returns the statistics of one comparison, without standard_error, and adds to *pool. */
static struct comparison_stats compute_unpooled_stats(const struct offset_comparison *comparison,
						      struct rounds rounds, int64_t min_batch_ns,
						      int64_t flush_ns, struct noise_pool *pool)
{
	int64_t log_speedups[MAX_ROUND_BATCHES][KEPT_ROUNDS]; /* by offset, then round */
	size_t matched_count = 0, batch_indexes[MAX_ROUND_BATCHES];
	for (struct round round; rounds_pop(&rounds, &round);) {
		/* A round whose time is mostly the flush could not have shown a penalty. */
		if (!match_round(comparison, round, batch_indexes) ||
		    round_get_median_ns(round) < 2 * flush_ns)
			continue;
		for (size_t i = 0; i < comparison->offset_count; i++)
			log_speedups[i][matched_count % KEPT_ROUNDS] =
				round_compute_log_speedup(round, batch_indexes[i], min_batch_ns);
		matched_count++;
	}
	struct comparison_stats stats = { .round_count = min_i64(matched_count, KEPT_ROUNDS) };
	size_t fastest_counts[MAX_ROUND_BATCHES] = {};
	for (size_t round = 0; round < stats.round_count; round++) {
		size_t fastest_index = 0;
		for (size_t i = 1; i < comparison->offset_count; i++)
			if (log_speedups[i][round] > log_speedups[fastest_index][round])
				fastest_index = i;
		fastest_counts[fastest_index]++;
	}
	int64_t differences[MAX_ROUND_BATCHES * KEPT_ROUNDS];
	size_t difference_count = 0;
	for (size_t i = 0; i < comparison->offset_count && matched_count; i++) {
		for (size_t round = 1; round < stats.round_count; round++) {
			int64_t difference =
				abs_i64(log_speedups[i][round] - log_speedups[i][round - 1]);
			differences[difference_count++] = difference;
			if (i == 1 && round <= POOLED_ROUNDS)
				pool->differences[pool->count++] = difference;
		}
	}
	stats.deviation = estimate_deviation(differences, difference_count);
	for (size_t i = 0; i < comparison->offset_count && matched_count; i++) {
		int64_t log_speedup = compute_winsorized_mean(log_speedups[i], stats.round_count);
		if (i == 0 || log_speedup > stats.log_speedup) {
			stats.log_speedup = log_speedup;
			stats.fastest_count = fastest_counts[i];
			stats.fastest_offset = comparison->offsets[i];
		}
	}
	return stats;
}

/* Returns the weighted mean of `observed` and `prior`. */
static int64_t shrink_toward_prior(int64_t observed, int64_t weight, int64_t prior)
{
	return (observed * weight + prior * PRIOR_WEIGHT) / (weight + PRIOR_WEIGHT);
}

void compute_comparison_stats(const struct offset_comparison *comparisons, size_t count,
			      struct rounds rounds, const size_t *first_samples,
			      struct comparison_stats *stats)
{
	struct noise_pool pools[2] = {}; /* straddling comparisons have longer, steadier batches */
	int64_t min_batch_ns = rounds_get_min_batch_ns(rounds);
	int64_t flush_ns = rounds_estimate_flush_ns(rounds);
	for (size_t i = 0; i < count; i++) {
		size_t first = first_samples ? first_samples[i] : 0;
		struct rounds recent = { rounds.samples + first, rounds.count - first };
		stats[i] = compute_unpooled_stats(&comparisons[i], recent, min_batch_ns, flush_ns,
						  &pools[comparisons[i].is_straddling]);
	}
	for (size_t i = 0; i < count; i++) {
		/* A few rounds give a poor estimate, so the pooled deviation is a lower bound. */
		struct noise_pool *pool = &pools[comparisons[i].is_straddling];
		int64_t pooled =
			shrink_toward_prior(estimate_deviation(pool->differences, pool->count),
					    pool->count, log_percent(PRIOR_DEVIATION_PERCENT));
		int64_t round_count = max_i64(stats[i].round_count, 1);
		stats[i].deviation =
			shrink_toward_prior(stats[i].deviation, round_count - 1, pooled);
		if (round_count < MIN_UNPOOLED_ROUNDS)
			stats[i].deviation = max_i64(stats[i].deviation, pooled);
		/* Of up to four rounds it is the median, which is less precise than a mean. */
		int64_t deviation = stats[i].deviation * (round_count > 4 ? 105 : 120) / 100;
		stats[i].standard_error =
			1 + multiply_by_sqrt(deviation, round_count) / round_count;
	}
}

/* A straddling comparison has lower thresholds: it compares two partial units with one, and so
 * shows less than the full penalty. */

bool comparison_has_speedup(const struct offset_comparison *comparison,
			    const struct comparison_stats *stats, int64_t min_z_tenths)
{
	return stats->log_speedup >= log_percent(comparison->is_straddling ? 109 : 117) &&
	       10 * stats->log_speedup >= min_z_tenths * stats->standard_error;
}

int64_t comparison_get_excess(const struct offset_comparison *comparison,
			      const struct comparison_stats *stats)
{
	int64_t excess = stats->log_speedup + stats->standard_error * 5 / 2 -
			 log_percent(comparison->is_straddling ? 115 : 130);
	if (stats->round_count < COMPARISON_MIN_ROUNDS ||
	    comparison_has_speedup(comparison, stats, 0))
		return max_i64(excess, 0);
	return excess;
}
