#include "runner/eviction.h"

#include "core/arithmetic.h"
#include "util/text.h"

/* Canaries are sectors that entered the cache just after the range. If they have left it, so has
 * the range. Reading one caches it again, so each check has its own. */
constexpr uint64_t CANARY_COUNT = 3;
constexpr uint64_t CANARY_ZONE_BYTES = CANARY_COUNT * UNCACHED_READ_STRIDE_BYTES;
/* A miss takes this much longer than a hit, and half as long again. */
constexpr uint64_t MIN_MISS_NS = 20 * MICROSECOND_NS;
/* No cache hit takes this long. */
constexpr uint64_t PLATTER_READ_NS = 4 * MILLISECOND_NS;

int time_sector_read(struct test_area *area, uint64_t position, uint64_t *elapsed_ns)
{
	struct io_context *io = area->io;
	uint64_t offset = test_area_get_offset(area, position % area->device_bytes);
	uint64_t start_ns = io_get_time_ns(io);
	int status = io_read(io, io->read_buffer, offset, io->device->logical_sector_bytes);
	*elapsed_ns = io_get_time_ns(io) - start_ns;
	return status;
}

/* Reads each canary of the zone at `position` twice, and sets *is_evicted if every first read
 * missed the cache. That cannot be shown on a solid-state drive that does not cache reads. */
static int check_canaries(struct test_area *area, uint64_t position, bool *is_evicted)
{
	int64_t first_ns = INT64_MAX, second_ns = INT64_MAX;
	for (uint64_t i = CANARY_COUNT; i > 0; i--) {
		uint64_t canary = position + i * UNCACHED_READ_STRIDE_BYTES - MIB, times_ns[2];
		for (size_t read = 0; read < 2; read++) {
			int status = time_sector_read(area, canary, &times_ns[read]);
			if (status)
				return status;
		}
		first_ns = min_i64(first_ns, times_ns[0]);
		second_ns = min_i64(second_ns, times_ns[1]);
	}
	bool is_miss_slower = first_ns > second_ns + second_ns / 2 + (int64_t)MIN_MISS_NS;
	area->has_read_cache |= is_miss_slower;
	*is_evicted = is_miss_slower || first_ns >= (int64_t)PLATTER_READ_NS;
	return 0;
}

/* Passes length_bytes from `position` through the drive's cache, and stores them in `data` unless
 * that is nullptr. Unwritten ones are written, since reading those may not reach the drive. */
static int transfer_range(struct test_area *area, uint64_t position, uint64_t length_bytes,
			  unsigned char *data)
{
	struct io_context *io = area->io;
	uint64_t old_written_bytes = area->written_bytes;
	int status = 0;
	for (uint64_t done_bytes = 0; done_bytes < length_bytes && !status;
	     done_bytes += IO_BUFFER_BYTES) {
		uint64_t next = (position + done_bytes) % area->device_bytes;
		uint64_t offset = test_area_get_offset(area, next);
		if (next < area->written_bytes) {
			status = io_read(io, data ? data + done_bytes : io->read_buffer, offset,
					 IO_BUFFER_BYTES);
		} else {
			status = io_write(io, nullptr, offset, IO_BUFFER_BYTES);
			area->written_bytes = next + IO_BUFFER_BYTES;
		}
		io_get_time_ns(io); /* reports progress */
	}
	return status || area->written_bytes == old_written_bytes ? status : io_flush(io);
}

/* Transfers up to available_bytes from `position`, until the canaries there have left the cache. */
static int transfer_until_evicted(struct test_area *area, uint64_t position,
				  uint64_t available_bytes, uint64_t done_bytes)
{
	/* Enough for caches of 64, 256, 512 and 1024 MiB, besides the canaries. */
	static const uint64_t GOALS_BYTES[] = { MIN_EVICTION_BYTES, 304 * MIB, 576 * MIB,
						MAX_EVICTION_BYTES };
	for (size_t i = 0; i < ARRAY_LENGTH(GOALS_BYTES); i++) {
		uint64_t end_bytes = max_i64(min_i64(GOALS_BYTES[i], available_bytes), done_bytes);
		bool is_evicted = false;
		area->io->stage.request_count += (end_bytes - done_bytes) / IO_BUFFER_BYTES;
		int status = transfer_range(area, position + done_bytes, end_bytes - done_bytes,
					    nullptr);
		done_bytes = end_bytes;
		if (!status && done_bytes >= MIN_EVICTION_BYTES)
			status =
				check_canaries(area, position + i * CANARY_ZONE_BYTES, &is_evicted);
		if (status || is_evicted)
			return status;
		if (done_bytes == available_bytes)
			break;
	}
	/* If misses cannot be told from hits, the largest eviction has to be enough. */
	area->may_be_cached |= area->has_read_cache || done_bytes < MAX_EVICTION_BYTES;
	return 0;
}

int evict_range(struct test_area *area, uint64_t position, uint64_t length_bytes,
		uint64_t done_bytes)
{
	struct io_context *io = area->io;
	struct stage interrupted_stage = io->stage;
	uint64_t available_bytes = area->device_bytes - length_bytes, end = position + length_bytes;
	uint64_t start = area->window ? position : (uint64_t)min_i64(area->written_bytes, end);
	bool is_uncached;
	io_start_stage(io, "clearing the drive's cache", (end - start) / IO_BUFFER_BYTES + 1, 1);
	/* Sectors that the run has not touched show whether this drive's misses can be seen. */
	int status =
		area->window && !area->has_read_cache ? check_canaries(area, end, &is_uncached) : 0;
	if (!status)
		status = transfer_range(area, start, end - start, area->window);
	if (!status)
		status = transfer_until_evicted(area, end, available_bytes, done_bytes);
	/* Exclude the eviction from the interrupted stage's elapsed time. */
	interrupted_stage.started_ns += io_get_time_ns(io) - io->stage.started_ns;
	io->stage = interrupted_stage;
	io->next_progress_ns = 0;
	io_get_time_ns(io); /* reports the change of stage before the next batch is timed */
	return status;
}
