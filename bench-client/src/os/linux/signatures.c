/* os_scan_signatures() with libblkid. */
#include "core/timings.h"
#include "os/posix/handle.h"
#include "topology/backend.h"
#include "util/text.h"
#include <blkid.h>
#include <endian.h>
#include <errno.h>
#include <string.h>

/* num_devices, in the superblock at 64 KiB. */
constexpr uint64_t BTRFS_DEVICE_COUNT_OFFSET_BYTES = 64 * KIB + 0x88;

static const char *get_probe_value(blkid_probe probe, const char *name)
{
	const char *value = nullptr;
	return blkid_probe_lookup_value(probe, name, &value, nullptr) == 0 ? value : "";
}

/* libblkid does not distinguish a single-device btrfs from one member of several. */
static bool is_single_device_btrfs(const struct signature_range *range)
{
	uint64_t device_count = 0;
	return os_read_at(range->drive, &device_count, sizeof(device_count),
			  range->start_bytes + BTRFS_DEVICE_COUNT_OFFSET_BYTES) ==
		       (int64_t)sizeof(device_count) &&
	       le64toh(device_count) == 1;
}

/* Adds the probe's current result to `list`. Returns false if `list` is full. */
static bool add_probe_result(blkid_probe probe, const struct signature_range *range,
			     struct signature_list *list)
{
	const char *type = get_probe_value(probe, "TYPE");
	const char *table_type = get_probe_value(probe, "PTTYPE");
	if (strcmp(type, "btrfs") == 0 && !is_single_device_btrfs(range))
		type = "btrfs_member";
	if (type[0]) {
		struct signature *signature =
			signatures_add(list, range->name, type, get_probe_value(probe, "LABEL"));
		if (!signature)
			return false;
		/* "other" is caches, journals and object stores. Only swap in it stands alone. */
		signature->is_component =
			text_is_one_of(get_probe_value(probe, "USAGE"), "raid other") &&
			!text_is_one_of(type, "swap swsuspend");
	}
	return !table_type[0] || signatures_add(list, range->name, table_type, "");
}

int os_scan_signatures(const struct signature_range *range, struct signature_list *list)
{
	blkid_probe probe = blkid_new_probe();
	if (!probe)
		return -ENOMEM;
	int result =
		blkid_probe_set_device(probe, range->drive->fd, (blkid_loff_t)range->start_bytes,
				       (blkid_loff_t)range->length_bytes);
	blkid_probe_enable_partitions(probe, true);
	/* A superblock with a bad checksum still indicates data that may be recoverable. */
	blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_LABEL |
							 BLKID_SUBLKS_USAGE | BLKID_SUBLKS_BADCSUM);
	bool is_full = false;
	while (!is_full && result == 0 && (result = blkid_do_probe(probe)) == 0)
		is_full = !add_probe_result(probe, range, list);
	blkid_free_probe(probe);
	if (is_full)
		return -E2BIG;
	return result < 0 ? -EIO : 0;
}
