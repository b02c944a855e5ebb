#include "topology/access_paths.h"
#include "topology/backend.h"
#include "util/array.h"
#include "util/text.h"
#include <ctype.h>
#include <errno.h>
#include <string.h>

const struct access_path *access_paths_find(const struct access_paths *paths, struct file_id id)
{
	for (size_t i = 0; i < paths->count; i++) {
		const struct file_id *candidate = &paths->items[i].id;
		if (candidate->type == id.type && candidate->device_number == id.device_number &&
		    candidate->inode == id.inode)
			return &paths->items[i];
	}
	return nullptr;
}

const struct access_path *access_paths_find_device(const struct access_paths *paths,
						   uint64_t device_number)
{
	return access_paths_find(paths, (struct file_id){ OS_FILE_BLOCK_DEVICE, device_number, 0 });
}

/* Adds the file `id`, which belongs to `node`, unless it is already listed. */
static void add_path(struct access_paths *paths, struct file_id id,
		     const struct topology_node *node, enum path_role role,
		     const char *description_prefix)
{
	if (id.device_number == 0 || access_paths_find(paths, id))
		return;
	struct access_path *items = array_grow(paths->items, paths->count, sizeof(*items));
	if (!items) {
		paths->is_incomplete = true;
		return;
	}
	paths->items = items;
	struct access_path *path = &items[paths->count++];
	*path = (struct access_path){ .id = id, .role = role, .is_partition = node != node->disk };
	memcpy(path->name, node->name, sizeof(path->name));
	text_format(path->description, sizeof(path->description), "%s/dev/%s", description_prefix,
		    node->name);
}

static void add_device(struct access_paths *paths, const struct topology_node *node,
		       enum path_role role)
{
	add_path(paths, (struct file_id){ OS_FILE_BLOCK_DEVICE, node->device_number, 0 }, node,
		 role, role == PATH_REDUNDANT ? "its other path " : "");
}

static void add_disk_and_partitions(struct access_paths *paths, const struct topology_node *disk,
				    enum path_role role)
{
	for (size_t i = 0; i < disk->partitions.count; i++)
		add_device(paths, disk->partitions.items[i], role);
	add_device(paths, disk, role);
}

/* A drive with two connected ports appears as two disks, which the kernel does not link. Only
 * registered WWIDs count, and none behind USB: many bridges report the same one for every drive. */
static bool is_redundant_path(const struct topology_node *drive, const struct topology_node *node)
{
	const char *wwid = drive->scsi.wwid;
	return !drive->scsi.is_usb && strcmp(node->scsi.wwid, wwid) == 0 &&
	       (text_starts_with(wwid, "naa.") || text_starts_with(wwid, "eui."));
}

/* The kernel presents an eMMC's boot and general-purpose areas as disks: mmcblk0boot1. */
static bool is_hardware_partition(const struct topology_node *drive,
				  const struct topology_node *node)
{
	return text_starts_with(drive->name, "mmcblk") &&
	       text_starts_with(node->name, drive->name) &&
	       isalpha((unsigned char)node->name[strlen(drive->name)]);
}

/* These are often given to virtual machines, and their commands bypass the I/O counters. */
static void add_pass_through_nodes(struct access_paths *paths, const struct topology_node *node,
				   enum path_role role)
{
	struct file_id ids[MAX_PASS_THROUGH_NODES];
	size_t count = os_list_pass_through_nodes(node->name, ids);
	for (size_t i = 0; i < count; i++)
		add_path(paths, ids[i], node, role, "the pass-through node of ");
}

static void add_backing_paths(struct access_paths *paths, const struct topology_node *node)
{
	paths->is_incomplete |= node->has_unknown_lower;
	for (size_t i = 0; i < node->lower.count; i++) {
		add_device(paths, node->lower.items[i], PATH_BACKING);
		add_device(paths, node->lower.items[i]->disk, PATH_BACKING);
	}
	if (node->kind != NODE_LOOP)
		return;
	struct file_id backing = {};
	int code = os_get_loop_backing(node->name, &backing);
	if (!code && backing.type == OS_FILE_REGULAR)
		add_path(paths, backing, node, PATH_BACKING, "the file behind ");
	else if (code != -ENXIO)
		/* A loop device does not claim a backing device, which may have other users. */
		paths->is_incomplete = true;
}

struct access_paths access_paths_collect(const struct topology *topology, const char *drive_name)
{
	struct access_paths paths = {};
	text_format(paths.drive_name, sizeof(paths.drive_name), "%s", drive_name);
	const struct topology_node *drive = topology_find_by_name(topology, drive_name);
	paths.is_incomplete = !drive || drive->device_number == 0;
	if (!drive)
		return paths;
	add_disk_and_partitions(&paths, drive, PATH_PRIMARY);
	for (size_t i = 0; i < topology->nodes.count; i++) {
		const struct topology_node *node = topology->nodes.items[i];
		if (is_redundant_path(drive, node))
			add_disk_and_partitions(&paths, node, PATH_REDUNDANT);
		else if (is_hardware_partition(drive, node))
			add_device(&paths, node, PATH_PRIMARY);
	}
	/* Breadth-first search: the list grows until it includes the lowest layer. */
	for (size_t i = 0; i < paths.count; i++) {
		const struct topology_node *node =
			topology_find_by_name(topology, paths.items[i].name);
		if (!node || paths.items[i].id.type != OS_FILE_BLOCK_DEVICE)
			continue;
		add_pass_through_nodes(&paths, node, paths.items[i].role);
		add_backing_paths(&paths, node);
	}
	return paths;
}
