/* Tests core/'s arithmetic, its error rate, and its safety on arbitrary input: the sanitizers
 * detect overflows that the server's build would not report. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/sequential_test.h"
#include "runner/measure.h"
#include "runner/random.h"
#include "tests/support/virtual_drive.h"

#include <cmocka.h>

static uint64_t random_state = 1;

static uint64_t draw_edge_value(void)
{
	uint64_t bits = random_below(&random_state, 64), power = UINT64_C(1) << bits;
	const uint64_t numbers[] = { 0, UINT64_MAX, power, power - 1,
				     random_next(&random_state) >> bits };
	return numbers[random_below(&random_state, sizeof numbers / sizeof *numbers)];
}

static void test_log_ratio_and_sqrt_match_libm(void **)
{
	for (int i = 0; i < 10000; i++) {
		uint64_t a = draw_edge_value() | 1, b = draw_edge_value() | 1, factor = a >> 32;
		assert_true(fabs(log_ratio(a, b) - 4096 * log2((double)a / b)) < 1.01);
		assert_true(fabs(multiply_by_sqrt(256, factor) - 256 * sqrt(factor)) < 1.01);
	}
}

/* Runs a sequential test to its end. The first slow_case_count misaligned cases are slower. */
static struct sequential_test run_sequential_test(size_t slow_case_count)
{
	struct sequential_test test = { .logical_sector_bytes = 512 },
			       planned_test = { .logical_sector_bytes = 512, .unit = 4096 };
	do {
		struct sample batches[SEQUENTIAL_TEST_BATCHES];
		sequential_test_plan_round(&planned_test, 8, 1, batches);
		for (size_t index = 0; index < SEQUENTIAL_TEST_BATCHES; index++)
			batches[index].elapsed_ns =
				(MILLISECOND_NS << random_below(&random_state, 8)) +
				random_below(&random_state, MILLISECOND_NS) +
				(index < slow_case_count ? SECOND_NS : 0);
		assert_true(sequential_test_add_round(
			&test, (struct round){ batches, SEQUENTIAL_TEST_BATCHES }));
	} while (!sequential_test_is_accepted(&test) && !sequential_test_is_rejected(&test));
	return test;
}

static void test_wrong_layout_is_accepted_at_most_at_alpha(void **)
{
	int accepted_count = 0;
	for (uint64_t i = 0; i < 5 * INVERSE_ALPHA; i++) {
		struct sequential_test test = run_sequential_test(CASE_COUNT - 1);
		accepted_count += sequential_test_is_accepted(&test);
	}
	assert_in_range(accepted_count, 0, 5);
}

static void test_correct_layout_is_accepted_in_12_rounds(void **)
{
	struct sequential_test test = run_sequential_test(CASE_COUNT);
	assert_true(sequential_test_is_accepted(&test));
	assert_int_equal(test.round_count, 12);
}

/* Overwrites a few random values and, one time in three, scales a whole column. */
static void corrupt_rows(void *rows, size_t count, size_t row_bytes)
{
	uint64_t *numbers = rows;
	size_t column_count = row_bytes / sizeof *numbers;
	for (uint64_t remaining = random_below(&random_state, 4); remaining; remaining--)
		numbers[random_below(&random_state, count * column_count)] = draw_edge_value();
	if (random_below(&random_state, 3))
		return;
	uint64_t column = random_below(&random_state, column_count), factor = draw_edge_value();
	for (size_t row = 0; row < count; row++)
		numbers[row * column_count + column] *= factor;
}

static void classify_corrupted_copies(const char *parameters)
{
	static struct virtual_drive drive;
	static struct measurement original, copy;
	struct error error;
	struct measure_request request = measure_get_defaults(METHOD_ADAPTIVE);
	request.tests |= TEST_SUSTAINED;
	request.pass_bytes = MIB;
	request.sustained_bytes = 64 * MIB;
	assert_true(virtual_drive_open(
		&drive, (struct virtual_drive_config){ .parameters = parameters,
						       .access = DEVICE_DESTROY,
						       .test_area_bytes = 4 * GIB,
						       .logical_sector_bytes = 512 }));
	assert_int_equal(measure_drive(&drive.device, &request, &original, &error), 0);
	drive.device.ops->close(&drive.device);
	for (int i = 0; i < 1500; i++) {
		char text[VERDICT_MESSAGE_BYTES];
		copy = original;
		corrupt_rows(copy.passes, copy.pass_count, sizeof *copy.passes);
		corrupt_rows(copy.samples, copy.sample_count, sizeof *copy.samples);
		corrupt_rows(copy.results[BENCHMARK_BOUNDARIES].rows,
			     copy.results[BENCHMARK_BOUNDARIES].row_count, sizeof(struct boundary));
		corrupt_rows(copy.results[BENCHMARK_SUSTAINED].rows,
			     copy.results[BENCHMARK_SUSTAINED].row_count, sizeof(struct interval));
		copy.sample_count *= i % 2;
		measurement_compute_verdict(&copy, i % 11 ? 512 : draw_edge_value(), false);
		verdict_format_message(&copy.verdict, draw_edge_value(), draw_edge_value(), text);
		assert_int_equal(text[strlen(text) - 1], '.');
		assert_true(copy.verdict.slowdown_low <= copy.verdict.slowdown);
		assert_true(copy.verdict.slowdown <= copy.verdict.slowdown_high);
	}
}

static void test_corrupted_timings_give_a_valid_verdict(void **)
{
	classify_corrupted_copies("op_us=300 flush_us=4000 noise=0.1");
	classify_corrupted_copies(
		"op_us=300 flush_us=4000 noise=0.1 physical=4096 rmw1_us=900 "
		"rmw2_us=2000 block_kib=512 crossing_us=300 smr_mib=60 smr_us=9000");
}

static void test_stall_is_not_a_collapse(void **)
{
	struct interval intervals[20];
	for (size_t i = 0; i < 20; i++)
		intervals[i] =
			(struct interval){ MIB, 1, i >= 8 && i < 11 ? 50 * SECOND_NS : SECOND_NS };
	assert_int_equal(find_collapse_after_bytes(intervals, 20), 0);
	intervals[11].elapsed_ns *= 5;
	assert_int_equal(find_collapse_after_bytes(intervals, 20), 8 * MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_log_ratio_and_sqrt_match_libm),
		cmocka_unit_test(test_wrong_layout_is_accepted_at_most_at_alpha),
		cmocka_unit_test(test_correct_layout_is_accepted_in_12_rounds),
		cmocka_unit_test(test_corrupted_timings_give_a_valid_verdict),
		cmocka_unit_test(test_stall_is_not_a_collapse),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
