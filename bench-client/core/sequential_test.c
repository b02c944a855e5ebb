#include "core/sequential_test.h"

#include "core/arithmetic.h"
#include "core/plan.h"

constexpr size_t ALIGNED_COPIES = 2;
constexpr size_t MAX_ROUNDS = 60;
/* No medium reads a unit faster than this; a smaller difference comes from the host. */
constexpr uint64_t MIN_PENALTY_NS = 4 * MICROSECOND_NS;

/* A round's e-value when the misaligned batch is slower than 0, 1 or 2 aligned batches. Under the
 * null hypothesis the three are equally likely, so the mean is 100%. */
static const uint64_t E_VALUE_PERCENT[ALIGNED_COPIES + 1] = { 15, 45, 240 };

/* Indexes of a round's batches, after those of enum misaligned_case. There are aligned batches in
 * two adjacent units, because within a larger unit only one of two such offsets can be faster than
 * both its neighbours. */
enum batch_index : unsigned {
	BATCH_ALIGNED = CASE_COUNT,
	BATCH_ALIGNED_BEFORE = BATCH_ALIGNED + ALIGNED_COPIES,
	BATCH_CALIBRATION = BATCH_ALIGNED_BEFORE + ALIGNED_COPIES,
};

void sequential_test_plan_round(const struct sequential_test *test, uint64_t write_count,
				uint64_t calibration_count,
				struct sample batches[static SEQUENTIAL_TEST_BATCHES])
{
	for (size_t i = 0; i < SEQUENTIAL_TEST_BATCHES; i++)
		batches[i] = (struct sample){ .count = write_count,
					      .size = test->unit,
					      .offset = test->aligned_offset + test->unit,
					      .step = STEPS_PER_SIZE * test->unit };
	batches[CASE_EARLY].offset -= test->logical_sector_bytes;
	batches[CASE_LATE].offset += test->logical_sector_bytes;
	batches[CASE_HALF].offset += test->unit / 2;
	for (size_t i = 0; i < ALIGNED_COPIES; i++)
		batches[BATCH_ALIGNED_BEFORE + i].offset -= test->unit;
	batches[BATCH_CALIBRATION].count = calibration_count;
}

/* Sets the layout of *test from the round's lowest offset, and copies the round's batches into
 * `planned` in planning order. Returns false if it is not a round of that layout. */
static bool match_round(struct round round, struct sequential_test *test, struct sample *planned)
{
	const struct sample *lowest = round.batches;
	for (size_t i = 0; i < round.count; i++)
		if (round.batches[i].offset < lowest->offset)
			lowest = &round.batches[i];
	test->unit = lowest->size;
	test->aligned_offset = lowest->offset;
	if (round.count != SEQUENTIAL_TEST_BATCHES || !is_power_of_two(test->unit) ||
	    test->unit <= test->logical_sector_bytes || test->unit > MAX_UNIT_BYTES ||
	    lowest->offset >= test->unit || lowest->offset % test->logical_sector_bytes)
		return false;
	uint64_t calibration_count = 0;
	for (size_t i = 0; i < round.count; i++)
		if (round.batches[i].count != lowest->count)
			calibration_count = round.batches[i].count;
	sequential_test_plan_round(test, lowest->count, calibration_count, planned);
	for (size_t i = 0; i < round.count; i++) {
		const struct sample *batch = &round.batches[i];
		struct sample *slot = planned, *end = planned + SEQUENTIAL_TEST_BATCHES;
		while (slot < end && (slot->elapsed_ns || slot->offset != batch->offset ||
				      slot->count != batch->count || slot->step != batch->step))
			slot++;
		if (slot == end)
			return false;
		slot->elapsed_ns = batch->elapsed_ns;
	}
	/* In a unit of two sectors these have the same offset, and their order must not matter. */
	if (planned[CASE_LATE].offset == planned[CASE_HALF].offset)
		planned[CASE_LATE].elapsed_ns = planned[CASE_HALF].elapsed_ns =
			min_i64(planned[CASE_LATE].elapsed_ns, planned[CASE_HALF].elapsed_ns);
	return true;
}

static bool is_slower(const struct sample *misaligned, const struct sample *aligned)
{
	uint64_t margin_ns = aligned->elapsed_ns / 32 + aligned->count * MIN_PENALTY_NS;
	return misaligned->elapsed_ns > aligned->elapsed_ns + margin_ns;
}

/* Returns the logarithm of one round's e-value, rounded down so that its mean stays at most 1. */
static int64_t compute_log_e_value(const struct sample *misaligned,
				   const struct sample aligned[static ALIGNED_COPIES])
{
	size_t faster_count = 0;
	for (size_t i = 0; i < ALIGNED_COPIES; i++)
		faster_count += is_slower(misaligned, &aligned[i]);
	return log_percent(E_VALUE_PERCENT[faster_count]) - 1;
}

bool sequential_test_is_round_separated(const struct sequential_test *test, struct round round)
{
	const struct sample *end = round.batches + round.count;
	for (const struct sample *slow = round.batches; slow < end; slow++)
		for (const struct sample *fast = round.batches; fast < end; fast++)
			if (slow->offset % test->unit != test->aligned_offset &&
			    fast->offset % test->unit == test->aligned_offset &&
			    slow->count == fast->count && !is_slower(slow, fast))
				return false;
	return true;
}

static int64_t compute_median_ns(const struct sample *batches, size_t count)
{
	int64_t times_ns[SEQUENTIAL_TEST_BATCHES];
	for (size_t i = 0; i < count; i++)
		times_ns[i] = batches[i].elapsed_ns;
	return compute_median(times_ns, count);
}

/* Returns a round's time for a misaligned write over an aligned one, without the flush. */
static int64_t compute_slowdown_percent(const struct sample *batches)
{
	const struct sample *calibration = &batches[BATCH_CALIBRATION];
	int64_t write_count = batches[BATCH_ALIGNED].count;
	int64_t aligned_ns = compute_median_ns(&batches[BATCH_ALIGNED], 2 * ALIGNED_COPIES);
	int64_t penalty_ns = (compute_median_ns(batches, CASE_COUNT) - aligned_ns) / write_count;
	int64_t write_ns = ((int64_t)calibration->elapsed_ns - aligned_ns) /
			   ((int64_t)calibration->count - write_count);
	return clamp_i64(100 + 100 * penalty_ns / max_i64(write_ns, 1), 100, MAX_SLOWDOWN_PERCENT);
}

bool sequential_test_add_round(struct sequential_test *test, struct round round)
{
	struct sequential_test next = { .logical_sector_bytes = test->logical_sector_bytes,
					.number = test->number + 1 };
	struct sample batches[SEQUENTIAL_TEST_BATCHES];
	if (!match_round(round, &next, batches))
		return false;
	if (next.unit != test->unit || next.aligned_offset != test->aligned_offset ||
	    sequential_test_is_rejected(test))
		*test = next;
	for (size_t i = 0; i < CASE_COUNT; i++)
		test->log_e_values[i] += compute_log_e_value(
			&batches[i],
			&batches[i == CASE_LATE ? BATCH_ALIGNED_BEFORE : BATCH_ALIGNED]);
	test->slowdowns[test->round_count++ % SEQUENTIAL_TEST_KEPT_ROUNDS] =
		compute_slowdown_percent(batches);
	return true;
}

static int64_t get_min_log_e_value(const struct sequential_test *test)
{
	return min_i64(test->log_e_values[CASE_HALF],
		       min_i64(test->log_e_values[CASE_EARLY], test->log_e_values[CASE_LATE]));
}

bool sequential_test_is_accepted(const struct sequential_test *test)
{
	/* Test n spends 1 / (n (n + 1)) of alpha, and those fractions sum to 1. */
	uint64_t threshold = INVERSE_ALPHA * test->number * (test->number + 1);
	return get_min_log_e_value(test) > log_ratio(threshold, 1);
}

bool sequential_test_is_rejected(const struct sequential_test *test)
{
	return get_min_log_e_value(test) < log_ratio(1, 40) ||
	       (test->round_count >= MAX_ROUNDS && !sequential_test_is_accepted(test));
}

struct slowdown sequential_test_get_slowdown(const struct sequential_test *test)
{
	struct sequential_test sorted = *test;
	return slowdown_summarize(sorted.slowdowns,
				  clamp_i64(test->round_count, 1, SEQUENTIAL_TEST_KEPT_ROUNDS));
}
