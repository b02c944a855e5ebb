/* Runs one workload for a long time on a simulated drive with a virtual clock, and prints its
 * requests per second: the figure that `bench` estimates in a few seconds.
 *
 * Usage: steady_rate 'name=value ...' OPERATION PATTERN SIZE_BYTES QUEUE_DEPTH
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runner/access_pattern.h"
#include "runner/workload.h"
#include "tests/support/virtual_drive.h"

constexpr uint64_t DURATION_NS = 120 * SECOND_NS;
constexpr uint64_t SEQUENTIAL_DURATION_NS = 15 * SECOND_NS; /* these converge sooner */

int main(int argc, char **argv)
{
	static struct virtual_drive drive;
	static struct measurement measurement;
	if (argc != 6)
		return 2;
	struct virtual_drive_config config = { .parameters = argv[1],
					       .access = DEVICE_DESTROY,
					       .test_area_bytes = 16 * GIB,
					       .logical_sector_bytes = 512,
					       .host_us = 30 };
	struct error error = { .message = "a parameter is unknown or out of range" };
	struct measure_request request = measure_get_defaults(METHOD_BENCH);
	struct run_context context = { .io = { .device = &drive.device,
					       .request = &request,
					       .measurement = &measurement,
					       .error = &error,
					       .access = config.access } };
	uint64_t size_bytes = strtoull(argv[4], nullptr, 10);
	struct access_pattern pattern = { .slot_bytes = size_bytes,
					  .slot_count = config.test_area_bytes / size_bytes };
	struct workload workload = {
		.operation = strcmp(argv[2], "read") == 0    ? WORKLOAD_READ
			     : strcmp(argv[2], "write") == 0 ? WORKLOAD_WRITE
							     : WORKLOAD_SYNC_WRITE,
		.size_bytes = size_bytes,
		.queue_depth = strtoul(argv[5], nullptr, 10),
		.get_position = strcmp(argv[3], "random") == 0 ? get_random_position
							       : get_sequential_position,
		.pattern = &pattern,
		.max_count = UINT64_MAX,
		.timeout_ns = size_bytes == MIB ? SEQUENTIAL_DURATION_NS : DURATION_NS,
	};
	struct workload_result result;
	if (virtual_drive_open(&drive, config) && !io_context_init(&context.io)) {
		test_area_init(&context.area, &context.io, MIB, 0);
		if (!workload_run(&context, &workload, &result))
			return printf("%f\n", 1e9 * result.count / result.elapsed_ns) < 0;
	}
	fprintf(stderr, "%s\n", error.message);
	return 1;
}
