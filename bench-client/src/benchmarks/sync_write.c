/* The latency of 4 and 8 KiB writes that are each followed by a flush. */
#include "benchmarks/benchmark.h"
#include "benchmarks/fields.h"
#include "runner/workload.h"
#include "util/units.h"

constexpr size_t SIZE_COUNT = 2;
constexpr uint64_t MAX_BATCH_BYTES = 4 * MIB;
constexpr uint64_t BATCH_NS = 500 * MILLISECOND_NS;

static int run_sync_write(struct run_context *context, struct benchmark_result *result)
{
	struct pass *passes = (struct pass *)result->rows;
	int status = 0;
	io_start_stage(&context->io, "timing flushed writes", 0, SIZE_COUNT * BATCH_NS);
	for (size_t i = 0; i < SIZE_COUNT && !status; i++) {
		uint64_t size = 4 * KIB << i;
		struct batch batch = { .operation = OPERATION_WRITE,
				       .size = size,
				       .step = STEPS_PER_SIZE * size,
				       .synchronous = true };
		if (size >= context->io.device->logical_sector_bytes)
			status = workload_run_uncached(context, &batch, BATCH_NS, MAX_BATCH_BYTES,
						       &passes[result->row_count++]);
	}
	return status;
}

static uint64_t get_max_write_bytes(const struct measure_request *)
{
	return SIZE_COUNT * MAX_BATCH_BYTES;
}

static void describe_sync_write(const struct benchmark_result *result, FILE *lines)
{
	const struct pass *passes = (const struct pass *)result->rows;
	for (const struct pass *pass = passes; pass < passes + result->row_count; pass++)
		fprintf(lines, "%s and a flush take %s on average, %s at the 99th percentile\n",
			format_size(pass->size).text,
			format_latency((double)pass->elapsed_ns / pass->count).text,
			pass->latency.p99_ns ? format_latency(pass->latency.p99_ns).text
					     : "unknown");
}

static const struct field FIELDS[] = { BATCH_FIELDS(struct pass), LATENCY_FIELD(struct pass), {} };

const struct benchmark SYNC_WRITE_BENCHMARK = {
	.name = "sync_write",
	.help = "latency of 4 and 8 KiB writes with a flush each",
	.label = "Sync write",
	.is_default = true,
	.needs_write = true,
	.phase = PHASE_FIRST,
	BENCHMARK_ROWS(struct pass, SIZE_COUNT, FIELDS),
	.run = run_sync_write,
	.get_max_write_bytes = get_max_write_bytes,
	.describe = describe_sync_write,
};
