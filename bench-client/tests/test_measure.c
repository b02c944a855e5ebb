/* Tests measure_drive() on a virtual clock. The simulated drive rejects any request outside the
 * regions and, under DEVICE_REWRITE, any write that would change a byte. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "benchmarks/benchmark.h"
#include "runner/histogram.h"
#include "runner/measure.h"
#include "runner/test_area.h"
#include "tests/support/virtual_drive.h"

#include <cmocka.h>

#define ADVANCED_FORMAT_DRIVE                                                                      \
	"physical=4096 op_us=3000 rmw1_us=9000 rmw2_us=20000 flush_us=5000 stream_mib_s=20 "       \
	"queue_ops=64 noise=0.1 "

static struct virtual_drive drive;
static struct measurement measurement;
static struct error error;

static void open_drive(const char *parameters, enum device_access access)
{
	struct virtual_drive_config config = { .parameters = parameters,
					       .access = access,
					       .test_area_bytes = 45 * MIB,
					       .region_bytes = 7 * MIB,
					       .logical_sector_bytes = 512,
					       .host_us = 30 };
	assert_true(virtual_drive_open(&drive, config));
}

static struct measure_request make_small_request(enum measure_method method)
{
	struct measure_request request = measure_get_defaults(method);
	request.pass_bytes = 256 * KIB;
	request.stop = &drive.stop;
	return request;
}

static int measure_and_close(const struct measure_request *request)
{
	int status = measure_drive(&drive.device, request, &measurement, &error);
	drive.device.ops->close(&drive.device);
	assert_int_equal(drive.violation_count, 0);
	assert_int_equal(measurement.written_bytes, drive.written_bytes);
	return status;
}

static void assert_no_verdict(const char *cause)
{
	assert_non_null(strstr(error.message, cause));
	assert_int_equal(measurement.verdict.rule_version, 0);
	assert_int_equal(measurement.pass_count + measurement.sample_count +
				 measurement.results[BENCHMARK_SUSTAINED].row_count,
			 0);
}

static void test_every_benchmark_stays_within_regions_and_write_estimate(void **)
{
	for (unsigned access = DEVICE_READ; access <= DEVICE_DESTROY; access++)
		for (unsigned method = METHOD_EXACT; method <= METHOD_PROBE; method++) {
			struct measure_request request = make_small_request(method);
			request.tests = TESTS_DEFAULT - 1;
			request.sustained_bytes = 64 * MIB;
			open_drive(ADVANCED_FORMAT_DRIVE, access);
			assert_int_equal(measure_and_close(&request), 0);
			assert_true(drive.written_bytes <=
				    measure_get_requirements(&request, access, 512).write_bytes);
			assert_int_equal(measurement.verdict.unit_bytes,
					 access == DEVICE_READ ? 0 : 4096);
		}
}

static void test_sustained_stays_within_regions_at_the_largest_aligned_offset(void **)
{
	struct measure_request request = make_small_request(METHOD_PROBE);
	request.sustained_bytes = 64 * MIB;
	open_drive(ADVANCED_FORMAT_DRIVE, DEVICE_DESTROY);
	measurement = (struct measurement){ .verdict.aligned_offset_bytes = MAX_UNIT_BYTES - 512 };
	struct run_context context = { .io = { .device = &drive.device,
					       .request = &request,
					       .measurement = &measurement,
					       .error = &error,
					       .access = DEVICE_DESTROY } };
	assert_int_equal(io_context_init(&context.io), 0);
	test_area_init(&context.area, &context.io, MIB, 0);
	int status = SUSTAINED_BENCHMARK.run(&context, &measurement.results[BENCHMARK_SUSTAINED]);
	io_context_destroy(&context.io);
	drive.device.ops->close(&drive.device);
	assert_int_equal(status, 0);
}

static void test_every_benchmark_result_round_trips_through_json(void **)
{
	static struct measurement parsed;
	struct measure_request request = make_small_request(METHOD_PROBE);
	request.tests = TESTS_DEFAULT - 1;
	request.sustained_bytes = 64 * MIB;
	open_drive(ADVANCED_FORMAT_DRIVE, DEVICE_DESTROY);
	assert_int_equal(measure_and_close(&request), 0);
	json_t *json = json_pack("[{}{}{}{}]");
	json_t *tests = json_array_get(json, 0), *findings = json_array_get(json, 1);
	json_t *parsed_tests = json_array_get(json, 2), *parsed_findings = json_array_get(json, 3);
	benchmarks_write_json(&measurement, tests, findings);
	for (size_t i = 0; i < BENCHMARK_COUNT; i++) {
		const json_t *rows = json_object_get(tests, BENCHMARKS[i]->name);
		assert_int_equal(json_array_size(rows) > 0,
				 BENCHMARKS[i]->run && !BENCHMARKS[i]->is_bench_only);
	}
	assert_int_equal(benchmarks_read_json(tests, &parsed, &error), 0);
	measurement_compute_verdict(&parsed, 512, false);
	benchmarks_write_json(&parsed, parsed_tests, parsed_findings);
	assert_true(json_equal(tests, parsed_tests) && json_equal(findings, parsed_findings));
	json_decref(json);
}

static uint64_t count_writes(const struct measure_request *request)
{
	open_drive(ADVANCED_FORMAT_DRIVE, DEVICE_DESTROY);
	assert_int_equal(measure_and_close(request), 0);
	return drive.write_count;
}

static void test_failed_write_at_any_stage_gives_no_verdict(void **)
{
	struct measure_request request = make_small_request(METHOD_ADAPTIVE);
	for (uint64_t write_number = count_writes(&request); write_number;
	     write_number = write_number * 7 / 8) {
		char parameters[256];
		snprintf(parameters, sizeof parameters, ADVANCED_FORMAT_DRIVE "fail_write=%d",
			 (int)write_number);
		open_drive(parameters, DEVICE_DESTROY);
		assert_int_equal(measure_and_close(&request), -EIO);
		assert_no_verdict("writing");
		assert_int_equal(drive.write_count, write_number);
	}
}

static void test_stop_at_any_stage_gives_no_verdict(void **)
{
	struct measure_request request = make_small_request(METHOD_ADAPTIVE);
	for (uint64_t write_number = count_writes(&request); write_number;
	     write_number = write_number * 7 / 8) {
		open_drive(ADVANCED_FORMAT_DRIVE, DEVICE_DESTROY);
		drive.stop_after = write_number;
		assert_int_equal(measure_and_close(&request), -EINTR);
		assert_no_verdict("interrupted");
		assert_int_equal(drive.write_count, write_number);
	}
}

static void test_failed_read_prevents_rewrite(void **)
{
	struct measure_request request = make_small_request(METHOD_PROBE);
	open_drive(ADVANCED_FORMAT_DRIVE "fail_read=3", DEVICE_REWRITE);
	assert_int_equal(measure_and_close(&request), -EIO);
	assert_no_verdict("reading");
	assert_int_equal(drive.write_count, 0);
}

static void test_rewrite_is_confined_to_data_that_was_read(void **)
{
	struct measure_request request = make_small_request(METHOD_PROBE);
	open_drive(ADVANCED_FORMAT_DRIVE, DEVICE_REWRITE);
	struct io_context io = { .device = &drive.device,
				 .request = &request,
				 .measurement = &measurement,
				 .error = &error,
				 .access = DEVICE_REWRITE };
	struct test_area area;
	uint64_t position = 0;
	assert_int_equal(io_context_init(&io), 0);
	test_area_init(&area, &io, MIB, 2 * MIB);
	area.cursor = 8 * MIB;
	assert_int_equal(test_area_write(&area, 8 * MIB, 512), -EFAULT);
	assert_int_equal(test_area_allocate_range(&area, 3 * MIB, MIB, &position), -ERANGE);
	assert_int_equal(test_area_allocate_range(&area, 2 * MIB, MIB, &position), 0);
	assert_int_equal(test_area_write(&area, position - 512, 1024), -EFAULT);
	assert_int_equal(test_area_write(&area, position + 2 * MIB - 512, 1024), -EFAULT);
	assert_int_equal(drive.write_count, 0);
	assert_int_equal(test_area_write(&area, position, 512), 0);
	assert_int_equal(test_area_write(&area, position + 2 * MIB - 512, 512), 0);
	assert_int_equal(drive.violation_count, 0);
	test_area_destroy(&area);
	io_context_destroy(&io);
	drive.device.ops->close(&drive.device);
}

static void test_external_write_stops_rewrite(void **)
{
	struct measure_request request = make_small_request(METHOD_PROBE);
	open_drive(ADVANCED_FORMAT_DRIVE, DEVICE_REWRITE);
	drive.external_write_after = 25;
	assert_int_equal(measure_and_close(&request), -EBUSY);
	assert_no_verdict("something else wrote");
	assert_int_equal(drive.write_count, 25);
}

static void test_oversized_pass_is_rejected_before_any_write(void **)
{
	struct measure_request request = measure_get_defaults(METHOD_EXACT);
	open_drive(ADVANCED_FORMAT_DRIVE, DEVICE_DESTROY);
	assert_int_equal(measure_and_close(&request), -ERANGE);
	assert_no_verdict("-t 11M would fit");
	assert_int_equal(drive.write_count, 0);
}

static void test_histogram_percentiles_are_within_2_percent(void **)
{
	for (uint64_t scale = 1; scale <= SECOND_NS; scale *= 10) {
		struct histogram histogram = { 0 };
		for (uint64_t n = 1000; n; n--)
			histogram_add(&histogram, n * scale);
		struct latency latency = histogram_get_latency(&histogram);
		assert_int_equal(latency.min_ns, scale);
		assert_in_range(latency.p50_ns, 490 * scale, 510 * scale);
		assert_in_range(latency.p99_ns, 970 * scale, 1000 * scale);
		assert_int_equal(latency.max_ns, 1000 * scale);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_benchmark_stays_within_regions_and_write_estimate),
		cmocka_unit_test(test_sustained_stays_within_regions_at_the_largest_aligned_offset),
		cmocka_unit_test(test_every_benchmark_result_round_trips_through_json),
		cmocka_unit_test(test_failed_write_at_any_stage_gives_no_verdict),
		cmocka_unit_test(test_stop_at_any_stage_gives_no_verdict),
		cmocka_unit_test(test_failed_read_prevents_rewrite),
		cmocka_unit_test(test_rewrite_is_confined_to_data_that_was_read),
		cmocka_unit_test(test_external_write_stops_rewrite),
		cmocka_unit_test(test_oversized_pass_is_rejected_before_any_write),
		cmocka_unit_test(test_histogram_percentiles_are_within_2_percent),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
