/* The workloads of CrystalDiskMark and KDiskMark, and synchronous writes. */
#include "benchmarks/workloads.h"

#include "benchmarks/fields.h"
#include "core/arithmetic.h"
#include "runner/access_pattern.h"
#include "runner/random.h"

constexpr uint64_t MIN_UNCACHED_RANGE_BYTES = CACHE_EVICTION_BYTES + 32 * MIB;
constexpr uint64_t FILL_BYTES = 512 * MIB;
constexpr uint64_t FILL_TIMEOUT_NS = 5 * SECOND_NS;
/* The sequential workloads start within the first 1/64, where a hard drive is fastest. */
constexpr uint64_t START_FRACTION = 64;

/* A write cache reorders far more requests than a queue, and needs this many more to fill. */
constexpr double RANDOM_WRITE_COUNT_FACTOR = 3;

/* In the order in which they run. The timeouts matter only on hard drives and noisy drives. */
static const struct workload_definition {
	enum workload_operation operation;
	enum workload_pattern pattern;
	uint64_t size_bytes;
	uint32_t queue_depth;
	uint64_t timeout_ms, max_write_bytes;
} DEFINITIONS[] = {
	{ WORKLOAD_READ, PATTERN_SEQUENTIAL, MIB, 8, 1300, 0 },
	{ WORKLOAD_READ, PATTERN_SEQUENTIAL, MIB, 1, 1300, 0 },
	{ WORKLOAD_READ, PATTERN_RANDOM, 4 * KIB, 32, 3000, 0 },
	{ WORKLOAD_READ, PATTERN_RANDOM, 4 * KIB, 1, 5600, 0 },
	{ WORKLOAD_WRITE, PATTERN_SEQUENTIAL, MIB, 8, 1500, 2 * GIB },
	{ WORKLOAD_WRITE, PATTERN_SEQUENTIAL, MIB, 1, 1500, 2 * GIB },
	{ WORKLOAD_WRITE, PATTERN_RANDOM, 4 * KIB, 32, 2500, GIB },
	{ WORKLOAD_WRITE, PATTERN_RANDOM, 4 * KIB, 1, 2500, GIB / 2 },
	{ WORKLOAD_SYNC_WRITE, PATTERN_SEQUENTIAL, 4 * KIB, 1, 1200, GIB / 4 },
};

/* The part of the test area that the workloads use. Every size is a multiple of 1 MiB. */
struct workload_range {
	uint64_t start_position, length_bytes;
	uint64_t cursor_bytes; /* from the start: where the next sequential workload begins */
	uint64_t recent_bytes; /* this much before the cursor may be in the drive's cache */
	uint64_t random_count; /* the random requests so far */
	uint64_t seed;
};

static struct access_pattern make_pattern(const struct workload_range *range, uint64_t size_bytes)
{
	uint64_t recent_bytes = min_i64(range->recent_bytes, CACHE_EVICTION_BYTES);
	return (struct access_pattern){
		.start_position = range->start_position,
		.slot_bytes = size_bytes,
		.slot_count = range->length_bytes / size_bytes,
		.first_slot = range->cursor_bytes / size_bytes,
		.recent_slot_count = min_i64(recent_bytes, range->length_bytes) / size_bytes,
		.first_index = range->random_count,
		.seed = range->seed,
	};
}

/* A hard drive is slower on its inner tracks, and faster when its seeks are short. */
static bool is_partial_surface(struct run_context *context, const struct workload_range *range,
			       const struct workload_definition *definition)
{
	uint64_t capacity_bytes = context->io.request->drive.capacity_bytes;
	if (!context->survey.is_hard_drive || definition->operation == WORKLOAD_SYNC_WRITE)
		return false;
	if (definition->pattern == PATTERN_RANDOM)
		return range->length_bytes < capacity_bytes / 10 * 9;
	return test_area_get_offset(&context->area, range->start_position) > capacity_bytes / 8;
}

/* A hard drive's cache accepts seconds' worth of writes at once, and the closing flush would then
 * far exceed the timeout. So the count is limited by the rate of the same pattern's reads. */
static uint64_t get_max_write_count(const struct run_context *context,
				    const struct workload_definition *definition,
				    uint64_t size_bytes)
{
	uint64_t max_count = definition->max_write_bytes / size_bytes;
	if (!context->survey.is_hard_drive || definition->operation == WORKLOAD_SYNC_WRITE)
		return max_count;
	auto row =
		(const struct workload_row *)context->io.measurement->results[BENCHMARK_WORKLOADS]
			.rows;
	while (row->pattern != definition->pattern)
		row++;
	double count = compute_requests_per_second(row) * definition->timeout_ms / 1000;
	if (definition->pattern == PATTERN_RANDOM)
		count *= RANDOM_WRITE_COUNT_FACTOR;
	return clamp_i64(count, MAX_QUEUE_DEPTH, max_count);
}

static int run_definition(struct run_context *context, struct workload_range *range,
			  const struct workload_definition *definition, struct workload_row *row)
{
	bool is_read = definition->operation == WORKLOAD_READ;
	bool is_random = definition->pattern == PATTERN_RANDOM;
	uint64_t size_bytes =
		max_i64(definition->size_bytes, context->io.device->logical_sector_bytes);
	struct access_pattern pattern = make_pattern(range, size_bytes);
	struct workload workload = {
		.operation = definition->operation,
		.size_bytes = size_bytes,
		.queue_depth = definition->queue_depth,
		.get_position = is_random ? get_random_position : get_sequential_position,
		.pattern = &pattern,
		/* The first requests of a queue are not typical: the drive picks the nearest. */
		.warm_up_count = is_read ? definition->queue_depth : 0,
		.max_count =
			is_read ? UINT64_MAX : get_max_write_count(context, definition, size_bytes),
		.timeout_ns = definition->timeout_ms * MILLISECOND_NS,
		.stops_when_stable = true,
	};
	struct workload_result result;
	int status = workload_run(context, &workload, &result);
	if (status)
		return status;
	*row = (struct workload_row){ .operation = definition->operation,
				      .pattern = definition->pattern,
				      .size = size_bytes,
				      .queue_depth = definition->queue_depth,
				      .count = result.count,
				      .elapsed_ns = result.elapsed_ns,
				      .latency = result.latency,
				      .caveats =
					      find_workload_caveats(context, &workload, &result) };
	if (range->length_bytes < MIN_UNCACHED_RANGE_BYTES)
		row->caveats |= BENCH_CAVEAT_BIT(CACHED_DATA);
	if (is_partial_surface(context, range, definition))
		row->caveats |= BENCH_CAVEAT_BIT(PARTIAL_SURFACE);
	if (is_random) {
		range->random_count += result.issued_count;
	} else {
		uint64_t used_bytes = (result.issued_count * size_bytes + MIB - 1) / MIB * MIB;
		range->cursor_bytes = (range->cursor_bytes + used_bytes) % range->length_bytes;
		range->recent_bytes += used_bytes;
	}
	return 0;
}

/* Writes the start of a blank drive, as a scratch file is written, and limits *range to that. */
static int fill_range(struct run_context *context, struct workload_range *range)
{
	struct access_pattern pattern = make_pattern(range, MIB);
	struct workload workload = { .operation = WORKLOAD_WRITE,
				     .size_bytes = MIB,
				     .queue_depth = 8,
				     .get_position = get_sequential_position,
				     .pattern = &pattern,
				     .max_count = min_i64(FILL_BYTES, range->length_bytes) / MIB,
				     .timeout_ns = FILL_TIMEOUT_NS };
	struct workload_result result;
	io_start_stage(&context->io, "writing data to read", workload.max_count, 1);
	int status = workload_run(context, &workload, &result);
	range->length_bytes = range->recent_bytes = result.issued_count * MIB;
	return status;
}

/* Selects the whole area, except on a flash drive with blank ranges, which it would not read. */
static int select_range(struct run_context *context, struct workload_range *range)
{
	struct io_context *io = &context->io;
	const struct drive_survey *survey = &context->survey;
	*range = (struct workload_range){ .length_bytes = context->area.total_bytes,
					  .seed = random_next(&io->random_state) };
	if (io->access == DEVICE_SCRATCH) {
		range->recent_bytes = range->length_bytes;
		return 0;
	}
	if (survey->has_blank_ranges && !survey->is_hard_drive) {
		if (survey->written_bytes >= MIN_UNCACHED_RANGE_BYTES) {
			range->start_position = survey->written_position;
			range->length_bytes = survey->written_bytes;
		} else if (io->access == DEVICE_DESTROY) {
			return fill_range(context, range);
		}
	}
	range->cursor_bytes =
		random_below(&io->random_state, range->length_bytes / START_FRACTION / MIB) * MIB;
	return 0;
}

static void start_stage(struct io_context *io, bool is_read)
{
	uint64_t expected_ns = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(DEFINITIONS); i++)
		if ((DEFINITIONS[i].operation == WORKLOAD_READ) == is_read)
			expected_ns += DEFINITIONS[i].timeout_ms * MILLISECOND_NS;
	io_start_stage(io, is_read ? "timing reads" : "timing writes", 0, expected_ns);
}

static int run_workloads(struct run_context *context, struct benchmark_result *result)
{
	struct workload_row *rows = (struct workload_row *)result->rows;
	struct workload_range range;
	int status = survey_drive(&context->area, &context->survey);
	if (!status)
		status = select_range(context, &range);
	for (size_t i = 0; i < ARRAY_LENGTH(DEFINITIONS) && !status; i++) {
		bool is_read = DEFINITIONS[i].operation == WORKLOAD_READ;
		if (!is_read && context->io.access == DEVICE_READ)
			break;
		if (i == 0 || is_read != (DEFINITIONS[i - 1].operation == WORKLOAD_READ))
			start_stage(&context->io, is_read);
		status = run_definition(context, &range, &DEFINITIONS[i],
					&rows[result->row_count++]);
	}
	if (status)
		return status;
	/* The last row is the synchronous one. Every write workload depends on its flush. */
	uint64_t flush_caveat =
		rows[result->row_count - 1].caveats & BENCH_CAVEAT_BIT(IGNORED_FLUSH);
	for (size_t i = 0; i < result->row_count; i++)
		if (rows[i].operation == WORKLOAD_WRITE)
			rows[i].caveats |= flush_caveat;
	return 0;
}

static uint64_t get_max_write_bytes(const struct measure_request *)
{
	uint64_t write_bytes = FILL_BYTES;
	for (size_t i = 0; i < ARRAY_LENGTH(DEFINITIONS); i++)
		write_bytes += DEFINITIONS[i].max_write_bytes;
	return write_bytes;
}

static const char *const WORKLOAD_OPERATION_NAMES[] = { "read", "write", "sync_write" };
static const char *const PATTERN_NAMES[] = { "sequential", "random" };

static const struct field FIELDS[] = {
	ROW_FIELD(struct workload_row, operation, FIELD_CHOICE, NAMES(WORKLOAD_OPERATION_NAMES)),
	ROW_FIELD(struct workload_row, pattern, FIELD_CHOICE, NAMES(PATTERN_NAMES)),
	ROW_FIELD(struct workload_row, queue_depth, FIELD_NONZERO),
	BATCH_FIELDS(struct workload_row),
	LATENCY_FIELD(struct workload_row),
	{ "caveats", FIELD_SET, MEMBER(struct workload_row, caveats), NAMES(BENCH_CAVEAT_NAMES) },
	{},
};

const struct benchmark WORKLOADS_BENCHMARK = {
	.name = "workloads",
	.is_bench_only = true,
	BENCHMARK_ROWS(struct workload_row, MAX_WORKLOAD_ROWS, FIELDS),
	.run = run_workloads,
	.get_max_write_bytes = get_max_write_bytes,
};
