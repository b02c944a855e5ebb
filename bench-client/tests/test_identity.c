#include "identify/identity.h"
#include "tests/support/identify_data.h"
#include "util/text.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void test_identify_detects_virtual_devices_by_name(void **)
{
	static const char *const cases[][2] = {
		{ "QEMU HARDDISK", VIRTUAL_TYPE_DISK },
		{ "Msft Virtual Disk", VIRTUAL_TYPE_DISK },
		{ "Amazon Elastic Block Store", VIRTUAL_TYPE_DISK },
		{ "DELL PERC H730P Mini", VIRTUAL_TYPE_RAID_VOLUME },
		{ "HP LOGICAL VOLUME", VIRTUAL_TYPE_RAID_VOLUME },
		{ "JMicron H/W RAID1", VIRTUAL_TYPE_RAID_VOLUME },
		{ "TrueNAS iSCSI Disk", VIRTUAL_TYPE_NETWORK_VOLUME },
		{ "WDC WD20EARS-00MVWB0", "" },
		{ "INTEL SSDSC2BB480G4", "" },
		{ "HP EG0600FBVFP", "" },
		{ "NETAPP X477_SMEGX04TA07", "" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct drive *drive = reset_test_drive(512, 512);
		text_format(drive->model, sizeof(drive->model), "%s", cases[i][0]);
		identity_finalize(drive);
		assert_string_equal(drive->virtual_device_type, cases[i][1]);
		assert_int_equal(drive->transport == DRIVE_TRANSPORT_VIRTUAL,
				 cases[i][1][0] != '\0');
	}
}

static void test_identify_marks_sas_array_as_virtual(void **)
{
	uint8_t data[] = "\0\0\0\0\0\0\0\0DELL    MD34xx          0825";
	static const uint8_t flags[] = { 0x00, 0x01, 0x10, 0x80 }; /* none, PROTECT, TPGS, SCCS */
	for (size_t i = 0; i < sizeof(flags); i++) {
		struct drive *drive = reset_test_drive(512, 512);
		struct inquiry_data inquiry;
		data[5] = flags[i];
		assert_true(decode_scsi_inquiry(data, sizeof(data), &inquiry));
		identity_set_inquiry(drive, &inquiry);
		assert_int_equal(drive->transport == DRIVE_TRANSPORT_VIRTUAL, i >= 2);
	}
}

static void test_identify_separates_bridge_and_drive_values(void **)
{
	struct drive *drive = reset_test_drive(4096, 4096);
	identity_set_bridge(drive,
			    &(struct inquiry_data){ .vendor = "ST310005", .product = "24AS" });
	identity_finalize(drive);
	assert_true(drive->hidden_by_bridge);
	assert_string_equal(drive->model, "");
	assert_int_equal(drive->physical_sector_bytes, 0);

	uint8_t data[ATA_IDENTIFY_BYTES];
	build_ata_identify(data, &(struct ata_word){ 0 });
	assert_true(decode_ata_identify(data, sizeof(data), drive));
	identity_finalize(drive);
	assert_false(drive->hidden_by_bridge);
	assert_int_equal(drive->transport, DRIVE_TRANSPORT_USB);
	assert_int_equal(drive->logical_sector_bytes, 512);
	assert_int_equal(drive->bridge.logical_sector_bytes, 4096);
}

static void test_identify_checks_capacity_behind_bridge(void **)
{
	static const struct {
		uint64_t reported_bytes, addressable_bytes;
		bool is_accepted;
	} cases[] = {
		{ 2000398934016, 2000365289472, true },	 /* reserved space */
		{ 3000592982016, 801569726464, true },	 /* wrapped at 2 TiB */
		{ 3000592982016, 2199023255040, true },	 /* saturated at 2 TiB */
		{ 2000398934016, 4000797868032, false }, /* RAID 0 of two drives */
		{ 2000398934016, 500107862016, false },	 /* another bay's drive */
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct drive *drive = reset_test_drive(512, 512);
		uint8_t data[ATA_IDENTIFY_BYTES];
		identity_set_bridge(drive, &(struct inquiry_data){ .vendor = "JMicron" });
		build_ata_identify(data, &(struct ata_word){ 0 });
		assert_true(decode_ata_identify(data, sizeof(data), drive));
		drive->capacity_bytes = cases[i].reported_bytes;
		drive->kernel.capacity_bytes = cases[i].addressable_bytes;
		identity_finalize(drive);
		assert_int_equal(drive->hidden_by_bridge, !cases[i].is_accepted);
		assert_int_equal(drive->serial[0] != '\0', cases[i].is_accepted);
		assert_int_equal(drive->physical_sector_bytes, cases[i].is_accepted ? 512 : 0);
		assert_int_equal(drive->capacity_bytes, cases[i].is_accepted
								? cases[i].reported_bytes
								: cases[i].addressable_bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_identify_detects_virtual_devices_by_name),
		cmocka_unit_test(test_identify_marks_sas_array_as_virtual),
		cmocka_unit_test(test_identify_separates_bridge_and_drive_values),
		cmocka_unit_test(test_identify_checks_capacity_behind_bridge),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
