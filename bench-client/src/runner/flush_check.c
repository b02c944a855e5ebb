/* Detects a flush that has no effect. Many USB bridges drop it, and a drive with a power-protected
 * cache acknowledges it at once. Short batches then time only the cache, and are equally fast. No
 * medium stores part of a sector faster than it reads one, so the two are timed alternately. */
#include "core/arithmetic.h"
#include "runner/eviction.h"
#include "runner/stages.h"

/* One attempt proves nothing on a hard drive, where both times depend on the platter's position.
 * The check ends after this many writes that were faster than their read, or were not. */
constexpr unsigned MAX_FAST_WRITES = 6;
constexpr unsigned MAX_SLOW_WRITES = 2;
constexpr uint64_t IDLE_WRITE_COUNT = 32; /* wait for this many times as long as one write */
constexpr unsigned MAX_IDLE_FLUSHES = 100000;

/* Issues only flushes for idle_ns, so that a cache that they do not empty has room again. */
static int wait_for_cache(struct io_context *io, uint64_t idle_ns)
{
	int status = 0;
	uint64_t end_ns = io_get_time_ns(io) + idle_ns;
	for (unsigned i = 0; i < MAX_IDLE_FLUSHES && !status && io_get_time_ns(io) < end_ns; i++)
		status = io_flush(io);
	return status;
}

/* Times a flushed one-sector write, then a one-sector read at read_position. */
static int compare_write_with_read(struct run_context *context, uint64_t read_position,
				   bool is_first, bool *is_write_faster)
{
	struct io_context *io = &context->io;
	uint64_t sector_bytes = io->device->logical_sector_bytes, batch_ns;
	struct histogram histogram = {};
	struct batch batch = { .operation = OPERATION_WRITE,
			       .size = sector_bytes,
			       .step = MAX_UNIT_BYTES,
			       .count = 1,
			       .histogram = &histogram };
	int status = batch_run(context, &batch, &batch_ns);
	if (status)
		return status;
	/* The medium's time is in the write or in the flush; the other is only a round trip. */
	uint64_t write_ns = histogram.max_ns, store_ns = max_i64(write_ns, batch_ns - write_ns);
	/* The write may have waited for room in a full cache, which would hide an ignored flush. */
	if (is_first && store_ns == write_ns)
		status = wait_for_cache(io, min_i64(IDLE_WRITE_COUNT * write_ns, SECOND_NS));
	uint64_t read_ns = 0;
	if (!status)
		status = time_sector_read(&context->area, read_position, &read_ns);
	context->is_write_cached_hdd |= read_ns > MIN_HDD_READ_NS && 3 * write_ns < batch_ns;
	context->read_count++;
	context->slow_read_count += read_ns > MIN_HDD_READ_NS;
	*is_write_faster = store_ns + store_ns / 2 < read_ns;
	return status;
}

int run_flush_check(struct run_context *context)
{
	constexpr uint64_t stride_count = MAX_FAST_WRITES + MAX_SLOW_WRITES;
	uint64_t fitting_bytes = context->area.total_bytes / 4 / stride_count / MIB * MIB;
	uint64_t stride_bytes = clamp_i64(fitting_bytes, MIB, UNCACHED_READ_STRIDE_BYTES);
	uint64_t length_bytes = stride_count * stride_bytes;
	uint64_t position = 0;
	unsigned fast_count = 0, slow_count = 0;
	int status = test_area_allocate_range(&context->area, length_bytes, MIB, &position);
	position += length_bytes - stride_bytes;
	while (!status && fast_count < MAX_FAST_WRITES && slow_count < MAX_SLOW_WRITES) {
		bool is_write_faster = false;
		position -= stride_bytes; /* backward, to avoid the drive's read-ahead */
		status = compare_write_with_read(context, position, !fast_count && !slow_count,
						 &is_write_faster);
		fast_count += is_write_faster;
		slow_count += !is_write_faster;
	}
	if (fast_count == MAX_FAST_WRITES)
		context->caveats |= CAVEAT_IGNORED_FLUSH;
	return status;
}
