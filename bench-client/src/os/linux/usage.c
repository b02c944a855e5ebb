/* Users of a drive that the topology does not show: swap, exports and Xen guests. */
#include "os/linux/internal.h"
#include "os/linux/sysfs.h"
#include "topology/backend.h"
#include <stdio.h>
#include <string.h>

typedef const struct access_path *path_matcher(const struct access_paths *paths, const char *value);

static const struct access_path *match_file_path(const struct access_paths *paths,
						 const char *file_path)
{
	struct file_id id = {};
	return os_get_file_id(file_path, &id) == 0 ? access_paths_find(paths, id) : nullptr;
}

static const struct access_path *match_hexadecimal_number(const struct access_paths *paths,
							  const char *number)
{
	return access_paths_find_device(paths, sysfs_parse_device_number(number, 16));
}

static const struct access_path *find_swap_path(const struct access_paths *paths)
{
	FILE *table = fopen("/proc/swaps", "re");
	if (!table)
		return nullptr;
	char line[PATH_MAX];
	const struct access_path *path = nullptr;
	while (!path && fgets(line, sizeof(line), table)) {
		char *cursor = line;
		char *file_path = unescape_octal(strsep(&cursor, " \t"));
		path = file_path[0] == '/' ? match_file_path(paths, file_path) : nullptr;
	}
	(void)fclose(table);
	return path;
}

/* Returns the first access path that is named in a file that matches `pattern`, or nullptr. */
static const struct access_path *find_configured_path(const struct access_paths *paths,
						      const char *pattern, path_matcher *match)
{
	glob_t files = {};
	(void)glob(pattern, GLOB_BRACE, nullptr, &files);
	const struct access_path *path = nullptr;
	for (size_t i = 0; !path && i < files.gl_pathc; i++) {
		char value[PATH_MAX] = "";
		sysfs_read_file(files.gl_pathv[i], value, sizeof(value) - 1);
		value[strcspn(value, "\n")] = '\0';
		path = match(paths, value);
	}
	globfree(&files);
	return path;
}

/* The kernel's NVMe and SCSI targets, its USB gadget and Xen serve a disk without claiming it. */
static const char EXPORT_PATTERN[] =
	"/sys/kernel/config/{nvmet/subsystems/*/namespaces/*/device_path,"
	"target/core/*/*/udev_path,usb_gadget/*/functions/mass_storage.*/lun.*/file}";
static const char XEN_PATTERN[] = "/sys/bus/xen-backend/devices/vbd-*/physical_device";

static void find_open_device(const struct access_paths *paths,
			     const struct open_devices *open_devices, struct drive_usage *usage)
{
	if (open_devices->is_incomplete)
		usage_set(usage, USAGE_UNKNOWN, "some processes cannot be inspected");
	for (size_t i = 0; i < open_devices->count; i++) {
		const struct access_path *path = access_paths_find(paths, open_devices->ids[i]);
		if (path)
			usage_set(usage, USAGE_READER, "%s is open", path->description);
	}
}

void os_find_usage(const struct access_paths *paths, const struct open_devices *open_devices,
		   struct drive_usage *usage)
{
	const struct access_path *path = find_swap_path(paths);
	if (path) {
		usage_set(usage, USAGE_SWAP, "%s is in use as swap space", path->description);
		return;
	}
	path = find_configured_path(paths, EXPORT_PATTERN, match_file_path);
	if (path) {
		usage_set(usage, USAGE_KERNEL, "%s is exported to another host", path->description);
		return;
	}
	path = find_configured_path(paths, XEN_PATTERN, match_hexadecimal_number);
	if (path)
		usage_set(usage, USAGE_KERNEL, "%s is attached to a Xen guest", path->description);
	else if (open_devices)
		find_open_device(paths, open_devices, usage);
	else
		find_process_usage(paths, usage);
}
