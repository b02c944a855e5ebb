/* A block device as a target. */
#include "core/timings.h"
#include "io/direct_device.h"
#include "target/guard.h"
#include "target/internal.h"
#include "target/rejection.h"
#include <stdlib.h>
#include <string.h>

/* Excludes the first and last MiB, which hold partition tables and RAID and pool labels. */
static struct extent get_test_area(const struct target *target)
{
	if (target->length_bytes < 2 * MIB)
		return (struct extent){};
	return extent_trim(
		(struct extent){ MIB, target->start_bytes + MIB, target->length_bytes - 2 * MIB });
}

int disk_inspect(struct target *target, struct error *error)
{
	struct target_handles *handles = target->handles;
	handles->medium_id = os_get_medium_id(handles->path);
	handles->node = topology_find_by_name(&handles->topology, target->name);
	if (!handles->node || drive_identify(handles->node->disk, &target->drive) != 0)
		return reject_target(error, target, -ENXIO,
				     "truesector list shows this machine's drives.",
				     "there is no medium in it, or none that the kernel can use");
	target->start_bytes = handles->node->start_bytes;
	target->length_bytes = handles->node->size_bytes;
	target->logical_sector_bytes = target->drive.kernel.logical_sector_bytes;
	target->test_area_bytes = get_test_area(target).length_bytes;
	if (target->test_area_bytes == 0)
		return reject_target(
			error, target, -ERANGE, "Name a larger partition, or the whole drive.",
			"it is too small, because a test skips the first and last MiB");
	if (target->access != DEVICE_READ)
		return guard_claim_drive(target, error);
	guard_record_usage(target);
	return 0;
}

/* Returns whether `handle` has the position, size and medium that disk_inspect() recorded. */
static bool is_device_unchanged(const struct target *target, struct os_handle *handle)
{
	struct topology topology;
	(void)topology_scan(&topology); /* if it fails, no node is found */
	const struct topology_node *node = topology_find_by_name(&topology, target->name);
	bool is_unchanged = node && node->start_bytes == target->start_bytes &&
			    node->size_bytes == target->length_bytes &&
			    (target->access == DEVICE_READ || !node->is_read_only);
	topology_free(&topology);
	uint64_t medium_id = target->handles->medium_id;
	return is_unchanged && os_get_medium_id(handle) == medium_id &&
	       os_get_medium_id(target->handles->path) == medium_id;
}

static int open_for_direct_io(const struct target *target, struct os_handle **handle,
			      struct error *error)
{
	enum open_mode mode = target->access == DEVICE_READ ? OPEN_DIRECT_READ : OPEN_DIRECT_WRITE;
	int code = os_open_device(target->name, mode, handle);
	if (code)
		return reject_target(error, target, code, HINT_RETRY,
				     "/dev/%s cannot be opened: %s", target->name, strerror(-code));
	if (is_device_unchanged(target, *handle))
		return 0;
	os_close_handle(*handle);
	return reject_target(error, target, -ESTALE, HINT_RETRY,
			     "it has changed since it was inspected");
}

/* Reads one sector and returns whether the I/O counters recorded it. --rewrite is only safe while
 * they work, and they can be disabled. */
static bool verify_io_counters(struct device *device)
{
	void *sector = aligned_alloc(DEVICE_BUFFER_ALIGNMENT, MIB);
	if (!sector)
		return false;
	uint64_t end_bytes = device->regions->start_bytes + device->regions->length_bytes;
	(void)device->ops->read(device, sector, end_bytes - device->logical_sector_bytes,
				device->logical_sector_bytes);
	free(sector);
	struct device_external_io external_io;
	return device->ops->get_external_io(device, &external_io) != -ENOTSUP;
}

int disk_open(struct target *target, struct device **device, struct error *error)
{
	struct os_handle *handle = nullptr;
	int code = target->access == DEVICE_READ ? 0 : guard_recheck_drive(target, error);
	if (!code)
		code = open_for_direct_io(target, &handle, error);
	if (code)
		return code;
	struct extent test_area = get_test_area(target);
	code = direct_device_open(handle, target->drive.name, target->access,
				  target->logical_sector_bytes, &test_area, 1, device);
	if (code)
		return reject_target(error, target, code, HINT_RETRY, "%s", strerror(-code));
	if (target->access != DEVICE_REWRITE)
		return 0;
	direct_device_set_monitor(*device, target->handles->monitor);
	if (verify_io_counters(*device))
		return 0;
	(*device)->ops->close(*device);
	*device = nullptr;
	return reject_target(
		error, target, -ENOTSUP,
		"Enable I/O statistics (write 1 to the drive's queue/iostats under /sys/block) and "
		"run again.",
		"the kernel does not count its requests, so another program's write would not be "
		"detected");
}
