#include "core/slowdown.h"

#include "core/arithmetic.h"
#include "core/plan.h"

constexpr size_t ROUND_BATCHES = 2 * KIND_COUNT;
constexpr int64_t LONG_TO_SHORT_RATIO = 4;
constexpr uint64_t MAX_BATCH_BYTES = 8 * MIB;
constexpr uint64_t MAX_BATCH_WRITES = 4096;
/* A long batch should take this many times as long as one misaligned write, which on a hard drive
 * takes at least a revolution, within these limits. */
constexpr int64_t LONG_BATCH_FACTOR = 28;
constexpr int64_t MIN_BATCH_NS = 20 * MILLISECOND_NS;
constexpr int64_t MAX_BATCH_NS = 220 * MILLISECOND_NS;
/* Rounds end once there are MIN_ROUNDS that span less than the first ratio, or MIN_ROUNDS + 2 that
 * span less than the second, or MAX_ROUNDS. */
constexpr size_t MIN_ROUNDS = 3;
constexpr size_t MAX_ROUNDS = 7;
constexpr int64_t NARROW_PERCENT = 170;
constexpr int64_t WIDE_PERCENT = 250;
/* The interval is widened by this, for what a few rounds of finite batches cannot show. */
constexpr int64_t MARGIN_PERCENT = 115;

static uint64_t get_offset(const struct slowdown_rounds *rounds, enum write_kind kind)
{
	return rounds->aligned_offset + (kind == KIND_MISALIGNED ? rounds->unit / 2 : 0);
}

/* Returns the time that each further write adds to a batch. */
static int64_t compute_write_ns(const struct batch_pair *pair)
{
	/* A stall in the short batch must not make the writes seem free. */
	int64_t difference_ns = max_i64(pair->long_ns - pair->short_ns, pair->long_ns / 4);
	return max_i64(difference_ns / (pair->long_count - pair->short_count), 1);
}

/* Returns the write count for the next long batch of `kind`. It never falls. */
static int64_t plan_write_count(const struct slowdown_rounds *rounds, enum write_kind kind)
{
	if (!rounds->round_count)
		return LONG_TO_SHORT_RATIO;
	const struct batch_pair *pair = &rounds->pairs[rounds->round_count - 1][kind];
	int64_t target_ns =
		clamp_i64(LONG_BATCH_FACTOR * rounds->pairs[0][KIND_MISALIGNED].short_ns,
			  MIN_BATCH_NS, MAX_BATCH_NS);
	int64_t extra_count = max_i64(target_ns - pair->long_ns, 0) / compute_write_ns(pair);
	return min_i64(pair->long_count + extra_count,
		       min_i64(MAX_BATCH_WRITES, MAX_BATCH_BYTES / rounds->unit));
}

/* Stores the slowdown of each round whose batches were nearly as long as the next would be, and
 * returns their count. */
static size_t list_percents(const struct slowdown_rounds *rounds, int64_t *percents)
{
	size_t count = 0;
	for (size_t i = 0; i < rounds->round_count; i++) {
		const struct batch_pair *pairs = rounds->pairs[i];
		bool is_long = true;
		for (unsigned kind = 0; kind < KIND_COUNT; kind++)
			is_long &= 2 * pairs[kind].long_count >= plan_write_count(rounds, kind);
		if (is_long || (!count && i == rounds->round_count - 1))
			percents[count++] =
				clamp_i64(100 * compute_write_ns(&pairs[KIND_MISALIGNED]) /
						  compute_write_ns(&pairs[KIND_ALIGNED]),
					  100, MAX_SLOWDOWN_PERCENT);
	}
	return count;
}

static bool is_complete(const struct slowdown_rounds *rounds)
{
	int64_t percents[SLOWDOWN_MAX_ROUNDS];
	size_t count = list_percents(rounds, percents);
	if (count >= MAX_ROUNDS || rounds->round_count == SLOWDOWN_MAX_ROUNDS)
		return true;
	if (count < MIN_ROUNDS)
		return false;
	struct slowdown range = slowdown_summarize(percents, count);
	return 100 * range.high <=
	       (count < MIN_ROUNDS + 2 ? NARROW_PERCENT : WIDE_PERCENT) * range.low;
}

size_t slowdown_plan_round(const struct slowdown_rounds *rounds,
			   struct sample batches[static MAX_ROUND_BATCHES])
{
	if (is_complete(rounds))
		return 0;
	for (size_t i = 0; i < ROUND_BATCHES; i++)
		batches[i] = (struct sample){
			.count =
				plan_write_count(rounds, i / 2) / (i % 2 ? LONG_TO_SHORT_RATIO : 1),
			.size = rounds->unit,
			.offset = get_offset(rounds, i / 2),
			.step = STEPS_PER_SIZE * rounds->unit,
		};
	return ROUND_BATCHES;
}

/* Returns the round's shortest and longest batch at `offset`; zeros if it has none. */
static struct batch_pair find_pair(struct round round, uint64_t offset)
{
	struct batch_pair pair = {};
	for (const struct sample *batch = round.batches; batch < round.batches + round.count;
	     batch++) {
		if (batch->offset != offset)
			continue;
		if (!pair.short_count || (int64_t)batch->count < pair.short_count) {
			pair.short_count = batch->count;
			pair.short_ns = batch->elapsed_ns;
		}
		if ((int64_t)batch->count > pair.long_count) {
			pair.long_count = batch->count;
			pair.long_ns = batch->elapsed_ns;
		}
	}
	return pair;
}

void slowdown_add_round(struct slowdown_rounds *rounds, struct round round)
{
	if (round.count != ROUND_BATCHES || round.batches->size != rounds->unit ||
	    round.batches->step != STEPS_PER_SIZE * rounds->unit ||
	    rounds->round_count == SLOWDOWN_MAX_ROUNDS)
		return;
	struct batch_pair *pairs = rounds->pairs[rounds->round_count];
	for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
		pairs[kind] = find_pair(round, get_offset(rounds, kind));
		if (pairs[kind].short_count == pairs[kind].long_count)
			return;
	}
	rounds->round_count++;
}

struct slowdown slowdown_estimate(const struct slowdown_rounds *rounds)
{
	int64_t percents[SLOWDOWN_MAX_ROUNDS];
	struct slowdown slowdown = slowdown_summarize(percents, list_percents(rounds, percents));
	slowdown.low = max_i64(slowdown.low * 100 / MARGIN_PERCENT, 100);
	slowdown.high = slowdown.high * MARGIN_PERCENT / 100;
	return slowdown;
}

struct slowdown slowdown_summarize(int64_t *percents, size_t count)
{
	int64_t median = compute_median(percents, count);
	/* The normal approximation to the binomial gives the ranks that enclose the median. */
	int64_t rank =
		max_i64((100 * ((int64_t)count + 1) - multiply_by_sqrt(196, count)) / 200, 1);
	return (struct slowdown){ median, percents[rank - 1], percents[count - rank] };
}
