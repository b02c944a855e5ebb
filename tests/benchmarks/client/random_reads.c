/* Runs only the random 4 KiB reads at depth 32 of `bench`, with the client's own code, so that
 * the CPU time of the process is that workload's. Prints the request count and the nanoseconds.
 *
 * Usage: random_reads DEVICE SECONDS
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runner/access_pattern.h"
#include "runner/workload.h"
#include "target/target.h"

static int time_reads(struct run_context *context, uint64_t duration_ns)
{
	test_area_init(&context->area, &context->io, MIB, 0);
	struct access_pattern pattern = { .slot_bytes = 4 * KIB,
					  .slot_count = context->area.total_bytes / (4 * KIB) };
	struct workload workload = { .operation = WORKLOAD_READ,
				     .size_bytes = 4 * KIB,
				     .queue_depth = MAX_QUEUE_DEPTH,
				     .get_position = get_random_position,
				     .pattern = &pattern,
				     .max_count = UINT64_MAX,
				     .timeout_ns = duration_ns };
	struct workload_result result;
	int status = workload_run(context, &workload, &result);
	if (!status)
		printf("%" PRIu64 " %" PRIu64 "\n", result.count, result.elapsed_ns);
	return status;
}

int main(int argc, char **argv)
{
	static struct target target;
	static struct measurement measurement;
	struct error error = { .message = "usage: random_reads DEVICE SECONDS" };
	struct measure_request request = measure_get_defaults(METHOD_BENCH);
	struct run_context context = {
		.io = { .request = &request, .measurement = &measurement, .error = &error }
	};
	if (argc != 3 || target_inspect(argv[1], DEVICE_READ, &target, &error) ||
	    target_open(&target, &(struct target_request){}, &context.io.device, &error) ||
	    io_context_init(&context.io) ||
	    time_reads(&context, strtoull(argv[2], nullptr, 10) * SECOND_NS)) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	return 0;
}
