/* direct_device.h: a struct device that performs direct I/O on a device or file. */
#pragma once
#include "io/device.h"
#include "os/block.h"
#include "topology/monitor.h"

/* A range that is contiguous both in the opened device or file and on the drive. */
struct extent {
	uint64_t file_bytes;  /* offset in the device or file */
	uint64_t drive_bytes; /* offset on the drive */
	uint64_t length_bytes;
};

/* Shrinks `extent` to MiB boundaries of the drive. The result may be empty. */
[[nodiscard]] struct extent extent_trim(struct extent extent);

/* `drive_name` selects the I/O counters. `extents` must be trimmed, non-empty, and in ascending
 * order on the drive. Takes ownership of `handle`, even on failure. Returns 0 or -ENOMEM. */
[[nodiscard]] int direct_device_open(struct os_handle *handle, const char *drive_name,
				     enum device_access access, uint32_t logical_sector_bytes,
				     const struct extent *extents, size_t extent_count,
				     struct device **device);

/* Makes get_external_io() also fail when `monitor` does. The caller keeps ownership of it. */
void direct_device_set_monitor(struct device *device, struct drive_monitor *monitor);
