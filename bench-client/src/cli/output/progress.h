/* progress.h: a progress bar on a terminal, or an occasional plain line in a log. */
#pragma once
#include <stdint.h>

#include "runner/measure.h"

/* Initialize with zeros. */
struct progress {
	const char *stage;
	double stage_start_seconds, last_print_seconds;
	/* Within a stage of a measurement, updates are only stored, and `ticker` prints them. A
	 * slow or stopped terminal then cannot delay a timed request. */
	struct os_ticker *ticker;
	_Atomic double fraction, remaining_seconds;
};

/* The callbacks of measure.h and target.h, with a struct progress as their context. */
void progress_update_measurement(void *context, const struct measure_progress *update);
void progress_update_scratch_file(void *context, uint64_t done_bytes, uint64_t total_bytes);
/* Stops printing, and erases the bar. */
void progress_clear(struct progress *progress);
