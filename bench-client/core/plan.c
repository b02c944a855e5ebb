#include "core/plan.h"

#include "core/arithmetic.h"

uint64_t plan_get_main_unit(uint64_t logical_sector_bytes)
{
	return max_i64(4 * KIB, 2 * logical_sector_bytes);
}

void plan_add_pass(struct plan *plan, uint64_t size, uint64_t offset)
{
	size_t index = 0;
	for (; index < plan->count; index++) {
		const struct pass *pass = &plan->passes[index];
		if (pass->size == size && pass->offset == offset)
			return;
		if (pass->size > size || (pass->size == size && pass->offset > offset))
			break;
	}
	for (size_t i = plan->count++; i > index; i--)
		plan->passes[i] = plan->passes[i - 1];
	plan->passes[index] =
		(struct pass){ .size = size, .offset = offset, .step = STEPS_PER_SIZE * size };
}

void plan_add_matrix(struct plan *plan, uint64_t min_size, uint64_t max_size)
{
	for (uint64_t size = min_size; size <= max_size; size *= 2) {
		plan_add_pass(plan, size, 0);
		for (uint64_t offset = plan->logical_sector_bytes; offset < size; offset *= 2)
			plan_add_pass(plan, size, offset);
	}
}

void plan_add_offset_sweep(struct plan *plan)
{
	uint64_t size = plan_get_main_unit(plan->logical_sector_bytes);
	for (uint64_t offset = 0; offset < size; offset += plan->logical_sector_bytes)
		plan_add_pass(plan, size, offset);
}

void plan_add_size_sweep(struct plan *plan)
{
	uint64_t main_unit = plan_get_main_unit(plan->logical_sector_bytes);
	for (uint64_t size = 2 * main_unit; size <= MAX_SWEEP_UNIT_BYTES; size *= 2) {
		plan_add_pass(plan, size, 0);
		plan_add_pass(plan, size, size - plan->logical_sector_bytes);
	}
}
