/* The queue engines, the access patterns, and METHOD_BENCH on a virtual clock. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "benchmarks/metrics.h"
#include "io/direct_device.h"
#include "os/posix/handle.h"
#include "runner/access_pattern.h"
#include "runner/io_queue.h"
#include "tests/support/virtual_drive.h"

#include <cmocka.h>

#define SLOW_DRIVE "op_us=3000 stream_mib_s=20 "

static struct virtual_drive drive;
static struct measurement measurement;
static struct error error;

/* The file holds the drive's MiB 10. */
static struct device *open_memory_file(enum device_access access, int *fd)
{
	struct os_handle *handle = nullptr;
	struct device *device = nullptr;
	*fd = memfd_create("test_area", 0);
	assert_int_equal(wrap_descriptor(*fd, &handle), 0);
	assert_int_equal(direct_device_open(handle, "no such drive", access, 512,
					    &(struct extent){ 0, 10 * MIB, MIB }, 1, &device),
			 0);
	return device;
}

/* Transfers one block for each slot, and returns the set of slots whose request failed. */
static uint32_t transfer_blocks(struct device *device, const struct queue_config *config,
				uint64_t offset_bytes)
{
	struct queue_completion completions[MAX_QUEUE_DEPTH];
	uint32_t pending_slots = UINT32_MAX, failed_slots = 0;
	assert_int_equal(device->ops->open_queue(device, config), 0);
	assert_int_equal(device->ops->submit(device, 0, 11 * MIB), -EINVAL);
	for (uint32_t slot = 0; slot < config->depth; slot++)
		assert_int_equal(device->ops->submit(device, slot, offset_bytes + slot * 512), 0);
	while (pending_slots) {
		int count = device->ops->wait(device, completions);
		assert_in_range(count, 1, config->depth);
		for (int i = 0; i < count; i++) {
			pending_slots ^= 1U << completions[i].slot;
			failed_slots |= (uint32_t)(completions[i].result == -EIO)
					<< completions[i].slot;
		}
	}
	device->ops->close_queue(device);
	return failed_slots;
}

static void test_each_engine_transfers_each_slot_at_its_offset(void **)
{
	static unsigned char buffers[MAX_QUEUE_DEPTH][512];
	for (enum queue_engine engine = ENGINE_IO_URING; engine <= ENGINE_THREADS; engine++) {
		struct queue_config config = { engine, true, MAX_QUEUE_DEPTH, 512,
					       (unsigned char *)buffers };
		int fd = -1;
		struct device *device = open_memory_file(DEVICE_SCRATCH, &fd);
		for (uint32_t slot = 0; slot < MAX_QUEUE_DEPTH; slot++)
			memset(buffers[slot], (int)slot, 512);
		assert_int_equal(transfer_blocks(device, &config, 10 * MIB), 0);
		assert_int_equal(lseek(fd, 0, SEEK_END), sizeof buffers);
		/* One block further, so the last request is past the end of the file. */
		config.is_write = false;
		assert_int_equal(transfer_blocks(device, &config, 10 * MIB + 512), 1U << 31);
		for (uint32_t slot = 0; slot < MAX_QUEUE_DEPTH - 1; slot++)
			assert_int_equal(buffers[slot][511], slot + 1);
		device->ops->close(device);
	}
}

static void test_write_queue_needs_permission_to_write_test_data(void **)
{
	const enum device_access accesses[] = { DEVICE_READ, DEVICE_REWRITE };
	for (size_t i = 0; i < ARRAY_LENGTH(accesses); i++) {
		int fd = -1;
		struct device *device = open_memory_file(accesses[i], &fd);
		struct queue_config config = { .engine = ENGINE_THREADS, .is_write = true };
		assert_int_equal(device->ops->open_queue(device, &config), -EROFS);
		device->ops->close(device);
	}
}

static void test_random_pattern_visits_each_slot_once_and_recent_slots_last(void **)
{
	for (uint64_t count = 1; count < 300; count++) {
		struct access_pattern pattern = { .slot_bytes = 1,
						  .slot_count = count,
						  .first_slot = count / 2,
						  .recent_slot_count = count / 3,
						  .seed = count * UINT64_C(0x9e3779b97f4a7c15) };
		bool is_visited[300] = {};
		for (uint64_t index = 0; index < count; index++) {
			uint64_t slot = get_random_position(&pattern, index);
			bool is_recent = slot < count / 2 && slot >= count / 2 - count / 3;
			assert_true(slot < count && !is_visited[slot]);
			assert_int_equal(is_recent, index >= count - count / 3);
			is_visited[slot] = true;
		}
	}
}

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

static int run_bench_and_close(enum queue_engine engine)
{
	struct measure_request request = measure_get_defaults(METHOD_BENCH);
	request.engine = engine;
	request.stop = &drive.stop;
	int status = measure_drive(&drive.device, &request, &measurement, &error);
	drive.device.ops->close(&drive.device);
	assert_int_equal(drive.violation_count, 0);
	assert_int_equal(measurement.written_bytes, drive.written_bytes);
	assert_true(drive.written_bytes <=
		    measure_get_requirements(&request, drive.device.access, 512).write_bytes);
	return status;
}

static void test_bench_stays_within_regions_and_write_estimate(void **)
{
	const enum device_access accesses[] = { DEVICE_READ, DEVICE_SCRATCH, DEVICE_DESTROY };
	for (size_t i = 0; i < ARRAY_LENGTH(accesses); i++) {
		open_drive(SLOW_DRIVE, accesses[i]);
		assert_int_equal(run_bench_and_close(ENGINE_UNSPECIFIED), 0);
		assert_int_equal(measurement.results[BENCHMARK_WORKLOADS].row_count, i ? 9 : 4);
		assert_int_equal(measurement.engine, ENGINE_IO_URING);
	}
}

static void test_failed_read_drains_the_queue_and_is_not_retried(void **)
{
	open_drive(SLOW_DRIVE "fail_read=20", DEVICE_DESTROY);
	assert_int_equal(run_bench_and_close(ENGINE_UNSPECIFIED), -EIO);
	assert_non_null(strstr(error.message, "reading 1048576 bytes at offset "));
	assert_in_range(drive.read_count, 20, 27);
	assert_int_equal(drive.write_count, 0);
}

static void test_stop_submits_no_further_write(void **)
{
	open_drive(SLOW_DRIVE, DEVICE_DESTROY);
	drive.stop_after = 12;
	assert_int_equal(run_bench_and_close(ENGINE_UNSPECIFIED), -EINTR);
	assert_int_equal(drive.write_count, 12);
	assert_int_equal(measurement.results[BENCHMARK_WORKLOADS].row_count, 0);
}

static const struct device_ops *virtual_operations;

static int open_queue_without_io_uring(struct device *device, const struct queue_config *config)
{
	return config->engine == ENGINE_IO_URING ? -EPERM
						 : virtual_operations->open_queue(device, config);
}

static int run_bench_without_io_uring(enum queue_engine engine)
{
	static struct device_ops operations;
	open_drive(SLOW_DRIVE, DEVICE_READ);
	virtual_operations = drive.device.ops;
	operations = *virtual_operations;
	operations.open_queue = open_queue_without_io_uring;
	drive.device.ops = &operations;
	return run_bench_and_close(engine);
}

static void test_threads_replace_io_uring_unless_it_was_requested(void **)
{
	assert_int_equal(run_bench_without_io_uring(ENGINE_UNSPECIFIED), 0);
	assert_int_equal(measurement.engine, ENGINE_THREADS);
	assert_int_equal(run_bench_without_io_uring(ENGINE_IO_URING), -EPERM);
	assert_non_null(strstr(error.message, "the io_uring engine cannot start"));
}

static void test_outlier_needs_same_model_and_caveats(void **)
{
	static const struct {
		struct bench_summary drive;
		double expected_median;
	} cases[] = {
		{ { .model = "A", .metrics = { { 200, 0 } } }, 0 },
		{ { .model = "A", .metrics = { { 190, 0 } } }, 0 },
		{ { .model = "A", .metrics = { { 170, 0 } } }, 0 },
		{ { .model = "A", .metrics = { { 130, BENCH_CAVEAT_BIT(LINK_LIMITED) } } }, 190 },
		{ { .model = "A", .metrics = { { 50, BENCH_CAVEAT_BIT(OTHER_IO) } } }, 0 },
		{ { .model = "A", .metrics = { { 500, BENCH_CAVEAT_BIT(UNWRITTEN_DATA) } } }, 0 },
		{ { .model = "A", .capacity_bytes = 1, .metrics = { { 50, 0 } } }, 0 },
		{ { .model = "B", .metrics = { { 50, 0 } } }, 0 },
		{ { .model = "", .metrics = { { 50, 0 } } }, 0 },
		{ { .model = "", .metrics = { { 500, 0 } } }, 0 },
	};
	struct bench_summary drives[ARRAY_LENGTH(cases)];
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		drives[i] = cases[i].drive;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_int_equal(find_outlier_median(drives, ARRAY_LENGTH(cases), i, 0),
				 cases[i].expected_median);
}

static int fail_wait(struct device *, struct queue_completion *)
{
	return -ENOMEM;
}

static void ignore_close_queue(struct device *)
{
}

/* AddressSanitizer aborts the test if io_queue_close() frees the buffers. */
static void test_failed_wait_keeps_buffers_of_requests_in_flight(void **)
{
	const struct device_ops ops = { .wait = fail_wait, .close_queue = ignore_close_queue };
	struct io_context io = { .device = &(struct device){ .ops = &ops } };
	struct io_queue queue = { .io = &io,
				  .config.buffers = calloc(1, 512),
				  .in_flight_count = 1 };
	io_queue_close(&queue);
	assert_int_equal(queue.config.buffers[0], 0);
	free(queue.config.buffers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_engine_transfers_each_slot_at_its_offset),
		cmocka_unit_test(test_write_queue_needs_permission_to_write_test_data),
		cmocka_unit_test(test_random_pattern_visits_each_slot_once_and_recent_slots_last),
		cmocka_unit_test(test_bench_stays_within_regions_and_write_estimate),
		cmocka_unit_test(test_failed_read_drains_the_queue_and_is_not_retried),
		cmocka_unit_test(test_failed_wait_keeps_buffers_of_requests_in_flight),
		cmocka_unit_test(test_stop_submits_no_further_write),
		cmocka_unit_test(test_threads_replace_io_uring_unless_it_was_requested),
		cmocka_unit_test(test_outlier_needs_same_model_and_caveats),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
