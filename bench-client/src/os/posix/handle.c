/* The parts of os/block.h and os/filesystem.h that Linux and FreeBSD share. */
#include "os/posix/handle.h"
#include "os/filesystem.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

int wrap_descriptor(int fd, struct os_handle **handle)
{
	if (fd < 0)
		return fd;
	struct os_handle *wrapper = malloc(sizeof(*wrapper));
	if (!wrapper) {
		close(fd);
		return -ENOMEM;
	}
	wrapper->fd = fd;
	*handle = wrapper;
	return 0;
}

enum os_file_type get_file_type(unsigned mode)
{
	switch (mode & S_IFMT) {
	case S_IFREG:
		return OS_FILE_REGULAR;
	case S_IFDIR:
		return OS_FILE_DIRECTORY;
	case S_IFIFO:
		return OS_FILE_PIPE;
	case S_IFBLK:
		return OS_FILE_BLOCK_DEVICE;
	case S_IFCHR:
		return OS_FILE_CHARACTER_DEVICE;
	default:
		return OS_FILE_OTHER;
	}
}

int os_open_device(const char *name, enum open_mode mode, struct os_handle **handle)
{
	static constexpr int FLAGS[] = {
		[OPEN_READ] = O_RDONLY,
		[OPEN_READ_NONBLOCKING] = O_RDONLY | O_NONBLOCK,
		[OPEN_EXCLUSIVE] = O_RDONLY | O_EXCL,
		[OPEN_DIRECT_READ] = O_RDONLY | O_DIRECT,
		[OPEN_DIRECT_WRITE] = O_RDWR | O_DIRECT,
	};
	return wrap_descriptor(open_device_node(name, FLAGS[mode]), handle);
}

int os_open_directory(const char *path, struct os_handle **directory)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return wrap_descriptor(fd < 0 ? -errno : fd, directory);
}

int os_open_path_only(const char *path, struct os_handle **handle)
{
	int fd = open(path, O_PATH | O_CLOEXEC);
	return wrap_descriptor(fd < 0 ? -errno : fd, handle);
}

void os_close_handle(struct os_handle *handle)
{
	if (handle)
		close(handle->fd);
	free(handle);
}

int64_t os_read_at(struct os_handle *handle, void *data, size_t length_bytes, uint64_t offset_bytes)
{
	ssize_t read_bytes = pread(handle->fd, data, length_bytes, (off_t)offset_bytes);
	return read_bytes < 0 ? -errno : read_bytes;
}

int64_t os_write_at(struct os_handle *handle, const void *data, size_t length_bytes,
		    uint64_t offset_bytes)
{
	ssize_t written_bytes = pwrite(handle->fd, data, length_bytes, (off_t)offset_bytes);
	return written_bytes < 0 ? -errno : written_bytes;
}

int os_sync_file(struct os_handle *file)
{
	return fsync(file->fd) == 0 ? 0 : -errno;
}

int os_try_lock(struct os_handle *handle, enum lock_mode mode)
{
	int operation = mode == LOCK_MODE_EXCLUSIVE ? LOCK_EX : LOCK_SH;
	return flock(handle->fd, operation | LOCK_NB) == 0 ? 0 : -errno;
}

int os_read_io_counters(const char *name, struct io_counters *counters)
{
	struct os_handle *source = nullptr;
	int code = os_poll_io_counters(name, &source, counters);
	os_close_handle(source);
	return code;
}

int os_get_writable_space(struct os_handle *directory, struct filesystem_space *space)
{
	struct statvfs status;
	if (faccessat(directory->fd, ".", W_OK | X_OK, 0) != 0 ||
	    fstatvfs(directory->fd, &status) != 0)
		return -errno;
	space->total_bytes = (uint64_t)status.f_blocks * status.f_frsize;
	space->available_bytes = (uint64_t)status.f_bavail * status.f_frsize;
	return 0;
}
