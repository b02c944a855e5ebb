/* Sequential reads at evenly spaced offsets of a hard drive, from its outer to its inner edge. */
#include "benchmarks/fields.h"
#include "benchmarks/workloads.h"
#include "core/arithmetic.h"
#include "runner/access_pattern.h"

constexpr size_t ZONE_COUNT = 16;
constexpr size_t MAX_ZONE_ROWS = 128;
constexpr uint64_t ZONE_NS = 130 * MILLISECOND_NS;
constexpr uint32_t QUEUE_DEPTH = 2; /* so that the drive never waits for the host */
constexpr uint64_t MIN_ZONE_BYTES = 8 * MIB;
constexpr uint64_t MAX_ZONE_BYTES = 64 * MIB;

static int time_zone(struct run_context *context, uint64_t position, uint64_t length_bytes,
		     struct zone_row *row)
{
	struct access_pattern pattern = { .start_position = position,
					  .slot_bytes = MIB,
					  .slot_count = length_bytes / MIB };
	struct workload workload = { .operation = WORKLOAD_READ,
				     .size_bytes = MIB,
				     .queue_depth = QUEUE_DEPTH,
				     .get_position = get_sequential_position,
				     .pattern = &pattern,
				     .warm_up_count = QUEUE_DEPTH, /* includes the seek */
				     .max_count = pattern.slot_count,
				     .timeout_ns = ZONE_NS };
	struct workload_result result;
	int status = workload_run(context, &workload, &result);
	*row = (struct zone_row){ test_area_get_offset(&context->area, position), MIB, result.count,
				  result.elapsed_ns,
				  find_workload_caveats(context, &workload, &result) };
	return status;
}

static int run_zones(struct run_context *context, struct benchmark_result *result)
{
	struct zone_row *rows = (struct zone_row *)result->rows;
	uint64_t total_bytes = context->area.total_bytes;
	uint64_t zone_bytes = min_i64(MAX_ZONE_BYTES, total_bytes / ZONE_COUNT / MIB * MIB);
	if (!context->survey.is_hard_drive || zone_bytes < MIN_ZONE_BYTES ||
	    total_bytes < context->io.request->drive.capacity_bytes / 10 * 9)
		return 0;
	io_start_stage(&context->io, "reading across the surface", 0, ZONE_COUNT * ZONE_NS);
	int status = 0;
	/* Last zone first: the workloads may have left the outer edge in the cache. */
	for (size_t i = ZONE_COUNT; i-- > 0 && !status;) {
		uint64_t position = (total_bytes - zone_bytes) / MIB * i / (ZONE_COUNT - 1) * MIB;
		status = time_zone(context, position, zone_bytes, &rows[i]);
	}
	result->row_count = ZONE_COUNT;
	return status;
}

double compute_surface_read_seconds(const struct benchmark_result *zones, uint64_t capacity_bytes)
{
	const struct zone_row *rows = (const struct zone_row *)zones->rows;
	double ns_per_byte = 0, total_weight = 0;
	for (size_t i = 0; i < zones->row_count; i++) {
		double weight =
			i == 0 || i == zones->row_count - 1 ? 0.5 : 1; /* trapezoidal rule */
		ns_per_byte += weight * rows[i].elapsed_ns / rows[i].count / rows[i].size;
		total_weight += weight;
	}
	return ns_per_byte / total_weight * capacity_bytes / 1e9;
}

static const struct field FIELDS[] = {
	ROW_FIELD(struct zone_row, offset_bytes, FIELD_NUMBER),
	BATCH_FIELDS(struct zone_row),
	{ "caveats", FIELD_SET, MEMBER(struct zone_row, caveats), NAMES(BENCH_CAVEAT_NAMES) },
	{},
};

const struct benchmark ZONES_BENCHMARK = {
	.name = "zones",
	.is_bench_only = true,
	.needs_whole_device = true,
	BENCHMARK_ROWS(struct zone_row, MAX_ZONE_ROWS, FIELDS),
	.run = run_zones,
};
