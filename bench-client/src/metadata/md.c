/* The superblock of an md member; see the kernel's include/uapi/linux/raid/md_p.h. */
#include "core/timings.h"
#include "metadata/decoders.h"
#include "util/text.h"
#include <errno.h>

constexpr uint32_t MD_MAGIC = 0xa92b4efc;
constexpr int32_t LEVEL_MIRROR = 1;

enum : size_t {
	OFFSET_MAJOR_VERSION = 4,
	V0_OFFSET_LEVEL = 28,
	V1_OFFSET_LEVEL = 72,
	V1_OFFSET_DATA_START = 128,
	V1_OFFSET_DATA_LENGTH = 136,
	V1_OFFSET_SUPERBLOCK_START = 144,
	SUPERBLOCK_PREFIX_BYTES = 256,
};

static struct inner_volume make_array_volume(const uint8_t *level_field, uint64_t offset_bytes,
					     uint64_t length_bytes)
{
	int32_t level = (int32_t)decode_little_endian(level_field, 4);
	struct inner_volume volume = { .type = LAYER_MD,
				       .data = level == LEVEL_MIRROR ? DATA_READABLE : DATA_STRIPED,
				       .offset_bytes = offset_bytes,
				       .length_bytes = length_bytes };
	text_format(volume.name, sizeof(volume.name), level < 0 ? "linear" : "raid%d", level);
	return volume;
}

int read_md_volumes(const struct metadata_range *range, struct metadata *metadata)
{
	/* Versions 0.90, 1.0, 1.1 and 1.2, in libblkid's order. An offset that wraps around is
	 * outside the range. */
	const uint64_t offsets[] = { range->length_bytes / (64 * KIB) * (64 * KIB) - 64 * KIB,
				     range->length_bytes / (4 * KIB) * (4 * KIB) - 8 * KIB, 0,
				     4 * KIB };
	for (size_t i = 0; i < ARRAY_LENGTH(offsets); i++) {
		uint8_t data[SUPERBLOCK_PREFIX_BYTES];
		if (read_range_bytes(range, offsets[i], data, sizeof(data)) != 0 ||
		    decode_little_endian(data, 4) != MD_MAGIC)
			continue;
		uint64_t major_version = decode_little_endian(data + OFFSET_MAJOR_VERSION, 4);
		if (i == 0 && major_version == 0)
			return metadata_add_volume(
				metadata, range,
				make_array_volume(data + V0_OFFSET_LEVEL, 0, offsets[i]));
		/* A superblock that records another offset belongs to a nested array. */
		if (major_version != 1 ||
		    decode_little_endian(data + V1_OFFSET_SUPERBLOCK_START, 8) !=
			    offsets[i] / METADATA_SECTOR_BYTES)
			continue;
		uint64_t start_sector = decode_little_endian(data + V1_OFFSET_DATA_START, 8);
		uint64_t sector_count = decode_little_endian(data + V1_OFFSET_DATA_LENGTH, 8);
		return metadata_add_volume(
			metadata, range,
			make_array_volume(data + V1_OFFSET_LEVEL,
					  convert_sectors_to_bytes(start_sector),
					  convert_sectors_to_bytes(sector_count)));
	}
	return -EBADMSG;
}
