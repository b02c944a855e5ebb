/* Responses that QEMU cannot emulate: 4Kn and jumpered ATA, SMR, and NVMe preferred sizes. */
#include "tests/support/identify_data.h"
#include "util/text.h"
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct drive *decode_with_overrides(const struct ata_word *overrides)
{
	uint8_t data[ATA_IDENTIFY_BYTES];
	build_ata_identify(data, overrides);
	struct drive *drive = reset_test_drive(512, 512);
	return decode_ata_identify(data, sizeof(data), drive) ? drive : nullptr;
}

#define DECODE_WITH(...) decode_with_overrides((const struct ata_word[]){ __VA_ARGS__, { 0 } })

static void test_ata_strings_are_complete_and_trimmed(void **)
{
	const struct drive *drive = DECODE_WITH({ 0 });
	assert_string_equal(drive->model, "WDC WD20EARS-00MVWB0");
	assert_string_equal(drive->firmware, "51.0AB51");
	assert_string_equal(drive->serial, "WD-EXAMPLE00001");
	assert_int_equal(drive->capacity_bytes, 2000398934016);
	assert_string_equal(DECODE_WITH({ 27, 0x1b5b })->model, "[C WD20EARS-00MVWB0");
}

static void test_ata_decodes_sector_sizes(void **)
{
	static const struct {
		const char *name;
		struct ata_word overrides[4];
		uint32_t logical, physical;
		int32_t alignment;
	} cases[] = {
		{ "word 106 is 0", { { 0 } }, 512, 512, 0 },
		{ "word 106 is 0xffff", { { 106, 0xffff } }, 512, 512, 0 },
		{ "512e", { { 106, 0x6003 }, { 209, 0x4000 } }, 512, 4096, 0 },
		{ "512e with LBA 7 aligned",
		  { { 106, 0x6003 }, { 209, 0x4001 } },
		  512,
		  4096,
		  3584 },
		{ "512e without word 209", { { 106, 0x6003 } }, 512, 4096, DRIVE_UNKNOWN },
		{ "exponent without bit 13", { { 106, 0x4003 } }, 512, 512, 0 },
		{ "4Kn", { { 106, 0x5000 }, { 117, 2048 } }, 4096, 4096, 0 },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		const struct drive *drive = decode_with_overrides(cases[i].overrides);
		if (drive->logical_sector_bytes != cases[i].logical ||
		    drive->physical_sector_bytes != cases[i].physical ||
		    drive->alignment_offset_bytes != cases[i].alignment ||
		    drive->capacity_bytes != 3907029168ULL * cases[i].logical)
			fail_msg("%s", cases[i].name);
	}
}

static void test_ata_decodes_rotation_cache_and_zones(void **)
{
	assert_int_equal(DECODE_WITH({ 217, 0 })->rotation_rpm, DRIVE_UNKNOWN);
	assert_int_equal(DECODE_WITH({ 217, 0xffff })->rotation_rpm, DRIVE_UNKNOWN);
	assert_int_equal(DECODE_WITH({ 217, 1 })->rotation_rpm, 0);
	assert_int_equal(DECODE_WITH({ 217, 5425 })->rotation_rpm, 5425);
	assert_int_equal(DECODE_WITH({ 0 })->write_cache, DRIVE_CACHE_ON);
	assert_int_equal(DECODE_WITH({ 85, 0 })->write_cache, DRIVE_CACHE_OFF);
	assert_int_equal(DECODE_WITH({ 87, 0 })->write_cache, DRIVE_CACHE_UNKNOWN);
	assert_int_equal(DECODE_WITH({ 69, 1 })->zoned, DRIVE_ZONED_HOST_AWARE);
	assert_int_equal(DECODE_WITH({ 69, 2 })->zoned, DRIVE_ZONED_DRIVE_MANAGED);
	assert_int_equal(DECODE_WITH({ 83, 0x4000 })->capacity_bytes, 0x0fffffffULL * 512);
}

static void test_ata_rejects_invalid_data(void **)
{
	assert_null(DECODE_WITH({ 0, 0x8580 })); /* a DVD drive */
	assert_null(DECODE_WITH({ 106, 0x5000 }, { 117, 1 }));
	uint8_t data[ATA_IDENTIFY_BYTES] = { 0 };
	struct drive *drive = reset_test_drive(512, 512);
	assert_false(decode_ata_identify(data, sizeof(data), drive));
	build_ata_identify(data, &(struct ata_word){ 0 });
	assert_false(decode_ata_identify(data, sizeof(data) - 1, drive));
	data[60] ^= 1;
	assert_false(decode_ata_identify(data, sizeof(data), drive));
	assert_string_equal(drive->model, "");
}

static void test_vpd_ata_requires_matching_inquiry(void **)
{
	static const struct {
		struct inquiry_data inquiry;
		bool is_accepted;
	} cases[] = {
		{ { .vendor = "ATA", .product = "WDC WD20EARS-00M" }, true },
		{ { .vendor = "", .product = "WDC WD20EARS-00M" }, true },
		{ { .vendor = "Linux", .product = "scsi_debug" }, false },
		{ { .vendor = "Bridge", .product = "" }, false },
	};
	uint8_t page[ATA_VPD_PAGE_BYTES];
	build_ata_vpd_page(page);
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct drive *drive = reset_test_drive(512, 512);
		assert_false(decode_vpd_ata(page, sizeof(page) - 1, &cases[i].inquiry, drive));
		assert_int_equal(decode_vpd_ata(page, sizeof(page), &cases[i].inquiry, drive),
				 cases[i].is_accepted);
		assert_string_equal(drive->firmware, cases[i].is_accepted ? "51.0AB51" : "");
	}
}

static void test_vpd_decodes_serial_rotation_and_port(void **)
{
	struct drive *drive = reset_test_drive(512, 512);
	const uint8_t serial[] = "\0\x80\0\6  Z1Z2 and what follows the page";
	assert_true(decode_vpd_serial(serial, sizeof(serial), drive));
	assert_string_equal(drive->serial, "Z1Z2");
	const uint8_t characteristics[64] = { 0, 0xb1, 0, 60, 0x1c, 0x20, [8] = 0x20 };
	assert_false(decode_vpd_serial(characteristics, sizeof(characteristics), drive));
	assert_true(decode_vpd_characteristics(characteristics, sizeof(characteristics), drive));
	assert_int_equal(drive->rotation_rpm, 7200);
	assert_int_equal(drive->zoned, DRIVE_ZONED_DRIVE_MANAGED);
	const uint8_t designators[28] = {
		0, 0x83, 0, 24, 0x01, 0x03, 0, 8, [16] = 0x61, 0x93, 0, 8
	};
	assert_true(vpd_has_sas_port(designators, sizeof(designators)));
	assert_false(vpd_has_sas_port(designators, 16));
}

static void test_nvme_decodes_formats_and_preferred_sizes(void **)
{
	uint8_t data[NVME_IDENTIFY_BYTES] = { [25] = 2, [64] = 31, [66] = 7, [130] = 9,
					      2,	[136] = 8, 0,	     12 };
	struct drive_nvme nvme;
	assert_true(decode_nvme_namespace(data, sizeof(data), &nvme));
	assert_int_equal(nvme.lba_format_count, 2); /* format 1 is not available */
	assert_true(nvme.lba_formats[0].in_use && !nvme.lba_formats[1].in_use);
	assert_int_equal(nvme.lba_formats[0].relative_performance, 2);
	assert_int_equal(nvme.lba_formats[1].data_bytes, 4096);
	assert_int_equal(nvme.lba_formats[1].metadata_bytes, 8);
	assert_int_equal(nvme.preferred_write_bytes, 0);

	for (uint8_t features = 0x10; features <= 0x30; features += 0x10) {
		data[24] = features;
		assert_true(decode_nvme_namespace(data, sizeof(data), &nvme));
		assert_int_equal(nvme.preferred_write_bytes, 16384);
		assert_int_equal(nvme.preferred_alignment_bytes, 4096);
	}

	data[25] = 17;
	data[26] = 0x21; /* index 17: its upper bits are in bits 6:5 */
	assert_false(decode_nvme_namespace(data, sizeof(data), &nvme));
	data[130 + 17 * 4] = 12;
	assert_true(decode_nvme_namespace(data, sizeof(data), &nvme));
	assert_true(nvme.lba_formats[2].in_use);
}

static void test_udev_requires_ata_bus(void **)
{
	struct drive *drive = reset_test_drive(512, 512);
	assert_false(decode_udev_ata("\nE:ID_BUS=usb\nE:ID_MODEL_ENC=Expansion\n", drive));
	assert_true(decode_udev_ata("\nE:ID_BUS=ata\nE:ID_MODEL_ENC=SAMSUNG\\x20HD204UI\\x20\\x20\n"
				    "E:ID_REVISION=1AQ10001\nE:ID_ATA_ROTATION_RATE_RPM=5400\n",
				    drive));
	assert_string_equal(drive->model, "SAMSUNG HD204UI");
	assert_string_equal(drive->firmware, "1AQ10001");
	assert_int_equal(drive->rotation_rpm, 5400);
	assert_int_equal(drive->physical_sector_bytes, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_ata_strings_are_complete_and_trimmed),
		cmocka_unit_test(test_ata_decodes_sector_sizes),
		cmocka_unit_test(test_ata_decodes_rotation_cache_and_zones),
		cmocka_unit_test(test_ata_rejects_invalid_data),
		cmocka_unit_test(test_vpd_ata_requires_matching_inquiry),
		cmocka_unit_test(test_vpd_decodes_serial_rotation_and_port),
		cmocka_unit_test(test_nvme_decodes_formats_and_preferred_sizes),
		cmocka_unit_test(test_udev_requires_ata_bus),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
