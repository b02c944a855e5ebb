/* The audit's rules on synthetic drives. tests/guest/test_audit.py covers real stacks. */
#include "audit/internal.h"
#include "identify/identity.h"
#include "tests/support/identify_data.h"
#include "util/text.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static struct audit audit;
static struct audited_drive *audited;

static struct drive *create_drive(uint32_t logical_bytes, uint32_t physical_bytes)
{
	audit_free(&audit);
	audit.drives = audited = calloc(1, sizeof(*audited));
	assert_non_null(audited);
	audit.drive_count = 1;
	audited->drive = *reset_test_drive(logical_bytes, physical_bytes);
	audited->drive.physical_sector_bytes = physical_bytes;
	audited->root = add_layer(nullptr, &(struct layer){ .location.device = "drive",
							    .sector_bytes = logical_bytes });
	return &audited->drive;
}

static struct layer *create_layer(struct layer *parent, enum layer_type type, const char *name,
				  uint64_t start_sector)
{
	struct layer layer = { .type = type,
			       .sector_bytes = 512,
			       .offset_bytes = start_sector * 512 };
	SET_TEXT(layer.location.device, "%s", name);
	return add_layer(parent, &layer);
}

static int free_audit(void **)
{
	audit_free(&audit);
	return 0;
}

/* Returns each finding as "code@device", with "!" after a warning, separated by spaces. */
static const char *describe_findings(void)
{
	static char text[512];
	text[0] = '\0';
	audit.findings.count = 0;
	assert_int_equal(audit_check(&audit, 0), 0);
	for (size_t i = 0; i < audit.findings.count; i++) {
		const struct finding *finding = &audit.findings.items[i];
		text_append(text, sizeof(text), "%s%s@%s%s", i ? " " : "",
			    finding_get_code_name(finding->code), finding->location.device,
			    finding->severity == SEVERITY_WARNING ? "!" : "");
	}
	return text;
}

static void test_misalignment_is_reported_on_the_layers_that_cause_it(void **)
{
	static const struct {
		uint64_t partition_sector, volume_sector, inner_sector;
		const char *expected;
	} CASES[] = {
		{ 2048, 2048, 2048, "" },
		{ 63, 2048, 2048, "misaligned_partition@partition!" },
		{ 63, 2049, 2048, "" },
		{ 63, 2048, 2049, "" },
		{ 2048, 2051, 2048, "misaligned_volume@partition!" },
		{ 63, 2051, 2048, "misaligned_partition@partition! misaligned_volume@partition!" },
		{ 63, 2049, 2051, "misaligned_volume@volume!" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(CASES); i++) {
		create_drive(512, 4096);
		struct layer *layer = create_layer(audited->root, LAYER_PARTITION, "partition",
						   CASES[i].partition_sector);
		layer = create_layer(layer, LAYER_MD, "volume", CASES[i].volume_sector);
		create_layer(layer, LAYER_LVM, "inner", CASES[i].inner_sector);
		assert_string_equal(describe_findings(), CASES[i].expected);
	}
}

static void test_unknown_offset_makes_misalignment_a_note(void **)
{
	create_drive(512, 4096);
	struct layer *partition = create_layer(audited->root, LAYER_PARTITION, "partition", 63);
	create_layer(partition, LAYER_LVM, "volume", 0)->unknown_offset_reason =
		UNCHECKED_NEEDS_ROOT;
	assert_string_equal(describe_findings(), "misaligned_partition@partition unchecked@volume");
}

static void test_damaged_lvm_metadata_under_an_active_volume_is_unchecked(void **)
{
	struct topology_node volume = { .index = 1, .size_bytes = MIB };
	struct topology_node disk = { .name = "sda",
				      .logical_sector_bytes = 512,
				      .upper = { (struct topology_node *[]){ &volume }, 1 } };
	struct node_state states[2] = { { .contents = { .metadata.type = "LVM2_member",
							.unchecked_reason = UNCHECKED_DAMAGED } } };
	create_drive(512, 4096);
	free_layers(audited->root);
	assert_int_equal(build_layers(&disk, states, &audited->root), 0);
	assert_string_equal(describe_findings(), "unchecked@/dev/sda");
}

static void test_alignment_follows_the_reported_offset(void **)
{
	create_drive(512, 4096)->alignment_offset_bytes = 3584;
	assert_string_equal(describe_findings(), "");
	SET_TEXT(audited->root->contents, "ext4");
	assert_string_equal(describe_findings(), "misaligned_volume@drive!");
	create_layer(audited->root, LAYER_PARTITION, "first", 63);
	create_layer(audited->root, LAYER_PARTITION, "second", 2048);
	assert_string_equal(describe_findings(), "misaligned_partition@second!");
}

static void test_probe_precedes_catalogue_which_precedes_report(void **)
{
	const struct verdict none = {};
	const struct verdict penalty = { .outcome = OUTCOME_PENALTY, .unit_bytes = 8192 };
	const struct verdict no_penalty = { .outcome = OUTCOME_NO_PENALTY,
					    .size_count = 1,
					    .sizes_tried = { 4096 } };
	const struct verdict too_small = { .outcome = OUTCOME_NO_PENALTY,
					   .size_count = 1,
					   .sizes_tried = { 2048 } };
	const struct {
		uint32_t reported_bytes, catalogue_bytes;
		const struct verdict *verdict;
		uint32_t expected_bytes;
		enum geometry_source expected_source;
	} cases[] = {
		{ 512, 0, &none, 512, SOURCE_REPORTED },
		{ 512, 4096, &none, 4096, SOURCE_CATALOGUE },
		{ 512, 4096, &penalty, 8192, SOURCE_PROBE },
		{ 512, 4096, &no_penalty, 512, SOURCE_PROBE },
		{ 512, 4096, &too_small, 4096, SOURCE_CATALOGUE },
		{ 4096, 512, &none, 4096, SOURCE_REPORTED },
		{ 4096, 0, &no_penalty, 4096, SOURCE_REPORTED },
		{ 256 * KIB, 0, &none, 512, SOURCE_UNKNOWN },
		{ 512, 5000, &none, 512, SOURCE_REPORTED },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		const struct catalogue_entry entry = { .physical_sector_bytes =
							       cases[i].catalogue_bytes };
		struct sector_geometry geometry = geometry_from_evidence(
			create_drive(512, cases[i].reported_bytes), &entry, cases[i].verdict);
		assert_int_equal(geometry.physical_bytes, cases[i].expected_bytes);
		assert_int_equal(geometry.source, cases[i].expected_source);
	}
}

static void test_sizes_are_required_only_up_to_their_limits(void **)
{
	create_drive(512, 16384);
	struct layer *layer = create_layer(audited->root, LAYER_PARTITION, "partition", 2048);
	SET_TEXT(layer->contents, "btrfs");
	layer->block_bytes = 4096;
	layer->zfs.ashift = 13;
	assert_string_equal(describe_findings(), "");
	layer->block_bytes = 2048;
	layer->zfs.ashift = 12;
	assert_string_equal(describe_findings(),
			    "block_size_too_small@partition! ashift_too_small@partition!");
	create_drive(512, 512);
	audited->root->zfs.ashift = 9;
	assert_string_equal(describe_findings(), "ashift_too_small@drive");
}

static void test_sata_link_is_decoded_and_checked(void **)
{
	static const struct {
		uint16_t capabilities, status, rotation;
		const char *expected;
	} CASES[] = {
		{ 0x0e, 3 << 1, 1, "" },
		{ 0x0e, 2 << 1, 1, "link_speed_limited@drive" },
		{ 0x0e, 2 << 1, 7200, "" },
		{ 0x0e, 1 << 1, 7200, "link_speed_limited@drive!" },
		{ 0x06, 1 << 1, 7200, "link_speed_limited@drive" },
		{ 0x06, 0, 1, "" },
		{ 0xffff, 0xffff, 1, "" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(CASES); i++) {
		uint8_t data[ATA_IDENTIFY_BYTES];
		build_ata_identify(data, (struct ata_word[]){ { 76, CASES[i].capabilities },
							      { 77, CASES[i].status },
							      { 217, CASES[i].rotation },
							      {} });
		assert_true(decode_ata_identify(data, sizeof(data), create_drive(512, 512)));
		identity_finalize(&audited->drive);
		assert_string_equal(describe_findings(), CASES[i].expected);
	}
}

static void test_trim_suggests_shingling_unless_the_catalogue_knows(void **)
{
	uint8_t data[ATA_IDENTIFY_BYTES];
	build_ata_identify(data, (struct ata_word[]){ { 169, 1 }, { 217, 5400 }, {} });
	assert_true(decode_ata_identify(data, sizeof(data), create_drive(512, 512)));
	assert_string_equal(describe_findings(), "probably_shingled@drive");
	audited->catalogue.recording = RECORDING_SHINGLED;
	assert_string_equal(describe_findings(), "shingled@drive!");
	audited->catalogue.recording = RECORDING_CONVENTIONAL;
	assert_string_equal(describe_findings(), "");
	audited->probe.collapse_after_bytes = GIB;
	assert_string_equal(describe_findings(), "probably_shingled@drive!");
	audited->drive.rotation_rpm = 0;
	assert_string_equal(describe_findings(), "");
}

static void test_only_a_faster_plain_lba_format_is_suggested(void **)
{
	static const struct {
		struct drive_lba_format other;
		const char *expected;
	} CASES[] = {
		{ { 4096, 0, 1, false }, "lba_format_available@drive" },
		{ { 4096, 0, 2, false }, "" },
		{ { 4096, 8, 0, false }, "" },
		{ { 16384, 0, 0, false }, "" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(CASES); i++) {
		create_drive(512, 512)->nvme =
			(struct drive_nvme){ .lba_formats = { { 512, 0, 2, true }, CASES[i].other },
					     .lba_format_count = 2 };
		assert_string_equal(describe_findings(), CASES[i].expected);
	}
}

static void test_unusable_and_translated_sector_sizes_are_warnings(void **)
{
	create_drive(520, 520);
	assert_string_equal(describe_findings(), "unsupported_sector_size@drive!");
	struct drive *drive = create_drive(512, 4096);
	drive->bridge = (struct drive_bridge){ .present = true, .logical_sector_bytes = 512 };
	assert_string_equal(describe_findings(), "");
	drive->bridge.logical_sector_bytes = 4096;
	assert_string_equal(describe_findings(), "bridge_sector_size@drive!");
}

static void test_known_drives_match_whole_words_and_firmware(void **)
{
	assert_int_equal(find_known_drive("WDC WD20EARS-00MVWB0", "").physical_sector_bytes, 4096);
	assert_int_equal(find_known_drive("wdc_wd20ears", "").physical_sector_bytes, 4096);
	assert_int_equal(find_known_drive("WDC WD20EARSX", "").physical_sector_bytes, 0);
	assert_int_equal(find_known_drive("WDC WD40EFAX-68JH4N0", "").recording,
			 RECORDING_SHINGLED);
	assert_int_not_equal(find_known_drive("WDC WD40EFRX-68N32N0", "").recording,
			     RECORDING_SHINGLED);
	assert_string_equal(find_known_drive("M4-CT128M4SSD2", "0309").advisory, "");
	create_drive(512, 512);
	audited->catalogue = find_known_drive("M4-CT128M4SSD2", "0002");
	assert_string_equal(describe_findings(), "firmware_advisory@drive!");
}

static void test_power_state_is_decoded_from_sense_data(void **)
{
	typedef const uint8_t sense[SCSI_SENSE_BYTES];
	assert_int_equal(decode_ata_power_state((sense){ 0x72, [8] = 9, [13] = 0x00, [21] = 0x50 }),
			 POWER_STANDBY);
	assert_int_equal(decode_ata_power_state((sense){ 0x72, [8] = 9, [13] = 0x81, [21] = 0x50 }),
			 POWER_ACTIVE);
	assert_int_equal(decode_ata_power_state((sense){ 0x72, [8] = 9, [21] = 0x51 }),
			 POWER_UNKNOWN);
	assert_int_equal(decode_ata_power_state((sense){ 0x70, [6] = 0x00, [13] = 0x1d }),
			 POWER_STANDBY);
	assert_int_equal(decode_ata_power_state((sense){ 0x70, [6] = 0xff, [13] = 0x1d }),
			 POWER_ACTIVE);
	assert_int_equal(decode_ata_power_state((sense){ 0x70, [12] = 0x20 }), POWER_UNKNOWN);
	assert_int_equal(decode_scsi_power_state((sense){ 0x70, [12] = 0x5e, 0x02 }),
			 POWER_STANDBY);
	assert_int_equal(decode_scsi_power_state((sense){ 0x72, [2] = 0x5e, 0x01 }), POWER_ACTIVE);
}

static void test_lookup_only_raises_physical_sector_size(void **)
{
	static const json_int_t CASES[][2] = { { 8192, 8192 },
					       { 512, 4096 },
					       { 0, 4096 },
					       { -1, 4096 },
					       { 5000, 4096 },
					       { 65536, 4096 },
					       { (1LL << 32) + 8192, 4096 } };
	for (size_t i = 0; i < ARRAY_LENGTH(CASES); i++) {
		struct catalogue_entry entry = { .physical_sector_bytes = 4096 };
		json_t *document = json_pack("{sbsI}", "advanced_format", true,
					     "physical_sector_bytes", CASES[i][0]);
		merge_drive_document(document, &entry);
		json_decref(document);
		assert_int_equal(entry.physical_sector_bytes, CASES[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_misalignment_is_reported_on_the_layers_that_cause_it),
		cmocka_unit_test(test_unknown_offset_makes_misalignment_a_note),
		cmocka_unit_test(test_damaged_lvm_metadata_under_an_active_volume_is_unchecked),
		cmocka_unit_test(test_alignment_follows_the_reported_offset),
		cmocka_unit_test(test_probe_precedes_catalogue_which_precedes_report),
		cmocka_unit_test(test_sizes_are_required_only_up_to_their_limits),
		cmocka_unit_test(test_sata_link_is_decoded_and_checked),
		cmocka_unit_test(test_trim_suggests_shingling_unless_the_catalogue_knows),
		cmocka_unit_test(test_only_a_faster_plain_lba_format_is_suggested),
		cmocka_unit_test(test_unusable_and_translated_sector_sizes_are_warnings),
		cmocka_unit_test(test_known_drives_match_whole_words_and_firmware),
		cmocka_unit_test(test_lookup_only_raises_physical_sector_size),
		cmocka_unit_test(test_power_state_is_decoded_from_sense_data),
	};
	return cmocka_run_group_tests(tests, nullptr, free_audit);
}
