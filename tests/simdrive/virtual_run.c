/* Runs measure_drive() on a simulated drive with a virtual clock, and prints the report as JSON.
 * virtual.py is its only caller.
 *
 * Usage: virtual_run 'name=value ...' NUMBER... [TEST...]
 * The numbers are those of enum argument, in order. A test is a benchmark's name, or "default".
 */
#include <stdlib.h>
#include <string.h>

#include "benchmarks/benchmark.h"
#include "report/report.h"
#include "tests/support/virtual_drive.h"

enum argument : int {
	METHOD,
	ACCESS,
	SIZE_MIB,
	LOGICAL_SECTOR_BYTES,
	IS_ZERO_FILLED,
	HOST_US,
	PASS_BYTES,
	SYNCHRONOUS,
	SEED,
	ROTATION_RPM, /* as the drive reports it */
	LINK_LIMIT_BYTES_PER_SECOND,
	ARGUMENT_COUNT,
};

/* Returns the enum test_flag for `name`, or 0 if it is unknown. */
static unsigned find_test_flag(const char *name)
{
	for (size_t i = 0; i < BENCHMARK_COUNT; i++)
		if (strcmp(name, BENCHMARKS[i]->name) == 0)
			return 1u << i;
	return strcmp(name, "default") == 0 ? TESTS_DEFAULT : 0;
}

int main(int argc, char **argv)
{
	static struct report report = { .format = REPORT_FORMAT };
	static struct virtual_drive drive;
	uint64_t numbers[ARGUMENT_COUNT];
	if (argc < 2 + ARGUMENT_COUNT)
		return 2;
	for (int i = 0; i < ARGUMENT_COUNT; i++)
		numbers[i] = strtoull(argv[2 + i], nullptr, 10);
	struct measure_request request = measure_get_defaults(numbers[METHOD]);
	request.pass_bytes = numbers[PASS_BYTES];
	request.synchronous = numbers[SYNCHRONOUS];
	request.seed = numbers[SEED];
	request.drive = (struct drive_traits){ .capacity_bytes = numbers[SIZE_MIB] * MIB,
					       .rotation_rpm = (int32_t)numbers[ROTATION_RPM],
					       .link_limit_bytes_per_second =
						       numbers[LINK_LIMIT_BYTES_PER_SECOND] };
	request.tests = 0;
	for (int i = 2 + ARGUMENT_COUNT; i < argc; i++) {
		if (!find_test_flag(argv[i]))
			return 2;
		request.tests |= find_test_flag(argv[i]);
	}
	struct virtual_drive_config config = { .parameters = argv[1],
					       .access = numbers[ACCESS],
					       .test_area_bytes = numbers[SIZE_MIB] * MIB,
					       .logical_sector_bytes =
						       numbers[LOGICAL_SECTOR_BYTES],
					       .is_zero_filled = numbers[IS_ZERO_FILLED],
					       .host_us = numbers[HOST_US] };
	if (config.access == DEVICE_SCRATCH) {
		struct measure_requirements requirements = measure_get_requirements(
			&request, config.access, config.logical_sector_bytes);
		config.test_area_bytes = requirements.test_area_bytes;
		config.reserve_bytes = requirements.reserve_bytes;
		config.region_bytes = 120 * MIB; /* a typical ext4 extent */
	}
	struct error error = { .message = "a parameter is unknown or out of range" };
	if (!virtual_drive_open(&drive, config) ||
	    measure_drive(&drive.device, &request, &report.measurement, &error)) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	report.method = request.method;
	report.drive.logical_sector_bytes = config.logical_sector_bytes;
	json_t *json = json_pack("{sosIsf}", "report", report_to_json(&report), "written_bytes",
				 (json_int_t)drive.written_bytes, "seconds", drive.now_us / 1e6);
	int status = json_dumpf(json, stdout, 0);
	json_decref(json);
	drive.device.ops->close(&drive.device);
	return status ? 1 : 0;
}
