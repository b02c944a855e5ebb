/* plan.h: the list of passes to run. */
#pragma once
#include "core/timings.h"

constexpr uint64_t MAX_UNIT_BYTES = 256 * KIB;
/* The size sweep ends here, and so did the probe under rule version 1. */
constexpr uint64_t MAX_SWEEP_UNIT_BYTES = 64 * KIB;
constexpr uint64_t MAX_LOGICAL_BYTES = 32 * KIB;
constexpr uint64_t MAX_PASS_SIZE_BYTES = MIB;
constexpr uint64_t STEPS_PER_SIZE = 4; /* a pass's step, as a multiple of its size */

/* Returns the most likely unit: 4 KiB, or on a 4Kn drive twice the logical sector. */
[[nodiscard]] uint64_t plan_get_main_unit(uint64_t logical_sector_bytes);

/* Passes, sorted by size and then offset, with only size, offset and step set. Sizes are powers
 * of two up to MAX_PASS_SIZE_BYTES, so that MAX_PASSES are enough. */
struct plan {
	struct pass *passes;
	size_t count;
	uint64_t logical_sector_bytes;
};

/* Inserts a pass, unless the plan already has it. */
void plan_add_pass(struct plan *plan, uint64_t size, uint64_t offset);
/* Adds phybs's passes: for each size, offset 0 and the power-of-two offsets up to half of it. */
void plan_add_matrix(struct plan *plan, uint64_t min_size, uint64_t max_size);
/* Adds every offset of the main unit, which detects an alignment jumper. */
void plan_add_offset_sweep(struct plan *plan);
/* Adds each size above the main unit, at offset 0 and at the offset that a jumper aligns. */
void plan_add_size_sweep(struct plan *plan);
