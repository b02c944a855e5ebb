#include "runner/histogram.h"

#include "core/arithmetic.h"

constexpr int64_t SUB_BUCKETS = 1 << HISTOGRAM_PRECISION_BITS;

void histogram_add(struct histogram *histogram, uint64_t elapsed_ns)
{
	int shift = 63 - __builtin_clzll(elapsed_ns | SUB_BUCKETS) - HISTOGRAM_PRECISION_BITS;
	int64_t bucket = shift * SUB_BUCKETS + (elapsed_ns >> shift);
	histogram->buckets[min_i64(bucket, HISTOGRAM_BUCKET_COUNT - 1)]++;
	histogram->min_ns =
		histogram->count++ ? min_i64(histogram->min_ns, elapsed_ns) : (int64_t)elapsed_ns;
	histogram->max_ns = max_i64(histogram->max_ns, elapsed_ns);
}

static uint64_t get_percentile_ns(const struct histogram *histogram, uint64_t percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100, cumulative_count = 0;
	int64_t bucket = 0;
	while ((cumulative_count += histogram->buckets[bucket]) < rank)
		bucket++;
	int64_t shift = max_i64(bucket / SUB_BUCKETS - 1, 0);
	int64_t midpoint_ns = ((2 * (bucket - shift * SUB_BUCKETS) + 1) << shift) / 2;
	return clamp_i64(midpoint_ns, histogram->min_ns, histogram->max_ns);
}

struct latency histogram_get_latency(const struct histogram *histogram)
{
	return (struct latency){ histogram->min_ns, get_percentile_ns(histogram, 50),
				 get_percentile_ns(histogram, 90), get_percentile_ns(histogram, 99),
				 histogram->max_ns };
}
