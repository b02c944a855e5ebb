/* The device must keep every request inside the regions, whatever its caller passes. */
#include "core/timings.h"
#include "io/direct_device.h"
#include "os/posix/handle.h"
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static const uint8_t sectors[1024] = { 42 };

/* The file holds the drive's MiB 20 and then its MiB 10. */
static struct device *open_two_extents(enum device_access access, int *fd)
{
	const struct extent extents[] = { { MIB, 10 * MIB, MIB }, { 0, 20 * MIB, MIB } };
	struct device *device = nullptr;
	*fd = memfd_create("test_area", 0);
	struct os_handle *handle = nullptr;
	assert_int_equal(wrap_descriptor(*fd, &handle), 0);
	assert_int_equal(
		direct_device_open(handle, "no such drive", access, 512, extents, 2, &device), 0);
	return device;
}

static void test_device_maps_drive_offsets_to_file_offsets(void **)
{
	int fd = -1;
	struct device *device = open_two_extents(DEVICE_SCRATCH, &fd);
	assert_int_equal(device->ops->write(device, sectors, 10 * MIB + 512, 512), 0);
	assert_int_equal(device->ops->write(device, sectors, 21 * MIB - 512, 512), 0);
	uint8_t buffer[1024] = {};
	assert_int_equal(pread(fd, buffer, 1, MIB + 512) + pread(fd, buffer + 1, 1, MIB - 512), 2);
	assert_true(buffer[0] == 42 && buffer[1] == 42);
	/* The file ends in the middle of this request. */
	assert_int_equal(device->ops->read(device, buffer, 10 * MIB + 512, 1024), -EIO);
	struct device_external_io external_io;
	assert_int_equal(device->ops->get_external_io(device, &external_io), -ENOTSUP);
	device->ops->close(device);
}

static void test_device_rejects_request_outside_regions(void **)
{
	static const uint64_t requests[][2] = {
		{ 0, 512 },
		{ 10 * MIB - 512, 1024 },
		{ 11 * MIB - 512, 1024 },
		{ 11 * MIB, 512 },
		{ 21 * MIB, 512 },
		{ UINT64_MAX - 511, 1024 },
		{ 10 * MIB + 1, 512 },
		{ 10 * MIB, 100 },
	};
	int fd = -1;
	struct device *device = open_two_extents(DEVICE_DESTROY, &fd);
	for (size_t i = 0; i < sizeof(requests) / sizeof(*requests); i++)
		assert_int_equal(
			device->ops->write(device, sectors, requests[i][0], requests[i][1]),
			-EINVAL);
	assert_int_equal(lseek(fd, 0, SEEK_END), 0);
	device->ops->close(device);
}

static void test_read_only_device_rejects_write(void **)
{
	int fd = -1;
	struct device *device = open_two_extents(DEVICE_READ, &fd);
	assert_int_equal(device->ops->write(device, sectors, 10 * MIB, 512), -EROFS);
	assert_int_equal(lseek(fd, 0, SEEK_END), 0);
	device->ops->close(device);
}

static void test_extent_trim_aligns_to_drive_offsets(void **)
{
	struct extent extent = extent_trim((struct extent){ 0, 32256, 3 * MIB });
	assert_int_equal(extent.file_bytes, MIB - 32256);
	assert_int_equal(extent.drive_bytes, MIB);
	assert_int_equal(extent.length_bytes, 2 * MIB);
	assert_int_equal(extent_trim((struct extent){ 0, 512, 4096 }).length_bytes, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_device_maps_drive_offsets_to_file_offsets),
		cmocka_unit_test(test_device_rejects_request_outside_regions),
		cmocka_unit_test(test_read_only_device_rejects_write),
		cmocka_unit_test(test_extent_trim_aligns_to_drive_offsets),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
