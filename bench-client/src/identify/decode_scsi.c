/* Layouts are those of SCSI Primary Commands, Block Commands and SCSI/ATA Translation. */
#include "identify/decode.h"
#include "util/text.h"
#include <string.h>

constexpr size_t INQUIRY_BYTES = 36;
constexpr uint8_t INQUIRY_SCCS = 0x80;
constexpr uint8_t INQUIRY_TPGS = 0x30;
constexpr size_t PAGE_HEADER_BYTES = 4;
constexpr size_t ATA_PAGE_IDENTIFY_OFFSET = 60;
constexpr size_t DESIGNATOR_HEADER_BYTES = 4;
constexpr uint8_t PROTOCOL_SAS = 6;

static uint16_t read_be16(const uint8_t *bytes)
{
	return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

/* Returns the page's declared length, at most page_bytes, or 0 if its code is not page_code. */
static size_t get_page_length(const uint8_t *page, size_t page_bytes, uint8_t page_code)
{
	if (page_bytes < PAGE_HEADER_BYTES || page[1] != page_code)
		return 0;
	size_t declared_bytes = PAGE_HEADER_BYTES + read_be16(page + 2);
	return declared_bytes < page_bytes ? declared_bytes : page_bytes;
}

bool decode_scsi_inquiry(const uint8_t *data, size_t data_bytes, struct inquiry_data *inquiry)
{
	if (data_bytes < INQUIRY_BYTES)
		return false;
	inquiry->removable = data[1] >> 7;
	inquiry->is_array = data[5] & (INQUIRY_SCCS | INQUIRY_TPGS);
	text_copy_field(inquiry->vendor, sizeof(inquiry->vendor), data + 8, 8);
	text_copy_field(inquiry->product, sizeof(inquiry->product), data + 16, 16);
	text_copy_field(inquiry->revision, sizeof(inquiry->revision), data + 32, 4);
	return true;
}

bool decode_vpd_serial(const uint8_t *page, size_t page_bytes, struct drive *drive)
{
	size_t length = get_page_length(page, page_bytes, 0x80);
	if (length <= PAGE_HEADER_BYTES)
		return false;
	text_copy_field(drive->serial, sizeof(drive->serial), page + PAGE_HEADER_BYTES,
			length - PAGE_HEADER_BYTES);
	return true;
}

bool vpd_has_sas_port(const uint8_t *page, size_t page_bytes)
{
	size_t length = get_page_length(page, page_bytes, 0x83);
	for (size_t offset = PAGE_HEADER_BYTES; offset + DESIGNATOR_HEADER_BYTES <= length;
	     offset += DESIGNATOR_HEADER_BYTES + page[offset + 3]) {
		bool protocol_is_valid = page[offset + 1] >> 7;
		if (protocol_is_valid && page[offset] >> 4 == PROTOCOL_SAS)
			return true;
	}
	return false;
}

bool decode_vpd_ata(const uint8_t *page, size_t page_bytes, const struct inquiry_data *inquiry,
		    struct drive *drive)
{
	if (get_page_length(page, page_bytes, 0x89) < ATA_PAGE_IDENTIFY_OFFSET + ATA_IDENTIFY_BYTES)
		return false;
	struct drive decoded = *drive;
	if (!decode_ata_identify(page + ATA_PAGE_IDENTIFY_OFFSET, ATA_IDENTIFY_BYTES, &decoded))
		return false;
	/* Emulators such as scsi_debug return this page with synthetic IDENTIFY data. */
	bool is_same_drive =
		inquiry->product[0] && text_starts_with(decoded.model, inquiry->product);
	if (strcmp(inquiry->vendor, "ATA") != 0 && !is_same_drive)
		return false;
	*drive = decoded;
	return true;
}

bool decode_vpd_characteristics(const uint8_t *page, size_t page_bytes, struct drive *drive)
{
	if (get_page_length(page, page_bytes, 0xb1) <= 8)
		return false;
	drive->rotation_rpm = decode_rotation_rpm(read_be16(page + 4));
	if (drive->zoned == DRIVE_ZONED_UNDECLARED)
		drive->zoned = decode_zoned(page[8] >> 4 & 3U);
	return true;
}
