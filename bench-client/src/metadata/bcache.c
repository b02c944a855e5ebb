/* bcache's superblock; see struct cache_sb_disk in the kernel's drivers/md/bcache. */
#include "core/timings.h"
#include "metadata/decoders.h"
#include <errno.h>

constexpr uint64_t SUPERBLOCK_OFFSET_BYTES = 4 * KIB;
constexpr uint64_t DEFAULT_DATA_SECTOR = 16;

enum : size_t {
	OFFSET_VERSION = 16,
	OFFSET_DATA_START = 184,
	SUPERBLOCK_PREFIX_BYTES = 192,
};

enum superblock_version : uint64_t {
	VERSION_CACHE = 0,
	VERSION_BACKING = 1,
	VERSION_CACHE_WITH_UUID = 3,
	VERSION_BACKING_WITH_OFFSET = 4,
	VERSION_CACHE_WITH_FEATURES = 5,
	VERSION_BACKING_WITH_FEATURES = 6,
};

int read_bcache_volumes(const struct metadata_range *range, struct metadata *metadata)
{
	uint8_t data[SUPERBLOCK_PREFIX_BYTES];
	int code = read_range_bytes(range, SUPERBLOCK_OFFSET_BYTES, data, sizeof(data));
	if (code)
		return code;
	uint64_t start_sector = DEFAULT_DATA_SECTOR;
	switch (decode_little_endian(data + OFFSET_VERSION, 8)) {
	case VERSION_CACHE:
	case VERSION_CACHE_WITH_UUID:
	case VERSION_CACHE_WITH_FEATURES:
		return 0;
	case VERSION_BACKING:
		break;
	case VERSION_BACKING_WITH_OFFSET:
	case VERSION_BACKING_WITH_FEATURES:
		start_sector = decode_little_endian(data + OFFSET_DATA_START, 8);
		break;
	default:
		return -EBADMSG;
	}
	const struct inner_volume volume = { .type = LAYER_BCACHE,
					     .name = "bcache",
					     .offset_bytes = convert_sectors_to_bytes(start_sector),
					     .length_bytes = UINT64_MAX };
	return metadata_add_volume(metadata, range, volume);
}
