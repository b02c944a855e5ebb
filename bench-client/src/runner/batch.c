#include "runner/batch.h"

#include "core/arithmetic.h"
#include "core/plan.h"

/* A filesystem's journal stays well below this. */
constexpr uint64_t MAX_EXTERNAL_BYTES_PER_SECOND = 64 * KIB;
constexpr size_t INSPECTED_BYTES = 512;

/* Returns whether `data` is mostly zeros or another pattern with a period of up to 8 bytes. */
static bool is_compressible(const unsigned char data[static INSPECTED_BYTES])
{
	size_t repeat_count = 0;
	for (size_t i = sizeof(uint64_t); i < INSPECTED_BYTES; i++)
		repeat_count += data[i] == data[i - sizeof(uint64_t)];
	return repeat_count > INSPECTED_BYTES * 3 / 4;
}

static void count_compressible_rewrites(struct run_context *context, const struct batch *batch,
					uint64_t first_position)
{
	uint64_t position = first_position + (batch->size - INSPECTED_BYTES) / 2;
	for (uint64_t i = 0; i < batch->count; i++)
		context->compressible_rewrite_count += is_compressible(
			test_area_get_original_data(&context->area, position + i * batch->step));
	context->rewrite_count += batch->count;
}

static int issue_request(struct run_context *context, const struct batch *batch, uint64_t position)
{
	struct io_context *io = &context->io;
	if (batch->operation == OPERATION_READ)
		return io_read(io, io->read_buffer, test_area_get_offset(&context->area, position),
			       batch->size);
	int status = test_area_write(&context->area, position, batch->size);
	return !status && batch->synchronous ? io_flush(io) : status;
}

static int time_requests(struct run_context *context, const struct batch *batch,
			 uint64_t first_position, uint64_t *elapsed_ns)
{
	struct io_context *io = &context->io;
	uint64_t start_ns = io_get_time_ns(io), previous_ns = start_ns;
	for (uint64_t i = 0; i < batch->count; i++) {
		int status = issue_request(context, batch, first_position + i * batch->step);
		if (status)
			return status;
		uint64_t now_ns = io_get_time_ns(io);
		if (batch->histogram)
			histogram_add(batch->histogram, now_ns - previous_ns);
		previous_ns = now_ns;
	}
	int status = batch->operation == OPERATION_WRITE && !batch->synchronous ? io_flush(io) : 0;
	*elapsed_ns = max_i64(io_get_time_ns(io) - start_ns, 1);
	return status;
}

/* Sets context->batch_position to the start of an uncached range for `batch`. */
static int allocate_range(struct run_context *context, const struct batch *batch)
{
	uint64_t span_bytes = batch->count * batch->step;
	uint64_t alignment_bytes =
		max_i64(batch->is_mib_aligned ? MIB : MAX_UNIT_BYTES, batch->step);
	/* No two batches may touch the same unit, whatever its alignment. */
	if (!batch->is_mib_aligned)
		test_area_skip(&context->area, MAX_UNIT_BYTES);
	return test_area_allocate_range(&context->area, span_bytes, alignment_bytes,
					&context->batch_position);
}

int batch_run(struct run_context *context, const struct batch *batch, uint64_t *elapsed_ns)
{
	int status = batch->is_repeat ? 0 : allocate_range(context, batch);
	if (status)
		return status;
	uint64_t position = context->batch_position + batch->offset;
	if (batch->operation == OPERATION_WRITE && context->io.access == DEVICE_REWRITE)
		count_compressible_rewrites(context, batch, position);
	uint64_t external_bytes = io_get_external_bytes(&context->io);
	status = time_requests(context, batch, position, elapsed_ns);
	if (status)
		return status;
	external_bytes = io_get_external_bytes(&context->io) - external_bytes;
	context->timed_ns += *elapsed_ns;
	if (external_bytes > *elapsed_ns / (SECOND_NS / MAX_EXTERNAL_BYTES_PER_SECOND))
		context->external_io_ns += *elapsed_ns;
	return 0;
}

uint64_t batch_scale_count(const struct batch *batch, uint64_t elapsed_ns, uint64_t target_ns,
			   uint64_t max_count)
{
	return clamp_i64((batch->count * target_ns + elapsed_ns / 2) / elapsed_ns, 1, max_count);
}

int batch_calibrate(struct run_context *context, struct batch *batch, uint64_t target_ns,
		    uint64_t max_count)
{
	struct batch calibration = *batch;
	calibration.histogram = nullptr;
	for (calibration.count = 1;;
	     calibration.count = min_i64(6 * calibration.count, max_count)) {
		uint64_t elapsed_ns = 1;
		int status = batch_run(context, &calibration, &elapsed_ns);
		if (status)
			return status;
		batch->count = batch_scale_count(&calibration, elapsed_ns, target_ns, max_count);
		if (elapsed_ns >= target_ns / 10 || batch->count == max_count ||
		    calibration.count == max_count)
			return 0;
	}
}

uint64_t batch_get_max_count(const struct run_context *context, const struct batch *batch,
			     uint64_t max_bytes)
{
	uint64_t span_bytes = min_i64(context->area.total_bytes / 4,
				      test_area_get_max_range_bytes(&context->area));
	return max_i64(min_i64(max_bytes / batch->size, span_bytes / batch->step), 1);
}

uint32_t get_run_caveats(const struct run_context *context)
{
	uint32_t caveats = context->caveats;
	if (context->external_io_ns > context->timed_ns / 4)
		caveats |= CAVEAT_OTHER_IO;
	if (context->compressible_rewrite_count > context->rewrite_count / 8)
		caveats |= CAVEAT_COMPRESSIBLE_DATA;
	if (context->area.may_be_cached && context->io.access != DEVICE_READ)
		caveats |= CAVEAT_CACHED_TEST_AREA;
	return caveats;
}
