/* Building the graph, and lookups in it. */
#include "os/filesystem.h"
#include "topology/backend.h"
#include "util/array.h"
#include "util/text.h"
#include <errno.h>
#include <string.h>

bool topology_append_node(struct node_list *list, const struct topology_node *node)
{
	struct topology_node **items = array_grow(list->items, list->count, sizeof(*items));
	if (!items)
		return false;
	items[list->count++] = (struct topology_node *)node;
	list->items = items;
	return true;
}

struct topology_node *topology_add_node(struct topology *topology, const char *name,
					enum node_kind kind, struct topology_node *disk)
{
	struct topology_node *node = calloc(1, sizeof(*node));
	if (!node || !topology_append_node(&topology->nodes, node)) {
		free(node);
		return nullptr;
	}
	text_format(node->name, sizeof(node->name), "%s", name);
	node->kind = kind;
	node->disk = disk ? disk : node;
	if (disk && kind == NODE_PARTITION && !topology_append_node(&disk->partitions, node))
		return nullptr;
	return topology_append_node(&topology->nodes_by_number, node) ? node : nullptr;
}

typedef int node_comparator(const void *left, const void *right);

static const struct topology_node *get_node(const void *item)
{
	return *(const struct topology_node *const *)item;
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(get_node(left)->name, get_node(right)->name);
}

static int compare_numbers(const void *left, const void *right)
{
	uint64_t left_number = get_node(left)->device_number;
	uint64_t right_number = get_node(right)->device_number;
	return (left_number > right_number) - (left_number < right_number);
}

void topology_build_index(struct topology *topology)
{
	size_t count = topology->nodes.count;
	if (count == 0)
		return;
	qsort(topology->nodes.items, count, sizeof(struct topology_node *), compare_names);
	qsort(topology->nodes_by_number.items, count, sizeof(struct topology_node *),
	      compare_numbers);
	for (size_t i = 0; i < count; i++)
		topology->nodes.items[i]->index = i;
}

static struct topology_node *search_list(const struct node_list *list,
					 const struct topology_node *key, node_comparator *compare)
{
	if (list->count == 0)
		return nullptr;
	struct topology_node **match =
		bsearch(&key, list->items, list->count, sizeof(*list->items), compare);
	return match ? *match : nullptr;
}

static struct topology_node *search_name(const struct topology *topology, const char *name)
{
	struct topology_node key = {};
	text_format(key.name, sizeof(key.name), "%s", name);
	return search_list(&topology->nodes, &key, compare_names);
}

int topology_add_edge(struct topology *topology, struct topology_node *upper,
		      const char *lower_name)
{
	if (upper->kind == NODE_DISK)
		upper->kind = NODE_STACKED;
	struct topology_node *lower = search_name(topology, lower_name);
	if (!lower) {
		upper->has_unknown_lower = true;
		return 0;
	}
	return topology_append_node(&upper->lower, lower) &&
			       topology_append_node(&lower->upper, upper)
		       ? 0
		       : -ENOMEM;
}

int topology_add_mount(struct topology *topology, struct mount mount)
{
	struct mount *mounts = array_grow(topology->mounts, topology->mount_count, sizeof(mount));
	if (mounts)
		topology->mounts = mounts;
	mount.path = mounts ? strdup(mount.path) : nullptr;
	if (!mount.path) {
		free(mount.members.items);
		return -ENOMEM;
	}
	mounts[topology->mount_count++] = mount;
	return 0;
}

int topology_scan(struct topology *topology)
{
	*topology = (struct topology){};
	int code = os_scan_devices(topology);
	if (!code) {
		topology_build_index(topology);
		code = os_scan_edges(topology);
	}
	if (!code)
		code = os_scan_mounts(topology);
	if (code)
		topology_free(topology);
	return code;
}

void topology_free(struct topology *topology)
{
	for (size_t i = 0; i < topology->nodes.count; i++) {
		struct topology_node *node = topology->nodes.items[i];
		free(node->partitions.items);
		free(node->lower.items);
		free(node->upper.items);
		free(node->volume.cached_table.segments);
		free(node->volume.cached_table.stripes);
		free(node);
	}
	for (size_t i = 0; i < topology->mount_count; i++) {
		free(topology->mounts[i].path);
		free(topology->mounts[i].members.items);
	}
	free(topology->nodes.items);
	free(topology->nodes_by_number.items);
	free(topology->mounts);
	*topology = (struct topology){};
}

const struct topology_node *topology_find_by_name(const struct topology *topology, const char *name)
{
	return search_name(topology, name);
}

const struct topology_node *topology_find_by_number(const struct topology *topology,
						    uint64_t device_number)
{
	const struct topology_node key = { .device_number = device_number };
	return device_number ? search_list(&topology->nodes_by_number, &key, compare_numbers)
			     : nullptr;
}

int topology_find_by_file(const struct topology *topology, struct file_id id,
			  const struct topology_node **node)
{
	char name[DEVICE_NAME_BYTES];
	int code = os_get_device_name(id, name);
	if (code)
		return code;
	*node = search_name(topology, name);
	return *node ? 0 : -ENODEV;
}

const struct mount *topology_find_mount(const struct topology *topology, struct os_handle *file)
{
	uint64_t mount_id = 0;
	if (os_get_mount_id(file, &mount_id) != 0)
		return nullptr;
	for (size_t i = 0; i < topology->mount_count; i++)
		if (topology->mounts[i].id == mount_id)
			return &topology->mounts[i];
	return nullptr;
}

const struct topology_node *topology_find_base_disk(const struct topology_node *node)
{
	const struct topology_node *disk = node->disk;
	while (disk->lower.count == 1 && !disk->has_unknown_lower)
		disk = disk->lower.items[0]->disk;
	return disk;
}

bool topology_is_extended_partition(const struct topology_node *partition)
{
	constexpr uint64_t STUB_BYTES = 1024;
	return partition->size_bytes <= STUB_BYTES ||
	       partition->size_bytes <= partition->disk->logical_sector_bytes;
}
