/* os/block.h on FreeBSD, where disks are character devices without a page cache. */
#include "os/freebsd/sysctl.h"
#include "os/posix/handle.h"
#include "topology/geom.h"
#include "util/text.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/devicestat.h>
#include <sys/disk.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysctl.h>

char *sysctl_read(const char *name, size_t *value_bytes)
{
	size_t size_bytes = 0;
	if (sysctlbyname(name, nullptr, &size_bytes, nullptr, 0) != 0)
		return nullptr;
	size_bytes *= 2; /* the value may grow between the two calls */
	char *value = calloc(1, size_bytes + 1);
	if (value && sysctlbyname(name, value, &size_bytes, nullptr, 0) != 0) {
		free(value);
		return nullptr;
	}
	if (value_bytes)
		*value_bytes = size_bytes;
	return value;
}

int os_get_file_id(const char *path, struct file_id *id)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return -errno;
	enum os_file_type type = get_file_type(status.st_mode);
	*id = type == OS_FILE_REGULAR ? (struct file_id){ type, status.st_dev, status.st_ino }
				      : (struct file_id){ type, status.st_rdev, 0 };
	return 0;
}

int os_get_device_name(struct file_id id, char name[static DEVICE_NAME_BYTES])
{
	if (id.type != OS_FILE_CHARACTER_DEVICE)
		return -ENOTBLK;
	char node_name[256];
	devname_r(id.device_number, S_IFCHR, node_name, sizeof(node_name));
	char *conftxt = sysctl_read("kern.geom.conftxt", nullptr);
	struct geom_entry entry;
	bool exists = conftxt && geom_resolve_name(conftxt, node_name, &entry);
	free(conftxt);
	if (!exists)
		return -ENODEV;
	memcpy(name, entry.name, DEVICE_NAME_BYTES);
	return 0;
}

/* O_EXCL has no effect here. Instead GEOM refuses to open a held disk for writing, and refuses to
 * mount a disk that is open for writing. */
int open_device_node(const char *name, int flags)
{
	char path[8 + DEVICE_NAME_BYTES];
	text_format(path, sizeof(path), "/dev/%s", name);
	int fd = open(path, (flags & ~O_EXCL) | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* After a change of medium, every call on the descriptor fails. */
uint64_t os_get_medium_id(struct os_handle *handle)
{
	off_t size_bytes = 0;
	return ioctl(handle->fd, DIOCGMEDIASIZE, &size_bytes) == 0 ? (uint64_t)size_bytes : 0;
}

int os_poll_io_counters(const char *name, struct os_handle **, struct io_counters *counters)
{
	size_t table_bytes = 0;
	char *table = sysctl_read("kern.devstat.all", &table_bytes);
	int code = -ENOTSUP;
	/* A generation number precedes the entries. */
	for (size_t offset = sizeof(long);
	     table && code && offset + sizeof(struct devstat) <= table_bytes;
	     offset += sizeof(struct devstat)) {
		struct devstat entry;
		char entry_name[DEVICE_NAME_BYTES];
		memcpy(&entry, table + offset, sizeof(entry));
		text_format(entry_name, sizeof(entry_name), "%s%d", entry.device_name,
			    entry.unit_number);
		if (strcmp(entry_name, name) != 0)
			continue;
		counters->read_bytes = entry.bytes[DEVSTAT_READ];
		counters->written_bytes = entry.bytes[DEVSTAT_WRITE] + entry.bytes[DEVSTAT_FREE];
		code = 0;
	}
	free(table);
	return code;
}

int os_flush_drive(struct os_handle *handle)
{
	/* EOPNOTSUPP means that the drive has no write cache. */
	return ioctl(handle->fd, DIOCGFLUSH) == 0 || errno == EOPNOTSUPP ? 0 : -errno;
}

int os_write_back_page_cache(struct os_handle *)
{
	return 0;
}
