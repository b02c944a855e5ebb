/* A medium that charges each request a fixed cost, with noise. */
#include <math.h>

#include "core/timings.h"
#include "tests/support/medium.h"

struct fixed_cost_medium {
	struct medium base;
	double busy_until_us; /* when the medium has done all accepted work */
	uint64_t write_count, finished_write_count;
	uint64_t head_offset; /* where the last request ended */
	bool is_dirty;
	double scattered_bytes; /* fills the shingled drive's staging area */
	double drift_factor, drift_until_us;
	double finishes_us[MAX_QUEUED_WRITES]; /* ring: when each queued write reaches the medium */
};

static double draw_gaussian(struct medium *base)
{
	double radius = sqrt(-2 * log(1 - medium_draw_uniform(base)));
	return radius * cos(2 * M_PI * medium_draw_uniform(base));
}

/* Queues cost_us of work on the medium and returns when it will be done. */
static double queue_work(struct fixed_cost_medium *medium, double now_us, double cost_us)
{
	struct medium *base = &medium->base;
	const struct drive_parameters *parameters = base->parameters;
	if (now_us >= medium->drift_until_us) {
		medium->drift_factor = exp(parameters->drift * draw_gaussian(base));
		medium->drift_until_us =
			now_us + parameters->drift_s * 1e6 * (0.5 + medium_draw_uniform(base));
	}
	cost_us *= exp(parameters->noise * draw_gaussian(base) -
		       parameters->noise * parameters->noise / 2) *
		   medium->drift_factor;
	cost_us += medium_draw_delay_us(base);
	medium->busy_until_us =
		fmax(medium->busy_until_us, now_us) + cost_us * parameters->slowdown;
	return medium->busy_until_us;
}

/* Returns the cost of moving the data, and adds that of reaching it to *waiting_us. */
static double compute_transfer_us(const struct fixed_cost_medium *medium, uint64_t start,
				  uint64_t end, double *waiting_us)
{
	const struct drive_parameters *parameters = medium->base.parameters;
	double depth = fmin(start / (parameters->capacity_gib * GIB), 1);
	double mib_s = parameters->stream_mib_s * (1 - depth * (1 - parameters->inner_rate));
	double streaming_us = (end - start) / (mib_s * MIB) * 1e6;
	if (start == medium->head_offset)
		return streaming_us;
	if (start < medium->head_offset || start - medium->head_offset > MIB)
		*waiting_us += parameters->seek_us;
	return parameters->op_us +
	       fmin((end - start) / 1024.0 * parameters->kib_us, 4 * streaming_us);
}

/* Returns the divisor of seek and read-modify-write times on a drive that reorders its queue. */
static double compute_reordering_gain(struct fixed_cost_medium *medium, double now_us)
{
	if (medium->write_count - medium->finished_write_count >= MAX_QUEUED_WRITES)
		medium->finished_write_count = medium->write_count - MAX_QUEUED_WRITES + 1;
	while (medium->finished_write_count < medium->write_count &&
	       medium->finishes_us[medium->finished_write_count % MAX_QUEUED_WRITES] <= now_us)
		medium->finished_write_count++;
	return 1 + medium->base.parameters->reorder *
			   log2(1.0 + (medium->write_count - medium->finished_write_count));
}

static double compute_write_us(struct fixed_cost_medium *medium, double now_us,
			       struct medium_write write)
{
	const struct drive_parameters *parameters = medium->base.parameters;
	if (write.is_compressed)
		return parameters->op_us;
	double waiting_us = 0;
	double cost_us = compute_transfer_us(medium, write.start, write.end, &waiting_us);
	if (write.start == medium->head_offset)
		return cost_us; /* the cache merges contiguous writes into whole sectors */
	medium->scattered_bytes += write.end - write.start;
	if (parameters->smr_mib && medium->scattered_bytes > parameters->smr_mib * MIB)
		cost_us += parameters->smr_us;
	uint64_t sector_bytes = parameters->physical;
	bool is_one_sector = write.start / sector_bytes == (write.end - 1) / sector_bytes;
	if (write.reads_first && write.reads_last && !is_one_sector)
		waiting_us += parameters->rmw2_us;
	else if (write.reads_first || write.reads_last)
		waiting_us += parameters->rmw1_us;
	return cost_us + waiting_us / compute_reordering_gain(medium, now_us);
}

static double time_write(struct medium *base, double now_us, struct medium_write write)
{
	auto medium = (struct fixed_cost_medium *)base;
	double finish_us = queue_work(medium, now_us, compute_write_us(medium, now_us, write));
	uint64_t index = medium->write_count++, depth = base->parameters->queue_ops;
	medium->finishes_us[index % MAX_QUEUED_WRITES] = finish_us;
	medium->head_offset = write.end;
	medium->is_dirty = true;
	if (index < depth)
		return now_us;
	return fmax(now_us, medium->finishes_us[(index - depth) % MAX_QUEUED_WRITES]);
}

static double time_read(struct medium *base, double now_us, struct medium_read read)
{
	auto medium = (struct fixed_cost_medium *)base;
	const struct drive_parameters *parameters = base->parameters;
	if (read.is_hit)
		return now_us;
	uint64_t block = parameters->block_kib * KIB;
	bool crosses_block = block && read.start / block != (read.end - 1) / block;
	double waiting_us = crosses_block ? parameters->crossing_us : 0;
	double cost_us = compute_transfer_us(medium, read.start, read.end, &waiting_us);
	waiting_us /= 1 + parameters->read_reorder * log2(1.0 + base->waiting_read_count);
	bool is_sequential = read.start == medium->head_offset;
	medium->head_offset = read.end;
	double backlog_us = parameters->urgent_reads ? fmax(medium->busy_until_us - now_us, 0) : 0;
	double start_us = fmax(medium->busy_until_us, now_us);
	double finish_us = queue_work(medium, now_us, cost_us + waiting_us);
	/* A scattered read occupies only one channel. A sequential one uses all of them. */
	if (!is_sequential)
		medium->busy_until_us -= (finish_us - start_us) * (1 - 1 / parameters->channels);
	return finish_us - backlog_us;
}

static double time_flush(struct medium *base, double now_us)
{
	auto medium = (struct fixed_cost_medium *)base;
	if (medium->is_dirty)
		queue_work(medium, now_us,
			   base->parameters->flush_us +
				   base->parameters->spin_us * medium_draw_uniform(base));
	medium->is_dirty = false;
	return fmax(now_us, medium->busy_until_us);
}

struct medium *fixed_cost_medium_new(const struct drive_parameters *parameters)
{
	static const struct medium_ops operations = { time_write, time_read, time_flush, nullptr };
	struct fixed_cost_medium *medium = calloc(1, sizeof *medium);
	if (!medium)
		return nullptr;
	medium->base = (struct medium){ .ops = &operations, .parameters = parameters };
	return &medium->base;
}
