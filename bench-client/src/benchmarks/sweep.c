/* Extends the table of passes to the offsets and sizes that phybs's matrix lacks. */
#include "benchmarks/benchmark.h"

static void plan_sweep(struct plan *plan, const struct verdict *probe_verdict)
{
	uint64_t unit = probe_verdict->unit_bytes, offset = probe_verdict->aligned_offset_bytes;
	plan_add_offset_sweep(plan);
	if (unit) {
		/* The table must also show the penalty that the probe found. */
		plan_add_pass(plan, unit, 0);
		plan_add_pass(plan, unit, offset);
		plan_add_pass(plan, unit, (offset + plan->logical_sector_bytes) % unit);
		plan_add_pass(plan, unit, (offset + unit / 2) % unit);
	}
	if (!unit || unit > 2 * plan_get_main_unit(plan->logical_sector_bytes))
		plan_add_size_sweep(plan);
}

const struct benchmark SWEEP_BENCHMARK = {
	.name = "sweep",
	.help = "passes at every offset of 4 KiB, and of sizes up to 64 KiB",
	.is_default = true,
	.needs_write = true,
	.plan_passes = plan_sweep,
};
