/* Random writes over the whole target, until throughput collapses or sustained_bytes are written.
 * A shingled drive stages such writes in a small area, and slows down once that is full. */
#include <stdlib.h>

#include "benchmarks/benchmark.h"
#include "benchmarks/fields.h"
#include "core/arithmetic.h"
#include "runner/random.h"
#include "util/units.h"

constexpr uint64_t BLOCK_BYTES = 128 * KIB;
constexpr uint64_t SLOT_BYTES = 2 * BLOCK_BYTES; /* includes space for the aligned offset */
constexpr uint64_t BURST_BLOCKS = 128; /* between flushes; --rewrite holds these in memory */
constexpr uint64_t MIN_INTERVAL_BLOCKS = 32;
constexpr uint64_t INTERVAL_COUNT = 256; /* at most */

/* Times block_count writes and a flush, and adds them to *interval. Under DEVICE_REWRITE, the
 * blocks are first read into original_data; otherwise that is nullptr. */
static int time_burst(struct run_context *context, unsigned char *original_data,
		      uint64_t block_count, struct interval *interval)
{
	struct io_context *io = &context->io;
	uint64_t offsets[BURST_BLOCKS], slot_count = context->area.total_bytes / SLOT_BYTES;
	int status = 0;
	for (uint64_t i = 0; i < block_count && !status; i++) {
		uint64_t slot = random_below(&io->random_state, slot_count);
		offsets[i] = test_area_get_offset(&context->area, slot * SLOT_BYTES) +
			     io->measurement->verdict.aligned_offset_bytes % BLOCK_BYTES;
		if (original_data)
			status = io_read(io, original_data + i * BLOCK_BYTES, offsets[i],
					 BLOCK_BYTES);
	}
	uint64_t start_ns = io_get_time_ns(io);
	for (uint64_t i = 0; i < block_count && !status; i++) {
		status = io_write(io, original_data ? original_data + i * BLOCK_BYTES : nullptr,
				  offsets[i], BLOCK_BYTES);
		io_get_time_ns(io); /* reports progress */
	}
	if (!status)
		status = io_flush(io);
	interval->count += block_count;
	interval->elapsed_ns += max_i64(io_get_time_ns(io) - start_ns, 1);
	return status;
}

static uint64_t compute_collapse_bytes(const struct benchmark_result *result)
{
	return find_collapse_after_bytes((const struct interval *)result->rows, result->row_count);
}

static int time_intervals(struct run_context *context, unsigned char *original_data,
			  struct benchmark_result *result)
{
	uint64_t remaining_blocks = context->io.request->sustained_bytes / BLOCK_BYTES;
	uint64_t interval_blocks = max_i64((remaining_blocks + INTERVAL_COUNT - 1) / INTERVAL_COUNT,
					   MIN_INTERVAL_BLOCKS);
	io_start_stage(&context->io, "writing until the rate collapses",
		       remaining_blocks * (original_data ? 2 : 1), 1);
	while (remaining_blocks && !compute_collapse_bytes(result)) {
		struct interval *interval = (struct interval *)result->rows + result->row_count++;
		interval->size = BLOCK_BYTES;
		while (remaining_blocks && interval->count < interval_blocks) {
			uint64_t block_count = min_i64(min_i64(BURST_BLOCKS, remaining_blocks),
						       interval_blocks - interval->count);
			int status = time_burst(context, original_data, block_count, interval);
			if (status)
				return status;
			remaining_blocks -= block_count;
		}
	}
	return 0;
}

static int run_sustained(struct run_context *context, struct benchmark_result *result)
{
	unsigned char *original_data = nullptr;
	int status = 0;
	if (context->io.access == DEVICE_REWRITE)
		status = io_allocate_buffer(&context->io, BURST_BLOCKS * BLOCK_BYTES,
					    &original_data);
	if (!status)
		status = time_intervals(context, original_data, result);
	free(original_data);
	return status;
}

static uint64_t get_max_write_bytes(const struct measure_request *request)
{
	return request->sustained_bytes;
}

static void describe_sustained(const struct benchmark_result *result, FILE *lines)
{
	const struct interval *first = (const struct interval *)result->rows;
	const struct interval *last = first + max_i64(result->row_count, 1) - 1;
	uint64_t written_bytes = 0;
	for (size_t i = 0; i < result->row_count; i++)
		written_bytes += first[i].count * first[i].size;
	fprintf(lines, "Scattered writes began at %.1f MB/s and ended at %.1f MB/s\n",
		compute_megabytes_per_second(first->count, first->size, first->elapsed_ns),
		compute_megabytes_per_second(last->count, last->size, last->elapsed_ns));
	/* A collapse is part of the verdict. */
	if (!result->finding)
		fprintf(lines, "Collapse: none within %s; a shingled drive may take more\n",
			format_size(written_bytes).text);
}

static const struct field FIELDS[] = { BATCH_FIELDS(struct interval), {} };

const struct benchmark SUSTAINED_BENCHMARK = {
	.name = "sustained",
	.help = "random writes until throughput collapses, to detect SMR",
	.label = "Sustained",
	.needs_write = true,
	.phase = PHASE_LAST,
	BENCHMARK_ROWS(struct interval, MAX_INTERVALS, FIELDS),
	.finding_name = "collapse_after_bytes",
	.run = run_sustained,
	.get_max_write_bytes = get_max_write_bytes,
	.compute_finding = compute_collapse_bytes,
	.describe = describe_sustained,
};
