/* A directory as a target: whether a scratch file in it would measure the drive, and how large that
 * file may be. */
#include "core/arithmetic.h"
#include "core/timings.h"
#include "os/filesystem.h"
#include "target/internal.h"
#include "target/rejection.h"
#include "util/text.h"
#include "util/units.h"
#include <string.h>

constexpr uint64_t MIN_TEST_AREA_BYTES = 32 * MIB;
/* The space that stays free is 5% of the filesystem, within these limits. */
constexpr uint64_t MIN_RESERVED_BYTES = 256 * MIB;
constexpr uint64_t MAX_RESERVED_BYTES = 10 * GIB;

static const struct unsupported_filesystem {
	const char *types;
	const char *reason;
	const char *hint;
} UNSUPPORTED_FILESYSTEMS[] = {
	{ "zfs fuse.zfs", "never overwrites in place", HINT_ZFS },
	{ "btrfs", "copies on write and only writes whole blocks", HINT_BTRFS },
	{ "bcachefs f2fs nilfs2", "never overwrites in place", HINT_DEVICE },
	{ "ufs", "widens small writes to whole blocks",
	  "Name the drive itself (see truesector list): read tests need no flag,\n"
	  "and --rewrite needs it to be idle." },
	{ "tmpfs ramfs devtmpfs rootfs", "is stored in memory", HINT_DEVICE },
	{ "nfs nfs4 cifs smb3 9p virtiofs ceph fuse.sshfs", "another machine serves",
	  "Run the test on the machine that has the drive." },
	{ "overlay ecryptfs fuse.mergerfs fuse.shfs", "is a layer over other filesystems",
	  HINT_DEVICE },
};

static int check_filesystem_type(const struct target *target, const char *type, struct error *error)
{
	if (text_is_one_of(type, "ext4 xfs"))
		return 0;
	struct unsupported_filesystem match = {
		.reason = "is not known to pass small writes to the drive unchanged",
		.hint = HINT_DEVICE,
	};
	for (size_t i = 0; i < ARRAY_LENGTH(UNSUPPORTED_FILESYSTEMS); i++)
		if (text_is_one_of(type, UNSUPPORTED_FILESYSTEMS[i].types))
			match = UNSUPPORTED_FILESYSTEMS[i];
	return reject_target(error, target, -EOPNOTSUPP, match.hint,
			     "it is on %s, which %s, so a test would not time the drive", type,
			     match.reason);
}

/* With these settings, direct I/O silently uses the page cache or another device, is not flushed,
 * or waits for the journal. Returns nullptr if there is none. */
static const char *describe_unsupported_setting(struct filesystem_settings settings)
{
	if (settings.journals_data)
		return "sends data through its journal (data=journal)";
	if (settings.omits_flushes)
		return "never empties the drive's cache (nobarrier)";
	if (settings.is_synchronous)
		return "commits its journal with every write (sync)";
	if (settings.is_encrypted)
		return "encrypts the files in this directory, in whole blocks";
	if (settings.uses_realtime_device)
		return "stores the files in this directory on its real-time device";
	return nullptr;
}

static int reject_layer(const struct target *target, const struct topology_node *layer,
			const char *description, struct error *error)
{
	return reject_target(
		error, target, -EOPNOTSUPP, HINT_DEVICE,
		"it is on /dev/%s, %s, so a test would not time a single drive's sectors",
		layer->name, description);
}

/* Checks that topology_map_offset() has reached a drive, or a loop device on an image file. */
static int check_lowest_layer(const struct target *target, const struct mapped_range *range,
			      struct error *error)
{
	char description[48];
	switch (range->disk->kind) {
	case NODE_DISK:
	case NODE_LOOP:
		return 0;
	case NODE_DEVICE_MAPPER:
		text_format(description, sizeof(description), "a volume of type \"%s\"",
			    range->segment_type);
		return reject_layer(target, range->disk, description, error);
	case NODE_MD:
		return reject_layer(target, range->disk, "a RAID array", error);
	case NODE_ZVOL:
		return reject_target(
			error, target, -EOPNOTSUPP, HINT_ZFS,
			"it is on the ZFS volume /dev/%s, which never overwrites in place",
			range->disk->name);
	default:
		return reject_layer(target, range->disk, "a cache or another layer", error);
	}
}

int directory_map_offset(const struct target *target, uint64_t offset_bytes,
			 struct mapped_range *range, struct error *error)
{
	const struct target_handles *handles = target->handles;
	int code = topology_map_offset(&handles->topology, handles->node, offset_bytes, range);
	if (range->buffered_loop)
		return reject_layer(target, range->buffered_loop,
				    "a loop device that caches the disk under it", error);
	if (code == -ENODEV)
		return reject_target(error, target, code, HINT_DEVICE,
				     "the device under its filesystem cannot be found in /sys");
	if (code == -EACCES)
		return reject_target(
			error, target, code,
			"Run again with sudo; a scratch file is still all that is written.",
			"it is on the volume /dev/%s, whose mapping only root may read",
			range->disk->name);
	if (code)
		return reject_target(error, target, code, HINT_DEVICE,
				     "the mapping of the volume /dev/%s cannot be read: %s",
				     range->disk->name, strerror(-code));
	return check_lowest_layer(target, range, error);
}

/* Checks that the whole filesystem maps to one drive, and identifies that drive. */
static int identify_backing_drive(struct target *target, struct error *error)
{
	struct mapped_range first;
	int code = directory_map_offset(target, 0, &first, error);
	struct mapped_range range = first;
	for (uint64_t offset_bytes = 0;
	     !code && (offset_bytes += range.length_bytes) < target->length_bytes;) {
		code = directory_map_offset(target, offset_bytes, &range, error);
		if (!code && range.disk != first.disk)
			return reject_target(error, target, -EOPNOTSUPP, HINT_DEVICE,
					     "its volume is spread over /dev/%s and /dev/%s",
					     first.disk->name, range.disk->name);
	}
	if (code)
		return code;
	if (drive_identify(first.disk, &target->drive) != 0)
		return reject_target(error, target, -ENXIO, HINT_RETRY,
				     "its drive /dev/%s has been removed", first.disk->name);
	target->start_bytes = first.offset_bytes;
	target->logical_sector_bytes = target->drive.kernel.logical_sector_bytes;
	uint32_t volume_sector_bytes = target->handles->node->logical_sector_bytes;
	if (volume_sector_bytes > target->logical_sector_bytes)
		return reject_target(error, target, -EOPNOTSUPP, HINT_DEVICE,
				     "its volume has sectors of %u bytes, so no smaller write can "
				     "reach the drive",
				     volume_sector_bytes);
	return 0;
}

/* Sets target->test_area_bytes to at most half of the free space, leaving the reserved space. */
static int compute_test_area_size(struct target *target, struct error *error)
{
	struct filesystem_space space;
	int code = os_get_writable_space(target->handles->path, &space);
	if (code)
		return reject_target(error, target, code,
				     "Name a directory on the same drive that you may write to.",
				     "no scratch file can be created in it: %s", strerror(-code));
	uint64_t free_bytes = space.available_bytes;
	uint64_t reserved_bytes =
		max_i64(min_i64(space.total_bytes / 20, MAX_RESERVED_BYTES), MIN_RESERVED_BYTES);
	if (free_bytes < reserved_bytes + MIN_TEST_AREA_BYTES) {
		return reject_target(error, target, -ENOSPC, "Free some space and run again.",
				     "its filesystem has only %s free, and a test needs %s, "
				     "including a reserve",
				     format_capacity(free_bytes).text,
				     format_capacity(reserved_bytes + MIN_TEST_AREA_BYTES).text);
	}
	target->test_area_bytes = min_i64(free_bytes - reserved_bytes, free_bytes / 2) / MIB * MIB;
	return 0;
}

int directory_inspect(struct target *target, struct error *error)
{
	struct target_handles *handles = target->handles;
	const struct mount *mount = topology_find_mount(&handles->topology, handles->path);
	if (!mount)
		return reject_target(error, target, -ENODEV, HINT_DEVICE,
				     "its filesystem is not in the mount table");
	int code = check_filesystem_type(target, mount->type, error);
	if (code)
		return code;
	if (!mount->device)
		return reject_target(error, target, -ENODEV, HINT_DEVICE,
				     "the device under its filesystem cannot be found in /sys");
	handles->node = mount->device;
	memcpy(target->name, mount->device->name, sizeof(target->name));
	text_format(target->filesystem, sizeof(target->filesystem), "%s", mount->type);
	target->length_bytes = mount->device->size_bytes;
	target->in_use = true;
	code = identify_backing_drive(target, error);
	if (code)
		return code;
	const char *setting = describe_unsupported_setting(
		os_get_filesystem_settings(handles->path, target->name));
	if (setting)
		return reject_target(error, target, -EOPNOTSUPP, HINT_DEVICE,
				     "its filesystem %s, so a test would not time the drive",
				     setting);
	return compute_test_area_size(target, error);
}
