/* eviction.h: removes a range of the test area from the drive's cache, and verifies that it did.
 * Each int function returns 0, or a negative errno with area->io->error set. */
#pragma once
#include "runner/test_area.h"

/* A read caches up to a track behind it, and a track and the read-ahead in front of it. So reads
 * that must all miss the cache go backward in steps of this. */
constexpr uint64_t UNCACHED_READ_STRIDE_BYTES = 4 * MIB;

/* Prepares length_bytes from `position`: reads them into area->window if there is one, and writes
 * any that are unwritten. Then evicts them, of which done_bytes of I/O have been done already. Sets
 * area->may_be_cached if that fails. */
[[nodiscard]] int evict_range(struct test_area *area, uint64_t position, uint64_t length_bytes,
			      uint64_t done_bytes);

/* Times a read of the sector at `position` into io->read_buffer. */
[[nodiscard]] int time_sector_read(struct test_area *area, uint64_t position, uint64_t *elapsed_ns);
