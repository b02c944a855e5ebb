/* The samples follow the format strings in FreeBSD's source; they are not from a running system. */
#include "topology/geom.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void test_entries_have_offsets_on_their_drive(void **)
{
	struct geom_iterator iterator = {
		.cursor = "0 DISK ada0 2000398934016 512 hd 16 sc 63\n"
			  "1 PART ada0s1 1000000000 512 i 1 o 32256 ty freebsd xs MBR xt 165\n"
			  "2 PART ada0s1a 500000000 512 i 1 o 8192 ty freebsd-ufs xs BSD xt 7\n"
			  "3 LABEL ufs/root 500000000 512 i 0 o 0\n"
			  "2 ELI ada0s1.eli 999999488 4096\n"
			  "3 PART ada0s1.elip1 4096000 4096 i 1 o 4096 ty freebsd-zfs xs GPT\n"
			  "0 MD md0 1048576 512 u 0 s 512 f 0 fs 0 l 1048576 t swap\n"
	};
	static const struct {
		const char *name;
		const char *drive_name;
		uint64_t start_bytes;
		uint64_t length_bytes;
	} expected[] = {
		{ .name = "ada0", .drive_name = "ada0", .length_bytes = 2000398934016 },
		{ "ada0s1", "ada0", 32256, 1000000000 },
		{ "ada0s1a", "ada0", 40448, 500000000 },
		{ "ufs/root", "ada0", 40448, 500000000 },
		{ .name = "md0", .drive_name = "md0", .length_bytes = 1048576 },
	};
	struct geom_entry entry;
	for (size_t i = 0; i < sizeof(expected) / sizeof(*expected); i++) {
		assert_true(geom_read_entry(&iterator, &entry));
		assert_string_equal(entry.name, expected[i].name);
		assert_string_equal(entry.drive_name, expected[i].drive_name);
		assert_int_equal(entry.start_bytes, expected[i].start_bytes);
		assert_int_equal(entry.length_bytes, expected[i].length_bytes);
	}
	assert_false(geom_read_entry(&iterator, &entry));
}

static void test_label_resolves_to_its_provider(void **)
{
	static const char text[] =
		"0 DISK da1 1000000000 512 hd 255 sc 63\n"
		"1 LABEL label/backup 999999488 512 i 0 o 0\n"
		"0 DISK ada0 1000000000 512 hd 16 sc 63\n"
		"1 LABEL diskid/DISK-1 1000000000 512 i 0 o 0\n"
		"2 PART diskid/DISK-1p1 4096000 512 i 1 o 20480 ty freebsd-zfs xs GPT\n"
		"1 PART ada0p1 4096000 512 i 1 o 20480 ty freebsd-zfs xs GPT\n"
		"2 LABEL gptid/5e1d3c3e-8a9b-11e3-a3f1-002590d5c2a8 4096000 512 i 0 o 0\n";
	static const char *const cases[][2] = {
		{ "label/backup", "da1" },
		{ "diskid/DISK-1", "ada0" },
		{ "diskid/DISK-1p1", "ada0p1" },
		{ "gptid/5e1d3c3e-8a9b-11e3-a3f1-002590d5c2a8", "ada0p1" },
		{ "ada0p1", "ada0p1" },
	};
	struct geom_entry entry;
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		assert_true(geom_resolve_name(text, cases[i][0], &entry));
		assert_string_equal(entry.name, cases[i][1]);
	}
	assert_false(geom_resolve_name(text, "ada0p2", &entry));
}

#define PROVIDER(name, mode, config)                                                               \
	"<geom id=\"0x1\"><name>" name                                                             \
	"</name><consumer><provider ref=\"0x3\"/><mode>r9w9e9</mode>"                              \
	"</consumer><provider id=\"0x2\">\n<mode>" mode "</mode>\n<name>" name                     \
	"</name>\n<config>" config "</config></provider></geom>"

static const char xml[] = PROVIDER("ada10", "r1w1e3", "") PROVIDER("ada1", "r1w0e0", "")
	PROVIDER("ada2", "r1w0e1", "<descr>SAMSUNG HD204UI</descr>");

static void test_value_is_read_from_named_provider(void **)
{
	char text[32];
	assert_false(geom_read_value(xml, "ada1", "descr", text, sizeof(text)));
	assert_true(geom_read_value(xml, "ada2", "descr", text, sizeof(text)));
	assert_string_equal(text, "SAMSUNG HD204UI");
}

static void test_rotation_rate_of_zero_is_ssd(void **)
{
	static const char rates[] = PROVIDER("ada0", "r0w0e0", "<rotationrate>0</rotationrate>")
		PROVIDER("ada1", "r0w0e0", "<rotationrate>7200</rotationrate>")
			PROVIDER("da0", "r0w0e0", "<rotationrate>unknown</rotationrate>");
	assert_int_equal(geom_read_rotation_rpm(rates, "ada0"), 0);
	assert_int_equal(geom_read_rotation_rpm(rates, "ada1"), 7200);
	assert_int_equal(geom_read_rotation_rpm(rates, "da0"), -1);
	assert_int_equal(geom_read_rotation_rpm(xml, "ada1"), -1);
}

static enum usage_kind get_usage_kind(const char *provider, unsigned own_reader_count)
{
	struct drive_usage usage;
	geom_find_usage(xml, provider, own_reader_count, &usage);
	return usage.kind;
}

static void test_drive_is_idle_only_without_other_users(void **)
{
	assert_int_equal(get_usage_kind("ada1", 1), USAGE_NONE);
	assert_int_equal(get_usage_kind("ada1", 0), USAGE_READER); /* mounted read-only */
	assert_int_equal(get_usage_kind("ada10", 1), USAGE_KERNEL);
	assert_int_equal(get_usage_kind("ada2", 1), USAGE_KERNEL); /* a read-only pool */
	assert_int_equal(get_usage_kind("ada3", 0), USAGE_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_entries_have_offsets_on_their_drive),
		cmocka_unit_test(test_label_resolves_to_its_provider),
		cmocka_unit_test(test_value_is_read_from_named_provider),
		cmocka_unit_test(test_rotation_rate_of_zero_is_ssd),
		cmocka_unit_test(test_drive_is_idle_only_without_other_users),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
