#include "topology/members.h"
#include "core/timings.h"
#include "metadata/metadata.h"
#include "os/filesystem.h"
#include "topology/backend.h"
#include "topology/usage.h"
#include "util/text.h"
#include <stdlib.h>
#include <string.h>

constexpr uint64_t MIN_VDEV_BYTES = 64 * MIB; /* SPA_MINDEVSIZE in OpenZFS */

static bool append_unique_node(struct node_list *list, const struct topology_node *node)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == node)
			return true;
	return topology_append_node(list, node);
}

/* Appends the whole drives under `node`. Returns false if memory runs out. */
static bool append_base_drives(const struct topology_node *node, struct node_list *drives)
{
	const struct topology_node *disk = node->disk;
	for (size_t i = 0; i < disk->lower.count; i++)
		if (!append_base_drives(disk->lower.items[i], drives))
			return false;
	return disk->lower.count > 0 || append_unique_node(drives, disk);
}

static bool is_active_and_unlocked(const struct topology_node *node)
{
	const struct topology_node *disk = node->disk;
	for (size_t i = 0; i < disk->lower.count; i++)
		if (!is_active_and_unlocked(disk->lower.items[i]))
			return false;
	return !os_is_drive_under_test(disk->name) &&
	       os_get_power_state(disk->name) == POWER_ACTIVE && !usage_is_drive_locked(disk->name);
}

/* The labels of the members that have been read, with capacity for one for each node. */
struct label_list {
	struct zfs_label *items;
	size_t count;
};

static enum pool_membership read_membership(const struct topology_node *node, const char *pool_name,
					    struct label_list *labels)
{
	struct metadata_range range = { .length_bytes = node->size_bytes };
	if (!is_active_and_unlocked(node) ||
	    os_open_device(node->name, OPEN_READ, &range.device) != 0)
		return MEMBERSHIP_UNKNOWN;
	struct metadata metadata;
	int code = metadata_read(&range, &metadata);
	free(metadata.volumes);
	os_close_handle(range.device);
	if (code && !metadata.type[0])
		return MEMBERSHIP_UNKNOWN;
	bool is_member = strcmp(metadata.type, "zfs_member") == 0 &&
			 strcmp(metadata.zfs.pool_name, pool_name) == 0;
	if (is_member)
		labels->items[labels->count++] = metadata.zfs;
	return is_member ? MEMBERSHIP_PRESENT : MEMBERSHIP_ABSENT;
}

static enum pool_membership get_membership(const struct topology_node *node, const char *pool_name,
					   struct label_list *labels)
{
	/* A zvol may hold a guest's pool of the same name. */
	if (node->size_bytes == 0 || node->partitions.count || node->upper.count ||
	    node->disk->kind == NODE_ZVOL || node->kind == NODE_LABEL ||
	    (node->disk->kind == NODE_DISK && !node->disk->is_listed))
		return MEMBERSHIP_ABSENT;
	enum pool_membership membership = read_membership(node, pool_name, labels);
	if (membership == MEMBERSHIP_UNKNOWN)
		membership = os_get_recorded_membership(node->name, pool_name);
	return membership == MEMBERSHIP_UNKNOWN && node->size_bytes < MIN_VDEV_BYTES
		       ? MEMBERSHIP_ABSENT
		       : membership;
}

/* Returns 0, -ENOMEM, or -ESRCH if no member is found. */
static int find_pool_members(const struct topology *topology, const char *pool_name,
			     struct node_list *members, struct node_list *unread)
{
	struct label_list labels = { calloc(topology->nodes.count + 1, sizeof(*labels.items)), 0 };
	size_t earlier_unread_count = unread->count;
	int code = labels.items ? -ESRCH : -ENOMEM;
	for (size_t i = 0; code != -ENOMEM && i < topology->nodes.count; i++) {
		const struct topology_node *node = topology->nodes.items[i];
		enum pool_membership membership = get_membership(node, pool_name, &labels);
		if (membership == MEMBERSHIP_PRESENT)
			code = append_unique_node(members, node) ? 0 : -ENOMEM;
		else if (membership == MEMBERSHIP_UNKNOWN && !append_unique_node(unread, node))
			code = -ENOMEM;
	}
	if (zfs_labels_cover_pool(labels.items, labels.count))
		unread->count = earlier_unread_count;
	free(labels.items);
	return code;
}

static int find_directory_members(const struct topology *topology, const char *path,
				  struct node_list *members, struct node_list *unread)
{
	struct os_handle *directory = nullptr;
	int code = os_open_path_only(path, &directory);
	if (code)
		return code;
	const struct mount *mount = topology_find_mount(topology, directory);
	os_close_handle(directory);
	if (mount && text_is_one_of(mount->type, "zfs fuse.zfs")) {
		char pool_name[sizeof(mount->source)];
		text_format(pool_name, sizeof(pool_name), "%.*s", (int)strcspn(mount->source, "/@"),
			    mount->source);
		return find_pool_members(topology, pool_name, members, unread);
	}
	if (!mount || !mount->device)
		return -ENOTBLK;
	for (size_t i = 0; i < mount->members.count; i++)
		if (!append_unique_node(members, mount->members.items[i]))
			return -ENOMEM;
	return append_unique_node(members, mount->device) ? 0 : -ENOMEM;
}

static int resolve_operand(const struct topology *topology, const char *operand,
			   struct node_list *members, struct node_list *unread)
{
	struct file_id id = {};
	int code = os_get_file_id(operand, &id);
	if (code == -ENOENT && operand[0] && !strchr(operand, '/'))
		return find_pool_members(topology, operand, members, unread);
	if (code)
		return code;
	if (id.type == OS_FILE_DIRECTORY)
		return find_directory_members(topology, operand, members, unread);
	const struct topology_node *node = nullptr;
	code = topology_find_by_file(topology, id, &node);
	if (code)
		return code;
	return append_unique_node(members, node) ? 0 : -ENOMEM;
}

int topology_find_members(const struct topology *topology, const char *operand,
			  struct node_list *members, struct node_list *unread, struct error *error)
{
	int code = resolve_operand(topology, operand, members, unread);
	if (!code)
		return 0;
	const char *cause = code == -ENOTBLK ? "it is neither a disk nor a directory on local disks"
			    : code == -ESRCH ? "no readable device is a member of such a ZFS pool"
					     : strerror(-code);
	error_set(error, code, "cannot tell which drives %.500s is on: %s", operand, cause);
	return error_set_hint(error, "Name a device, a directory or a ZFS pool.%s",
			      code == -ESRCH ? " Reading a pool's labels needs root, and skips "
					       "drives in standby."
					     : "");
}

int topology_find_drives(const struct topology *topology, const char *operand,
			 struct node_list *drives, struct node_list *unread, struct error *error)
{
	struct node_list members = {};
	int code = topology_find_members(topology, operand, &members, unread, error);
	for (size_t i = 0; !code && i < members.count; i++)
		if (!append_base_drives(members.items[i], drives))
			code = error_set(error, -ENOMEM, "out of memory");
	free(members.items);
	return code;
}
