/* batch.h: times a series of evenly spaced requests on an uncached range. Each int function
 * returns 0, or a negative errno with context->io.error set. */
#pragma once
#include "runner/histogram.h"
#include "runner/survey.h"
#include "runner/test_area.h"

/* Calibration issues at most this many times max_count requests. */
constexpr uint64_t CALIBRATION_FACTOR = 3;

/* The state of a run, with the conditions observed so far that could hide a penalty. */
struct run_context {
	struct io_context io;
	struct test_area area;
	uint64_t timed_ns, external_io_ns; /* all batches, and those that overlapped external I/O */
	uint64_t rewrite_count, compressible_rewrite_count;
	uint64_t batch_position;	      /* where the latest batch's range starts */
	uint32_t caveats;		      /* from the checks in stages.h */
	unsigned read_count, slow_read_count; /* the flush check's; slow as on a platter */
	bool is_write_cached_hdd;	      /* reads wait for a platter, and writes do not */
	struct drive_survey survey;	      /* only for METHOD_BENCH */
};

/* Sizes and offsets are in bytes, as in struct pass. */
struct batch {
	enum operation operation;
	uint64_t size, offset, step; /* step is a power of two, and at least offset + size */
	uint64_t count;		     /* count * step is within test_area_get_max_range_bytes() */
	bool synchronous;	     /* flush after each write, and not only after the last */
	bool is_mib_aligned;	     /* start at a multiple of 1 MiB, as phybs does */
	bool is_repeat; /* use the previous batch's range again, although it is cached */
	struct histogram *histogram; /* receives each request's latency; may be nullptr */
};

[[nodiscard]] int batch_run(struct run_context *context, const struct batch *batch,
			    uint64_t *elapsed_ns);

/* Returns the count, from 1 to max_count, at which a batch that took elapsed_ns takes target_ns. */
[[nodiscard]] uint64_t batch_scale_count(const struct batch *batch, uint64_t elapsed_ns,
					 uint64_t target_ns, uint64_t max_count);

/* Runs short batches, and sets batch->count with batch_scale_count(). */
[[nodiscard]] int batch_calibrate(struct run_context *context, struct batch *batch,
				  uint64_t target_ns, uint64_t max_count);

/* Returns the largest count that transfers at most max_bytes and leaves area for other batches. */
[[nodiscard]] uint64_t batch_get_max_count(const struct run_context *context,
					   const struct batch *batch, uint64_t max_bytes);

/* Returns the set of enum caveat for the batches so far. */
[[nodiscard]] uint32_t get_run_caveats(const struct run_context *context);
