/* Word numbers are those of ATA Command Set 4, "IDENTIFY DEVICE data". */
#include "identify/decode.h"
#include "util/text.h"

enum : uint8_t {
	WORD_GENERAL = 0,
	WORD_SERIAL = 10,
	WORD_FIRMWARE = 23,
	WORD_MODEL = 27,
	WORD_SECTORS_28_BIT = 60,
	WORD_ZONED = 69,
	WORD_SATA_CAPABILITIES = 76,
	WORD_SATA_STATUS = 77,
	WORD_SUPPORTED = 83,
	WORD_ENABLED = 85,
	WORD_ENABLED_VALIDITY = 87,
	WORD_SECTORS_48_BIT = 100,
	WORD_SECTOR_SIZES = 106,
	WORD_LOGICAL_SECTOR_WORDS = 117,
	WORD_DATA_SET_MANAGEMENT = 169,
	WORD_ALIGNMENT = 209,
	WORD_ROTATION = 217,
	WORD_INTEGRITY = 255,
};

constexpr size_t SERIAL_BYTES = 20;
constexpr size_t FIRMWARE_BYTES = 8;
constexpr size_t MODEL_BYTES = 40;
constexpr uint16_t COMPACT_FLASH_SIGNATURE = 0x848a;
constexpr uint8_t CHECKSUM_SIGNATURE = 0xa5;
constexpr uint32_t MAX_LOGICAL_SECTOR_BYTES = 65536;

static uint16_t read_word(const uint8_t *data, size_t index)
{
	return (uint16_t)(data[2 * index] | data[2 * index + 1] << 8);
}

static uint64_t read_integer(const uint8_t *data, size_t index, size_t word_count)
{
	uint64_t value = 0;
	while (word_count-- > 0)
		value = value << 16 | read_word(data, index + word_count);
	return value;
}

static bool has_bit(const uint8_t *data, size_t index, unsigned bit)
{
	return read_word(data, index) >> bit & 1;
}

/* Bits 15:14 of a valid word are 01. Old drives fill unsupported words with 0 or 0xffff. */
static bool is_word_valid(const uint8_t *data, size_t index)
{
	return read_word(data, index) >> 14 == 1;
}

static void copy_string(char *text, size_t text_bytes, const uint8_t *data, size_t index,
			size_t field_bytes)
{
	uint8_t field[MODEL_BYTES];
	for (size_t i = 0; i < field_bytes; i++) {
		uint8_t byte = data[2 * index + (i ^ 1)];
		field[i] = byte ? byte : ' '; /* some drives pad with leading NULs */
	}
	text_copy_field(text, text_bytes, field, field_bytes);
}

static bool is_checksum_valid(const uint8_t *data)
{
	if ((read_word(data, WORD_INTEGRITY) & 0xff) != CHECKSUM_SIGNATURE)
		return true;
	unsigned sum = 0;
	for (size_t i = 0; i < ATA_IDENTIFY_BYTES; i++)
		sum += data[i];
	return sum % 256 == 0;
}

static uint64_t get_logical_sector_bytes(const uint8_t *data)
{
	if (is_word_valid(data, WORD_SECTOR_SIZES) && has_bit(data, WORD_SECTOR_SIZES, 12))
		return 2 * read_integer(data, WORD_LOGICAL_SECTOR_WORDS, 2);
	return 512;
}

static uint32_t get_sectors_per_physical(const uint8_t *data)
{
	if (is_word_valid(data, WORD_SECTOR_SIZES) && has_bit(data, WORD_SECTOR_SIZES, 13))
		return 1U << (read_word(data, WORD_SECTOR_SIZES) & 0xf);
	return 1;
}

/* Returns the byte offset of the first aligned LBA. Word 209 gives the index of LBA 0 within its
 * physical sector. */
static int32_t get_alignment_offset_bytes(const uint8_t *data, uint32_t logical_bytes)
{
	uint32_t logical_per_physical = get_sectors_per_physical(data);
	uint32_t first_lba_index = read_word(data, WORD_ALIGNMENT) & 0x3fff;
	if (logical_per_physical == 1)
		return 0;
	if (!is_word_valid(data, WORD_ALIGNMENT) || first_lba_index >= logical_per_physical)
		return DRIVE_UNKNOWN;
	return (int32_t)((logical_per_physical - first_lba_index) % logical_per_physical *
			 logical_bytes);
}

static uint64_t get_sector_count(const uint8_t *data)
{
	if (is_word_valid(data, WORD_SUPPORTED) && has_bit(data, WORD_SUPPORTED, 10))
		return read_integer(data, WORD_SECTORS_48_BIT, 3);
	return read_integer(data, WORD_SECTORS_28_BIT, 2);
}

/* Word 76 has a bit for each supported generation, and word 77 the current one's number. */
static struct drive_link get_sata_link(const uint8_t *data)
{
	constexpr uint64_t GENERATION_BITS_PER_SECOND[8] = { 0, 1'500'000'000, 3'000'000'000,
							     6'000'000'000 };
	uint16_t capabilities = read_word(data, WORD_SATA_CAPABILITIES);
	if (capabilities == 0 || capabilities == 0xffff)
		return (struct drive_link){};
	unsigned max_generation = 3;
	while (max_generation > 0 && !has_bit(data, WORD_SATA_CAPABILITIES, max_generation))
		max_generation--;
	unsigned generation = read_word(data, WORD_SATA_STATUS) >> 1 & 7U;
	return (struct drive_link){ DRIVE_LINK_SATA, GENERATION_BITS_PER_SECOND[generation],
				    GENERATION_BITS_PER_SECOND[max_generation], 1, 1 };
}

int32_t decode_rotation_rpm(uint16_t code)
{
	if (code == 1)
		return 0;
	return code > 0x400 && code < 0xffff ? code : DRIVE_UNKNOWN;
}

enum drive_zoned decode_zoned(unsigned code)
{
	if (code == 1)
		return DRIVE_ZONED_HOST_AWARE;
	return code == 2 ? DRIVE_ZONED_DRIVE_MANAGED : DRIVE_ZONED_UNDECLARED;
}

bool decode_ata_identify(const uint8_t *data, size_t data_bytes, struct drive *drive)
{
	if (data_bytes < ATA_IDENTIFY_BYTES || !is_checksum_valid(data))
		return false;
	bool is_packet_device = has_bit(data, WORD_GENERAL, 15) &&
				read_word(data, WORD_GENERAL) != COMPACT_FLASH_SIGNATURE;
	uint64_t logical_bytes = get_logical_sector_bytes(data);
	char model[MODEL_BYTES + 1];
	copy_string(model, sizeof(model), data, WORD_MODEL, MODEL_BYTES);
	if (is_packet_device || !model[0] || logical_bytes < 512 ||
	    logical_bytes > MAX_LOGICAL_SECTOR_BYTES)
		return false;

	text_format(drive->model, sizeof(drive->model), "%s", model);
	copy_string(drive->firmware, sizeof(drive->firmware), data, WORD_FIRMWARE, FIRMWARE_BYTES);
	copy_string(drive->serial, sizeof(drive->serial), data, WORD_SERIAL, SERIAL_BYTES);
	drive->logical_sector_bytes = (uint32_t)logical_bytes;
	drive->physical_sector_bytes = drive->logical_sector_bytes * get_sectors_per_physical(data);
	drive->alignment_offset_bytes =
		get_alignment_offset_bytes(data, drive->logical_sector_bytes);
	drive->rotation_rpm = decode_rotation_rpm(read_word(data, WORD_ROTATION));
	drive->supports_trim = read_word(data, WORD_DATA_SET_MANAGEMENT) == 1;
	drive->link = get_sata_link(data);
	if (get_sector_count(data) > 0)
		drive->capacity_bytes = get_sector_count(data) * logical_bytes;
	if (is_word_valid(data, WORD_ENABLED_VALIDITY))
		drive->write_cache =
			has_bit(data, WORD_ENABLED, 5) ? DRIVE_CACHE_ON : DRIVE_CACHE_OFF;
	/* A host-managed drive is identified by its device type, and leaves this word at 0. */
	if (drive->zoned == DRIVE_ZONED_UNDECLARED)
		drive->zoned = decode_zoned(read_word(data, WORD_ZONED) & 3U);
	return true;
}
