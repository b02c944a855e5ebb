#include "runner/access_pattern.h"

constexpr int PERMUTATION_ROUNDS = 4;

uint64_t get_sequential_position(const void *pattern, uint64_t index)
{
	const struct access_pattern *range = pattern;
	return range->start_position +
	       (range->first_slot + index) % range->slot_count * range->slot_bytes;
}

/* Returns element `index` of a pseudorandom permutation of 0 to count - 1. Each round is a
 * bijection on the next power of two, and results of `count` or more are permuted again. */
static uint64_t permute_index(uint64_t index, uint64_t count, uint64_t seed)
{
	int bit_count = 64 - __builtin_clzll((count - 1) | 1);
	uint64_t mask = UINT64_MAX >> (64 - bit_count);
	do {
		for (int round = 0; round < PERMUTATION_ROUNDS; round++) {
			index = (index * UINT64_C(0xbf58476d1ce4e5b9) + (seed >> 8 * round)) & mask;
			index ^= index >> (bit_count + 1) / 2;
		}
	} while (index >= count);
	return index;
}

uint64_t get_random_position(const void *pattern, uint64_t index)
{
	const struct access_pattern *range = pattern;
	uint64_t uncached_count = range->slot_count - range->recent_slot_count;
	index = (range->first_index + index) % range->slot_count;
	if (index < uncached_count)
		index = permute_index(index, uncached_count, range->seed);
	else
		index = uncached_count + permute_index(index - uncached_count,
						       range->recent_slot_count, range->seed);
	return get_sequential_position(pattern, index);
}
