/* Detects an erase block or a stripe with reads only. As in flashbench, a small read across a
 * candidate boundary is timed against reads just before and just after one. */
#include "benchmarks/benchmark.h"
#include "benchmarks/fields.h"
#include "core/arithmetic.h"
#include "runner/random.h"
#include "util/units.h"

/* Twice the largest detectable block, since find_boundary_bytes() needs two sizes that agree. */
constexpr uint64_t MAX_BOUNDARY_BYTES = 32 * MIB;
constexpr size_t MAX_CANDIDATES = 13;
constexpr size_t MIN_ROUNDS = 7;
constexpr size_t MAX_ROUNDS = 45;
constexpr uint64_t TIMEOUT_NS = 2 * SECOND_NS;
constexpr uint64_t MAX_SPAN_BYTES = 4 * GIB; /* a wider span would only add seek time */

enum side : unsigned {
	BEFORE,
	ACROSS,
	AFTER,
	SIDE_COUNT
};

/* A boundary size. The test area is divided into slots, and each read uses a new slot, so that it
 * misses the cache. */
struct candidate {
	uint64_t boundary_bytes;
	uint64_t slot_bytes, slot_count, first_slot, used_slot_count;
	int64_t times_ns[SIDE_COUNT][MAX_ROUNDS];
	size_t read_counts[SIDE_COUNT];
};

static bool is_within_region(const struct device *device, uint64_t start_bytes, uint64_t end_bytes)
{
	for (size_t i = 0; i < device->region_count; i++)
		if (start_bytes >= device->regions[i].start_bytes &&
		    end_bytes <= device->regions[i].start_bytes + device->regions[i].length_bytes)
			return true;
	return false;
}

/* Returns a drive offset that is an odd multiple of the candidate's size, or 0 if every slot has
 * been used. */
static uint64_t pick_boundary(struct run_context *context, struct candidate *candidate,
			      uint64_t read_bytes)
{
	uint64_t pair_bytes = 2 * candidate->boundary_bytes;
	while (candidate->used_slot_count < candidate->slot_count) {
		uint64_t slot = (candidate->first_slot + candidate->used_slot_count++) %
				candidate->slot_count;
		uint64_t pair =
			random_below(&context->io.random_state, candidate->slot_bytes / pair_bytes);
		uint64_t position = slot * candidate->slot_bytes + pair * pair_bytes;
		uint64_t offset = test_area_get_offset(&context->area, position);
		uint64_t boundary = offset / pair_bytes * pair_bytes + candidate->boundary_bytes;
		if (is_within_region(context->io.device, boundary - read_bytes,
				     boundary + read_bytes))
			return boundary;
	}
	return 0;
}

static int time_read(struct run_context *context, struct candidate *candidate, enum side side,
		     uint64_t read_bytes)
{
	struct io_context *io = &context->io;
	uint64_t boundary = pick_boundary(context, candidate, read_bytes);
	if (!boundary)
		return 0;
	uint64_t offset = boundary - read_bytes + side * read_bytes / 2;
	uint64_t start_ns = io_get_time_ns(io);
	int status = io_read(io, io->read_buffer, offset, read_bytes);
	candidate->times_ns[side][candidate->read_counts[side]++] = io_get_time_ns(io) - start_ns;
	return status;
}

/* Fills `candidates` with each power of two from 2 * read_bytes up, and returns their count. */
static size_t list_candidates(struct run_context *context, uint64_t read_bytes,
			      struct candidate candidates[static MAX_CANDIDATES])
{
	uint64_t span_bytes = min_i64(context->area.total_bytes, MAX_SPAN_BYTES);
	size_t count = 0;
	for (uint64_t size = 2 * read_bytes; size <= MAX_BOUNDARY_BYTES; size *= 2) {
		uint64_t slot_bytes =
			2 * size * max_i64(span_bytes / (2 * size) / (SIDE_COUNT * MAX_ROUNDS), 1);
		uint64_t slot_count = span_bytes / slot_bytes;
		candidates[count++] = (struct candidate){
			.boundary_bytes = size,
			.slot_bytes = slot_bytes,
			.slot_count = slot_count,
			.first_slot = random_below(&context->io.random_state, slot_count),
		};
	}
	return count;
}

/* Appends the candidate's median times to *result, unless a side has no reads. */
static void append_medians(struct candidate *candidate, struct benchmark_result *result)
{
	struct boundary *rows = (struct boundary *)result->rows;
	const size_t *counts = candidate->read_counts;
	uint64_t count = min_i64(counts[ACROSS], min_i64(counts[BEFORE], counts[AFTER]));
	if (count)
		rows[result->row_count++] = (struct boundary){
			.boundary_bytes = candidate->boundary_bytes,
			.count = count,
			.before_ns = compute_median(candidate->times_ns[BEFORE], count),
			.across_ns = compute_median(candidate->times_ns[ACROSS], count),
			.after_ns = compute_median(candidate->times_ns[AFTER], count),
		};
}

static int run_boundaries(struct run_context *context, struct benchmark_result *result)
{
	struct io_context *io = &context->io;
	struct candidate candidates[MAX_CANDIDATES];
	size_t order[SIDE_COUNT * MAX_CANDIDATES];
	uint64_t read_bytes = plan_get_main_unit(io->device->logical_sector_bytes);
	size_t count = list_candidates(context, read_bytes, candidates);
	io_start_stage(io, "reading across boundaries", 0, TIMEOUT_NS);
	for (size_t round = 0; round < MAX_ROUNDS; round++) {
		if (round >= MIN_ROUNDS && io_get_time_ns(io) - io->stage.started_ns > TIMEOUT_NS)
			break;
		random_permute(&io->random_state, order, SIDE_COUNT * count);
		for (size_t i = 0; i < SIDE_COUNT * count; i++) {
			int status = time_read(context, &candidates[order[i] / SIDE_COUNT],
					       order[i] % SIDE_COUNT, read_bytes);
			if (status)
				return status;
		}
	}
	for (size_t i = 0; i < count; i++)
		append_medians(&candidates[i], result);
	return 0;
}

static uint64_t compute_block_bytes(const struct benchmark_result *result)
{
	return find_boundary_bytes((const struct boundary *)result->rows, result->row_count);
}

static void describe_boundaries(const struct benchmark_result *result, FILE *lines)
{
	if (result->finding)
		fprintf(lines, "Reads slow down across every %s: an erase block or a stripe\n",
			format_size(result->finding).text);
}

static const struct field FIELDS[] = {
	ROW_FIELD(struct boundary, boundary_bytes, FIELD_NONZERO),
	ROW_FIELD(struct boundary, count, FIELD_NONZERO),
	ROW_FIELD(struct boundary, before_ns, FIELD_NUMBER),
	ROW_FIELD(struct boundary, across_ns, FIELD_NUMBER),
	ROW_FIELD(struct boundary, after_ns, FIELD_NUMBER),
	{},
};

const struct benchmark BOUNDARIES_BENCHMARK = {
	.name = "boundaries",
	.help = "erase block or stripe size, from reads",
	.label = "Boundary",
	.is_default = true,
	BENCHMARK_ROWS(struct boundary, MAX_BOUNDARIES, FIELDS),
	.finding_name = "boundary_bytes",
	.run = run_boundaries,
	.compute_finding = compute_block_bytes,
	.describe = describe_boundaries,
};
