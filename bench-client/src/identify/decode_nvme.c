/* Offsets are those of the NVM Command Set's Identify Namespace structure. */
#include "identify/decode.h"

enum : size_t {
	OFFSET_FEATURES = 24,
	OFFSET_LAST_FORMAT = 25,
	OFFSET_FORMAT_IN_USE = 26,
	OFFSET_WRITE_GRANULARITY = 64,
	OFFSET_WRITE_ALIGNMENT = 66,
	OFFSET_FORMATS = 128,
};

constexpr size_t FORMAT_BYTES = 4;
/* NSFEAT bits 5:4 (OPTPERF): NPWG and NPWA are valid if either is set. */
constexpr uint8_t FEATURE_PREFERRED_SIZES = 0x30;
constexpr uint8_t MIN_DATA_SHIFT = 9;
constexpr uint8_t MAX_DATA_SHIFT = 16;

static uint16_t read_le16(const uint8_t *bytes)
{
	return (uint16_t)(bytes[0] | bytes[1] << 8);
}

/* Converts a zero-based block count to bytes. On overflow the result is 0, which means unknown. */
static uint32_t decode_block_count_bytes(const uint8_t *field, uint32_t block_bytes)
{
	return (uint32_t)((read_le16(field) + 1ULL) * block_bytes);
}

bool decode_nvme_namespace(const uint8_t *data, size_t data_bytes, struct drive_nvme *nvme)
{
	if (data_bytes < OFFSET_FORMATS + DRIVE_MAX_LBA_FORMATS * FORMAT_BYTES ||
	    data[OFFSET_LAST_FORMAT] >= DRIVE_MAX_LBA_FORMATS)
		return false;
	size_t format_count = data[OFFSET_LAST_FORMAT] + 1U;
	size_t index_in_use = data[OFFSET_FORMAT_IN_USE] & 0x0fU;
	if (format_count > 16)
		index_in_use |= (data[OFFSET_FORMAT_IN_USE] & 0x60U) >> 1;

	struct drive_nvme decoded = {};
	uint32_t block_bytes = 0;
	for (size_t i = 0; i < format_count; i++) {
		const uint8_t *format = data + OFFSET_FORMATS + i * FORMAT_BYTES;
		/* A shift of 0 marks a format that is not available. */
		if (format[2] < MIN_DATA_SHIFT || format[2] > MAX_DATA_SHIFT)
			continue;
		decoded.lba_formats[decoded.lba_format_count++] = (struct drive_lba_format){
			.data_bytes = 1U << format[2],
			.metadata_bytes = read_le16(format),
			.relative_performance = format[3] & 3,
			.in_use = i == index_in_use,
		};
		if (i == index_in_use)
			block_bytes = 1U << format[2];
	}
	if (block_bytes == 0)
		return false;
	if (data[OFFSET_FEATURES] & FEATURE_PREFERRED_SIZES) {
		decoded.preferred_write_bytes =
			decode_block_count_bytes(data + OFFSET_WRITE_GRANULARITY, block_bytes);
		decoded.preferred_alignment_bytes =
			decode_block_count_bytes(data + OFFSET_WRITE_ALIGNMENT, block_bytes);
	}
	*nvme = decoded;
	return true;
}
