/* Synthetic images: Linux does not allow overlapping partitions, and has no mkfs for some types. */
#include "core/timings.h"
#include "identify/identity.h"
#include "os/posix/handle.h"
#include "target/contents.h"
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static struct error error;

/* The target is sda1, from 1 MiB to 9 MiB. */
static int check_with_other_partition(uint64_t other_start_bytes, enum device_access access)
{
	static struct target target;
	target = (struct target){ .path = "/dev/sda1",
				  .name = "sda1",
				  .access = access,
				  .start_bytes = MIB,
				  .length_bytes = 8 * MIB };
	identity_init(&target.drive, "sda",
		      &(struct drive_kernel_view){ .capacity_bytes = 16 * MIB });
	assert_true(identity_add_partition(&target.drive, "sda1", MIB, 8 * MIB));
	assert_true(identity_add_partition(&target.drive, "sda5", other_start_bytes, 2 * MIB));
	int fd = memfd_create("drive", 0);
	assert_int_equal(ftruncate(fd, 16 * MIB), 0);
	int code = contents_check(&target, &(struct os_handle){ fd }, &error);
	close(fd);
	return code;
}

static void test_destroy_rejects_overlapping_partition(void **)
{
	assert_int_equal(check_with_other_partition(9 * MIB, DEVICE_DESTROY), 0);
	assert_int_equal(check_with_other_partition(4 * MIB, DEVICE_REWRITE), 0);
	assert_int_equal(check_with_other_partition(4 * MIB, DEVICE_DESTROY), -EBUSY);
	assert_int_equal(check_with_other_partition(9 * MIB - 512, DEVICE_DESTROY), -EBUSY);
	assert_non_null(strstr(error.message, "it overlaps /dev/sda5"));
}

/* Checks a blank drive that has data_bytes of `data` at offset_bytes. */
static int check_with_data(uint64_t offset_bytes, const void *data, size_t data_bytes,
			   enum device_access access)
{
	static struct target target;
	target = (struct target){
		.path = "/dev/sda", .name = "sda", .access = access, .length_bytes = 16 * MIB
	};
	identity_init(&target.drive, "sda",
		      &(struct drive_kernel_view){ .capacity_bytes = 16 * MIB });
	int fd = memfd_create("drive", 0);
	assert_int_equal(ftruncate(fd, 16 * MIB), 0);
	assert_int_equal(pwrite(fd, data, data_bytes, (off_t)offset_bytes), data_bytes);
	int code = contents_check(&target, &(struct os_handle){ fd }, &error);
	close(fd);
	return code;
}

static void test_signature_class_decides_which_writes_are_rejected(void **)
{
	static const struct {
		const char *type;
		uint64_t offset_bytes;
		const char *magic;
		int rewrite_code;
		int destroy_code;
	} cases[] = {
		{ "oracleasm", 32, "ORCLDISK", -EBUSY, -EBUSY },
		{ "VMFS", 2 * MIB, "\x5e\xf1\xab\x2f", -EBUSY, -EBUSY },
		{ "VMFS_volume_member", MIB, "\x0d\xd0\x01\xc0", -EBUSY, -EBUSY },
		{ "ceph_bluestore", 0, "bluestore block device", 0, -EBUSY },
		{ "DM_snapshot_cow", 0, "SnAp", 0, -EBUSY },
		{ "vdo", 0, "dmvdo001", 0, -EBUSY },
		{ "swap", 4086, "SWAP-SPACE", 0, 0 },
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const char *magic = cases[i].magic;
		assert_int_equal(check_with_data(cases[i].offset_bytes, magic, strlen(magic),
						 DEVICE_REWRITE),
				 cases[i].rewrite_code);
		assert_int_equal(check_with_data(cases[i].offset_bytes, magic, strlen(magic),
						 DEVICE_DESTROY),
				 cases[i].destroy_code);
		assert_true(!cases[i].destroy_code || strstr(error.message, cases[i].type));
	}
}

static void test_destroy_rejects_only_multi_device_bcachefs(void **)
{
	uint8_t superblock[128] = { [24] = 0xc6, 0x85, 0x73, 0xf6, 0x66, 0xce, 0x90, 0xa9,     0xd9,
				    0x6a,	 0x60, 0xcf, 0x80, 0x3d, 0xf7, 0xef, [123] = 1 };
	assert_int_equal(check_with_data(4 * KIB, superblock, sizeof(superblock), DEVICE_DESTROY),
			 0);
	superblock[123] = 2;
	assert_int_equal(check_with_data(4 * KIB, superblock, sizeof(superblock), DEVICE_REWRITE),
			 0);
	assert_int_equal(check_with_data(4 * KIB, superblock, sizeof(superblock), DEVICE_DESTROY),
			 -EBUSY);
	assert_non_null(strstr(error.message, "bcachefs"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_destroy_rejects_overlapping_partition),
		cmocka_unit_test(test_signature_class_decides_which_writes_are_rejected),
		cmocka_unit_test(test_destroy_rejects_only_multi_device_bcachefs),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
