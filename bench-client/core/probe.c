#include "core/probe.h"

#include "core/arithmetic.h"
#include "core/selection.h"

constexpr uint64_t MAX_BATCH_BYTES = 512 * KIB;
constexpr uint64_t MAX_BATCH_WRITES = 256;
constexpr int64_t NOISY_BATCH_FACTOR = 12; /* raises those two if flush or jitter would dominate */
/* At a batch_scale of 1, a batch takes this many times the jitter, up to this long. */
constexpr int64_t JITTER_FACTOR = 16;
constexpr int64_t MAX_JITTER_BATCH_NS = 12 * MILLISECOND_NS;
constexpr int64_t MIN_BATCH_NS = 12 * MILLISECOND_NS; /* well above scheduling delays */
constexpr uint64_t FLUSH_TIMING_INTERVAL_ROUNDS = 8;
constexpr int64_t MAX_PRECISE_WRITES = 256; /* most longer batches could include a stall */
constexpr int64_t ROUNDS_PER_SCALE = 6;
constexpr int64_t MAX_BATCH_SCALE = 8;
constexpr uint64_t CANDIDATE_TIMEOUT_NS = 30 * SECOND_NS; /* to finish a test after the search */
constexpr unsigned MAX_REJECTED_CANDIDATES = 8;
constexpr int64_t MAX_BISECTION_STEP_ROUNDS = 16;

void probe_init(struct probe *probe, uint64_t logical_sector_bytes, uint64_t timeout_ns)
{
	*probe = (struct probe){ .logical_sector_bytes = logical_sector_bytes,
				 .timeout_ns = timeout_ns,
				 .test.logical_sector_bytes = logical_sector_bytes };
	probe->comparison_count = list_comparisons(logical_sector_bytes, probe->comparisons);
	probe->write_counts[0] = 1; /* one write can take 40 ms */
}

static int64_t get_max_write_count(uint64_t size_bytes)
{
	return min_i64(MAX_BATCH_WRITES, MAX_BATCH_BYTES / size_bytes);
}

/* Returns the typical difference between two batches that cost the same. On a hard drive it is a
 * part of a revolution however long they are, so only longer batches give a precise ratio. */
static int64_t estimate_jitter_ns(const struct probe *probe)
{
	int64_t differences_ns[PROBE_KEPT_DIFFERENCES];
	size_t count = min_i64(probe->difference_count, PROBE_KEPT_DIFFERENCES);
	for (size_t i = 0; i < count; i++)
		differences_ns[i] = probe->differences_ns[i];
	return compute_median(differences_ns, count);
}

static void record_differences(struct probe *probe, struct round round)
{
	for (size_t i = 1; i < round.count; i++)
		probe->differences_ns[probe->difference_count++ % PROBE_KEPT_DIFFERENCES] =
			abs_i64(round.batches[i].elapsed_ns - round.batches[i - 1].elapsed_ns);
}

/* Returns the batch time at which the jitter cannot hide the speedup that the current comparison
 * must rule out; 0 if `round` shows so large a speedup that it needs no precision. */
static int64_t get_precise_batch_ns(const struct probe *probe, struct round round)
{
	int64_t fastest_ns = rounds_get_min_batch_ns((struct rounds){ round.batches, round.count });
	if (round.count == MAX_ROUND_BATCHES && round_get_median_ns(round) > 2 * fastest_ns)
		return 0;
	return probe->batch_scale *
	       min_i64(JITTER_FACTOR * estimate_jitter_ns(probe), MAX_JITTER_BATCH_NS);
}

/* Returns the write count for the comparison's next round. At a batch_scale of 1, the writes
 * should take at least three times as long as the flush. */
static uint64_t adjust_write_count(const struct probe *probe, struct round round)
{
	int64_t flush_ns = probe->flush_ns, scale = probe->batch_scale;
	int64_t batch_ns = round_get_median_ns(round), old_count = round.batches->count;
	int64_t precise_ns = get_precise_batch_ns(probe, round), count = old_count;
	int64_t target_ns =
		max_i64(scale * max_i64(MIN_BATCH_NS - flush_ns, 3 * flush_ns), precise_ns);
	/* In a short batch the flush hides the writes' time: overestimate it, and grow slowly. */
	int64_t writes_ns =
		max_i64(batch_ns - flush_ns, (batch_ns - probe->min_batch_ns + 1) * 2 / 3 + 1);
	if (4 * writes_ns < 3 * target_ns || 2 * writes_ns > 3 * target_ns)
		count = clamp_i64((count * target_ns + writes_ns / 2) / writes_ns,
				  max_i64(2 * count / 3, 1), 8 * count);
	int64_t normal_count = get_max_write_count(round.batches->size);
	int64_t max_count = NOISY_BATCH_FACTOR * normal_count;
	/* A round that is mostly flush is ignored. If it is so at the limit, the flush was timed
	 * during a stall: a batch of one write times it again. */
	if (2 * writes_ns <= 3 * flush_ns)
		return old_count < max_count ? min_i64(count, max_count) : 1;
	int64_t precise_count = min_i64(old_count * precise_ns / writes_ns, max_count);
	int64_t limit = min_i64(max_i64(scale * normal_count, precise_count), MAX_PRECISE_WRITES);
	return min_i64(count, max_i64(limit, old_count));
}

static void start_test(struct probe *probe, uint64_t unit, uint64_t boundary_offset)
{
	probe->planned_test =
		(struct sequential_test){ .logical_sector_bytes = probe->logical_sector_bytes,
					  .unit = unit,
					  .aligned_offset = boundary_offset % unit };
	probe->test_write_count = 1;
	probe->max_test_write_count = clamp_i64(probe->write_counts[probe->current_index], 1,
						2 * get_max_write_count(unit));
	probe->stage = probe->max_test_write_count > 1 ? PROBE_SIZING : PROBE_TESTING;
}

static void lengthen_test_batches(struct probe *probe, uint64_t factor)
{
	probe->test_write_count =
		min_i64(factor * probe->test_write_count, probe->max_test_write_count);
}

/* A sizing round lacks the calibration batch, so its outcome does not count in the test. */
static void add_sizing_round(struct probe *probe, struct round round)
{
	bool is_separated = sequential_test_is_round_separated(&probe->planned_test, round);
	if (!is_separated)
		lengthen_test_batches(probe, 4);
	if (is_separated || probe->test_write_count == probe->max_test_write_count)
		probe->stage = PROBE_TESTING;
}

static void reject_candidate(struct probe *probe)
{
	probe->first_samples[probe->current_index] = probe->sample_count;
	probe->rejection_counts[probe->current_index]++;
	probe->rejected_candidate_count++;
	probe->stage = probe->rejected_candidate_count < MAX_REJECTED_CANDIDATES ? PROBE_COMPARING
										 : PROBE_DONE;
}

/* Keeps the half of the span whose write was slower, since that write crossed the boundary. */
static void halve_span(struct probe *probe, bool is_first_half_faster)
{
	probe->bisection.span /= 2;
	if (is_first_half_faster)
		probe->bisection.start += probe->bisection.span;
	probe->bisection.log_speedup_sum = probe->bisection.round_count = 0;
	if (probe->bisection.span == probe->logical_sector_bytes)
		start_test(probe, probe->comparisons[probe->current_index].unit,
			   probe->bisection.start + probe->logical_sector_bytes);
}

/* Starts the test of the current comparison's fastest offset or, if it straddles, the bisection. */
static void start_candidate(struct probe *probe, const struct comparison_stats *stats)
{
	const struct offset_comparison *comparison = &probe->comparisons[probe->current_index];
	if (!comparison->is_straddling) {
		start_test(probe, comparison->unit, stats->fastest_offset);
		return;
	}
	probe->stage = PROBE_BISECTING;
	probe->bisection.start = 0;
	probe->bisection.span = comparison->unit;
	probe->bisection.deviation = stats->deviation;
	halve_span(probe, stats->fastest_offset == 0);
}

static void add_bisection_round(struct probe *probe, struct round round)
{
	size_t first_half_index = round.batches[0].offset > round.batches[1].offset;
	int64_t deviation = probe->bisection.deviation;
	/* Clamped, so that no single stall decides. */
	probe->bisection.log_speedup_sum +=
		clamp_i64(round_compute_log_speedup(round, first_half_index, probe->min_batch_ns),
			  -5 * deviation / 2, 5 * deviation / 2);
	int64_t sum = probe->bisection.log_speedup_sum;
	int64_t sum_deviation = multiply_by_sqrt(deviation, ++probe->bisection.round_count);
	bool is_last_round = probe->bisection.round_count == MAX_BISECTION_STEP_ROUNDS;
	if (abs_i64(sum) > (is_last_round ? 1 : 3) * sum_deviation)
		halve_span(probe, sum > 0);
	else if (is_last_round)
		reject_candidate(probe);
}

static void add_test_round(struct probe *probe, struct round round)
{
	const struct sequential_test *test = &probe->test;
	sequential_test_add_round(&probe->test, round);
	if (sequential_test_is_accepted(test)) {
		probe->stage = PROBE_MEASURING;
		probe->slowdown.unit = test->unit;
		probe->slowdown.aligned_offset = test->aligned_offset;
	} else if (!sequential_test_is_rejected(test)) {
		/* A test that takes many rounds is noisy, and longer batches are steadier. */
		if (test->round_count % 16 == 0)
			probe->max_test_write_count = min_i64(2 * probe->max_test_write_count,
							      4 * get_max_write_count(test->unit));
		if (!sequential_test_is_round_separated(test, round))
			lengthen_test_batches(probe, 2);
	} else if (test->log_e_values[CASE_EARLY] > 0 && test->log_e_values[CASE_LATE] > 0 &&
		   test->unit > 2 * probe->logical_sector_bytes) {
		/* The offset is aligned, and so is half a unit later: the unit is smaller. */
		start_test(probe, test->unit / 2, test->aligned_offset);
	} else {
		reject_candidate(probe);
	}
}

/* Periodically a round has batches of one write, in case the first round ran during a stall. */
static bool is_flush_timing_round(const struct probe *probe)
{
	return probe->stage == PROBE_COMPARING &&
	       probe->round_count % FLUSH_TIMING_INTERVAL_ROUNDS == 5;
}

static void add_round(struct probe *probe, struct round round)
{
	for (size_t i = 0; i < round.count; i++) {
		probe->elapsed_ns += round.batches[i].elapsed_ns;
		probe->written_bytes += round.batches[i].count * round.batches[i].size;
	}
	if (is_flush_timing_round(probe))
		return;
	switch (probe->stage) {
	case PROBE_COMPARING:
		record_differences(probe, round);
		probe->write_counts[probe->current_index] = adjust_write_count(probe, round);
		break;
	case PROBE_BISECTING:
		add_bisection_round(probe, round);
		break;
	case PROBE_SIZING:
		add_sizing_round(probe, round);
		break;
	case PROBE_TESTING:
		add_test_round(probe, round);
		break;
	default:
		slowdown_add_round(&probe->slowdown, round);
	}
}

/* The flush's noise dominates a short batch, so a comparison gets longer ones if it must detect a
 * small speedup, stays undecided, or has shown a speedup that its test did not confirm. */
static int64_t get_batch_scale(const struct offset_comparison *comparison,
			       const struct comparison_stats *stats, unsigned rejection_count)
{
	int64_t scale = (comparison->is_straddling ? 2 : 1) + 2 * rejection_count;
	return min_i64(scale + stats->round_count / ROUNDS_PER_SCALE, MAX_BATCH_SCALE);
}

/* Selects the next comparison, and leaves PROBE_COMPARING if it is a candidate or there is none. */
static void advance_search(struct probe *probe, struct rounds rounds)
{
	struct comparison_stats stats[MAX_COMPARISONS];
	compute_comparison_stats(probe->comparisons, probe->comparison_count, rounds,
				 probe->first_samples, stats);
	if (!select_next_comparison(probe, rounds, stats, &probe->current_index)) {
		probe->stage = PROBE_DONE;
		return;
	}
	size_t index = probe->current_index;
	probe->batch_scale = get_batch_scale(&probe->comparisons[index], &stats[index],
					     probe->rejection_counts[index]);
	if (is_candidate(&probe->comparisons[index], &stats[index]))
		start_candidate(probe, &stats[index]);
}

/* Extrapolates from the comparison of the same kind for half the unit, or else the main one. */
static uint64_t estimate_write_count(const struct probe *probe)
{
	const struct offset_comparison *comparison = &probe->comparisons[probe->current_index];
	size_t source = 0;
	for (size_t i = 1; i < probe->comparison_count; i++)
		if (probe->comparisons[i].is_straddling == comparison->is_straddling &&
		    2 * probe->comparisons[i].unit == comparison->unit && probe->write_counts[i])
			source = i;
	/* Over the same span, a hard drive takes the same time. */
	int64_t span_bytes = probe->write_counts[source] * probe->comparisons[source].step;
	if (comparison->is_straddling && source == 0)
		span_bytes *= 2;
	return clamp_i64((span_bytes + comparison->step - 1) / comparison->step, 1,
			 max_i64(2 * probe->write_counts[source],
				 probe->batch_scale * get_max_write_count(comparison->size)));
}

static size_t plan_batches(struct probe *probe, struct sample batches[static MAX_ROUND_BATCHES])
{
	if (probe->stage == PROBE_MEASURING)
		return slowdown_plan_round(&probe->slowdown, batches);
	if (probe->stage == PROBE_SIZING || probe->stage == PROBE_TESTING) {
		sequential_test_plan_round(&probe->planned_test, probe->test_write_count,
					   probe->test_write_count > 1 ? 1 : 2, batches);
		return SEQUENTIAL_TEST_BATCHES - (probe->stage == PROBE_SIZING);
	}
	struct offset_comparison comparison = probe->comparisons[probe->current_index];
	uint64_t *write_count = &probe->write_counts[probe->current_index];
	if (!*write_count)
		*write_count = estimate_write_count(probe);
	if (probe->stage == PROBE_BISECTING)
		comparison = make_straddling_comparison(comparison.unit, probe->bisection.start,
							probe->bisection.span,
							probe->logical_sector_bytes);
	for (size_t i = 0; i < comparison.offset_count; i++)
		batches[i] =
			(struct sample){ .count = is_flush_timing_round(probe) ? 1 : *write_count,
					 .size = comparison.size,
					 .offset = comparison.offsets[i],
					 .step = comparison.step };
	return comparison.offset_count;
}

size_t probe_plan_round(struct probe *probe, const struct sample *samples, size_t sample_count,
			struct sample batches[static MAX_ROUND_BATCHES])
{
	struct rounds all_rounds = { samples, sample_count };
	struct rounds new_rounds = { samples + probe->sample_count,
				     sample_count - probe->sample_count };
	struct round round;
	probe->sample_count = sample_count;
	probe->min_batch_ns = rounds_get_min_batch_ns(all_rounds);
	probe->flush_ns = rounds_estimate_flush_ns(all_rounds);
	if (rounds_pop(&new_rounds, &round))
		add_round(probe, round);
	probe->round_count += sample_count > 0;
	if (probe->stage == PROBE_COMPARING)
		advance_search(probe, all_rounds);
	if (probe->stage == PROBE_DONE)
		return 0;
	size_t batch_count = plan_batches(probe, batches);
	uint64_t written_bytes = probe->written_bytes;
	for (size_t i = 0; i < batch_count; i++) {
		batches[i].round = probe->round_count;
		written_bytes += batches[i].count * batches[i].size;
	}
	bool is_over_limit = sample_count + batch_count > MAX_SAMPLES ||
			     written_bytes > probe_get_max_write_bytes(probe->timeout_ns) ||
			     probe->elapsed_ns > probe->timeout_ns * TIMEOUT_EXTENSION_FACTOR +
							 CANDIDATE_TIMEOUT_NS;
	return is_over_limit ? 0 : batch_count;
}
