/* test_area.h: allocates ranges of the target that are not in the drive's cache.
 *
 * A cached sector needs no read before a partial write, which hides the penalty. So the device's
 * regions are concatenated into a ring, and each batch takes the next range of it. A position is
 * a byte offset into the ring; it equals its drive offset modulo 1 MiB. A range that has been
 * touched is first evicted, by transferring what follows it until timed reads miss the cache. */
#pragma once
#include "runner/io_context.h"

/* An eviction transfers at least the first of these. The second is enough for a cache of 1 GiB. */
constexpr uint64_t MIN_EVICTION_BYTES = 96 * MIB;
constexpr uint64_t MAX_EVICTION_BYTES = 1088 * MIB;
/* Where only a rate depends on it, this much I/O is assumed to evict a cache. */
constexpr uint64_t CACHE_EVICTION_BYTES = 272 * MIB;
/* The most that one eviction makes available, unless a batch needs more. */
constexpr uint64_t MAX_WINDOW_BYTES = 256 * MIB;

struct test_area {
	struct io_context *io;
	uint64_t granule_bytes, total_bytes;
	uint64_t device_bytes;		 /* the ring, and the reserve that follows it */
	uint64_t written_bytes;		 /* positions from here on are unwritten */
	uint64_t cursor, uncached_bytes; /* the ring is uncached for this far from the cursor */
	uint64_t transferred_bytes_at_wraparound;
	size_t region_index;	  /* the region of the latest lookup */
	uint64_t region_position; /* its start on the ring */
	unsigned char *window;	  /* under DEVICE_REWRITE: the drive's data from window_position */
	uint64_t window_position, window_bytes;
	uint64_t loaded_bytes; /* how much of the window holds the drive's data */
	bool has_read_cache;   /* a read has been seen to miss the cache, and then to hit it */
	bool may_be_cached;    /* an allocated range could not be evicted from the cache */
};

/* No request may cross a multiple of granule_bytes on the ring, a power of two of 1 MiB or more.
 * expected_bytes estimates the total that will be allocated. Does no I/O. */
void test_area_init(struct test_area *area, struct io_context *io, uint64_t granule_bytes,
		    uint64_t expected_bytes);
void test_area_destroy(struct test_area *area);

[[nodiscard]] uint64_t test_area_get_max_range_bytes(const struct test_area *area);

/* Allocates length_bytes that are not in the drive's cache, and stores their start in *position.
 * This can take seconds of reading. alignment_bytes is a power of two up to the granule. -ERANGE
 * if length_bytes exceeds test_area_get_max_range_bytes(). */
[[nodiscard]] int test_area_allocate_range(struct test_area *area, uint64_t length_bytes,
					   uint64_t alignment_bytes, uint64_t *position);

/* Makes every later range one that has been written, and evicted again. Under DEVICE_DESTROY. */
void test_area_require_written(struct test_area *area);

/* Leaves a gap before the next range. */
void test_area_skip(struct test_area *area, uint64_t length_bytes);

/* Converts a position to a drive offset in bytes. */
[[nodiscard]] uint64_t test_area_get_offset(struct test_area *area, uint64_t position);

/* Calls io_write() at `position`. Under DEVICE_REWRITE, writes nothing and returns -EFAULT unless
 * the whole request lies in the data that was read. */
[[nodiscard]] int test_area_write(struct test_area *area, uint64_t position, uint64_t size_bytes);

/* Returns the drive's data at a position in the latest range; nullptr unless DEVICE_REWRITE. */
[[nodiscard]] const unsigned char *test_area_get_original_data(const struct test_area *area,
							       uint64_t position);
