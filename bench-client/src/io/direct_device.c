#include "io/direct_device.h"
#include "core/timings.h"
#include "os/os.h"
#include "util/text.h"
#include <errno.h>
#include <stdlib.h>

struct direct_device {
	struct device device; /* must be first, so that the two share an address */
	struct os_handle *handle;
	struct os_handle *counter_source;
	struct drive_monitor *monitor;
	char drive_name[DEVICE_NAME_BYTES];
	/* The values that the I/O counters would have without external I/O. */
	struct io_counters expected_counters;
	struct os_queue *queue;
	struct queue_config queue_config;
	struct device_region *regions;
	uint64_t *file_offsets_bytes; /* of the start of each region */
};

struct extent extent_trim(struct extent extent)
{
	uint64_t skip_bytes = (MIB - extent.drive_bytes % MIB) % MIB;
	uint64_t remaining_bytes =
		extent.length_bytes > skip_bytes ? extent.length_bytes - skip_bytes : 0;
	return (struct extent){ extent.file_bytes + skip_bytes, extent.drive_bytes + skip_bytes,
				remaining_bytes / MIB * MIB };
}

/* Converts an offset on the drive to an offset in the file, or returns -EINVAL unless the request
 * is whole sectors within one region. Every request passes through this bounds check. */
static int64_t map_request(const struct direct_device *direct, uint64_t offset_bytes,
			   uint32_t length_bytes)
{
	size_t low = 0;
	for (size_t high = direct->device.region_count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		if (direct->regions[middle].start_bytes <= offset_bytes)
			low = middle;
		else
			high = middle;
	}
	const struct device_region *region = &direct->regions[low];
	uint32_t sector_bytes = direct->device.logical_sector_bytes;
	uint64_t relative_bytes = offset_bytes - region->start_bytes;
	if (offset_bytes < region->start_bytes || relative_bytes >= region->length_bytes ||
	    length_bytes > region->length_bytes - relative_bytes || length_bytes == 0 ||
	    offset_bytes % sector_bytes != 0 || length_bytes % sector_bytes != 0)
		return -EINVAL;
	return (int64_t)(direct->file_offsets_bytes[low] + relative_bytes);
}

/* Adds the `result` of a read or write to *counter, and converts it to 0 or a negative errno. */
static int record_transfer(int64_t result, uint32_t length_bytes, uint64_t *counter)
{
	if (result < 0)
		return (int)result;
	*counter += (uint64_t)result;
	return result == length_bytes ? 0 : -EIO;
}

static int read_sectors(struct device *device, void *data, uint64_t offset_bytes,
			uint32_t length_bytes)
{
	auto direct = (struct direct_device *)device;
	int64_t file_offset_bytes = map_request(direct, offset_bytes, length_bytes);
	if (file_offset_bytes < 0)
		return (int)file_offset_bytes;
	return record_transfer(os_read_at(direct->handle, data, length_bytes, file_offset_bytes),
			       length_bytes, &direct->expected_counters.read_bytes);
}

static int write_sectors(struct device *device, const void *data, uint64_t offset_bytes,
			 uint32_t length_bytes)
{
	if (device->access == DEVICE_READ)
		return -EROFS;
	auto direct = (struct direct_device *)device;
	int64_t file_offset_bytes = map_request(direct, offset_bytes, length_bytes);
	if (file_offset_bytes < 0)
		return (int)file_offset_bytes;
	return record_transfer(os_write_at(direct->handle, data, length_bytes, file_offset_bytes),
			       length_bytes, &direct->expected_counters.written_bytes);
}

static int flush_cache(struct device *device)
{
	auto direct = (struct direct_device *)device;
	return device->access == DEVICE_READ ? 0 : os_flush_drive(direct->handle);
}

static int open_queue(struct device *device, const struct queue_config *config)
{
	auto direct = (struct direct_device *)device;
	if (config->is_write && device->access != DEVICE_SCRATCH &&
	    device->access != DEVICE_DESTROY)
		return -EROFS;
	direct->queue_config = *config;
	return config->engine == ENGINE_IO_URING
		       ? os_open_uring_queue(direct->handle, config, &direct->queue)
		       : os_open_thread_queue(direct->handle, config, &direct->queue);
}

static int submit_request(struct device *device, uint32_t slot, uint64_t offset_bytes)
{
	auto direct = (struct direct_device *)device;
	int64_t file_offset_bytes =
		map_request(direct, offset_bytes, direct->queue_config.request_bytes);
	if (file_offset_bytes < 0)
		return (int)file_offset_bytes;
	direct->queue->submit(direct->queue, slot, file_offset_bytes);
	return 0;
}

static int wait_for_completions(struct device *device, struct queue_completion *completions)
{
	auto direct = (struct direct_device *)device;
	const struct queue_config *config = &direct->queue_config;
	struct io_counters *counters = &direct->expected_counters;
	int count = direct->queue->wait(direct->queue, completions);
	for (int i = 0; i < count; i++)
		completions[i].result = record_transfer(
			completions[i].result, config->request_bytes,
			config->is_write ? &counters->written_bytes : &counters->read_bytes);
	return count;
}

static void close_queue(struct device *device)
{
	auto direct = (struct direct_device *)device;
	direct->queue->close(direct->queue);
}

static uint64_t get_time_ns(struct device *)
{
	return os_get_monotonic_ns();
}

static int get_external_io(struct device *device, struct device_external_io *external_io)
{
	auto direct = (struct direct_device *)device;
	int code = direct->monitor ? drive_monitor_check(direct->monitor) : 0;
	/* Another process's dirty page would be written just before our write, and overwritten. */
	if (!code && device->access == DEVICE_REWRITE)
		code = os_write_back_page_cache(direct->handle);
	struct io_counters actual = {};
	if (!code)
		code = os_poll_io_counters(direct->drive_name, &direct->counter_source, &actual);
	if (code)
		return code;
	const struct io_counters *expected = &direct->expected_counters;
	if (actual.read_bytes < expected->read_bytes ||
	    actual.written_bytes < expected->written_bytes)
		return -ENOTSUP; /* the counters missed our requests, so they are disabled */
	external_io->read_bytes = actual.read_bytes - expected->read_bytes;
	external_io->written_bytes = actual.written_bytes - expected->written_bytes;
	return 0;
}

static void close_device(struct device *device)
{
	auto direct = (struct direct_device *)device;
	os_close_handle(direct->handle);
	os_close_handle(direct->counter_source);
	free(direct->regions);
	free(direct->file_offsets_bytes);
	free(direct);
}

static const struct device_ops DIRECT_DEVICE_OPS = {
	.read = read_sectors,
	.write = write_sectors,
	.flush = flush_cache,
	.get_time_ns = get_time_ns,
	.get_external_io = get_external_io,
	.close = close_device,
	.open_queue = open_queue,
	.submit = submit_request,
	.wait = wait_for_completions,
	.close_queue = close_queue,
};

int direct_device_open(struct os_handle *handle, const char *drive_name, enum device_access access,
		       uint32_t logical_sector_bytes, const struct extent *extents,
		       size_t extent_count, struct device **device)
{
	struct direct_device *direct = calloc(1, sizeof(*direct));
	if (!direct) {
		os_close_handle(handle);
		return -ENOMEM;
	}
	direct->handle = handle;
	direct->regions = calloc(extent_count, sizeof(*direct->regions));
	direct->file_offsets_bytes = calloc(extent_count, sizeof(*direct->file_offsets_bytes));
	if (!direct->regions || !direct->file_offsets_bytes) {
		close_device(&direct->device);
		return -ENOMEM;
	}
	for (size_t i = 0; i < extent_count; i++) {
		direct->regions[i] =
			(struct device_region){ extents[i].drive_bytes, extents[i].length_bytes };
		direct->file_offsets_bytes[i] = extents[i].file_bytes;
	}
	direct->device = (struct device){ .ops = &DIRECT_DEVICE_OPS,
					  .access = access,
					  .logical_sector_bytes = logical_sector_bytes,
					  .regions = direct->regions,
					  .region_count = extent_count };
	text_format(direct->drive_name, sizeof(direct->drive_name), "%s", drive_name);
	/* If this fails, get_external_io() fails too. */
	(void)os_poll_io_counters(drive_name, &direct->counter_source, &direct->expected_counters);
	*device = &direct->device;
	return 0;
}

void direct_device_set_monitor(struct device *device, struct drive_monitor *monitor)
{
	((struct direct_device *)device)->monitor = monitor;
}
