/* Graph queries on a synthetic topology. tests/guest covers scanning real devices. */
#include "core/timings.h"
#include "topology/backend.h"
#include "util/text.h"
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

constexpr uint64_t PARTITION_START_BYTES = 63 * 512;

static struct topology topology;

static struct topology_node *add_node(const char *name, enum node_kind kind,
				      struct topology_node *disk, uint64_t size_bytes)
{
	struct topology_node *node = topology_add_node(&topology, name, kind, disk);
	assert_non_null(node);
	node->device_number = 1000 - topology.nodes.count;
	node->size_bytes = size_bytes;
	return node;
}

/* Fills the table cache, so that the kernel is not queried. */
static void set_table(struct topology_node *volume, const struct segment *segments, size_t count)
{
	struct segment *copy = calloc(count, sizeof(*copy));
	assert_non_null(copy);
	memcpy(copy, segments, count * sizeof(*copy));
	volume->volume.cached_table = (struct segment_table){ .segments = copy, .count = count };
}

/* "crypt" is on "volume", which has two linear segments on "disk2p1" and then a thin one. "array"
 * is on "disk10" and on a device that the scan missed. No name is that of a real device. */
static int create_topology(void **)
{
	struct topology_node *array = add_node("array", NODE_MD, nullptr, GIB);
	add_node("disk10", NODE_DISK, nullptr, GIB);
	struct topology_node *disk = add_node("disk2", NODE_DISK, nullptr, GIB);
	struct topology_node *partition = add_node("disk2p1", NODE_PARTITION, disk, 900 * MIB);
	partition->start_bytes = PARTITION_START_BYTES;
	struct topology_node *volume = add_node("volume", NODE_DEVICE_MAPPER, nullptr, 300 * MIB);
	const struct segment segments[] = {
		{ "linear", 0, 100 * MIB, partition->device_number, 500 * MIB },
		{ "linear", 100 * MIB, 100 * MIB, partition->device_number, MIB },
		{ "thin", 200 * MIB, 100 * MIB, 0, 0 },
	};
	set_table(volume, segments, ARRAY_LENGTH(segments));
	struct topology_node *crypt = add_node("crypt", NODE_DEVICE_MAPPER, nullptr, 284 * MIB);
	set_table(crypt,
		  &(struct segment){ "crypt", 0, 284 * MIB, volume->device_number, 16 * MIB }, 1);
	topology_build_index(&topology);
	return topology_add_edge(&topology, volume, "disk2p1") ||
	       topology_add_edge(&topology, crypt, "volume") ||
	       topology_add_edge(&topology, array, "disk10") ||
	       topology_add_edge(&topology, array, "missing");
}

static int free_topology(void **)
{
	topology_free(&topology);
	return 0;
}

static void test_nodes_are_sorted_and_indexed(void **)
{
	static const char *const expected[] = { "array",   "crypt",  "disk2",
						"disk2p1", "disk10", "volume" };
	assert_int_equal(topology.nodes.count, ARRAY_LENGTH(expected));
	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++) {
		const struct topology_node *node = topology.nodes.items[i];
		assert_ptr_equal(topology_find_by_name(&topology, expected[i]), node);
		assert_ptr_equal(topology_find_by_number(&topology, node->device_number), node);
	}
	assert_null(topology_find_by_name(&topology, "missing"));
}

static void test_map_offset_accumulates_offsets_of_all_layers(void **)
{
	static const struct {
		uint64_t offset_bytes;
		const char *disk_name;
		uint64_t mapped_offset_bytes;
		uint64_t length_bytes;
	} cases[] = {
		{ 0, "disk2", PARTITION_START_BYTES + 516 * MIB, 84 * MIB },
		{ 84 * MIB - 512, "disk2", PARTITION_START_BYTES + 600 * MIB - 512, 512 },
		{ 84 * MIB, "disk2", PARTITION_START_BYTES + MIB, 100 * MIB },
		{ 184 * MIB, "volume", 200 * MIB, 100 * MIB },
	};
	const struct topology_node *crypt = topology_find_by_name(&topology, "crypt");
	struct mapped_range range;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		assert_int_equal(
			topology_map_offset(&topology, crypt, cases[i].offset_bytes, &range), 0);
		assert_string_equal(range.disk->name, cases[i].disk_name);
		assert_int_equal(range.offset_bytes, cases[i].mapped_offset_bytes);
		assert_int_equal(range.length_bytes, cases[i].length_bytes);
	}
	assert_string_equal(range.segment_type, "thin");
	assert_int_equal(topology_map_offset(&topology, crypt, 284 * MIB, &range), -ENODEV);
}

static void test_access_paths_include_every_lower_layer(void **)
{
	static const char *const expected[] = { "crypt", "volume", "disk2p1", "disk2" };
	struct access_paths paths = access_paths_collect(&topology, "crypt");
	assert_false(paths.is_incomplete);
	assert_int_equal(paths.count, ARRAY_LENGTH(expected));
	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++) {
		assert_string_equal(paths.items[i].name, expected[i]);
		assert_int_equal(paths.items[i].role, i == 0 ? PATH_PRIMARY : PATH_BACKING);
	}
	free(paths.items);
}

static void test_incomplete_topology_is_never_idle(void **)
{
	static const char *const names[] = { "array", "missing" };
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		struct access_paths paths = access_paths_collect(&topology, names[i]);
		struct drive_usage usage = usage_find_on_paths(&topology, &paths);
		free(paths.items);
		assert_int_equal(usage.kind, USAGE_UNKNOWN);
		assert_string_equal(usage.text, "what it is built on cannot be checked");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_nodes_are_sorted_and_indexed),
		cmocka_unit_test(test_map_offset_accumulates_offsets_of_all_layers),
		cmocka_unit_test(test_access_paths_include_every_lower_layer),
		cmocka_unit_test(test_incomplete_topology_is_never_idle),
	};
	return cmocka_run_group_tests(tests, create_topology, free_topology);
}
