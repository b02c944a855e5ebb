/* Reading the metadata of every node in scope. Each read waits for a seek, so they overlap. */
#include "audit/internal.h"
#include "topology/usage.h"
#include "util/text.h"
#include <stdlib.h>
#include <string.h>

/* Limits on one device's inactive volumes, whose metadata could describe a cycle. */
constexpr unsigned MAX_INACTIVE_DEPTH = 8;
constexpr size_t MAX_INACTIVE_VOLUMES = 2 * METADATA_MAX_VOLUMES;
constexpr uint64_t MAX_TOTAL_TEXT_BYTES = 64 * MIB;

struct scan {
	const struct topology *topology;
	struct node_state *states;
};

bool is_volume_active(const struct topology_node *node, const struct inner_volume *volume)
{
	if (volume->type != LAYER_LVM)
		return node->partitions.count > 0 || has_active_upper(node);
	size_t name_length = strlen(volume->name);
	for (size_t i = 0; i < node->upper.count; i++) {
		/* Any other holder, such as multipath, presents the whole physical volume. */
		if (node->upper.items[i]->volume.kind != VOLUME_LVM)
			return true;
		const char *name = node->upper.items[i]->volume.name;
		/* LVM appends a suffix such as "-real" to the lower device of a snapshot. */
		if (text_starts_with(name, volume->name) &&
		    (!name[name_length] ||
		     (name[name_length] == '-' && name[name_length + 1] != '-')))
			return true;
	}
	return false;
}

static enum unchecked_reason get_reason_for_error(int code)
{
	switch (-code) {
	case 0:
		return UNCHECKED_NONE;
	case EACCES:
	case EPERM:
		return UNCHECKED_NEEDS_ROOT;
	case EEXIST:
		return UNCHECKED_AMBIGUOUS;
	case EBADMSG:
	case E2BIG:
		return UNCHECKED_DAMAGED;
	default:
		return UNCHECKED_UNREADABLE;
	}
}

/* `node` is nullptr if `range` is an inactive volume. Subtracts from *remaining_count. */
static void read_contents(const struct metadata_range *range, const struct topology_node *node,
			  unsigned depth, size_t *remaining_count, struct contents *contents)
{
	struct metadata *metadata = &contents->metadata;
	int code = metadata_read(range, metadata);
	size_t count = metadata->volume_count;
	if (!code && count > 0 && (depth == MAX_INACTIVE_DEPTH || count > *remaining_count))
		code = -E2BIG;
	if (!code && count > 0) {
		contents->inner = calloc(count, sizeof(*contents));
		code = contents->inner ? 0 : -ENOMEM;
	}
	contents->unchecked_reason = get_reason_for_error(code);
	if (code) {
		metadata->volume_count = 0;
		return;
	}
	*remaining_count -= metadata->volume_count;
	for (size_t i = 0; i < metadata->volume_count; i++) {
		const struct inner_volume *volume = &metadata->volumes[i];
		const struct metadata_range inner_range = {
			.device = range->device,
			.start_bytes = range->start_bytes + volume->offset_bytes,
			.length_bytes = volume->length_bytes,
			.remaining_text_bytes = range->remaining_text_bytes,
		};
		if (volume->data == DATA_ENCRYPTED)
			contents->inner[i].unchecked_reason = UNCHECKED_LOCKED;
		else if (volume->data == DATA_STRIPED)
			contents->inner[i].unchecked_reason = UNCHECKED_INACTIVE;
		else if (volume->data == DATA_READABLE && !(node && is_volume_active(node, volume)))
			read_contents(&inner_range, nullptr, depth + 1, remaining_count,
				      &contents->inner[i]);
	}
}

void free_contents(struct contents *contents)
{
	for (size_t i = 0; contents->inner && i < contents->metadata.volume_count; i++)
		free_contents(&contents->inner[i]);
	free(contents->inner);
	free(contents->metadata.volumes);
}

/* Returns why reading `node` could wake a drive, block or disturb a test, or UNCHECKED_NONE. */
static enum unchecked_reason find_read_obstacle(const struct topology_node *node,
						const struct node_state *states)
{
	const struct topology_node *disk = node->disk;
	if (disk->volume.is_suspended)
		return UNCHECKED_SUSPENDED;
	for (size_t i = 0; i < disk->lower.count; i++) {
		enum unchecked_reason reason = find_read_obstacle(disk->lower.items[i], states);
		if (reason)
			return reason;
	}
	const struct node_state *state = &states[disk->index];
	if (state->is_locked)
		return UNCHECKED_BUSY;
	if (disk->lower.count > 0 || state->is_named || state->power == POWER_ACTIVE)
		return UNCHECKED_NONE;
	if (state->power == POWER_STANDBY)
		return UNCHECKED_STANDBY;
	return os_is_root() ? UNCHECKED_POWER_UNKNOWN : UNCHECKED_NEEDS_ROOT;
}

static void read_node_contents(void *context, size_t index)
{
	const struct scan *scan = context;
	const struct topology_node *node = scan->topology->nodes.items[index];
	struct contents *contents = &scan->states[index].contents;
	if (!is_in_scope(&scan->states[index]) || node->size_bytes == 0 || node->volume.is_internal)
		return;
	contents->unchecked_reason = find_read_obstacle(node, scan->states);
	if (contents->unchecked_reason)
		return;
	uint64_t remaining_text_bytes = MAX_TOTAL_TEXT_BYTES;
	struct metadata_range range = { .length_bytes = node->size_bytes,
					.has_partitions = node->partitions.count > 0,
					.is_in_use =
						node->upper.count > 0 || scan->states[index].mount,
					.remaining_text_bytes = &remaining_text_bytes };
	int code = os_open_device(node->name, OPEN_READ, &range.device);
	contents->unchecked_reason = get_reason_for_error(code);
	size_t remaining_count = MAX_INACTIVE_VOLUMES;
	if (!code)
		read_contents(&range, node, 0, &remaining_count, contents);
	os_close_handle(range.device);
}

static void request_power_states(const struct topology_node *node, struct node_state *states)
{
	const struct topology_node *disk = node->disk;
	if (states[disk->index].needs_power_state)
		return;
	states[disk->index].needs_power_state = true;
	for (size_t i = 0; i < disk->lower.count; i++)
		request_power_states(disk->lower.items[i], states);
}

static void read_drive_state(void *context, size_t index)
{
	const struct scan *scan = context;
	struct node_state *state = &scan->states[index];
	const struct topology_node *disk = scan->topology->nodes.items[index];
	if (!state->needs_power_state)
		return;
	state->is_locked = os_is_drive_under_test(disk->name);
	if (state->is_locked)
		return;
	if (!state->is_named)
		state->power = os_get_power_state(disk->name);
	if (disk->size_bytes > 0 && (state->is_named || state->power == POWER_ACTIVE))
		state->is_locked = usage_is_drive_locked(disk->name);
}

void read_node_states(const struct topology *topology, struct node_state *states)
{
	struct scan scan = { topology, states };
	for (size_t i = 0; i < topology->nodes.count; i++)
		if (is_in_scope(&states[i]))
			request_power_states(topology->nodes.items[i], states);
	os_run_concurrently(read_drive_state, &scan, topology->nodes.count);
	os_run_concurrently(read_node_contents, &scan, topology->nodes.count);
}
