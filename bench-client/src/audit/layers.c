/* Building a drive's tree of layers: active ones from the topology, inactive ones from metadata. */
#include "audit/internal.h"
#include "os/filesystem.h"
#include "topology/backend.h"
#include "util/text.h"
#include <stdlib.h>
#include <string.h>

/* Extents of one volume whose shifts differ by a multiple of this are equally aligned. */
constexpr uint64_t MAX_ALIGNMENT_BYTES = 64 * KIB;
constexpr char CHECKED_FILESYSTEMS[] = "ext2 ext3 ext4 xfs btrfs";
/* These targets move data only by whole chunks, of at least a page. */
constexpr char ALIGNMENT_PRESERVING_TARGETS[] =
	"cache mirror multipath raid snapshot snapshot-merge snapshot-origin thin thin-pool verity "
	"writecache";

struct layer *add_layer(struct layer *parent, const struct layer *layer)
{
	struct layer *copy = malloc(sizeof(*copy));
	if (!copy)
		return nullptr;
	*copy = *layer;
	copy->parent = parent;
	if (parent) {
		*(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) =
			copy;
		parent->last_child = copy;
	}
	return copy;
}

void free_layers(struct layer *root)
{
	for (struct layer *next; root; root = next) {
		next = root->next_sibling;
		free_layers(root->first_child);
		free(root);
	}
}

const struct layer *get_next_layer(const struct layer *layer)
{
	if (layer->first_child)
		return layer->first_child;
	while (layer && !layer->next_sibling)
		layer = layer->parent;
	return layer ? layer->next_sibling : nullptr;
}

/* Returns whether `extent` continues the last child of `parent`, with the same alignment. */
static bool is_redundant_extent(const struct layer *parent, const struct layer *extent)
{
	const struct layer *last = parent->last_child;
	return last && strcmp(last->name, extent->name) == 0 &&
	       (last->offset_bytes - last->volume_offset_bytes) % MAX_ALIGNMENT_BYTES ==
		       (extent->offset_bytes - extent->volume_offset_bytes) % MAX_ALIGNMENT_BYTES;
}

static void copy_contents(const struct contents *contents, struct layer *layer)
{
	const struct metadata *metadata = &contents->metadata;
	SET_TEXT(layer->contents, "%s", metadata->type);
	layer->unknown_contents_reason = contents->unchecked_reason;
	if (text_is_one_of(metadata->type, CHECKED_FILESYSTEMS))
		layer->block_bytes = metadata->block_bytes;
	else if (strcmp(metadata->type, "zfs_member") == 0)
		layer->zfs = metadata->zfs;
	else if (strstr(metadata->type, "_raid_member") && !metadata->volume_count &&
		 !contents->unchecked_reason)
		layer->unknown_contents_reason = UNCHECKED_INACTIVE; /* firmware RAID */
}

/* `node` is the device of `parent`, or nullptr if that is inactive too. */
static int add_inactive_layers(struct layer *parent, const struct topology_node *node,
			       const struct contents *contents)
{
	for (size_t i = 0; i < contents->metadata.volume_count; i++) {
		const struct inner_volume *volume = &contents->metadata.volumes[i];
		struct layer extent = {
			.type = volume->type,
			.location = parent->location,
			.size_bytes = volume->length_bytes,
			.sector_bytes =
				volume->sector_bytes ? volume->sector_bytes : parent->sector_bytes,
			.holds_no_data = volume->data == DATA_NONE,
			.offset_bytes = volume->offset_bytes,
			.volume_offset_bytes = volume->volume_offset_bytes,
		};
		SET_TEXT(extent.name, "%s", volume->name);
		if (node && is_volume_active(node, volume))
			continue;
		if (is_redundant_extent(parent, &extent)) {
			parent->last_child->size_bytes += extent.size_bytes;
			continue;
		}
		text_append(extent.location.inactive_path, sizeof(extent.location.inactive_path),
			    "%s%s", node ? "" : "/", volume->name);
		copy_contents(&contents->inner[i], &extent);
		struct layer *layer = add_layer(parent, &extent);
		if (!layer || add_inactive_layers(layer, nullptr, &contents->inner[i]) != 0)
			return -ENOMEM;
	}
	return 0;
}

static enum layer_type get_layer_type(const struct topology_node *node)
{
	static const enum layer_type VOLUME_TYPES[] = {
		[VOLUME_OTHER] = LAYER_OTHER, [VOLUME_LVM] = LAYER_LVM,
		[VOLUME_LUKS1] = LAYER_LUKS1, [VOLUME_LUKS2] = LAYER_LUKS2,
		[VOLUME_CRYPT] = LAYER_OTHER,
	};
	if (node->kind == NODE_PARTITION)
		return LAYER_PARTITION;
	if (node->lower.count == 0)
		return LAYER_DRIVE;
	if (node->kind == NODE_MD)
		return LAYER_MD;
	return text_starts_with(node->name, "bcache") ? LAYER_BCACHE
						      : VOLUME_TYPES[node->volume.kind];
}

/* A mounted filesystem reports its block size to any user. */
static void read_mounted_filesystem(const struct mount *mount, struct layer *layer)
{
	SET_TEXT(layer->contents, "%s", mount->type);
	struct os_handle *directory = nullptr;
	uint64_t mount_id = 0;
	bool is_checked = text_is_one_of(mount->type, CHECKED_FILESYSTEMS);
	/* Another filesystem may be mounted over it. */
	if (is_checked && os_open_directory(mount->path, &directory) == 0 &&
	    os_get_mount_id(directory, &mount_id) == 0 && mount_id == mount->id)
		layer->block_bytes = os_get_min_write_bytes(directory, mount->type);
	os_close_handle(directory);
	if (layer->block_bytes || !is_checked)
		layer->unknown_contents_reason = UNCHECKED_NONE;
}

static struct layer describe_node(const struct topology_node *node, const struct node_state *state)
{
	struct layer layer = { .type = get_layer_type(node),
			       .size_bytes = node->size_bytes,
			       .sector_bytes = node->logical_sector_bytes,
			       .is_repeat = state->has_layer,
			       .mount_path = state->mount ? state->mount->path : nullptr };
	bool is_mapped = node->kind == NODE_DEVICE_MAPPER;
	SET_TEXT(layer.name, "%s", is_mapped ? node->volume.name : node->name);
	SET_TEXT(layer.location.device, "/dev/%s%s", is_mapped ? "mapper/" : "", layer.name);
	const struct metadata *metadata = &state->contents.metadata;
	bool is_topmost = node->partitions.count == 0 && !has_active_upper(node);
	/* Beside its active volumes, unreadable LVM metadata may describe inactive ones. */
	if (is_topmost || metadata->volume_count > 0 || strcmp(metadata->type, "LVM2_member") == 0)
		copy_contents(&state->contents, &layer);
	enum unchecked_reason reason = layer.unknown_contents_reason;
	if (state->mount && (reason == UNCHECKED_NEEDS_ROOT || reason == UNCHECKED_AMBIGUOUS ||
			     reason == UNCHECKED_BUSY))
		read_mounted_filesystem(state->mount, &layer);
	return layer;
}

static int add_upper_layers(struct layer *parent, const struct topology_node *node,
			    struct node_state *states);

/* Adds `node`, with the offsets, the unknown_offset_reason and holds_no_data of `extent`. */
static int add_active_layer(struct layer *parent, const struct topology_node *node,
			    struct layer extent, struct node_state *states)
{
	struct layer description = describe_node(node, &states[node->index]);
	description.offset_bytes = extent.offset_bytes;
	description.volume_offset_bytes = extent.volume_offset_bytes;
	description.unknown_offset_reason = extent.unknown_offset_reason;
	description.holds_no_data = extent.holds_no_data;
	if (is_redundant_extent(parent, &description))
		return 0;
	struct layer *layer = add_layer(parent, &description);
	return layer ? add_upper_layers(layer, node, states) : -ENOMEM;
}

static int add_partition(struct layer *parent, const struct topology_node *partition,
			 struct node_state *states)
{
	if (topology_is_extended_partition(partition))
		return 0;
	/* Without the partition's type, its size still shows that it is only for boot code. */
	struct layer extent = { .offset_bytes = partition->start_bytes,
				.holds_no_data = partition->size_bytes < MIB };
	const struct metadata *table = &states[partition->disk->index].contents.metadata;
	for (size_t i = 0; i < table->volume_count; i++)
		if (table->volumes[i].offset_bytes == partition->start_bytes)
			extent.holds_no_data |= table->volumes[i].data == DATA_NONE;
	return add_active_layer(parent, partition, extent, states);
}

static int add_mapped_volume(struct layer *parent, const struct topology_node *lower,
			     const struct topology_node *volume, struct node_state *states)
{
	const struct segment_table *table = nullptr;
	int code = topology_get_table(volume, &table);
	struct layer extent = {};
	if (code) {
		extent.unknown_offset_reason =
			code == -EACCES ? UNCHECKED_NEEDS_ROOT : UNCHECKED_UNREADABLE;
		return add_active_layer(parent, volume, extent, states);
	}
	const struct layer *previous_child = parent->last_child;
	for (size_t i = 0; !code && i < table->count; i++) {
		extent.offset_bytes = table->segments[i].lower_offset_bytes;
		extent.volume_offset_bytes = table->segments[i].start_bytes;
		if (table->segments[i].lower_device_number == lower->device_number)
			code = add_active_layer(parent, volume, extent, states);
	}
	for (size_t i = 0; !code && i < table->stripe_count; i++) {
		extent.offset_bytes = table->stripes[i].lower_offset_bytes;
		extent.volume_offset_bytes = table->stripes[i].start_bytes;
		if (table->stripes[i].lower_device_number == lower->device_number)
			code = add_active_layer(parent, volume, extent, states);
	}
	if (code || parent->last_child != previous_child)
		return code;
	extent = (struct layer){};
	if (!text_is_one_of(table->segments[0].type, ALIGNMENT_PRESERVING_TARGETS))
		extent.unknown_offset_reason = UNCHECKED_UNSUPPORTED;
	return add_active_layer(parent, volume, extent, states);
}

static int add_holder(struct layer *parent, const struct topology_node *lower,
		      const struct topology_node *holder, struct node_state *states)
{
	if (holder->kind == NODE_DEVICE_MAPPER)
		return add_mapped_volume(parent, lower, holder, states);
	const struct contents *contents = &states[lower->index].contents;
	struct layer extent = {};
	if (holder->kind == NODE_MD) {
		if (os_get_md_data_offset(holder->name, lower->name, &extent.offset_bytes) != 0)
			extent.unknown_offset_reason = UNCHECKED_UNREADABLE;
	} else if (strcmp(contents->metadata.type, "bcache") != 0 || contents->unchecked_reason) {
		extent.unknown_offset_reason = contents->unchecked_reason
						       ? contents->unchecked_reason
						       : UNCHECKED_UNSUPPORTED;
	} else if (contents->metadata.volume_count > 0) { /* a cache device has none */
		extent.offset_bytes = contents->metadata.volumes[0].offset_bytes;
	}
	return add_active_layer(parent, holder, extent, states);
}

static int add_upper_layers(struct layer *parent, const struct topology_node *node,
			    struct node_state *states)
{
	struct node_state *state = &states[node->index];
	state->has_layer = true;
	int code = 0;
	for (size_t i = 0; !code && i < node->partitions.count; i++)
		if (is_in_scope(&states[node->partitions.items[i]->index]))
			code = add_partition(parent, node->partitions.items[i], states);
	for (size_t i = 0; !code && i < node->upper.count; i++) {
		const struct topology_node *holder = node->upper.items[i];
		if (is_in_scope(&states[holder->index]) && holder->size_bytes > 0)
			code = add_holder(parent, node, holder, states);
	}
	return code || !state->is_at_or_above_target
		       ? code
		       : add_inactive_layers(parent, node, &state->contents);
}

int build_layers(const struct topology_node *disk, struct node_state *states, struct layer **root)
{
	struct layer description = describe_node(disk, &states[disk->index]);
	*root = add_layer(nullptr, &description);
	return *root ? add_upper_layers(*root, disk, states) : -ENOMEM;
}
