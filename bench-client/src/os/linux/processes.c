/* Finds processes that have a drive open, which an exclusive open does not detect. */
#include "os/linux/internal.h"
#include "os/linux/sysfs.h"
#include "topology/backend.h"
#include "util/array.h"
#include "util/text.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr ino_t INITIAL_PID_NAMESPACE_INODE = 0xeffffffc; /* PROC_PID_INIT_INO in the kernel */

struct process_search {
	/* Exactly one is set: the paths to look for, or the list that collects every device. */
	const struct access_paths *paths;
	struct open_devices *open_devices;
	struct drive_usage *usage;
	long pid;
	bool is_access_denied;
};

static void read_program_name(long pid, char *name, size_t name_bytes)
{
	char path[64];
	char raw[32];
	text_format(path, sizeof(path), "/proc/%ld/comm", pid);
	text_copy_field(name, name_bytes, raw, sysfs_read_file(path, raw, sizeof(raw)));
}

/* ENOENT and ESRCH only mean that the process has closed the file or exited. */
static bool is_access_error(int error_number)
{
	return error_number != ENOENT && error_number != ESRCH;
}

static void add_open_device(struct open_devices *devices, struct file_id id)
{
	if (id.type != OS_FILE_BLOCK_DEVICE && id.type != OS_FILE_CHARACTER_DEVICE)
		return;
	struct file_id *ids = array_grow(devices->ids, devices->count, sizeof(id));
	if (!ids) {
		devices->is_incomplete = true;
		return;
	}
	ids[devices->count++] = id;
	devices->ids = ids;
}

/* Checks one link in /proc/PID/fd or /proc/PID/map_files. */
static void check_link(struct process_search *search, int directory_fd, const char *link)
{
	struct file_id id = {};
	if (get_file_id_at(directory_fd, link, &id) != 0) {
		/* A readable link means that the file is on another user's FUSE or NFS. */
		char first_byte = 0;
		if (readlinkat(directory_fd, link, &first_byte, 1) < 0 && is_access_error(errno))
			search->is_access_denied = true;
		return;
	}
	if (search->open_devices) {
		add_open_device(search->open_devices, id);
		return;
	}
	const struct access_path *path = access_paths_find(search->paths, id);
	struct stat status;
	if (!path || fstatat(directory_fd, link, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return;
	bool is_writer = status.st_mode & S_IWUSR;
	if (search->usage->kind == USAGE_WRITER || (path->role == PATH_BACKING && !is_writer))
		return;
	char program[32];
	read_program_name(search->pid, program, sizeof(program));
	usage_set(search->usage, is_writer ? USAGE_WRITER : USAGE_READER,
		  "%s is open in %s (process %ld)", path->description, program, search->pid);
}

/* Returns the number of descriptors checked. */
static size_t check_descriptors(struct process_search *search, long thread_id)
{
	char path[64];
	text_format(path, sizeof(path), "/proc/%ld/fd", thread_id);
	DIR *descriptors = opendir(path);
	if (!descriptors) {
		search->is_access_denied = is_access_error(errno);
		return 0;
	}
	int directory_fd = dirfd(descriptors);
	if (directory_fd < 0) {
		search->is_access_denied = true;
		closedir(descriptors);
		return 0;
	}
	size_t count = 0;
	for (const struct dirent *entry;
	     !search->is_access_denied && (entry = readdir(descriptors));) {
		if (entry->d_name[0] == '.')
			continue;
		check_link(search, directory_fd, entry->d_name);
		count++;
	}
	closedir(descriptors);
	return count;
}

/* A shared mapping can write to the drive after its descriptor has been closed. */
static void check_mappings(struct process_search *search, long thread_id)
{
	char path[96];
	text_format(path, sizeof(path), "/proc/%ld/maps", thread_id);
	FILE *maps = fopen(path, "re");
	if (!maps)
		return;
	char *line = nullptr;
	size_t line_bytes = 0;
	while (getline(&line, &line_bytes, maps) > 0) {
		char *cursor = line;
		unsigned long start = strtoul(cursor, &cursor, 16);
		unsigned long end = strtoul(cursor + 1, &cursor, 16);
		if (strlen(cursor) < sizeof(" rw-s") || cursor[4] != 's')
			continue;
		text_format(path, sizeof(path), "/proc/%ld/map_files/%lx-%lx", thread_id, start,
			    end);
		check_link(search, AT_FDCWD, path);
	}
	free(line);
	(void)fclose(maps);
}

/* Threads share their descriptors, but the main thread lists none if it has exited before the
 * others. So this stops at the first thread that lists any. */
static void check_threads(struct process_search *search)
{
	char path[64];
	text_format(path, sizeof(path), "/proc/%ld/task", search->pid);
	DIR *threads = opendir(path);
	if (!threads) {
		search->is_access_denied = is_access_error(errno);
		return;
	}
	size_t descriptor_count = 0;
	for (const struct dirent *entry;
	     !descriptor_count && !search->is_access_denied && (entry = readdir(threads));) {
		long thread_id = strtol(entry->d_name, nullptr, 10);
		if (thread_id > 0)
			descriptor_count = check_descriptors(search, thread_id);
		if (thread_id > 0 && !search->is_access_denied)
			check_mappings(search, thread_id);
	}
	closedir(threads);
}

/* Records why the search is incomplete, unless *usage already has a use or a reason. */
static void set_incomplete(struct drive_usage *usage, const char *reason)
{
	if (usage->kind == USAGE_NONE)
		usage_set(usage, USAGE_UNKNOWN, "%s", reason);
}

static void check_process(struct process_search search, long pid)
{
	search.pid = pid;
	check_threads(&search);
	/* Hardened systems deny even root access to init, which is no hypervisor or database. */
	if (!search.is_access_denied || pid == 1)
		return;
	/* The kernel also denies access to a process that is exiting. */
	if (kill((pid_t)pid, 0) != 0 && errno == ESRCH)
		return;
	char program[32];
	char reason[128];
	read_program_name(pid, program, sizeof(program));
	text_format(reason, sizeof(reason), "the open files of %s (process %ld) cannot be listed",
		    program, pid);
	set_incomplete(search.usage, reason);
}

static void search_processes(struct process_search search)
{
	struct drive_usage *usage = search.usage;
	struct stat pid_namespace;
	if (geteuid() != 0)
		set_incomplete(usage, "only root can see other users' open files");
	if (stat("/proc/self/ns/pid", &pid_namespace) == 0 &&
	    pid_namespace.st_ino != INITIAL_PID_NAMESPACE_INODE)
		set_incomplete(usage, "processes outside this container cannot be listed");
	DIR *processes = access("/proc/self/fd", F_OK) == 0 ? opendir("/proc") : nullptr;
	if (!processes) {
		set_incomplete(usage, "other processes cannot be listed without /proc");
		return;
	}
	for (const struct dirent *entry; (entry = readdir(processes));) {
		long pid = strtol(entry->d_name, nullptr, 10);
		if (pid > 0 && pid != getpid())
			check_process(search, pid);
	}
	closedir(processes);
}

void find_process_usage(const struct access_paths *paths, struct drive_usage *usage)
{
	search_processes((struct process_search){ .paths = paths, .usage = usage });
}

void os_list_open_devices(struct open_devices *open_devices)
{
	*open_devices = (struct open_devices){};
	struct drive_usage usage = {};
	search_processes((struct process_search){ .open_devices = open_devices, .usage = &usage });
	open_devices->is_incomplete |= usage.kind != USAGE_NONE;
}
