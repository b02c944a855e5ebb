/* arithmetic.h: integer arithmetic, which gives the same verdict on every machine. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))

/* Longer times (over two years) are invalid. Valid ones can be multiplied by 100. */
constexpr uint64_t MAX_ELAPSED_NS = UINT64_C(1) << 56;

/* Returns log2(numerator / denominator) in units of 1/4096, as all logarithms in core/ are.
 * An argument of 0 counts as 1. */
[[nodiscard]] int64_t log_ratio(uint64_t numerator, uint64_t denominator);
/* Returns log_ratio(percent, 100). */
[[nodiscard]] int64_t log_percent(uint64_t percent);

/* Returns value * sqrt(factor), for a factor below 2^32. */
[[nodiscard]] int64_t multiply_by_sqrt(int64_t value, uint64_t factor);

void sort_values(int64_t *values, size_t count);
/* Sorts `values` and returns their median, or 0 if `count` is 0. */
[[nodiscard]] int64_t compute_median(int64_t *values, size_t count);

static inline bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

static inline int64_t min_i64(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline int64_t clamp_i64(int64_t value, int64_t min, int64_t max)
{
	return min_i64(max_i64(value, min), max);
}

static inline int64_t abs_i64(int64_t value)
{
	return max_i64(value, -value);
}
