#include "core/arithmetic.h"

constexpr int FRACTION_BITS = 12;

static int64_t compute_log2(uint64_t value)
{
	int exponent = 63 - __builtin_clzll(value | 1);
	/* From 1 to 2, with 31 fractional bits. Each squaring yields one bit of the result. */
	uint64_t mantissa = exponent > 31 ? value >> (exponent - 31) : value << (31 - exponent);
	int64_t result = exponent;
	for (int bit = 0; bit < FRACTION_BITS; bit++) {
		mantissa = mantissa * mantissa >> 31;
		uint64_t carry = mantissa >> 32;
		mantissa >>= carry;
		result = 2 * result + (int64_t)carry;
	}
	return result;
}

int64_t log_ratio(uint64_t numerator, uint64_t denominator)
{
	return compute_log2(numerator) - compute_log2(denominator);
}

int64_t log_percent(uint64_t percent)
{
	return log_ratio(percent, 100);
}

int64_t multiply_by_sqrt(int64_t value, uint64_t factor)
{
	uint64_t root = 0; /* in units of 1/256 */
	for (uint64_t bit = UINT64_C(1) << 23; bit; bit >>= 1)
		if ((root | bit) * (root | bit) <= factor << 16)
			root |= bit;
	return value * (int64_t)root / 256;
}

void sort_values(int64_t *values, size_t count)
{
	for (size_t next = 1; next < count; next++) {
		int64_t value = values[next];
		size_t index = next;
		for (; index > 0 && values[index - 1] > value; index--)
			values[index] = values[index - 1];
		values[index] = value;
	}
}

int64_t compute_median(int64_t *values, size_t count)
{
	sort_values(values, count);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}
