/* sequential_test.h: the sequential hypothesis test that establishes a layout.
 *
 * Each round shuffles aligned writes of one unit with three misaligned cases: a sector early, a
 * sector late and half a unit late. All three are slower only on a drive with exactly this unit
 * and alignment. On any other, at least one case costs the same as the aligned writes, and the
 * shuffle makes each of its ranks among them equally likely, whatever the noise, drift or stalls.
 * The product of that case's per-round e-values is then a supermartingale, and reaches N with a
 * probability of at most 1/N, however long the test runs (Ville's inequality). The layout is
 * accepted when all three products have reached N. */
#pragma once
#include "core/slowdown.h"

/* Over all tests of a probe, a wrong layout is accepted with a probability of at most 1 / this. */
constexpr uint64_t INVERSE_ALPHA = 10000;
constexpr size_t SEQUENTIAL_TEST_BATCHES = 8;
constexpr size_t SEQUENTIAL_TEST_KEPT_ROUNDS = 64;

enum misaligned_case : unsigned {
	CASE_EARLY,
	CASE_LATE,
	CASE_HALF,
	CASE_COUNT
};

struct sequential_test {
	uint64_t logical_sector_bytes, unit, aligned_offset;
	uint64_t number; /* from 1: each later test of a probe has a higher threshold */
	size_t round_count;
	int64_t log_e_values[CASE_COUNT];
	int64_t slowdowns[SEQUENTIAL_TEST_KEPT_ROUNDS]; /* percent, of the latest rounds */
};

/* Sets size, offset, step and count of each batch. The last is the aligned calibration batch.
 * calibration_count must differ from write_count: the difference in time separates the cost of a
 * write from that of the flush. */
void sequential_test_plan_round(const struct sequential_test *test, uint64_t write_count,
				uint64_t calibration_count,
				struct sample batches[static SEQUENTIAL_TEST_BATCHES]);

/* Adds a round, first starting the next test if the round has another layout or *test is rejected.
 * Returns false for a round of no test. *test starts zeroed, except for logical_sector_bytes. */
bool sequential_test_add_round(struct sequential_test *test, struct round round);

[[nodiscard]] bool sequential_test_is_accepted(const struct sequential_test *test);
[[nodiscard]] bool sequential_test_is_rejected(const struct sequential_test *test);

/* Returns the slowdown of the test's own short batches, for samples with no sustained rounds. */
[[nodiscard]] struct slowdown sequential_test_get_slowdown(const struct sequential_test *test);

/* Returns whether every misaligned batch of `round` is clearly slower than every aligned one.
 * `test` has the round's layout. */
[[nodiscard]] bool sequential_test_is_round_separated(const struct sequential_test *test,
						      struct round round);
