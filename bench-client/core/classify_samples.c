/* Classifies the probe's samples: a penalty needs an accepted sequential test, and no_penalty
 * needs every comparison to be flat. It does not depend on how the probe chose the samples. */
#include "core/classify.h"
#include "core/comparison.h"
#include "core/plan.h"
#include "core/sequential_test.h"
#include "core/verdict_builder.h"

constexpr int64_t MIN_SLOWDOWN_PERCENT = 120;
constexpr int64_t SIGNIFICANT_Z_TENTHS = 40;

/* Sets *verdict from the accepted sequential tests. Returns false if there are none. */
static bool classify_tests(struct rounds rounds, uint64_t logical_sector_bytes,
			   struct verdict *verdict)
{
	struct sequential_test test = { .logical_sector_bytes = logical_sector_bytes },
			       accepted = {};
	struct slowdown_rounds sustained = {};
	for (struct round round; rounds_pop(&rounds, &round);) {
		if (accepted.unit)
			slowdown_add_round(&sustained, round);
		if (!sequential_test_add_round(&test, round) || !sequential_test_is_accepted(&test))
			continue;
		if (accepted.unit && (accepted.unit != test.unit ||
				      accepted.aligned_offset != test.aligned_offset)) {
			*verdict = make_inconclusive(REASON_CONFLICTING);
			return true;
		}
		accepted = test;
		sustained.unit = test.unit;
		sustained.aligned_offset = test.aligned_offset;
	}
	if (!accepted.unit)
		return false;
	struct slowdown slowdown = sustained.round_count ? slowdown_estimate(&sustained)
							 : sequential_test_get_slowdown(&accepted);
	*verdict = slowdown.median < MIN_SLOWDOWN_PERCENT
			   ? make_inconclusive(REASON_SLIGHT_PENALTY)
			   : make_penalty(accepted.unit, accepted.aligned_offset, slowdown.median,
					  slowdown.low, slowdown.high);
	return true;
}

/* Returns why the comparisons do not establish no_penalty, or REASON_NONE if they do. */
static enum reason find_inconclusive_reason(const struct offset_comparison *comparisons,
					    size_t count, struct rounds rounds)
{
	struct comparison_stats stats[MAX_COMPARISONS];
	bool has_too_few_rounds = false, is_erratic = false;
	compute_comparison_stats(comparisons, count, rounds, nullptr, stats);
	for (size_t i = 0; i < count; i++) {
		if (stats[i].round_count < COMPARISON_MIN_ROUNDS)
			has_too_few_rounds = true;
		else if (comparison_has_speedup(&comparisons[i], &stats[i], SIGNIFICANT_Z_TENTHS))
			return REASON_UNIT_UNCLEAR;
		else
			is_erratic |= comparison_get_excess(&comparisons[i], &stats[i]) >= 0;
	}
	if (is_erratic)
		return REASON_ERRATIC;
	return has_too_few_rounds ? REASON_TOO_FEW_TIMINGS : REASON_NONE;
}

/* Returns `count`, less the comparisons of units that the samples' client did not know. */
static size_t count_applicable(const struct offset_comparison *comparisons, size_t count,
			       struct rounds rounds)
{
	for (size_t i = 0; i < rounds.count; i++)
		if (rounds.samples[i].size > MAX_SWEEP_UNIT_BYTES)
			return count;
	while (comparisons[count - 1].unit > MAX_SWEEP_UNIT_BYTES)
		count--;
	return count;
}

struct verdict classify_samples(const struct evidence *evidence)
{
	struct rounds rounds = { evidence->samples, evidence->sample_count };
	struct verdict verdict = { .outcome = OUTCOME_NO_PENALTY };
	if (classify_tests(rounds, evidence->logical_sector_bytes, &verdict))
		return verdict;
	struct offset_comparison comparisons[MAX_COMPARISONS];
	size_t count = list_comparisons(evidence->logical_sector_bytes, comparisons);
	count = count_applicable(comparisons, count, rounds);
	enum reason reason = find_inconclusive_reason(comparisons, count, rounds);
	if (reason != REASON_NONE)
		return make_inconclusive(reason);
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < comparisons[i].offset_count && !comparisons[i].is_straddling;
		     j++)
			verdict_add_tried(&verdict, comparisons[i].size, comparisons[i].offsets[j]);
	return verdict;
}
