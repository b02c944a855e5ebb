#include "metadata/decoders.h"
#include "util/array.h"
#include "util/text.h"
#include <errno.h>
#include <string.h>

static const struct {
	const char *type;
	int (*read_volumes)(const struct metadata_range *range, struct metadata *metadata);
} DECODERS[] = {
	{ "linux_raid_member", read_md_volumes },
	{ "LVM2_member", read_lvm_volumes },
	{ "crypto_LUKS", read_luks_volumes },
	{ "bcache", read_bcache_volumes },
};

int read_range_bytes(const struct metadata_range *range, uint64_t offset_bytes, void *data,
		     size_t data_bytes)
{
	if (offset_bytes > range->length_bytes || data_bytes > range->length_bytes - offset_bytes)
		return -EBADMSG;
	int64_t read_bytes =
		os_read_at(range->device, data, data_bytes, range->start_bytes + offset_bytes);
	return read_bytes == (int64_t)data_bytes ? 0 : -EIO;
}

int reserve_text_bytes(const struct metadata_range *range, uint64_t text_bytes)
{
	if (!range->remaining_text_bytes)
		return 0;
	if (text_bytes > *range->remaining_text_bytes)
		return -E2BIG;
	*range->remaining_text_bytes -= text_bytes;
	return 0;
}

int metadata_add_volume(struct metadata *metadata, const struct metadata_range *range,
			struct inner_volume volume)
{
	if (volume.offset_bytes >= range->length_bytes)
		return -EBADMSG;
	if (metadata->volume_count == METADATA_MAX_VOLUMES)
		return -E2BIG;
	if (volume.length_bytes > range->length_bytes - volume.offset_bytes)
		volume.length_bytes = range->length_bytes - volume.offset_bytes;
	struct inner_volume *volumes =
		array_grow(metadata->volumes, metadata->volume_count, sizeof(volume));
	if (!volumes)
		return -ENOMEM;
	volumes[metadata->volume_count++] = volume;
	metadata->volumes = volumes;
	return 0;
}

/* `zpool create` leaves the first 8 KiB intact, so libblkid may report an earlier superblock. The
 * reverse is rarer: most formats overwrite the first label, and leave only the later ones. */
static bool has_conflicting_zfs_label(const struct metadata_range *range, struct metadata *metadata)
{
	return metadata->type[0] && metadata->volume_count == 0 && !range->is_in_use &&
	       read_zfs_label_at(range, 0, &metadata->zfs) == 0 && !metadata->zfs.is_stale;
}

int metadata_read(const struct metadata_range *range, struct metadata *metadata)
{
	*metadata = (struct metadata){};
	int code = os_probe_metadata(range, metadata);
	if (code || range->has_partitions)
		return code;
	if (has_conflicting_zfs_label(range, metadata)) {
		text_format(metadata->type, sizeof(metadata->type), "zfs_member");
		return -EEXIST;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(DECODERS); i++)
		if (strcmp(metadata->type, DECODERS[i].type) == 0)
			return DECODERS[i].read_volumes(range, metadata);
	code = metadata->type[0] ? -ENOENT : metadata_read_zfs_label(range, &metadata->zfs);
	if (!code && !metadata->zfs.is_stale)
		text_format(metadata->type, sizeof(metadata->type), "zfs_member");
	return code == -ENOENT ? 0 : code;
}
