/* access_pattern.h: the positions of a workload's requests. Both patterns visit every slot of a
 * range before they repeat one, so no request finds an earlier one's data in a smaller cache. */
#pragma once
#include <stdint.h>

struct access_pattern {
	uint64_t start_position; /* of slot 0, in the test area */
	uint64_t slot_bytes, slot_count;
	uint64_t first_slot; /* where the order starts; it wraps around after the last slot */

	/* These apply only to get_random_position(). */
	uint64_t recent_slot_count; /* before first_slot; they may be cached, so they come last */
	uint64_t first_index;	    /* continues the order of an earlier workload */
	uint64_t seed;
};

/* Both fit workload.get_position, with a struct access_pattern as `pattern`. */
[[nodiscard]] uint64_t get_sequential_position(const void *pattern, uint64_t index);
[[nodiscard]] uint64_t get_random_position(const void *pattern, uint64_t index);
