#include "core/verdict_builder.h"

#include "core/arithmetic.h"

struct verdict make_inconclusive(enum reason reason)
{
	return (struct verdict){ .outcome = OUTCOME_INCONCLUSIVE, .reason = reason };
}

struct verdict make_penalty(uint32_t unit_bytes, uint32_t aligned_offset_bytes,
			    int64_t slowdown_percent, int64_t low_percent, int64_t high_percent)
{
	return (struct verdict){
		.outcome = OUTCOME_PENALTY,
		.unit_bytes = unit_bytes,
		.aligned_offset_bytes = aligned_offset_bytes,
		.slowdown = slowdown_percent / 100.0,
		.slowdown_low = low_percent / 100.0,
		.slowdown_high = high_percent / 100.0,
	};
}

static void insert_unique(uint32_t *sorted_values, uint32_t *count, uint32_t value)
{
	uint32_t index = 0;
	while (index < *count && sorted_values[index] < value)
		index++;
	if (index == VERDICT_MAX_TRIED || (index < *count && sorted_values[index] == value))
		return;
	*count = min_i64(*count + 1, VERDICT_MAX_TRIED);
	for (uint32_t i = *count - 1; i > index; i--)
		sorted_values[i] = sorted_values[i - 1];
	sorted_values[index] = value;
}

void verdict_add_tried(struct verdict *verdict, uint32_t size_bytes, uint32_t offset_bytes)
{
	insert_unique(verdict->sizes_tried, &verdict->size_count, size_bytes);
	insert_unique(verdict->offsets_tried, &verdict->offset_count, offset_bytes);
}
