/* Sequential read throughput and, on a writable target, write throughput. */
#include "benchmarks/benchmark.h"
#include "benchmarks/fields.h"
#include "runner/workload.h"

constexpr uint64_t BLOCK_BYTES = 128 * KIB;
constexpr uint64_t MAX_BATCH_BYTES = 128 * MIB;
constexpr uint64_t BATCH_NS = SECOND_NS;

static int run_sequential(struct run_context *context, struct benchmark_result *result)
{
	struct pass *passes = (struct pass *)result->rows;
	const enum operation operations[] = { OPERATION_READ, OPERATION_WRITE };
	size_t operation_count = context->io.access == DEVICE_READ ? 1 : 2;
	int status = 0;
	io_start_stage(&context->io, "timing sequential transfers", 0, operation_count * BATCH_NS);
	for (size_t i = 0; i < operation_count && !status; i++) {
		struct batch batch = { .operation = operations[i],
				       .size = BLOCK_BYTES,
				       .step = BLOCK_BYTES };
		status = workload_run_uncached(context, &batch, BATCH_NS, MAX_BATCH_BYTES,
					       &passes[result->row_count++]);
	}
	return status;
}

static uint64_t get_max_write_bytes(const struct measure_request *)
{
	return MAX_BATCH_BYTES;
}

static void describe_sequential(const struct benchmark_result *result, FILE *lines)
{
	const struct pass *passes = (const struct pass *)result->rows;
	for (const struct pass *pass = passes; pass < passes + result->row_count; pass++)
		fprintf(lines, "%s at %.1f MB/s\n",
			pass->operation == OPERATION_READ ? "Reads" : "Writes",
			compute_megabytes_per_second(pass->count, pass->size, pass->elapsed_ns));
}

static const struct field FIELDS[] = { OPERATION_FIELD, BATCH_FIELDS(struct pass), {} };

const struct benchmark SEQUENTIAL_BENCHMARK = {
	.name = "sequential",
	.help = "sequential read and write throughput",
	.label = "Sequential",
	.is_default = true,
	BENCHMARK_ROWS(struct pass, 2, FIELDS),
	.run = run_sequential,
	.get_max_write_bytes = get_max_write_bytes,
	.describe = describe_sequential,
};
