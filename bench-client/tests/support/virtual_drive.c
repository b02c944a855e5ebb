#include "tests/support/virtual_drive.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/timings.h"

constexpr uint32_t INSPECTED_BYTES = 4096; /* by is_blank_block() */
constexpr uint64_t CONTENT_PERIOD_BYTES = 5 * MIB;
constexpr uint64_t EXTERNAL_REQUEST_BYTES = 4096;

static struct virtual_drive *get_drive(struct device *device)
{
	return (struct virtual_drive *)device;
}

/* Returns the 8 bytes that the drive holds at `offset`. */
static uint64_t get_word(const struct virtual_drive *drive, uint64_t offset)
{
	return drive->config.is_zero_filled
		       ? 0
		       : (offset % CONTENT_PERIOD_BYTES + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

static void fill_buffer(const struct virtual_drive *drive, uint64_t *restrict words,
			uint64_t offset, uint32_t length)
{
	for (size_t i = 0; i < length / sizeof *words; i++)
		words[i] = get_word(drive, offset + i * sizeof *words);
	if (drive_model_is_unwritten(drive->model, offset))
		memset(words, 0, length);
}

/* Maps a MiB of the drive's contents over `data`. Filling --rewrite's whole buffer would take most
 * of a simulation's time, in page faults. */
static void map_contents(const struct virtual_drive *drive, void *data, uint64_t offset)
{
	static int contents_fd = -1;
	constexpr int protection = PROT_READ | PROT_WRITE;
	if (contents_fd < 0) {
		contents_fd = memfd_create("contents", 0);
		if (ftruncate(contents_fd, CONTENT_PERIOD_BYTES))
			abort();
		uint64_t *words =
			mmap(nullptr, CONTENT_PERIOD_BYTES, protection, MAP_SHARED, contents_fd, 0);
		for (size_t i = 0; i < CONTENT_PERIOD_BYTES / sizeof *words; i++)
			words[i] = get_word(drive, i * sizeof *words);
		munmap(words, CONTENT_PERIOD_BYTES);
	}
	if (mmap(data, MIB, protection, MAP_PRIVATE | MAP_FIXED, contents_fd,
		 offset % CONTENT_PERIOD_BYTES) != data)
		abort();
}

static bool is_valid_request(struct virtual_drive *drive, const void *data, uint64_t offset,
			     uint32_t length)
{
	const struct device *device = &drive->device;
	bool is_in_region = false;
	for (size_t i = 0; i < device->region_count; i++)
		is_in_region |= offset >= device->regions[i].start_bytes &&
				offset + length <= device->regions[i].start_bytes +
							   device->regions[i].length_bytes;
	return is_in_region && length && (offset | length) % device->logical_sector_bytes == 0 &&
	       (uintptr_t)data % 512 == 0;
}

static int reject_request(struct virtual_drive *drive)
{
	drive->violation_count++;
	return -EINVAL;
}

/* Advances the clock to the end of a request. Returns 0, or -EIO if it failed. */
static int wait_until(struct virtual_drive *drive, double ready_us)
{
	if (ready_us == DRIVE_FAILED)
		return -EIO;
	drive->now_us = ready_us + drive->config.host_us;
	return 0;
}

static int read_bytes(struct device *device, void *data, uint64_t offset, uint32_t length)
{
	struct virtual_drive *drive = get_drive(device);
	if (!is_valid_request(drive, data, offset, length))
		return reject_request(drive);
	drive->read_count++;
	/* For speed, skip large reads that the client must be discarding. A rewrite of such data
	 * would count as a violation. */
	bool is_kept = device->access == DEVICE_REWRITE && data != drive->last_read_buffer;
	bool is_blank =
		drive->config.is_zero_filled || drive_model_is_unwritten(drive->model, offset);
	if (is_kept && !is_blank && length == MIB && offset % MIB == 0)
		map_contents(drive, data, offset);
	else if (is_kept || length < MIB)
		fill_buffer(drive, data, offset, length);
	else
		fill_buffer(drive, data, offset, INSPECTED_BYTES);
	drive->last_read_buffer = data;
	return wait_until(drive, drive_model_read(drive->model, drive->now_us, offset, length));
}

static void record_write(struct virtual_drive *drive, uint32_t length)
{
	drive->written_bytes += length;
	if (++drive->write_count == drive->stop_after)
		drive->stop = 1;
}

static int write_bytes(struct device *device, const void *data, uint64_t offset, uint32_t length)
{
	struct virtual_drive *drive = get_drive(device);
	const uint64_t *words = data;
	if (device->access == DEVICE_READ || !is_valid_request(drive, data, offset, length))
		return reject_request(drive);
	for (size_t i = 0; device->access == DEVICE_REWRITE && i < length / sizeof *words; i++)
		if (words[i] != get_word(drive, offset + i * sizeof *words))
			return reject_request(drive);
	record_write(drive, length);
	return wait_until(drive,
			  drive_model_write(drive->model, drive->now_us, data, offset, length));
}

static int flush_cache(struct device *device)
{
	struct virtual_drive *drive = get_drive(device);
	drive->flush_count++;
	return wait_until(drive, drive_model_flush(drive->model, drive->now_us));
}

static int open_queue(struct device *device, const struct queue_config *config)
{
	struct virtual_drive *drive = get_drive(device);
	if (config->is_write && device->access != DEVICE_SCRATCH &&
	    device->access != DEVICE_DESTROY)
		return reject_request(drive);
	drive->queue = (struct command_queue){ .model = drive->model };
	drive->queue_config = *config;
	return 0;
}

static int submit_request(struct device *device, uint32_t slot, uint64_t offset)
{
	struct virtual_drive *drive = get_drive(device);
	const struct queue_config *config = &drive->queue_config;
	void *data = config->buffers + (size_t)slot * config->request_bytes;
	if (!is_valid_request(drive, data, offset, config->request_bytes) ||
	    drive->queue.count == config->depth)
		return reject_request(drive);
	if (config->is_write) {
		record_write(drive, config->request_bytes);
	} else {
		drive->read_count++;
		fill_buffer(drive, data, offset, INSPECTED_BYTES);
	}
	struct drive_command command = { .kind = config->is_write ? COMMAND_WRITE : COMMAND_READ,
					 .offset = offset,
					 .size = config->request_bytes,
					 .tag = data };
	command_queue_push(&drive->queue, drive->now_us, command, data);
	return 0;
}

/* The host's time overlaps the drive's work on the other requests. */
static int wait_for_completions(struct device *device, struct queue_completion *completions)
{
	struct virtual_drive *drive = get_drive(device);
	const struct queue_config *config = &drive->queue_config;
	int count = 0;
	drive->now_us = fmax(drive->now_us, command_queue_get_ready_us(&drive->queue)) +
			drive->config.host_us;
	while (command_queue_get_ready_us(&drive->queue) <= drive->now_us) {
		struct drive_command command = command_queue_pop(&drive->queue);
		size_t buffer_offset = (unsigned char *)command.tag - config->buffers;
		completions[count++] =
			(struct queue_completion){ buffer_offset / config->request_bytes,
						   command.has_failed ? -EIO : 0 };
	}
	return count;
}

static void close_queue(struct device *device)
{
	get_drive(device)->violation_count += get_drive(device)->queue.count;
}

static uint64_t get_time_ns(struct device *device)
{
	return get_drive(device)->now_us * MICROSECOND_NS;
}

static int get_external_io(struct device *device, struct device_external_io *external_io)
{
	struct virtual_drive *drive = get_drive(device);
	bool has_external_write =
		drive->external_write_after && drive->write_count >= drive->external_write_after;
	external_io->read_bytes =
		drive_model_get_external_count(drive->model) * EXTERNAL_REQUEST_BYTES;
	external_io->written_bytes = has_external_write ? EXTERNAL_REQUEST_BYTES : 0;
	return 0;
}

static void close_drive(struct device *device)
{
	drive_model_free(get_drive(device)->model);
}

static const struct device_ops OPERATIONS = {
	.read = read_bytes,
	.write = write_bytes,
	.flush = flush_cache,
	.get_time_ns = get_time_ns,
	.get_external_io = get_external_io,
	.close = close_drive,
	.open_queue = open_queue,
	.submit = submit_request,
	.wait = wait_for_completions,
	.close_queue = close_queue,
};

static void fill_regions(struct virtual_drive *drive)
{
	static const unsigned char nonzero_data[2] = { 1 };
	uint64_t remaining_bytes = drive->config.test_area_bytes;
	for (size_t i = 0; i < drive->device.region_count; i++) {
		const struct device_region *region = &drive->regions[i];
		for (uint64_t done_bytes = 0; done_bytes < region->length_bytes && remaining_bytes;
		     done_bytes += MIB, remaining_bytes -= MIB)
			wait_until(drive,
				   drive_model_write(drive->model, drive->now_us, nonzero_data,
						     region->start_bytes + done_bytes, MIB));
	}
	wait_until(drive, drive_model_flush(drive->model, drive->now_us));
}

bool virtual_drive_open(struct virtual_drive *drive, struct virtual_drive_config config)
{
	*drive = (struct virtual_drive){ .config = config };
	drive->device = (struct device){ .ops = &OPERATIONS,
					 .access = config.access,
					 .logical_sector_bytes = config.logical_sector_bytes,
					 .regions = drive->regions,
					 .reserve_bytes = config.reserve_bytes };
	uint64_t end_bytes = 0,
		 region_bytes = config.region_bytes ? config.region_bytes : config.test_area_bytes;
	for (uint64_t remaining_bytes = config.test_area_bytes + config.reserve_bytes;
	     remaining_bytes;) {
		if (drive->device.region_count == VIRTUAL_MAX_REGIONS)
			return false;
		struct device_region region = { end_bytes + 3 * MIB, remaining_bytes < region_bytes
									     ? remaining_bytes
									     : region_bytes };
		drive->regions[drive->device.region_count++] = region;
		end_bytes = region.start_bytes + region.length_bytes;
		remaining_bytes -= region.length_bytes;
	}
	struct drive_parameters parameters;
	if (!drive_parameters_parse(config.parameters, &parameters))
		return false;
	drive->model = drive_model_new(&parameters, end_bytes + MIB);
	if (drive->model && config.access == DEVICE_SCRATCH)
		fill_regions(drive);
	return drive->model;
}
