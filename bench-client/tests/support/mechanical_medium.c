/* A rotating disk, timed from its geometry. It tracks the platter's angle, seeks between skewed
 * tracks, and destages its write cache in order of shortest access time. A partial sector is read
 * first, so its write waits for the next revolution. */
#include <math.h>
#include <string.h>

#include "core/timings.h"
#include "tests/support/medium.h"

constexpr double INTERFACE_BYTES_PER_US = 500;
constexpr uint64_t MAX_MERGED_BYTES = 256 * KIB;
constexpr double ANGLE_TOLERANCE_US = 0.5; /* a rounding error must not cost a revolution */

struct location {
	uint64_t offset;
	int64_t track;
	double angle_us; /* when it passes under the head, modulo the revolution time */
};

struct pending_write {
	struct location start;
	uint64_t host_end; /* where the host's data ends, for merging a sequential write */
	double arrival_us;
	bool reads_first, reads_last;
};

struct mechanical_medium {
	struct medium base;
	double revolution_us, track_bytes;
	double busy_until_us; /* when the current media operation ends */
	struct location head;
	uint64_t read_ahead_end;       /* 0 unless the last media operation was the host's read */
	struct pending_write *pending; /* in `slots`, oldest first */
	size_t pending_count;
	struct pending_write slots[2 * MAX_PENDING_WRITES];
};

/* Returns the time for a sequential transfer from offset 0 to reach `offset`. Tracks are skewed by
 * one head switch, so this also gives the offset's angle. */
static double get_phase_us(const struct mechanical_medium *medium, uint64_t offset)
{
	double tracks = offset / medium->track_bytes;
	return tracks * medium->revolution_us +
	       floor(tracks) * medium->base.parameters->head_switch_us;
}

static double get_angle_us(const struct mechanical_medium *medium, double time_us)
{
	return time_us - floor(time_us / medium->revolution_us) * medium->revolution_us;
}

/* Returns the location of the physical sector that holds `offset`. */
static struct location locate_sector(const struct mechanical_medium *medium, uint64_t offset)
{
	offset -= offset % (uint64_t)medium->base.parameters->physical;
	return (struct location){ offset, (int64_t)(offset / medium->track_bytes),
				  get_angle_us(medium, get_phase_us(medium, offset)) };
}

/* Returns the time that the head needs before it can transfer at *target, at any angle. */
static double get_seek_us(const struct mechanical_medium *medium, const struct location *target)
{
	const struct drive_parameters *parameters = medium->base.parameters;
	int64_t distance = llabs(target->track - medium->head.track);
	double seek_us = distance ? parameters->head_switch_us : 0;
	if (distance > 1)
		seek_us += parameters->full_seek_us *
			   sqrt(distance * medium->track_bytes / (parameters->capacity_gib * GIB));
	bool is_contiguous = target->offset == medium->head.offset;
	return is_contiguous || seek_us > parameters->command_gap_us ? seek_us
								     : parameters->command_gap_us;
}

/* Returns the time from the platter's angle_us until a transfer can start at *target, or any value
 * of at least limit_us if it is that long. */
static double get_access_us(const struct mechanical_medium *medium, double angle_us,
			    const struct location *target, double limit_us)
{
	double wait_us = target->angle_us - angle_us;
	wait_us += wait_us < -ANGLE_TOLERANCE_US ? medium->revolution_us : 0;
	if (wait_us >= limit_us)
		return wait_us;
	for (double seek_us = get_seek_us(medium, target); wait_us < seek_us - ANGLE_TOLERANCE_US;)
		wait_us += medium->revolution_us;
	return wait_us;
}

/* Reads or writes the sectors from `start` to the one that holds end - 1. */
static void transfer_sectors(struct mechanical_medium *medium, double now_us, struct location start,
			     uint64_t end)
{
	const struct drive_parameters *parameters = medium->base.parameters;
	now_us += medium_draw_delay_us(&medium->base);
	now_us += get_access_us(medium, get_angle_us(medium, now_us), &start, INFINITY);
	if (medium_draw_uniform(&medium->base) < parameters->miss_rate)
		now_us += medium->revolution_us;
	medium->head = locate_sector(medium, end + (uint64_t)parameters->physical - 1);
	medium->busy_until_us = now_us + get_phase_us(medium, medium->head.offset) -
				get_phase_us(medium, start.offset);
	/* The transfer ends on the last sector's track, before any head switch. */
	if (medium->head.offset == medium->head.track * medium->track_bytes) {
		medium->head.track--;
		medium->busy_until_us -= parameters->head_switch_us;
	}
}

static bool needs_read(const struct pending_write *write)
{
	return write->reads_first || write->reads_last;
}

/* Returns the index of the pending write with the shortest access time within the window. */
static size_t select_next_write(const struct mechanical_medium *medium, double now_us)
{
	size_t window = fmin(medium->pending_count, medium->base.parameters->reorder_window);
	size_t rmw_window = medium->base.parameters->rmw_window, best_index = 0;
	double angle_us = get_angle_us(medium, now_us), best_us = INFINITY;
	for (size_t i = 0; i < window && medium->pending[i].arrival_us <= now_us; i++) {
		if (i >= rmw_window && needs_read(&medium->pending[i]))
			continue;
		double access_us =
			get_access_us(medium, angle_us, &medium->pending[i].start, best_us);
		if (access_us < best_us) {
			best_us = access_us;
			best_index = i;
		}
	}
	return best_index;
}

/* Performs one media operation: a pending write, or the read that it needs first. */
static void destage_next(struct mechanical_medium *medium, double now_us)
{
	size_t index = select_next_write(medium, now_us);
	struct pending_write *write = &medium->pending[index];
	transfer_sectors(medium, now_us, write->start, write->host_end);
	medium->read_ahead_end = 0;
	if (needs_read(write)) {
		write->reads_first = write->reads_last = false;
		return;
	}
	memmove(medium->pending + 1, medium->pending, index * sizeof *write);
	medium->pending++;
	medium->pending_count--;
}

/* Performs the background operations that the drive starts before now_us. */
static void destage_until(struct mechanical_medium *medium, double now_us)
{
	while (medium->pending_count) {
		double due_us =
			medium->pending->arrival_us + medium->base.parameters->destage_delay_us;
		double start_us = fmax(medium->busy_until_us, due_us);
		if (start_us >= now_us)
			return;
		destage_next(medium, start_us);
	}
}

/* Blocks the host until at most max_count writes are pending, and returns that time. */
static double drain_cache(struct mechanical_medium *medium, double now_us, size_t max_count)
{
	while (medium->pending_count > max_count) {
		destage_next(medium, fmax(now_us, medium->busy_until_us));
		now_us = medium->busy_until_us;
	}
	return now_us;
}

static double get_interface_us(const struct medium *base, uint64_t size_bytes)
{
	return base->parameters->interface_us + size_bytes / INTERFACE_BYTES_PER_US;
}

/* Appends `write` to the newest pending write, if it continues that. Returns whether it did. */
static bool merge_write(struct mechanical_medium *medium, struct medium_write write)
{
	if (!medium->pending_count)
		return false;
	struct pending_write *last = &medium->pending[medium->pending_count - 1];
	if (last->host_end != write.start || write.end - last->start.offset > MAX_MERGED_BYTES)
		return false;
	last->host_end = write.end;
	last->reads_last = write.reads_last;
	return true;
}

static double time_write(struct medium *base, double now_us, struct medium_write write)
{
	auto medium = (struct mechanical_medium *)base;
	now_us += get_interface_us(base, write.end - write.start);
	destage_until(medium, now_us);
	if (medium->pending >= medium->slots + MAX_PENDING_WRITES)
		medium->pending = memmove(medium->slots, medium->pending,
					  medium->pending_count * sizeof *medium->pending);
	if (!merge_write(medium, write))
		medium->pending[medium->pending_count++] =
			(struct pending_write){ locate_sector(medium, write.start), write.end,
						now_us, write.reads_first, write.reads_last };
	return drain_cache(medium, now_us, base->parameters->cache_entries);
}

/* Such a request finds the head already streaming. */
static bool continues_read_ahead(const struct mechanical_medium *medium, uint64_t offset)
{
	return offset >= medium->head.offset && offset <= medium->read_ahead_end;
}

static double estimate_access_us(const struct medium *base, double now_us, uint64_t offset)
{
	auto medium = (const struct mechanical_medium *)base;
	if (continues_read_ahead(medium, offset))
		return -INFINITY;
	struct location target = locate_sector(medium, offset);
	return get_access_us(medium, get_angle_us(medium, fmax(now_us, medium->busy_until_us)),
			     &target, INFINITY);
}

static double time_read(struct medium *base, double now_us, struct medium_read read)
{
	auto medium = (struct mechanical_medium *)base;
	destage_until(medium, now_us);
	if (!read.is_hit) {
		if (continues_read_ahead(medium, read.start))
			transfer_sectors(
				medium,
				fmax(medium->busy_until_us, now_us - 2 * medium->revolution_us),
				medium->head, read.end);
		else
			transfer_sectors(medium, fmax(now_us, medium->busy_until_us),
					 locate_sector(medium, read.start), read.end);
		medium->read_ahead_end = read.cached_end;
		now_us = fmax(now_us, medium->busy_until_us);
	}
	return now_us + get_interface_us(base, read.end - read.start);
}

static double time_flush(struct medium *base, double now_us)
{
	auto medium = (struct mechanical_medium *)base;
	destage_until(medium, now_us);
	now_us = drain_cache(medium, now_us, 0);
	return fmax(now_us, medium->busy_until_us) + base->parameters->flush_us;
}

struct medium *mechanical_medium_new(const struct drive_parameters *parameters)
{
	static const struct medium_ops operations = { time_write, time_read, time_flush,
						      estimate_access_us };
	struct mechanical_medium *medium = calloc(1, sizeof *medium);
	if (!medium)
		return nullptr;
	medium->base = (struct medium){ .ops = &operations, .parameters = parameters };
	medium->revolution_us = 60e6 / parameters->rpm;
	medium->track_bytes = floor(parameters->track_kib * KIB);
	medium->pending = medium->slots;
	return &medium->base;
}
