/* Seek times, from single-sector reads in the patterns of FreeBSD's diskinfo -t. */
#include "benchmarks/benchmark.h"
#include "benchmarks/fields.h"
#include "core/arithmetic.h"
#include "runner/random.h"
#include "runner/workload.h"
#include "util/units.h"

constexpr uint64_t SEEK_COUNT = 32;
constexpr uint64_t PATTERN_TIMEOUT_NS = 10 * SECOND_NS;
constexpr uint64_t STRIDE_BYTES = 8 * MIB; /* beyond any read-ahead */

enum seek_pattern : uint64_t {
	FULL_STROKE,
	HALF_STROKE,
	QUARTER_STROKE,
	SHORT_FORWARD,
	SHORT_BACKWARD,
	PATTERN_COUNT,
};
static const char *const PATTERN_NAMES[PATTERN_COUNT] = { "full_stroke", "half_stroke",
							  "quarter_stroke", "short_forward",
							  "short_backward" };
static const char *const PATTERN_LABELS[PATTERN_COUNT] = { "Full stroke", "Half stroke",
							   "Quarter stroke", "Short, forward",
							   "Short, backward" };

struct seek_timing {
	uint64_t pattern, count, elapsed_ns;
};

struct seek_sequence {
	enum seek_pattern pattern;
	uint64_t total_bytes, stride_bytes, sector_bytes;
	uint64_t shift_bytes; /* random, to avoid sectors that the previous run left in the cache */
};

/* Returns the position of read number `index`, before the shift. It is at least a stride from
 * every earlier read, so that it misses the cache. */
static uint64_t get_unshifted_position(const struct seek_sequence *sequence, uint64_t index)
{
	uint64_t total_bytes = sequence->total_bytes, stride_bytes = sequence->stride_bytes;
	uint64_t advance_bytes = index * stride_bytes, eighth_bytes = total_bytes / 8;
	switch (sequence->pattern) {
	case FULL_STROKE:
		return index % 2 ? total_bytes - stride_bytes - advance_bytes : advance_bytes;
	case HALF_STROKE:
		return (index % 2 ? 6 : 2) * eighth_bytes + advance_bytes;
	case QUARTER_STROKE:
		return (index % 2 ? 5 : 3) * eighth_bytes + advance_bytes;
	case SHORT_FORWARD:
		return eighth_bytes + advance_bytes;
	default:
		return 5 * eighth_bytes - stride_bytes - advance_bytes;
	}
}

static uint64_t get_read_position(const void *pattern, uint64_t index)
{
	const struct seek_sequence *sequence = pattern;
	uint64_t position = get_unshifted_position(sequence, index) + sequence->shift_bytes;
	return position - position % sequence->sector_bytes;
}

static int time_pattern(struct run_context *context, enum seek_pattern pattern,
			struct seek_timing *timing)
{
	uint64_t total_bytes = context->area.total_bytes;
	uint64_t stride_bytes = min_i64(STRIDE_BYTES, total_bytes / 8 / (SEEK_COUNT + 2));
	struct seek_sequence sequence = { pattern, total_bytes, stride_bytes,
					  context->io.device->logical_sector_bytes,
					  random_below(&context->io.random_state, stride_bytes) };
	struct workload workload = { .operation = WORKLOAD_READ,
				     .size_bytes = sequence.sector_bytes,
				     .queue_depth = 1,
				     .get_position = get_read_position,
				     .pattern = &sequence,
				     .warm_up_count =
					     1, /* moves the heads to the pattern's start */
				     .max_count = SEEK_COUNT + 1,
				     .timeout_ns = PATTERN_TIMEOUT_NS };
	struct workload_result result;
	int status = workload_run(context, &workload, &result);
	*timing = (struct seek_timing){ pattern, result.count, result.elapsed_ns };
	return status;
}

static int run_seek(struct run_context *context, struct benchmark_result *result)
{
	struct seek_timing *timings = (struct seek_timing *)result->rows;
	int status = 0;
	io_start_stage(&context->io, "timing seeks", PATTERN_COUNT * (SEEK_COUNT + 1), 0);
	for (enum seek_pattern pattern = 0; pattern < PATTERN_COUNT && !status; pattern++)
		status = time_pattern(context, pattern, &timings[result->row_count++]);
	return status;
}

static void describe_seek(const struct benchmark_result *result, FILE *lines)
{
	const struct seek_timing *timings = (const struct seek_timing *)result->rows;
	for (size_t i = 0; i < result->row_count; i++)
		fprintf(lines, "%-16s %s\n", PATTERN_LABELS[timings[i].pattern],
			format_latency((double)timings[i].elapsed_ns / timings[i].count).text);
}

static const struct field FIELDS[] = {
	ROW_FIELD(struct seek_timing, pattern, FIELD_CHOICE, NAMES(PATTERN_NAMES)),
	ROW_FIELD(struct seek_timing, count, FIELD_NONZERO),
	ROW_FIELD(struct seek_timing, elapsed_ns, FIELD_NONZERO),
	{},
};

const struct benchmark SEEK_BENCHMARK = {
	.name = "seek",
	.help = "seek times, from one-sector reads",
	.label = "Seek",
	.is_default = true,
	.needs_whole_device = true,
	BENCHMARK_ROWS(struct seek_timing, PATTERN_COUNT, FIELDS),
	.run = run_seek,
	.describe = describe_seek,
};
