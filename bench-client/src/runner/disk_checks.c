/* Detects what can hide a hard drive's penalty from the probe's comparisons. */
#include "core/arithmetic.h"
#include "runner/stages.h"
#include "util/text.h"

constexpr uint64_t CACHED_WRITE_COUNT = 16; /* any write cache accepts these without waiting */
constexpr uint64_t HOST_BATCH_BYTES = 2 * MIB;
constexpr uint64_t REVOLUTION_NS = 12 * MILLISECOND_NS;

constexpr uint64_t SCATTERED_WRITE_COUNT = 48;
constexpr uint64_t SCATTERED_STEP_BYTES = 2 * MIB;
constexpr unsigned MEDIA_CACHE_ATTEMPTS = 3;
constexpr uint64_t MIN_TRACK_CHANGE_NS = 400 * MICROSECOND_NS;

constexpr uint64_t REPEATED_WRITE_COUNT = 32;
constexpr unsigned REPEAT_ATTEMPTS = 4;

static struct batch make_batch(const struct run_context *context, uint64_t size, uint64_t step,
			       uint64_t max_count)
{
	struct batch batch = { .operation = OPERATION_WRITE, .size = size, .step = step };
	batch.count = batch_get_max_count(context, &batch, max_count * size);
	return batch;
}

/* A disk may log scattered writes to a cache on its platters, and do their read-modify-writes when
 * it is idle. Writes to different tracks then take no longer than adjacent ones or, if logging a
 * write takes long, the same time whatever their distance. */
static int check_media_cache(struct run_context *context, uint64_t unit_bytes)
{
	const uint64_t steps[] = { SCATTERED_STEP_BYTES, SCATTERED_STEP_BYTES / 16,
				   STEPS_PER_SIZE * unit_bytes, unit_bytes };
	uint64_t times_ns[ARRAY_LENGTH(steps)];
	struct batch batch = make_batch(context, unit_bytes, steps[0], SCATTERED_WRITE_COUNT);
	for (unsigned attempt = 0; attempt < MEDIA_CACHE_ATTEMPTS; attempt++) {
		for (size_t i = 0; i < ARRAY_LENGTH(steps); i++) {
			batch.step = max_i64(steps[i], unit_bytes);
			int status = batch_run(context, &batch, &times_ns[i]);
			if (status)
				return status;
		}
		uint64_t spread_ns = max_i64(abs_i64(times_ns[0] - times_ns[1]),
					     abs_i64(times_ns[0] - times_ns[2]));
		bool is_logged = spread_ns < REVOLUTION_NS ||
				 times_ns[0] < times_ns[3] + batch.count * MIN_TRACK_CHANGE_NS;
		context->caveats |= is_logged ? CAVEAT_MEDIA_CACHE : 0;
		/* A missed revolution or two can make logged writes differ: then try again. */
		if (is_logged || spread_ns > 3 * REVOLUTION_NS)
			break;
	}
	return 0;
}

/* One revolution reads both ends of a write, so a straddling comparison cannot show a disk's unit.
 * But whatever the unit is, one-sector writes are faster once it is cached. Sets *write_ns to the
 * time of one such write. */
static int check_repeated_writes(struct run_context *context, uint64_t *write_ns)
{
	uint64_t sector_bytes = context->io.device->logical_sector_bytes;
	struct batch batch =
		make_batch(context, sector_bytes, 2 * MAX_UNIT_BYTES, REPEATED_WRITE_COUNT);
	for (unsigned attempt = 0; attempt < REPEAT_ATTEMPTS; attempt++) {
		uint64_t times_ns[2];
		for (size_t i = 0; i < 2; i++) {
			batch.is_repeat = i;
			int status = batch_run(context, &batch, &times_ns[i]);
			if (status)
				return status;
		}
		*write_ns = times_ns[1] / batch.count;
		if (4 * times_ns[0] < 5 * times_ns[1])
			return 0;
	}
	context->caveats |= CAVEAT_UNLOCATED_PENALTY;
	return 0;
}

/* Behind a slow link or on a busy machine, a disk can finish each read-modify-write between two
 * requests, and then all offsets are equally fast. That does not matter if the repeated writes,
 * which took repeated_write_ns each, did have to wait for the disk. */
static int check_host_speed(struct run_context *context, uint64_t unit_bytes,
			    uint64_t repeated_write_ns)
{
	struct histogram histogram = {};
	uint64_t step = STEPS_PER_SIZE * unit_bytes, elapsed_ns = 0;
	struct batch batch = make_batch(context, unit_bytes, step, CACHED_WRITE_COUNT);
	batch.offset = context->io.device->logical_sector_bytes;
	batch.histogram = &histogram;
	int status = batch_run(context, &batch, &elapsed_ns);
	uint64_t round_trip_ns = histogram_get_latency(&histogram).p50_ns;
	if (status ||
	    repeated_write_ns > 2 * round_trip_ns + 2 * REVOLUTION_NS / REPEATED_WRITE_COUNT)
		return status;
	batch.count = batch_get_max_count(context, &batch, HOST_BATCH_BYTES);
	status = batch_run(context, &batch, &elapsed_ns);
	if (!status && elapsed_ns < batch.count * round_trip_ns * 5 / 4 + REVOLUTION_NS)
		context->caveats |= CAVEAT_SLOW_HOST;
	return status;
}

int run_disk_checks(struct run_context *context)
{
	if (!context->is_write_cached_hdd)
		return 0;
	uint64_t unit_bytes = plan_get_main_unit(context->io.device->logical_sector_bytes);
	uint64_t repeated_write_ns = 0;
	int status = check_media_cache(context, unit_bytes);
	if (!status)
		status = check_repeated_writes(context, &repeated_write_ns);
	return status ? status : check_host_speed(context, unit_bytes, repeated_write_ns);
}
