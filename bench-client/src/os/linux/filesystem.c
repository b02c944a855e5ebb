/* os/filesystem.h on Linux. */
#include "os/filesystem.h"
#include "os/linux/sysfs.h"
#include "os/posix/handle.h"
#include "util/array.h"
#include "util/text.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

constexpr uint32_t EXTENT_BATCH_SIZE = 256;

int os_get_mount_id(struct os_handle *handle, uint64_t *mount_id)
{
	/* statx() reports the mount id only since Linux 5.8. */
	char info_path[64];
	char info[512] = "";
	text_format(info_path, sizeof(info_path), "/proc/self/fdinfo/%d", handle->fd);
	sysfs_read_file(info_path, info, sizeof(info) - 1);
	const char *line = strstr(info, "mnt_id:");
	if (!line)
		return -ENODEV;
	*mount_id = strtoull(line + strlen("mnt_id:"), nullptr, 10);
	return 0;
}

/* The start of XFS's struct xfs_fsop_geom_v4, whose header comes only with xfsprogs. */
struct xfs_geometry {
	uint32_t leading_fields[5];
	uint32_t sector_bytes;
	uint32_t trailing_fields[22];
};

uint32_t os_get_min_write_bytes(struct os_handle *directory, const char *type)
{
	if (strcmp(type, "xfs") == 0) {
		struct xfs_geometry geometry = {};
		(void)ioctl(directory->fd, _IOR('X', 124, struct xfs_geometry), &geometry);
		return geometry.sector_bytes;
	}
	struct statvfs filesystem = {};
	(void)fstatvfs(directory->fd, &filesystem);
	return (uint32_t)filesystem.f_bsize;
}

struct filesystem_settings os_get_filesystem_settings(struct os_handle *directory,
						      const char *device_name)
{
	char path[32 + DEVICE_NAME_BYTES];
	char ext4_options[2048] = "\n";
	text_format(path, sizeof(path), "/proc/fs/ext4/%s/options", device_name);
	sysfs_read_file(path, ext4_options + 1, sizeof(ext4_options) - 2);
	int flags = 0;
	struct fsxattr attributes = {};
	struct statvfs mount = {};
	(void)fstatvfs(directory->fd, &mount);
	(void)ioctl(directory->fd, FS_IOC_GETFLAGS, &flags);
	(void)ioctl(directory->fd, FS_IOC_FSGETXATTR, &attributes);
	return (struct filesystem_settings){
		.journals_data =
			strstr(ext4_options, "\ndata=journal\n") || flags & FS_JOURNAL_DATA_FL,
		.omits_flushes = strstr(ext4_options, "\nnobarrier\n") != nullptr,
		.is_synchronous = mount.f_flag & ST_SYNCHRONOUS || flags & FS_SYNC_FL,
		.is_encrypted = flags & FS_ENCRYPT_FL,
		.uses_realtime_device = attributes.fsx_xflags & FS_XFLAG_RTINHERIT,
	};
}

int os_create_scratch_file(struct os_handle *directory, struct os_handle **file)
{
	/* With O_TMPFILE, O_EXCL prevents linking the file into a directory. */
	int fd = openat(directory->fd, ".", O_TMPFILE | O_EXCL | O_RDWR | O_DIRECT | O_CLOEXEC,
			0600);
	return wrap_descriptor(fd < 0 ? -errno : fd, file);
}

int os_allocate_file(struct os_handle *file, uint64_t size_bytes)
{
	return fallocate(file->fd, 0, 0, (off_t)size_bytes) == 0 ? 0 : -errno;
}

static int append_extent(const struct fiemap_extent *extent, struct file_extent **extents,
			 size_t *extent_count)
{
	if (extent->fe_flags & ~(FIEMAP_EXTENT_UNWRITTEN | FIEMAP_EXTENT_LAST))
		return 0;
	struct file_extent *items = array_grow(*extents, *extent_count, sizeof(*items));
	if (!items)
		return -ENOMEM;
	items[(*extent_count)++] =
		(struct file_extent){ extent->fe_logical, extent->fe_physical, extent->fe_length,
				      extent->fe_flags & FIEMAP_EXTENT_UNWRITTEN };
	*extents = items;
	return 0;
}

int os_list_file_extents(struct os_handle *file, uint64_t size_bytes, struct file_extent **extents,
			 size_t *extent_count)
{
	*extents = nullptr;
	*extent_count = 0;
	struct fiemap *query =
		calloc(1, sizeof(*query) + EXTENT_BATCH_SIZE * sizeof(*query->fm_extents));
	int code = query ? 0 : -ENOMEM;
	for (uint64_t offset_bytes = 0; !code && offset_bytes < size_bytes;) {
		*query = (struct fiemap){ .fm_start = offset_bytes,
					  .fm_length = size_bytes - offset_bytes,
					  .fm_flags = FIEMAP_FLAG_SYNC,
					  .fm_extent_count = EXTENT_BATCH_SIZE };
		code = ioctl(file->fd, FS_IOC_FIEMAP, query) == 0 ? 0 : -errno;
		offset_bytes = size_bytes; /* ends the loop if there are no more extents */
		for (uint32_t i = 0; !code && i < query->fm_mapped_extents; i++) {
			struct fiemap_extent *extent = &query->fm_extents[i];
			extent->fe_length = MIN(extent->fe_length, size_bytes - extent->fe_logical);
			offset_bytes = extent->fe_logical + extent->fe_length;
			code = append_extent(extent, extents, extent_count);
		}
	}
	free(query);
	return code;
}
