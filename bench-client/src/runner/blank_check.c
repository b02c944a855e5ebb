/* Detects a blank or trimmed target, for a method that may not write it first. An SSD or a shingled
 * disk knows that such blocks are empty, so a partial write to them needs no read. */
#include "core/arithmetic.h"
#include "runner/eviction.h"
#include "runner/random.h"
#include "runner/stages.h"
#include "runner/workload.h"

constexpr size_t READ_COUNT = 9;

int run_blank_check(struct run_context *context)
{
	struct test_area *area = &context->area;
	int64_t times_ns[READ_COUNT];
	size_t blank_count = 0;
	for (size_t i = 0; i < READ_COUNT; i++) {
		/* No pass of up to 256 KiB writes to the last sector of a MiB. */
		uint64_t mib_index =
			random_below(&context->io.random_state, area->total_bytes / MIB);
		uint64_t position =
			(mib_index + 1) * MIB - context->io.device->logical_sector_bytes;
		uint64_t elapsed_ns;
		int status = time_sector_read(area, position, &elapsed_ns);
		if (status)
			return status;
		times_ns[i] = elapsed_ns;
		blank_count += is_blank_block(context->io.read_buffer,
					      context->io.device->logical_sector_bytes);
	}
	/* A disk that reads its zeros from the platter must do so before a partial write too. */
	if (blank_count > READ_COUNT / 4 &&
	    compute_median(times_ns, READ_COUNT) < (int64_t)MIN_HDD_READ_NS)
		context->caveats |= CAVEAT_UNWRITTEN_BLOCKS;
	return 0;
}
