/* os_probe_metadata() with libblkid. */
#include "metadata/metadata.h"
#include "os/linux/sysfs.h"
#include "os/posix/handle.h"
#include "util/text.h"
#include <blkid.h>
#include <errno.h>
#include <stdlib.h>

constexpr int PROBE_FOUND_NOTHING = 1;
constexpr int PROBE_AMBIVALENT = -2;

/* GPT types whose partitions are never written in normal use: BIOS boot, Microsoft reserved and
 * FreeBSD boot. Installers start them at sector 34. */
static const char RESERVED_TYPES[] = "21686148-6449-6e6f-744e-656564454649 "
				     "e3c9e316-0b5c-4db8-817d-f92df00215ae "
				     "83bd6b9d-7f41-11dc-be0b-001560b84f0f";

static int add_partitions(blkid_probe probe, const struct metadata_range *range,
			  struct metadata *metadata)
{
	blkid_partlist list = blkid_probe_get_partitions(probe);
	blkid_parttable table = list ? blkid_partlist_get_table(list) : nullptr;
	if (!table)
		return 0;
	text_format(metadata->type, sizeof(metadata->type), "%s", blkid_parttable_get_type(table));
	int code = 0;
	for (int i = 0; !code && i < blkid_partlist_numof_partitions(list); i++) {
		blkid_partition partition = blkid_partlist_get_partition(list, i);
		if (blkid_partition_is_extended(partition))
			continue;
		const char *type = blkid_partition_get_type_string(partition);
		struct inner_volume volume = {
			.type = LAYER_PARTITION,
			.data = type && text_is_one_of(type, RESERVED_TYPES) ? DATA_NONE
									     : DATA_READABLE,
			.offset_bytes = blkid_partition_get_start(partition) * SYSFS_SECTOR_BYTES,
			.length_bytes = blkid_partition_get_size(partition) * SYSFS_SECTOR_BYTES,
		};
		text_format(volume.name, sizeof(volume.name), "part%d",
			    blkid_partition_get_partno(partition));
		code = metadata_add_volume(metadata, range, volume);
	}
	return code;
}

static int probe_superblock(blkid_probe probe, struct metadata *metadata)
{
	char *ignored_types[] = { "zfs_member", nullptr };
	blkid_probe_filter_superblocks_type(probe, BLKID_FLTR_NOTIN, ignored_types);
	int result = blkid_do_safeprobe(probe);
	const char *value = nullptr;
	if (result == 0 && blkid_probe_lookup_value(probe, "TYPE", &value, nullptr) == 0)
		text_format(metadata->type, sizeof(metadata->type), "%s", value);
	if (result == 0 && blkid_probe_lookup_value(probe, "BLOCK_SIZE", &value, nullptr) == 0)
		metadata->block_bytes = (uint32_t)strtoul(value, nullptr, 10);
	if (result == PROBE_AMBIVALENT)
		return -EEXIST;
	return result == 0 || result == PROBE_FOUND_NOTHING ? 0 : -EIO;
}

int os_probe_metadata(const struct metadata_range *range, struct metadata *metadata)
{
	blkid_probe probe = blkid_new_probe();
	if (!probe)
		return -ENOMEM;
	blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE);
	int code =
		blkid_probe_set_device(probe, range->device->fd, (blkid_loff_t)range->start_bytes,
				       (blkid_loff_t)range->length_bytes) == 0
			? 0
			: -EIO;
	if (!code && !range->has_partitions)
		code = probe_superblock(probe, metadata);
	if (!code && !metadata->type[0])
		code = add_partitions(probe, range, metadata);
	blkid_free_probe(probe);
	return code;
}
