/* struct os_monitor on Linux: inotify reports opens, and two clocks reveal a suspend. */
#include "core/timings.h"
#include "os/linux/internal.h"
#include "os/linux/sysfs.h"
#include "os/posix/handle.h"
#include "topology/backend.h"
#include "util/text.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

constexpr size_t EVENT_BATCH_SIZE = 64;

struct os_monitor {
	int inotify_fd;
	int64_t max_suspended_ns; /* upper bound of the time suspended before monitoring began */
	size_t claim_count;
	int claim_fds[];
};

static int64_t read_clock_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * (int64_t)SECOND_NS + now.tv_nsec;
}

/* Returns a lower bound of first - second: a delay between the readings only reduces it. */
static int64_t read_min_difference_ns(clockid_t first, clockid_t second)
{
	int64_t first_ns = read_clock_ns(first);
	return first_ns - read_clock_ns(second);
}

/* Stores the file name of `path`, or "" if it has none. */
static void find_file_path(const struct access_path *path, char file_path[static PATH_MAX])
{
	if (path->id.type == OS_FILE_REGULAR) {
		read_loop_backing_path(path->name, file_path);
		return;
	}
	char properties[512] = "";
	text_format(file_path, PATH_MAX, "/sys/dev/%s/%u:%u/uevent",
		    path->id.type == OS_FILE_BLOCK_DEVICE ? "block" : "char",
		    major(path->id.device_number), minor(path->id.device_number));
	sysfs_read_file(file_path, properties, sizeof(properties) - 1);
	const char *line = strstr(properties, "DEVNAME=");
	file_path[0] = '\0';
	if (line) {
		const char *name = line + strlen("DEVNAME=");
		text_format(file_path, PATH_MAX, "/dev/%.*s", (int)strcspn(name, "\n"), name);
	}
}

/* Mounting does not open a device node, so inotify would miss a mount through another path. */
static int claim_redundant_paths(struct os_monitor *monitor, const struct access_paths *paths)
{
	for (size_t i = 0; i < paths->count; i++) {
		const struct access_path *path = &paths->items[i];
		if (path->role != PATH_REDUNDANT || path->id.type != OS_FILE_BLOCK_DEVICE ||
		    path->is_partition)
			continue;
		int fd = open_device_node(path->name, O_RDONLY | O_EXCL);
		if (fd == -EBUSY)
			return fd;
		if (fd >= 0) /* any other error means that the path is offline */
			monitor->claim_fds[monitor->claim_count++] = fd;
	}
	return 0;
}

static int add_watches(int inotify_fd, const struct access_paths *paths)
{
	for (size_t i = 0; i < paths->count; i++) {
		char file_path[PATH_MAX];
		find_file_path(&paths->items[i], file_path);
		/* A file without a name cannot be opened, so it needs no watch. */
		if (inotify_add_watch(inotify_fd, file_path, IN_OPEN | IN_CLOSE_WRITE) < 0 &&
		    errno != ENOENT)
			return -errno;
	}
	return 0;
}

int os_open_monitor(const struct access_paths *paths, struct os_monitor **monitor)
{
	struct os_monitor *result =
		calloc(1, sizeof(*result) + paths->count * sizeof(*result->claim_fds));
	if (!result)
		return -ENOMEM;
	result->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	int code = result->inotify_fd < 0 ? -errno : 0;
	/* CLOCK_BOOTTIME advances during a suspend, and CLOCK_MONOTONIC does not. */
	result->max_suspended_ns = -read_min_difference_ns(CLOCK_MONOTONIC, CLOCK_BOOTTIME);
	if (!code)
		code = claim_redundant_paths(result, paths);
	if (!code)
		code = add_watches(result->inotify_fd, paths);
	if (code)
		os_close_monitor(result);
	else
		*monitor = result;
	return code;
}

enum monitor_event os_poll_monitor(struct os_monitor *monitor)
{
	if (read_min_difference_ns(CLOCK_BOOTTIME, CLOCK_MONOTONIC) > monitor->max_suspended_ns)
		return MONITOR_SUSPENDED;
	/* Events for a watched file contain no name, so all have the same size. */
	constexpr ssize_t EVENT_BYTES = sizeof(struct inotify_event);
	alignas(struct inotify_event) char events[EVENT_BATCH_SIZE * EVENT_BYTES];
	uint32_t mask = 0;
	for (ssize_t length; (length = read(monitor->inotify_fd, events, sizeof(events))) > 0;)
		for (ssize_t offset = 0; offset < length; offset += EVENT_BYTES)
			mask |= ((const struct inotify_event *)(events + offset))->mask;
	if (mask & (IN_CLOSE_WRITE | IN_Q_OVERFLOW))
		return MONITOR_WRITER_CLOSED;
	return mask ? MONITOR_OPENED : MONITOR_NO_EVENT;
}

void os_close_monitor(struct os_monitor *monitor)
{
	if (!monitor)
		return;
	for (size_t i = 0; i < monitor->claim_count; i++)
		close(monitor->claim_fds[i]);
	if (monitor->inotify_fd >= 0)
		close(monitor->inotify_fd);
	free(monitor);
}
