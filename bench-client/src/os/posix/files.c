#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/os.h"
#include "os/posix/handle.h"
#include "util/text.h"

enum os_file_type os_get_file_type(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 ? get_file_type(status.st_mode) : OS_FILE_MISSING;
}

bool os_path_exists(const char *path)
{
	struct stat status;
	return lstat(path, &status) == 0;
}

const char *os_resolve_path(const char *path, char buffer[PATH_MAX])
{
	return realpath(path, buffer) ? buffer : path;
}

/* sudo may keep the user's HOME, where a root-owned file would lock them out of their own key. */
static void chown_to_sudo_user(const char *path)
{
	const char *sudo_uid = getenv("SUDO_UID");
	char path_copy[PATH_MAX];
	struct stat parent;
	text_format(path_copy, sizeof path_copy, "%s", path);
	if (geteuid() != 0 || !sudo_uid || stat(dirname(path_copy), &parent) ||
	    parent.st_uid != strtoul(sudo_uid, nullptr, 10))
		return;
	/* Failure is ignored: some filesystems have no owners. */
	(void)!lchown(path, parent.st_uid, parent.st_gid);
}

static bool create_directory(const char *path)
{
	if (mkdir(path, 0700))
		return errno == EEXIST;
	chown_to_sudo_user(path);
	return true;
}

int os_create_private_directory(const char *path)
{
	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		char parent[PATH_MAX];
		text_format(parent, sizeof parent, "%.*s", (int)(slash - path), path);
		create_directory(parent); /* If this fails, so does the final mkdir. */
	}
	return create_directory(path) && access(path, W_OK | X_OK) == 0 ? 0 : -errno;
}

static int write_new_file(const char *path, const char *text, mode_t mode)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0)
		return -errno;
	int result = dprintf(fd, "%s", text) < 0 || fsync(fd) ? -errno : 0;
	return close(fd) && !result ? -errno : result;
}

static void sync_directory(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

int os_write_file(const char *path, const char *text, unsigned mode)
{
	char path_copy[PATH_MAX], temporary_path[PATH_MAX];
	text_format(path_copy, sizeof path_copy, "%s", path);
	const char *directory = dirname(path_copy);
	uint32_t suffix;
	if (getentropy(&suffix, sizeof suffix))
		return -errno;
	if (snprintf(temporary_path, PATH_MAX, "%s/.truesector-%08x", directory, suffix) >=
	    PATH_MAX)
		return -ENAMETOOLONG;

	int result = write_new_file(temporary_path, text, mode);
	if (!result) {
		chown_to_sudo_user(temporary_path);
		result = rename(temporary_path, path) ? -errno : 0;
	}
	if (result)
		unlink(temporary_path);
	else
		sync_directory(directory);
	return result;
}

void os_visit_regular_files(const char *directory, void (*visit)(void *context, const char *path),
			    void *context)
{
	DIR *entries = opendir(directory);
	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		char path[PATH_MAX];
		text_format(path, sizeof path, "%s/%s", directory, entry->d_name);
		if (os_get_file_type(path) == OS_FILE_REGULAR)
			visit(context, path);
	}
	closedir(entries);
}

int os_lock_directory(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (flock(fd, LOCK_EX) == 0)
		return fd;
	int result = -errno;
	close(fd);
	return result;
}

void os_unlock_directory(int lock)
{
	close(lock);
}
