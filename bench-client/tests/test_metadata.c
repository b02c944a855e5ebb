/* metadata_read() on images that are made from the fuzzer's seeds. */
#include "core/timings.h"
#include "metadata/decoders.h"
#include "tests/support/image_file.h"
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static const char ZFS_SEED[] = "tests/seeds/metadata/zfs";

/* Concatenates the seeds as overlays: each supplies the bytes past the end of the previous one. */
static struct metadata_range make_seed_range(const char *first_path, const char *second_path)
{
	uint8_t image[32 * KIB] = {};
	const char *paths[] = { first_path, second_path };
	size_t image_bytes = 0;
	for (size_t i = 0; i < 2 && paths[i]; i++) {
		FILE *file = fopen(paths[i], "rb");
		if (!file)
			abort(); /* To clang-tidy, a failed assertion returns. */
		assert_int_equal(fseek(file, (long)image_bytes, SEEK_SET), 0);
		image_bytes += fread(image + image_bytes, 1, sizeof(image) - image_bytes, file);
		assert_int_equal(fclose(file), 0);
	}
	return make_image_range(image, image_bytes, 64 * MIB);
}

static int read_without_volumes(const struct metadata_range *range, struct metadata *metadata)
{
	int code = metadata_read(range, metadata);
	free(metadata->volumes);
	metadata->volumes = nullptr;
	return code;
}

static void test_pool_label_precedes_superblock_of_unassembled_array(void **)
{
	struct metadata metadata;
	struct metadata_range range = make_seed_range("tests/seeds/metadata/md", nullptr);
	assert_int_equal(read_without_volumes(&range, &metadata), 0);
	assert_string_equal(metadata.type, "linux_raid_member");

	range = make_seed_range("tests/seeds/metadata/md", ZFS_SEED);
	assert_int_equal(read_without_volumes(&range, &metadata), -EEXIST);
	assert_string_equal(metadata.type, "zfs_member");
	assert_string_equal(metadata.zfs.pool_name, "tank");
	assert_int_not_equal(metadata.zfs.ashift, 0);

	range.is_in_use = true;
	assert_int_equal(read_without_volumes(&range, &metadata), 0);
	assert_string_equal(metadata.type, "linux_raid_member");
}

static void write_image_bytes(const struct metadata_range *range, uint64_t offset_bytes,
			      const void *data, size_t data_bytes)
{
	assert_int_equal(os_write_at(range->device, data, data_bytes, offset_bytes), data_bytes);
}

static void test_first_pool_label_conflicts_with_any_superblock_unless_destroyed(void **)
{
	constexpr uint64_t STATE_OFFSET_BYTES = 0x4073; /* the low byte, in the seed */
	static const struct {
		uint8_t state;
		int expected_code;
	} cases[] = { { 0, -EEXIST }, { 1, -EEXIST }, { 2, 0 } }; /* active, exported, destroyed */
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		for (int is_md = 0; is_md < 2; is_md++) {
			struct metadata metadata;
			struct metadata_range range =
				is_md ? make_seed_range("tests/seeds/metadata/md", ZFS_SEED)
				      : make_seed_range(ZFS_SEED, nullptr);
			if (!is_md)
				write_image_bytes(&range, 4086, "SWAP-SPACE", 10);
			write_image_bytes(&range, STATE_OFFSET_BYTES, &cases[i].state, 1);
			assert_int_equal(read_without_volumes(&range, &metadata),
					 cases[i].expected_code);
			const char *superblock_type = is_md ? "linux_raid_member" : "swap";
			assert_string_equal(metadata.type, cases[i].expected_code
								   ? "zfs_member"
								   : superblock_type);
		}
	}
}

/* The seed is the label of the first disk of a pool's only mirror. */
static void test_pool_is_complete_only_with_every_leaf_of_every_vdev(void **)
{
	constexpr uint64_t SECOND_GUID_OFFSET_BYTES = 0x4430;
	struct metadata_range range = make_seed_range(ZFS_SEED, nullptr);
	struct zfs_label labels[3];
	assert_int_equal(metadata_read_zfs_label(&range, &labels[0]), 0);
	labels[1] = labels[2] = labels[0];
	assert_false(zfs_labels_cover_pool(labels, 0));
	assert_false(zfs_labels_cover_pool(labels, 2)); /* two paths to one disk */

	uint8_t guid[8];
	assert_int_equal(read_range_bytes(&range, SECOND_GUID_OFFSET_BYTES, guid, 8), 0);
	labels[2].guid = decode_big_endian(guid, 8);
	assert_true(zfs_labels_cover_pool(labels, 3));

	labels[2].vdev_count = 2;
	assert_false(zfs_labels_cover_pool(labels, 3));
}

static void test_repeated_reads_share_the_text_limit(void **)
{
	const char *paths[] = { "tests/seeds/metadata/lvm", "tests/seeds/metadata/luks2" };
	for (size_t i = 0; i < sizeof(paths) / sizeof(*paths); i++) {
		struct metadata metadata;
		struct metadata_range range = make_seed_range(paths[i], nullptr);
		uint64_t remaining_bytes = MIB;
		range.remaining_text_bytes = &remaining_bytes;
		assert_int_equal(read_without_volumes(&range, &metadata), 0);
		remaining_bytes = MIB - remaining_bytes; /* the cost of exactly one read */
		assert_int_equal(read_without_volumes(&range, &metadata), 0);
		assert_int_equal(read_without_volumes(&range, &metadata), -E2BIG);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_pool_label_precedes_superblock_of_unassembled_array),
		cmocka_unit_test(
			test_first_pool_label_conflicts_with_any_superblock_unless_destroyed),
		cmocka_unit_test(test_pool_is_complete_only_with_every_leaf_of_every_vdev),
		cmocka_unit_test(test_repeated_reads_share_the_text_limit),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
