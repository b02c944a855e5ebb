/* histogram.h: percentiles of any number of latencies, in fixed memory and to within 2%. */
#pragma once
#include "core/timings.h"

constexpr int HISTOGRAM_PRECISION_BITS = 5; /* each power of two has 32 buckets */
constexpr int HISTOGRAM_BUCKET_COUNT = 40 << HISTOGRAM_PRECISION_BITS;

/* A zeroed histogram is empty. */
struct histogram {
	uint64_t count, min_ns, max_ns;
	uint32_t buckets[HISTOGRAM_BUCKET_COUNT];
};

void histogram_add(struct histogram *histogram, uint64_t elapsed_ns);
[[nodiscard]] struct latency histogram_get_latency(const struct histogram *histogram);
