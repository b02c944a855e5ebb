#include "runner/test_area.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/arithmetic.h"
#include "runner/eviction.h"
#include "runner/random.h"

/* A disk is fastest at its start, so only runs that begin near it are comparable. */
constexpr uint64_t MAX_START_BYTES = 8 * GIB;
constexpr uint64_t MIN_UNCACHED_BYTES = 32 * MIB;

static uint64_t round_up(uint64_t bytes, uint64_t multiple)
{
	return (bytes + multiple - 1) / multiple * multiple;
}

static uint64_t get_usable_bytes(const struct test_area *area, size_t region_index)
{
	return area->io->device->regions[region_index].length_bytes & ~(area->granule_bytes - 1);
}

/* Returns how much of the ring counts as uncached once the rest has been read to evict it: at
 * least min_bytes. */
static uint64_t compute_uncached_bytes(const struct test_area *area, uint64_t min_bytes)
{
	uint64_t eviction_bytes = round_up(MIN_EVICTION_BYTES, area->granule_bytes);
	uint64_t uncached_bytes = area->total_bytes >= eviction_bytes + MIN_UNCACHED_BYTES
					  ? area->total_bytes - eviction_bytes
					  : area->total_bytes / 4;
	/* On a device, leave as much as possible for a larger eviction. */
	if (area->io->device->access != DEVICE_SCRATCH)
		uncached_bytes = min_i64(uncached_bytes, MAX_WINDOW_BYTES);
	return round_up(max_i64(uncached_bytes, min_bytes), area->granule_bytes);
}

void test_area_init(struct test_area *area, struct io_context *io, uint64_t granule_bytes,
		    uint64_t expected_bytes)
{
	*area = (struct test_area){ .io = io, .granule_bytes = granule_bytes };
	for (size_t i = 0; i < io->device->region_count; i++)
		area->device_bytes += get_usable_bytes(area, i);
	uint64_t reserve_bytes = round_up(io->device->reserve_bytes, granule_bytes);
	area->total_bytes = area->device_bytes - min_i64(reserve_bytes, area->device_bytes);
	area->written_bytes = area->total_bytes;
	if (io->device->access == DEVICE_SCRATCH)
		return;
	/* A random start avoids the previous run's ranges, which may still be cached. */
	uint64_t start_count = min_i64(area->total_bytes, MAX_START_BYTES) / granule_bytes;
	area->cursor = random_below(&io->random_state, start_count) * granule_bytes;
	if (io->access == DEVICE_REWRITE)
		area->window_bytes =
			min_i64(area->total_bytes,
				round_up(min_i64(expected_bytes, MAX_WINDOW_BYTES), granule_bytes));
	else
		area->uncached_bytes = area->total_bytes;
}

void test_area_destroy(struct test_area *area)
{
	free(area->window);
}

uint64_t test_area_get_max_range_bytes(const struct test_area *area)
{
	return area->window_bytes ? area->window_bytes : area->total_bytes;
}

uint64_t test_area_get_offset(struct test_area *area, uint64_t position)
{
	if (position < area->region_position)
		area->region_index = area->region_position = 0;
	while (position - area->region_position >= get_usable_bytes(area, area->region_index))
		area->region_position += get_usable_bytes(area, area->region_index++);
	return area->io->device->regions[area->region_index].start_bytes + position -
	       area->region_position;
}

const unsigned char *test_area_get_original_data(const struct test_area *area, uint64_t position)
{
	return area->window ? area->window + (position - area->window_position) : nullptr;
}

int test_area_write(struct test_area *area, uint64_t position, uint64_t size_bytes)
{
	uint64_t offset_bytes = test_area_get_offset(area, position);
	if (area->io->access == DEVICE_REWRITE &&
	    (position < area->window_position ||
	     position + size_bytes > area->window_position + area->loaded_bytes))
		return error_set(area->io->error, -EFAULT,
				 "the %" PRIu64 " bytes at offset %" PRIu64
				 " had not been read, so they were not rewritten",
				 size_bytes, offset_bytes);
	return io_write(area->io, test_area_get_original_data(area, position), offset_bytes,
			size_bytes);
}

/* Reads the next window, of at least min_bytes, into memory and evicts it from the cache. */
static int load_window(struct test_area *area, uint64_t min_bytes)
{
	int status =
		area->window ? 0 : io_allocate_buffer(area->io, area->window_bytes, &area->window);
	if (status)
		return status;
	uint64_t length_bytes =
		min_i64(area->window_bytes, compute_uncached_bytes(area, min_bytes));
	if (area->cursor + length_bytes > area->total_bytes)
		area->cursor = 0;
	area->window_position = area->cursor;
	status = evict_range(area, area->cursor, length_bytes, 0);
	area->uncached_bytes = area->loaded_bytes = status ? 0 : length_bytes;
	return status;
}

/* Makes at least min_bytes available again. */
static int wrap_around(struct test_area *area, uint64_t min_bytes)
{
	struct io_context *io = area->io;
	uint64_t transferred_bytes = io->transferred_bytes - area->transferred_bytes_at_wraparound;
	area->transferred_bytes_at_wraparound = io->transferred_bytes;
	if (io->request->method == METHOD_EXACT && io->access != DEVICE_SCRATCH) {
		/* METHOD_EXACT must issue no request but the matrix's. */
		area->may_be_cached |= transferred_bytes < MAX_EVICTION_BYTES;
		area->uncached_bytes = area->total_bytes;
		return 0;
	}
	area->cursor = 0;
	area->uncached_bytes = compute_uncached_bytes(area, min_bytes);
	/* In a new scratch file, writing the rest of the ring has begun the eviction. */
	bool is_new_file = io->device->access == DEVICE_SCRATCH && !io->transferred_bytes;
	return evict_range(area, 0, area->uncached_bytes,
			   is_new_file ? area->total_bytes - area->uncached_bytes : 0);
}

void test_area_require_written(struct test_area *area)
{
	area->written_bytes = area->uncached_bytes = 0;
}

void test_area_skip(struct test_area *area, uint64_t length_bytes)
{
	length_bytes = min_i64(length_bytes, area->total_bytes - area->cursor);
	area->uncached_bytes -= min_i64(area->uncached_bytes, length_bytes);
	area->cursor += length_bytes;
}

/* Aligns the cursor, or resets it to 0 if length_bytes would then pass the end of the ring. */
static void align_cursor(struct test_area *area, uint64_t length_bytes, uint64_t alignment_bytes)
{
	uint64_t position = round_up(area->cursor, alignment_bytes);
	if (position + length_bytes > area->total_bytes)
		position = area->total_bytes;
	test_area_skip(area, position - area->cursor);
	area->cursor %= area->total_bytes;
}

int test_area_allocate_range(struct test_area *area, uint64_t length_bytes,
			     uint64_t alignment_bytes, uint64_t *position)
{
	if (length_bytes > test_area_get_max_range_bytes(area))
		return error_set(area->io->error, -ERANGE, "the target is too small for this test");
	align_cursor(area, length_bytes, alignment_bytes);
	if (area->uncached_bytes < length_bytes) {
		align_cursor(area, length_bytes, area->granule_bytes);
		int status = area->io->access == DEVICE_REWRITE ? load_window(area, length_bytes)
								: wrap_around(area, length_bytes);
		if (status)
			return status;
	}
	*position = area->cursor;
	area->cursor += length_bytes;
	area->uncached_bytes -= length_bytes;
	return 0;
}
