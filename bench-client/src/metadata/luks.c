/* The LUKS1 and LUKS2 headers; see their on-disk format specifications. Key slots are not read. */
#include "core/timings.h"
#include "metadata/decoders.h"
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum : size_t {
	OFFSET_VERSION = 6,
	LUKS1_OFFSET_PAYLOAD_START = 104,
	LUKS2_OFFSET_HEADER_SIZE = 8,
	HEADER_PREFIX_BYTES = 108,
};

constexpr uint64_t LUKS2_JSON_OFFSET_BYTES = 4 * KIB;
constexpr uint64_t LUKS2_MAX_HEADER_BYTES = 4 * MIB;

static int decode_luks2_segment(const char *text, size_t length, struct inner_volume *volume)
{
	json_t *root = json_loadb(text, strnlen(text, length), 0, nullptr);
	const char *offset = nullptr;
	int sector_bytes = 0;
	bool is_valid = json_unpack(root, "{s{s{sssi}}}", "segments", "0", "offset", &offset,
				    "sector_size", &sector_bytes) == 0 &&
			sector_bytes >= 512 && sector_bytes <= 4096;
	if (is_valid) {
		volume->type = LAYER_LUKS2;
		volume->offset_bytes = strtoull(offset, nullptr, 10);
		volume->sector_bytes = (uint32_t)sector_bytes;
	}
	json_decref(root);
	return is_valid ? 0 : -EBADMSG;
}

static int read_luks2_segment(const struct metadata_range *range, uint64_t header_bytes,
			      struct inner_volume *volume)
{
	if (header_bytes <= LUKS2_JSON_OFFSET_BYTES || header_bytes > LUKS2_MAX_HEADER_BYTES)
		return -EBADMSG;
	size_t length = header_bytes - LUKS2_JSON_OFFSET_BYTES;
	int code = reserve_text_bytes(range, length);
	if (code)
		return code;
	char *text = malloc(length);
	code = text ? read_range_bytes(range, LUKS2_JSON_OFFSET_BYTES, text, length) : -ENOMEM;
	if (!code)
		code = decode_luks2_segment(text, length, volume);
	free(text);
	return code;
}

int read_luks_volumes(const struct metadata_range *range, struct metadata *metadata)
{
	uint8_t data[HEADER_PREFIX_BYTES];
	int code = read_range_bytes(range, 0, data, sizeof(data));
	if (code)
		return code;
	struct inner_volume volume = { .type = LAYER_LUKS1,
				       .data = DATA_ENCRYPTED,
				       .name = "luks",
				       .length_bytes = UINT64_MAX,
				       .sector_bytes = METADATA_SECTOR_BYTES };
	uint64_t version = decode_big_endian(data + OFFSET_VERSION, 2);
	if (version == 1)
		volume.offset_bytes = convert_sectors_to_bytes(
			decode_big_endian(data + LUKS1_OFFSET_PAYLOAD_START, 4));
	else if (version == 2)
		code = read_luks2_segment(
			range, decode_big_endian(data + LUKS2_OFFSET_HEADER_SIZE, 8), &volume);
	else
		code = -EBADMSG;
	return code ? code : metadata_add_volume(metadata, range, volume);
}
