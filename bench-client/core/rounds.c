#include "core/rounds.h"

#include "core/arithmetic.h"

/* Far more than the probe requests, and small enough that no product of them overflows. */
constexpr uint64_t MAX_BATCH_WRITES = 4096;
constexpr uint64_t MAX_BATCH_NS = 1000 * SECOND_NS;
constexpr int64_t HALF_REVOLUTION_NS = 7 * MILLISECOND_NS; /* at 4,200 rpm */

static bool is_valid_round(struct round round)
{
	for (size_t i = 0; i < round.count; i++) {
		const struct sample *batch = &round.batches[i];
		if (batch->size != round.batches->size || batch->step != round.batches->step ||
		    batch->step > MIB || batch->offset >= batch->step || !batch->count ||
		    batch->count > MAX_BATCH_WRITES || !batch->elapsed_ns ||
		    batch->elapsed_ns > MAX_BATCH_NS)
			return false;
	}
	return round.count >= 2 && round.count <= MAX_ROUND_BATCHES;
}

bool rounds_pop(struct rounds *remaining, struct round *round)
{
	while (remaining->count) {
		*round = (struct round){ remaining->samples, 1 };
		while (round->count < remaining->count &&
		       remaining->samples[round->count].round == remaining->samples->round)
			round->count++;
		remaining->samples += round->count;
		remaining->count -= round->count;
		if (is_valid_round(*round))
			return true;
	}
	return false;
}

int64_t rounds_get_min_batch_ns(struct rounds rounds)
{
	int64_t min_ns = MAX_BATCH_NS;
	for (struct round round; rounds_pop(&rounds, &round);)
		for (size_t i = 0; i < round.count; i++)
			min_ns = min_i64(min_ns, round.batches[i].elapsed_ns);
	return min_ns;
}

/* Returns the upper median time of the batches other than excluded_index, which may be invalid. */
static int64_t get_median_ns_excluding(struct round round, size_t excluded_index)
{
	int64_t times_ns[MAX_ROUND_BATCHES] = {};
	size_t count = 0;
	for (size_t i = 0; i < round.count; i++)
		if (i != excluded_index)
			times_ns[count++] = round.batches[i].elapsed_ns;
	sort_values(times_ns, count);
	return times_ns[count / 2];
}

int64_t round_get_median_ns(struct round round)
{
	return get_median_ns_excluding(round, round.count);
}

int64_t rounds_estimate_flush_ns(struct rounds rounds)
{
	/* An upper bound, since even one misaligned write can cost several revolutions. */
	int64_t flush_ns = rounds_get_min_batch_ns(rounds) + HALF_REVOLUTION_NS;
	for (struct round round; rounds_pop(&rounds, &round);)
		flush_ns = min_i64(flush_ns, round_get_median_ns(round));
	return flush_ns;
}

int64_t round_compute_log_speedup(struct round round, size_t batch_index, int64_t min_batch_ns)
{
	int64_t flush_ns = min_batch_ns - min_batch_ns / 8; /* that batch included a write */
	return log_ratio(get_median_ns_excluding(round, batch_index) - flush_ns,
			 round.batches[batch_index].elapsed_ns - flush_ns);
}
