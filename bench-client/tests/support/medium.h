/* medium.h: the time that a simulated drive's medium takes. Private to the drive model.
 * Offsets are in bytes on the medium, after a jumper's shift. */
#pragma once
#include <stdlib.h>

#include "tests/support/drive_model.h"

constexpr uint64_t MAX_QUEUED_WRITES = 65536; /* queue_ops is less */
constexpr uint64_t MAX_PENDING_WRITES = 4096; /* cache_entries is less */

struct medium_write {
	uint64_t start, end;
	bool reads_first, reads_last; /* that sector is written in part, and must be read first */
	bool is_compressed;	      /* the controller stores no data for it */
};

struct medium_read {
	uint64_t start, end;
	uint64_t cached_end; /* where the read-ahead ends */
	bool is_hit;	     /* the controller has the data */
};

struct medium;

/* Each returns the time at which the request is acknowledged. */
struct medium_ops {
	double (*write)(struct medium *medium, double now_us, struct medium_write write);
	double (*read)(struct medium *medium, double now_us, struct medium_read read);
	double (*flush)(struct medium *medium, double now_us);
	/* Optional: the delay before a read at `offset` could start. Without it, reads are FIFO. */
	double (*estimate_access)(const struct medium *medium, double now_us, uint64_t offset);
};

/* The first member of each implementation. */
struct medium {
	const struct medium_ops *ops;
	const struct drive_parameters *parameters;
	unsigned short random_state[3];
	uint64_t external_count;
	size_t waiting_read_count; /* in the command queue, behind the current read */
};

/* Each returns nullptr if allocation fails. The caller releases the result with free(). */
[[nodiscard]] struct medium *fixed_cost_medium_new(const struct drive_parameters *parameters);
[[nodiscard]] struct medium *mechanical_medium_new(const struct drive_parameters *parameters);

static inline double medium_draw_uniform(struct medium *medium)
{
	return erand48(medium->random_state);
}

/* Returns the time that stalls and another program's requests add to one operation. */
static inline double medium_draw_delay_us(struct medium *medium)
{
	const struct drive_parameters *parameters = medium->parameters;
	bool is_stalled = medium_draw_uniform(medium) < parameters->stall_rate;
	bool is_preempted = medium_draw_uniform(medium) < parameters->other_rate;
	medium->external_count += is_preempted;
	return is_stalled * parameters->stall_us + is_preempted * parameters->other_us;
}
