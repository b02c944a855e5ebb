/* Tracing an offset down through the layers of the graph. */
#include "core/timings.h"
#include "topology/backend.h"
#include <errno.h>
#include <stdlib.h>

constexpr uint64_t LUKS1_DEFAULT_HEADER_BYTES = 2 * MIB;
constexpr uint64_t LUKS2_DEFAULT_HEADER_BYTES = 16 * MIB;

/* Only root may read a table. But if a LUKS volume is smaller than its only lower device by exactly
 * the default header size, its data can only start directly after that header. */
static int infer_luks_table(const struct topology_node *node, struct segment_table *table)
{
	enum volume_kind kind = node->volume.kind;
	if ((kind != VOLUME_LUKS1 && kind != VOLUME_LUKS2) || node->lower.count != 1)
		return -EACCES;
	uint64_t header_bytes =
		kind == VOLUME_LUKS1 ? LUKS1_DEFAULT_HEADER_BYTES : LUKS2_DEFAULT_HEADER_BYTES;
	const struct topology_node *lower = node->lower.items[0];
	if (lower->size_bytes != node->size_bytes + header_bytes)
		return -EACCES;
	struct segment *segment = malloc(sizeof(*segment));
	if (!segment)
		return -ENOMEM;
	*segment = (struct segment){ .type = "crypt",
				     .length_bytes = node->size_bytes,
				     .lower_device_number = lower->device_number,
				     .lower_offset_bytes = header_bytes };
	*table = (struct segment_table){ .segments = segment, .count = 1 };
	return 0;
}

int topology_get_table(const struct topology_node *node, const struct segment_table **table)
{
	/* Nodes are on the heap, so the cast is valid. Only this function writes the cache. */
	auto cache = (struct segment_table *)&node->volume.cached_table;
	*table = cache;
	if (cache->segments)
		return 0;
	int code = os_read_segment_table(node, cache);
	if (code) {
		free(cache->segments);
		free(cache->stripes);
		*cache = (struct segment_table){};
	}
	return code == -EACCES ? infer_luks_table(node, cache) : code;
}

static int compare_offset_to_segment(const void *key, const void *item)
{
	uint64_t offset_bytes = *(const uint64_t *)key;
	const struct segment *segment = item;
	if (offset_bytes < segment->start_bytes)
		return -1;
	return offset_bytes - segment->start_bytes >= segment->length_bytes;
}

static void limit_length(struct mapped_range *range, uint64_t max_length_bytes)
{
	if (range->length_bytes > max_length_bytes)
		range->length_bytes = max_length_bytes;
}

/* The two map_through functions translate *range from range->disk to the device below it, and set
 * *lower_number. They leave both unchanged if there is no linear mapping. */
static int map_through_volume(struct mapped_range *range, uint64_t *lower_number)
{
	const struct segment_table *table = nullptr;
	int code = topology_get_table(range->disk, &table);
	if (code)
		return code;
	const struct segment *segment =
		table->count ? bsearch(&range->offset_bytes, table->segments, table->count,
				       sizeof(*segment), compare_offset_to_segment)
			     : nullptr;
	if (!segment)
		return -ERANGE;
	uint64_t relative_bytes = range->offset_bytes - segment->start_bytes;
	limit_length(range, segment->length_bytes - relative_bytes);
	range->segment_type = segment->type;
	*lower_number = segment->lower_device_number;
	if (*lower_number)
		range->offset_bytes = segment->lower_offset_bytes + relative_bytes;
	return 0;
}

static void map_through_loop(struct mapped_range *range, uint64_t *lower_number)
{
	const struct topology_node *loop = range->disk;
	struct file_id backing = {};
	if (os_get_loop_backing(loop->name, &backing) != 0 || backing.type != OS_FILE_BLOCK_DEVICE)
		return;
	if (!loop->loop.is_direct_io && !range->buffered_loop)
		range->buffered_loop = loop;
	range->offset_bytes += loop->loop.offset_bytes;
	*lower_number = backing.device_number;
}

int topology_map_offset(const struct topology *topology, const struct topology_node *node,
			uint64_t offset_bytes, struct mapped_range *range)
{
	*range = (struct mapped_range){ .offset_bytes = offset_bytes, .length_bytes = UINT64_MAX };
	/* A path through more layers than there are nodes would be a cycle. */
	for (size_t depth = 0; depth < topology->nodes.count; depth++) {
		if (!node || range->offset_bytes >= node->size_bytes)
			break;
		limit_length(range, node->size_bytes - range->offset_bytes);
		range->offset_bytes += node->start_bytes;
		range->disk = node->disk;
		uint64_t lower_number = 0;
		int code = 0;
		if (range->disk->kind == NODE_DEVICE_MAPPER)
			code = map_through_volume(range, &lower_number);
		else if (range->disk->kind == NODE_LOOP)
			map_through_loop(range, &lower_number);
		if (!lower_number)
			return code;
		node = topology_find_by_number(topology, lower_number);
	}
	return -ENODEV;
}
