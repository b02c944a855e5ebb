/* random.h: a seeded generator (SplitMix64), so that a simulated run is reproducible. */
#pragma once
#include <stddef.h>
#include <stdint.h>

[[nodiscard]] uint64_t random_next(uint64_t *state);
/* Returns a number from 0 to limit - 1, or 0 if `limit` is 0. */
[[nodiscard]] uint64_t random_below(uint64_t *state, uint64_t limit);
/* Fills `order` with a random permutation of 0 to count - 1. */
void random_permute(uint64_t *state, size_t *order, size_t count);
