/* os/block.h on Linux. */
#include "os/linux/internal.h"
#include "os/linux/sysfs.h"
#include "os/posix/handle.h"
#include "util/text.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Indexes in the "stat" attribute; see the kernel's Documentation/block/stat.rst. */
constexpr size_t STAT_READ_SECTORS = 2;
constexpr size_t STAT_WRITE_SECTORS = 6;
constexpr size_t STAT_DISCARD_SECTORS = 13;

int get_file_id_at(int directory_fd, const char *path, struct file_id *id)
{
	struct statx status;
	if (statx(directory_fd, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0)
		return -errno;
	*id = (struct file_id){ .type = get_file_type(status.stx_mode) };
	if (id->type == OS_FILE_REGULAR) {
		id->device_number = makedev(status.stx_dev_major, status.stx_dev_minor);
		id->inode = status.stx_ino;
	} else {
		id->device_number = makedev(status.stx_rdev_major, status.stx_rdev_minor);
	}
	return 0;
}

int os_get_file_id(const char *path, struct file_id *id)
{
	return get_file_id_at(AT_FDCWD, path, id);
}

int os_get_device_name(struct file_id id, char name[static DEVICE_NAME_BYTES])
{
	if (id.type != OS_FILE_BLOCK_DEVICE)
		return -ENOTBLK;
	char link[64];
	char resolved[PATH_MAX];
	text_format(link, sizeof(link), "/sys/dev/block/%u:%u", major(id.device_number),
		    minor(id.device_number));
	if (!realpath(link, resolved))
		return -ENODEV;
	text_format(name, DEVICE_NAME_BYTES, "%s", sysfs_get_basename(resolved));
	return 0;
}

int open_device_node(const char *name, int flags)
{
	char path[8 + DEVICE_NAME_BYTES];
	text_format(path, sizeof(path), "/dev/%s", name);
	int fd = open(path, flags | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	/* In a container or a manually populated /dev, the node may refer to another device. */
	struct stat status;
	if (fstat(fd, &status) == 0 && S_ISBLK(status.st_mode) &&
	    status.st_rdev == sysfs_read_device_number(name, "dev"))
		return fd;
	close(fd);
	return -ENODEV;
}

static int open_sysfs_directory(const char *name)
{
	char path[32 + DEVICE_NAME_BYTES];
	text_format(path, sizeof(path), "/sys/class/block/%s", name);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* The marker is a read lock on the drive's sysfs directory, which any user can open. */
int os_mark_drive_under_test(const char *name, struct os_handle **marker)
{
	int code = wrap_descriptor(open_sysfs_directory(name), marker);
	if (!code)
		(void)fcntl((*marker)->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK });
	return code;
}

bool os_is_drive_under_test(const char *name)
{
	int fd = open_sysfs_directory(name);
	if (fd < 0)
		return false;
	struct flock lock = { .l_type = F_WRLCK };
	bool is_marked = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
	close(fd);
	return is_marked;
}

uint64_t os_get_medium_id(struct os_handle *handle)
{
	uint64_t size_bytes = 0;
	uint64_t sequence_number = 0;
	(void)ioctl(handle->fd, BLKGETSIZE64, &size_bytes);
	/* This fails before Linux 5.15, where only a change of size is detected. */
	(void)ioctl(handle->fd, BLKGETDISKSEQ, &sequence_number);
	return size_bytes + sequence_number;
}

int os_poll_io_counters(const char *name, struct os_handle **source, struct io_counters *counters)
{
	if (!*source) {
		char path[32 + DEVICE_NAME_BYTES];
		text_format(path, sizeof(path), "/sys/class/block/%s/stat", name);
		if (wrap_descriptor(open(path, O_RDONLY | O_CLOEXEC), source) != 0)
			return -ENOTSUP;
	}
	char text[512] = "";
	if (os_read_at(*source, text, sizeof(text) - 1, 0) <= 0)
		return -ENOTSUP;
	uint64_t fields[STAT_DISCARD_SECTORS + 1];
	char *cursor = text;
	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
		fields[i] = strtoull(cursor, &cursor, 10);
	counters->read_bytes = fields[STAT_READ_SECTORS] * SYSFS_SECTOR_BYTES;
	counters->written_bytes =
		(fields[STAT_WRITE_SECTORS] + fields[STAT_DISCARD_SECTORS]) * SYSFS_SECTOR_BYTES;
	return 0;
}

int os_flush_drive(struct os_handle *handle)
{
	return fdatasync(handle->fd) == 0 ? 0 : -errno;
}

int os_write_back_page_cache(struct os_handle *handle)
{
	constexpr unsigned WRITE_AND_WAIT =
		SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
	return sync_file_range(handle->fd, 0, 0, WRITE_AND_WAIT) == 0 ? 0 : -errno;
}
