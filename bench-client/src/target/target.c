#include "target/target.h"
#include "os/filesystem.h"
#include "target/guard.h"
#include "target/internal.h"
#include "target/rejection.h"
#include "util/text.h"
#include <stdlib.h>
#include <string.h>

#define HINT_LIST "Name a directory on the drive, or its device: truesector list shows them."

/* Rejects the target because accessing its path failed with `code`. */
static int reject_path(const struct target *target, int code, struct error *error)
{
	const char *hint =
		code == -EACCES || code == -EPERM
			? "A device needs root (sudo). A directory of your own on the drive does not."
			: HINT_LIST;
	return reject_target(error, target, code, hint, "%s", strerror(-code));
}

static int open_directory(struct target *target, struct error *error)
{
	if (target->access != DEVICE_READ)
		return reject_target(
			error, target, -EISDIR,
			"Run again without the flag: a directory is tested with a scratch file.",
			"it is a directory, and --rewrite and --destroy are for devices");
	target->access = DEVICE_SCRATCH;
	int code = os_open_directory(target->path, &target->handles->path);
	return code ? reject_path(target, code, error) : 0;
}

static int open_device(struct target *target, struct file_id id, struct error *error)
{
	int code = os_get_device_name(id, target->name);
	if (code)
		return reject_target(error, target, code, HINT_LIST, "%s",
				     code == -ENOTBLK ? "it is not a disk or a directory"
						      : "the kernel lists no such disk");
	/* Use the kernel's name from here on: the path may be a link that is later retargeted. */
	code = os_open_device(target->name, OPEN_READ_NONBLOCKING, &target->handles->path);
	if (code == -ENOENT || code == -ENODEV)
		return reject_target(
			error, target, -ENODEV, "Mount the host's /dev and run again.",
			"its kernel name is %s, but /dev/%s is missing or another device",
			target->name, target->name);
	return code ? reject_path(target, code, error) : 0;
}

static int open_path(struct target *target, struct error *error)
{
	/* Check the type first, because opening some devices has side effects. */
	struct file_id id = {};
	int code = os_get_file_id(target->path, &id);
	if (code)
		return reject_path(target, code, error);
	if (id.type == OS_FILE_REGULAR)
		return reject_target(error, target, -ENOTBLK,
				     "To test the drive that the file is on, name its directory.",
				     "it is a regular file, not a directory or a device");
	return id.type == OS_FILE_DIRECTORY ? open_directory(target, error)
					    : open_device(target, id, error);
}

static int inspect_path(struct target *target, struct error *error)
{
	int code = open_path(target, error);
	if (code)
		return code;
	code = topology_scan(&target->handles->topology);
	if (code)
		return reject_target(error, target, code, HINT_RETRY,
				     "the block devices cannot be listed: %s", strerror(-code));
	return target->access == DEVICE_SCRATCH ? directory_inspect(target, error)
						: disk_inspect(target, error);
}

int target_inspect(const char *path, enum device_access access, struct target *target,
		   struct error *error)
{
	*target = (struct target){ .path = path, .access = access };
	target->handles = calloc(1, sizeof(*target->handles));
	if (!target->handles)
		return reject_target(error, target, -ENOMEM, HINT_RETRY, "%s", strerror(ENOMEM));
	int code = inspect_path(target, error);
	if (code) {
		target_release(target);
		return code;
	}
	/* The test is valid without the marker: it records other processes' I/O as a caveat. */
	(void)os_mark_drive_under_test(target->drive.name, &target->handles->marker);
	if (target->access == DEVICE_READ || target->access == DEVICE_SCRATCH)
		guard_lock_shared(target);
	return 0;
}

int target_open(struct target *target, const struct target_request *request, struct device **device,
		struct error *error)
{
	return target->access == DEVICE_SCRATCH ? scratch_file_open(target, request, device, error)
						: disk_open(target, device, error);
}

void target_release(struct target *target)
{
	struct target_handles *handles = target->handles;
	if (!handles)
		return;
	drive_monitor_close(handles->monitor);
	os_close_handle(handles->marker);
	os_close_handle(handles->drive);
	os_close_handle(handles->path);
	topology_free(&handles->topology);
	free(handles);
	target->handles = nullptr;
}

/* Finds the whole device that `path` is or is on; -ENOTBLK if there is not exactly one. */
static int find_disk(const struct topology *topology, const char *path,
		     const struct topology_node **disk)
{
	struct file_id id = {};
	int code = os_get_file_id(path, &id);
	if (code)
		return code;
	if (id.type == OS_FILE_DIRECTORY) {
		struct os_handle *directory = nullptr;
		code = os_open_path_only(path, &directory);
		if (code)
			return code;
		const struct mount *mount = topology_find_mount(topology, directory);
		os_close_handle(directory);
		if (!mount || !mount->device || mount->members.count > 1)
			return -ENOTBLK;
		*disk = topology_find_base_disk(mount->device);
		return 0;
	}
	const struct topology_node *node = nullptr;
	code = topology_find_by_file(topology, id, &node);
	if (!code)
		*disk = node->disk;
	return code;
}

int target_identify_drive(const char *path, struct drive *drive, struct error *error)
{
	struct topology topology;
	const struct topology_node *disk = nullptr;
	int code = topology_scan(&topology);
	if (!code)
		code = find_disk(&topology, path, &disk);
	if (!code)
		code = drive_identify(disk, drive);
	topology_free(&topology);
	if (!code)
		return 0;
	error_set(error, code, "cannot tell which drive %.500s is: %s", path,
		  code == -ENOTBLK ? "it is neither a disk nor a directory on a single disk"
				   : strerror(-code));
	return error_set_hint(error, HINT_LIST);
}
