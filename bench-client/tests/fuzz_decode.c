/* Fuzzes every decoder of drive responses and GEOM descriptions. Each must produce
 * only printable strings and consistent sector sizes. */
#include "identify/identity.h"
#include "tests/support/identify_data.h"
#include "topology/geom.h"
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void require_printable(const char *text)
{
	for (; *text; text++)
		require(*text >= ' ' && *text <= '~');
}

static void require_valid_drive(struct drive *drive)
{
	char description[128];
	identity_finalize(drive);
	drive_describe(drive, description, sizeof(description));
	require_printable(description);
	require_printable(drive->firmware);
	require_printable(drive->serial);
	require(drive->logical_sector_bytes >= 512);
	require(drive->physical_sector_bytes % drive->logical_sector_bytes == 0);
	require(drive->alignment_offset_bytes <= 0 ||
		(uint32_t)drive->alignment_offset_bytes < drive->physical_sector_bytes);
	size_t formats_in_use = 0;
	for (size_t i = 0; i < drive->nvme.lba_format_count; i++)
		formats_in_use += drive->nvme.lba_formats[i].in_use;
	require(formats_in_use == (drive->nvme.lba_format_count > 0));
}

static void decode_bytes(const uint8_t *data, size_t size, struct drive *drive)
{
	struct inquiry_data inquiry = { .vendor = "ATA" };
	decode_vpd_ata(data, size, &inquiry, drive);
	require_valid_drive(drive);
	if (decode_scsi_inquiry(data, size, &inquiry))
		identity_set_inquiry(drive, &inquiry);
	decode_vpd_ata(data, size, &inquiry, drive);
	decode_vpd_serial(data, size, drive);
	(void)vpd_has_sas_port(data, size);
	decode_vpd_characteristics(data, size, drive);
	decode_nvme_namespace(data, size, &drive->nvme);
	require_valid_drive(drive);
	decode_ata_identify(data, size, drive);
	require_valid_drive(drive);
	uint8_t sense[SCSI_SENSE_BYTES] = {};
	memcpy(sense, data, size < sizeof(sense) ? size : sizeof(sense));
	(void)decode_ata_power_state(sense);
	require(decode_scsi_power_state(sense) != POWER_UNKNOWN);
}

static void decode_text(const char *text, struct drive *drive)
{
	decode_udev_ata(text, drive);
	require_valid_drive(drive);
	struct geom_iterator iterator = { .cursor = text };
	for (struct geom_entry entry; geom_read_entry(&iterator, &entry);)
		require_printable(entry.drive_name);
	struct geom_entry resolved;
	if (geom_resolve_name(text, "a", &resolved))
		require_printable(resolved.name);
	struct drive_usage usage;
	geom_find_usage(text, "a", 0, &usage);
	require_printable(usage.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	decode_bytes(data, size, reset_test_drive(512, 512));
	char *text = strndup((const char *)data, size);
	require(text);
	decode_text(text, reset_test_drive(512, 512));
	free(text);
	return 0;
}
