/* A write test's exclusive open already excludes mounts, swap, volumes and pools, so finding them
 * only names the cause. Loop devices, exports and processes ignore that claim, so for those this
 * search is the guard.
 *
 * Each find function returns true after it has stored a use in *usage. If it cannot complete its
 * search it stores USAGE_UNKNOWN and returns false, so that a definite use can replace that. */
#include "topology/usage.h"
#include "core/timings.h"
#include "topology/backend.h"
#include "util/text.h"
#include <errno.h>
#include <stdlib.h>

constexpr uint64_t SNAPSHOT_LIFETIME_NS = SECOND_NS;

bool usage_set(struct drive_usage *usage, enum usage_kind kind, const char *format, ...)
{
	usage->kind = kind;
	TEXT_FORMAT_VARIADIC(usage->text, format);
	return true;
}

static void set_unknown_backing(struct drive_usage *usage, const struct topology_node *node)
{
	usage_set(usage, USAGE_UNKNOWN, "the backing storage of /dev/%s cannot be determined",
		  node->name);
}

static bool find_mount(const struct topology *topology, const struct access_paths *paths,
		       struct drive_usage *usage)
{
	for (size_t i = 0; i < topology->mount_count; i++) {
		const struct mount *mount = &topology->mounts[i];
		const struct access_path *path =
			mount->device
				? access_paths_find_device(paths, mount->device->device_number)
				: nullptr;
		if (path)
			return usage_set(usage, USAGE_MOUNT, "%s is mounted at %s",
					 path->description, mount->path);
	}
	return false;
}

static bool find_holder(const struct topology_node *node, const struct access_path *path,
			struct drive_usage *usage)
{
	if (path->role == PATH_BACKING || node->upper.count == 0)
		return false;
	const struct topology_node *holder = node->upper.items[0];
	if (holder->kind == NODE_MD)
		return usage_set(usage, USAGE_ARRAY, "%s is a member of the RAID array /dev/%s",
				 path->description, holder->name);
	if (holder->kind != NODE_DEVICE_MAPPER)
		return usage_set(usage, USAGE_KERNEL, "%s is held by /dev/%s", path->description,
				 holder->name);
	const char *adjective = holder->volume.kind == VOLUME_OTHER ? "device-mapper"
				: holder->volume.kind == VOLUME_LVM ? "active LVM"
								    : "open encrypted";
	return usage_set(usage, USAGE_VOLUME, "%s holds the %s volume %s", path->description,
			 adjective, holder->volume.name);
}

/* Even rewriting identical data can fill a thin pool, or fill and so invalidate a snapshot. */
static bool find_shared_segment(const struct topology_node *node, const struct access_path *path,
				struct drive_usage *usage)
{
	if (node->kind != NODE_DEVICE_MAPPER)
		return false;
	const struct segment_table *table = nullptr;
	if (topology_get_table(node, &table) != 0) {
		set_unknown_backing(usage, node);
		return false;
	}
	for (size_t i = 0; i < table->count; i++) {
		const char *type = table->segments[i].type;
		if (!text_is_one_of(type, "linear crypt striped mirror raid multipath"))
			return usage_set(
				usage, USAGE_SHARED,
				"%s may share its space with other volumes, because its target type is %s",
				path->description, type);
	}
	return false;
}

static bool find_volume(const struct topology *topology, const struct access_paths *paths,
			struct drive_usage *usage)
{
	for (size_t i = 0; i < paths->count; i++) {
		const struct access_path *path = &paths->items[i];
		const struct topology_node *node = topology_find_by_name(topology, path->name);
		if (node && path->id.type == OS_FILE_BLOCK_DEVICE &&
		    (find_holder(node, path, usage) || find_shared_segment(node, path, usage)))
			return true;
	}
	return false;
}

static bool find_loop_device(const struct topology *topology, const struct access_paths *paths,
			     struct drive_usage *usage)
{
	for (size_t i = 0; i < topology->nodes.count; i++) {
		const struct topology_node *node = topology->nodes.items[i];
		if (node->kind != NODE_LOOP || access_paths_find_device(paths, node->device_number))
			continue;
		struct file_id backing = {};
		int code = os_get_loop_backing(node->name, &backing);
		if (code && code != -ENXIO)
			set_unknown_backing(usage, node);
		const struct access_path *path = code ? nullptr : access_paths_find(paths, backing);
		if (path)
			return usage_set(usage, USAGE_LOOP, "%s is behind the loop device /dev/%s",
					 path->description, node->name);
	}
	return false;
}

static struct drive_usage find_usage(const struct topology *topology,
				     const struct access_paths *paths,
				     const struct open_devices *open_devices)
{
	struct drive_usage usage = {};
	/* The drive is also missing if the scan failed. */
	if (paths->is_incomplete || !topology_find_by_name(topology, paths->drive_name))
		usage_set(&usage, USAGE_UNKNOWN, "what it is built on cannot be checked");
	if (!find_mount(topology, paths, &usage) && !find_volume(topology, paths, &usage) &&
	    !find_loop_device(topology, paths, &usage))
		os_find_usage(paths, open_devices, &usage);
	return usage;
}

struct drive_usage usage_find_on_paths(const struct topology *topology,
				       const struct access_paths *paths)
{
	return find_usage(topology, paths, nullptr);
}

struct drive_usage usage_find(const char *drive_name)
{
	struct topology topology;
	(void)topology_scan(&topology); /* an empty topology gives USAGE_UNKNOWN */
	struct access_paths paths = access_paths_collect(&topology, drive_name);
	struct drive_usage usage = usage_find_on_paths(&topology, &paths);
	free(paths.items);
	topology_free(&topology);
	return usage;
}

bool usage_is_drive_locked(const char *drive_name)
{
	struct os_handle *drive = nullptr;
	bool is_locked = os_open_device(drive_name, OPEN_READ_NONBLOCKING, &drive) == 0 &&
			 os_try_lock(drive, LOCK_MODE_SHARED) == -EAGAIN;
	os_close_handle(drive);
	return is_locked;
}

bool usage_snapshot_is_idle(struct usage_snapshot *snapshot, const char *drive_name)
{
	if (os_get_monotonic_ns() >= snapshot->expiry_ns) {
		usage_snapshot_free(snapshot);
		(void)topology_scan(&snapshot->topology);
		os_list_open_devices(&snapshot->open_devices);
		snapshot->expiry_ns = os_get_monotonic_ns() + SNAPSHOT_LIFETIME_NS;
	}
	struct access_paths paths = access_paths_collect(&snapshot->topology, drive_name);
	struct drive_usage usage = find_usage(&snapshot->topology, &paths, &snapshot->open_devices);
	free(paths.items);
	return usage.kind == USAGE_NONE;
}

void usage_snapshot_free(struct usage_snapshot *snapshot)
{
	topology_free(&snapshot->topology);
	free(snapshot->open_devices.ids);
	*snapshot = (struct usage_snapshot){};
}
