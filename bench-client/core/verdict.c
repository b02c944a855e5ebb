/* Combines the two classifiers, and applies the caveats. */
#include "core/arithmetic.h"
#include "core/classify.h"
#include "core/plan.h"
#include "core/verdict_builder.h"

const uint32_t verdict_rule_version = 2;

/* In descending order of precedence. A caveat has the name of its reason. */
static const struct {
	enum caveat caveat;
	enum reason reason;
} CAVEAT_REASONS[] = {
	{ CAVEAT_COMPRESSIBLE_DATA, REASON_COMPRESSIBLE_DATA },
	{ CAVEAT_OTHER_IO, REASON_OTHER_IO },
	{ CAVEAT_IGNORED_FLUSH, REASON_IGNORED_FLUSH },
	{ CAVEAT_MEDIA_CACHE, REASON_MEDIA_CACHE },
	{ CAVEAT_UNWRITTEN_BLOCKS, REASON_UNWRITTEN_BLOCKS },
	{ CAVEAT_UNLOCATED_PENALTY, REASON_UNLOCATED_PENALTY },
	{ CAVEAT_SLOW_HOST, REASON_SLOW_HOST },
	{ CAVEAT_CACHED_TEST_AREA, REASON_CACHED_TEST_AREA },
};

/* Returns the reason for the first of `caveats` in that order. */
static enum reason get_caveat_reason(uint32_t caveats)
{
	for (size_t i = 0; i < ARRAY_LENGTH(CAVEAT_REASONS); i++)
		if (caveats & CAVEAT_REASONS[i].caveat)
			return CAVEAT_REASONS[i].reason;
	return REASON_UNKNOWN_CAVEAT;
}

const char *caveat_get_name(uint32_t caveat)
{
	return is_power_of_two(caveat) && caveat < CAVEAT_UNKNOWN
		       ? reason_get_name(get_caveat_reason(caveat))
		       : nullptr;
}

static struct verdict compute_pass_verdict(const struct evidence *evidence)
{
	struct verdict verdict = classify_passes(evidence);
	/* Unshuffled passes cannot distinguish a slow offset from a period of external I/O. */
	if (verdict.outcome == OUTCOME_PENALTY && evidence->caveats & CAVEAT_OTHER_IO)
		return make_inconclusive(REASON_OTHER_IO);
	if (verdict.outcome == OUTCOME_NO_PENALTY && evidence->synchronous)
		return make_inconclusive(REASON_SYNCHRONOUS);
	return verdict;
}

/* Samples are shuffled and cover more layouts, so they decide. Passes that show another penalty
 * can only make the verdict inconclusive. */
static struct verdict classify_timings(const struct evidence *evidence)
{
	struct verdict pass_verdict = compute_pass_verdict(evidence);
	if (!evidence->sample_count)
		return pass_verdict;
	struct verdict verdict = classify_samples(evidence);
	if (pass_verdict.outcome == OUTCOME_PENALTY && verdict.outcome != OUTCOME_INCONCLUSIVE &&
	    (verdict.unit_bytes != pass_verdict.unit_bytes ||
	     verdict.aligned_offset_bytes != pass_verdict.aligned_offset_bytes))
		return make_inconclusive(REASON_CONFLICTING);
	return verdict;
}

static bool has_writes(const struct evidence *evidence)
{
	for (size_t i = 0; i < evidence->pass_count; i++)
		if (evidence->passes[i].operation == OPERATION_WRITE)
			return true;
	return evidence->sample_count > 0;
}

static struct verdict classify_evidence(const struct evidence *evidence)
{
	uint32_t sector_bytes = evidence->logical_sector_bytes;
	if (!has_writes(evidence))
		return make_inconclusive(REASON_NO_WRITES);
	if (!is_power_of_two(sector_bytes) || sector_bytes < 512 ||
	    sector_bytes > MAX_LOGICAL_BYTES)
		return make_inconclusive(REASON_TOO_FEW_TIMINGS);
	struct verdict verdict = classify_timings(evidence);
	/* Each caveat can hide a penalty, and so explains any result that shows none. */
	if (verdict.outcome != OUTCOME_PENALTY && evidence->caveats)
		return make_inconclusive(get_caveat_reason(evidence->caveats));
	return verdict;
}

void verdict_compute(const struct evidence *evidence, struct verdict *verdict)
{
	struct evidence bounded = *evidence;
	if (bounded.pass_count > MAX_PASSES)
		bounded.pass_count = MAX_PASSES;
	if (bounded.sample_count > MAX_SAMPLES)
		bounded.sample_count = MAX_SAMPLES;
	*verdict = classify_evidence(&bounded);
	verdict->rule_version = verdict_rule_version;
}
