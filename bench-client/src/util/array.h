/* array.h: arrays that grow by one item at a time, in amortized constant time. */
#pragma once
#include <stdckdint.h>
#include <stdlib.h>

/* Returns `items`, reallocated if necessary to hold count + 1 items. `items` must be nullptr or an
 * earlier result. Returns nullptr if memory runs out, and `items` then stays valid. */
[[nodiscard]] static inline void *array_grow(void *items, size_t count, size_t item_bytes)
{
	/* The capacity is not stored: it is the next power of two. */
	if ((count & (count - 1)) != 0)
		return items;
	size_t total_bytes = 0;
	if (ckd_mul(&total_bytes, count ? 2 * count : 1, item_bytes))
		return nullptr;
	return realloc(items, total_bytes);
}
