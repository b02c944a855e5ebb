/* device.h: the interface to a test target: a drive, a scratch file on one, or a simulated drive.
 * Offsets are always the drive's own, whatever partition, volume or file lies in between.
 * Each int function returns 0 or a negative errno. Nothing here prints or exits. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "os/queue.h"

constexpr size_t DEVICE_BUFFER_ALIGNMENT = 4096;

enum device_access : unsigned {
	DEVICE_READ,	/* writes fail with -EROFS */
	DEVICE_SCRATCH, /* a scratch file: test data may be written anywhere in the regions */
	DEVICE_REWRITE, /* the caller may write only data that it has read from the same offset */
	DEVICE_DESTROY, /* test data may be written anywhere in the regions */
};

/* Contiguous on the drive. Start and length are multiples of 1 MiB. */
struct device_region {
	uint64_t start_bytes;
	uint64_t length_bytes;
};

/* The I/O of other programs on the whole drive since it was opened. */
struct device_external_io {
	uint64_t read_bytes;
	uint64_t written_bytes;
};

struct device;

struct device_ops {
	/* Direct I/O. -EINVAL unless the range is whole logical sectors in one region; -EIO on a
	 * short transfer. */
	int (*read)(struct device *device, void *data, uint64_t offset_bytes,
		    uint32_t length_bytes);
	int (*write)(struct device *device, const void *data, uint64_t offset_bytes,
		     uint32_t length_bytes);
	/* Returns once the drive has emptied its write cache. */
	int (*flush)(struct device *device);
	/* Monotonic. A simulated drive has a virtual clock. */
	uint64_t (*get_time_ns)(struct device *device);
	/* The kernel's counters minus this process's requests; -ENOTSUP if there are none. Under
	 * DEVICE_REWRITE, -EBUSY once another program has opened the drive for writing, and -ESTALE
	 * once the machine has been suspended. */
	int (*get_external_io)(struct device *device, struct device_external_io *external_io);
	void (*close)(struct device *device);

	/* Queued I/O, as in os/queue.h, with the bounds of read() and write(). A device has at most
	 * one queue open, and no other operation but get_time_ns() is called while requests are in
	 * flight. A write queue fails with -EROFS unless test data may be written. */
	int (*open_queue)(struct device *device, const struct queue_config *config);
	int (*submit)(struct device *device, uint32_t slot, uint64_t offset_bytes);
	/* Returns the number of completions. Each result is 0 or a negative errno. */
	int (*wait)(struct device *device, struct queue_completion *completions);
	void (*close_queue)(struct device *device);
};

struct device {
	const struct device_ops *ops;
	enum device_access access;
	uint32_t logical_sector_bytes;
	/* In ascending order. They never include the first or last MiB of what was opened. */
	const struct device_region *regions;
	size_t region_count;
	/* Of a scratch file: the regions end with this much that is allocated but not written. It
	 * serves only to evict a large cache. */
	uint64_t reserve_bytes;
};
