#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "cli/options.h"
#include "util/text.h"
#include "util/units.h"

static struct options parse_line(const char *line)
{
	static char words[256], *argv[32];
	int argc = 0;
	snprintf(words, sizeof words, "truesector %s", line);
	for (char *rest = words; (argv[argc] = strsep(&rest, " "));)
		argc++;
	struct options options;
	struct error error;
	if (options_parse(argc, argv, &options, &error))
		fail_msg("%s: %s", line, error.message);
	return options;
}

static void test_write_access_requires_a_write_option(void **)
{
	static const struct {
		const char *line;
		enum device_access access;
		bool read_only;
	} cases[] = {
		{ "run disk", DEVICE_READ, false },
		{ "run disk --yes --exact -s", DEVICE_READ, false },
		{ "run -r disk", DEVICE_READ, true },
		{ "run -w disk", DEVICE_DESTROY, false },
		{ "--destroy probe disk", DEVICE_DESTROY, false },
		{ "probe disk --rewrite", DEVICE_REWRITE, false },
		{ "run -r -w disk", DEVICE_REWRITE, false },
		{ "run -w -r disk", DEVICE_REWRITE, false },
		{ "run -wr disk", DEVICE_REWRITE, false },
		{ "run -w disk -r", DEVICE_REWRITE, false },
		{ "run --destroy -r disk", DEVICE_REWRITE, false },
		{ "run -- -w", DEVICE_READ, false },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct options options = parse_line(cases[i].line);
		if (options.access != cases[i].access ||
		    options.request.read_only != cases[i].read_only)
			fail_msg("%s", cases[i].line);
	}
}

static void test_run_accepts_phybs_options(void **)
{
	struct options options = parse_line("run -l 2k -h16K disk -st 1G");
	assert_int_equal(options.request.min_size_bytes, 2 * KIB);
	assert_int_equal(options.request.max_size_bytes, 16 * KIB);
	assert_int_equal(options.request.pass_bytes, GIB);
	assert_true(options.request.synchronous);
	assert_false(options.help);
	assert_string_equal(options.operands[0], "disk");
	assert_true(parse_line("probe -h").help);
}

static void test_additional_tests_are_selected_by_name(void **)
{
	assert_int_equal(parse_line("run disk").request.tests, TESTS_DEFAULT);
	assert_int_equal(parse_line("run disk --tests none").request.tests, 0);
	assert_int_equal(parse_line("run disk --tests seek,sweep").request.tests,
			 TEST_SEEK | TEST_SWEEP);
	assert_false(parse_line("run disk --tests all").request.tests & TEST_SUSTAINED);
	struct measure_request request = parse_line("run disk --sustained 2G").request;
	assert_int_equal(request.tests, TESTS_DEFAULT | TEST_SUSTAINED);
	assert_int_equal(request.sustained_bytes, 2 * GIB);
}

static void test_parse_size_uses_powers_of_1024(void **)
{
	static const struct {
		const char *text;
		uint64_t bytes; /* 0 if invalid */
	} cases[] = {
		{ "512", 512 },
		{ "512B", 512 },
		{ "4k", 4 * KIB },
		{ "4KB", 4 * KIB },
		{ "128MiB", 128 * MIB },
		{ "1T", KIB * GIB },
		{ "010", 10 },
		{ "", 0 },
		{ "0", 0 },
		{ "-1", 0 },
		{ "1.5G", 0 },
		{ "4KK", 0 },
		{ "K", 0 },
		{ "8388608T", 0 },
		{ "99999999999999999999", 0 },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		uint64_t bytes;
		if ((parse_size(cases[i].text, &bytes) ? bytes : 0) != cases[i].bytes)
			fail_msg("%s", cases[i].text);
	}
}

static void test_timeout_accepts_the_documented_range(void **)
{
	assert_int_equal(parse_line("probe disk --timeout 1").request.timeout_ns, SECOND_NS);
	struct measure_request request = parse_line("probe disk --timeout 3600").request;
	assert_int_equal(request.timeout_ns, 3600 * SECOND_NS);
	struct error error;
	assert_int_equal(measure_validate_request(&request, 512, &error), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_write_access_requires_a_write_option),
		cmocka_unit_test(test_run_accepts_phybs_options),
		cmocka_unit_test(test_additional_tests_are_selected_by_name),
		cmocka_unit_test(test_parse_size_uses_powers_of_1024),
		cmocka_unit_test(test_timeout_accepts_the_documented_range),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
