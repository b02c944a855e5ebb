/* The drive's controller: its read cache, its map of written sectors and its media cache. What
 * they cannot serve goes to a medium (medium.h). */
#include "tests/support/drive_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/timings.h"
#include "tests/support/medium.h"

struct drive_model {
	struct drive_parameters parameters;
	struct medium *medium;
	uint64_t sector_bytes, shift_bytes, sector_count;
	uint64_t read_count, write_count;
	uint64_t write_end; /* where the host's last write ended */
	uint64_t media_cache_start, media_cache_used_bytes;
	/* A sector is cached until cache_mib more have passed through the cache. */
	uint32_t cache_traffic_sectors;
	uint32_t *cached_at; /* by sector: cache_traffic_sectors at its last use, or 0 */
	bool *is_written;    /* by sector; maintained only if parameters.unwritten is set */
};

static double *find_parameter(struct drive_parameters *parameters, const char *key, size_t length)
{
#define FIND_PARAMETER(name, default_value)                                                        \
	if (length == strlen(#name) && strncmp(key, #name, length) == 0)                           \
		return &parameters->name;
	DRIVE_PARAMETERS(FIND_PARAMETER)
	return nullptr;
}

bool drive_parameters_parse(const char *text, struct drive_parameters *parameters)
{
#define DEFAULT_PARAMETER(name, default_value) .name = (default_value),
	*parameters = (struct drive_parameters){ DRIVE_PARAMETERS(DEFAULT_PARAMETER) };
	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		size_t length = strcspn(text, "=");
		double *value = find_parameter(parameters, text, length);
		if (!value || !text[length])
			return false;
		char *end;
		*value = strtod(text + length + 1, &end);
		if (end == text + length + 1 || *value < 0)
			return false;
		text = end;
	}
	return parameters->physical >= 512 && parameters->queue_ops < MAX_QUEUED_WRITES &&
	       parameters->cache_entries < MAX_PENDING_WRITES && parameters->track_kib >= 1 &&
	       parameters->channels >= 1 && parameters->inner_rate > 0;
}

struct drive_model *drive_model_new(const struct drive_parameters *parameters,
				    uint64_t capacity_bytes)
{
	struct drive_model *model = calloc(1, sizeof *model);
	if (!model)
		return nullptr;
	model->parameters = *parameters;
	model->sector_bytes = parameters->physical;
	model->shift_bytes = parameters->shift;
	model->sector_count = (capacity_bytes + model->shift_bytes) / model->sector_bytes + 1;
	model->media_cache_start = model->sector_count * model->sector_bytes;
	model->cached_at = calloc(model->sector_count, sizeof *model->cached_at);
	model->is_written = calloc(model->sector_count, sizeof *model->is_written);
	model->medium = parameters->rpm ? mechanical_medium_new(&model->parameters)
					: fixed_cost_medium_new(&model->parameters);
	if (!model->cached_at || !model->is_written || !model->medium) {
		drive_model_free(model);
		return nullptr;
	}
	uint64_t seed = parameters->seed;
	memcpy(model->medium->random_state, (unsigned short[]){ 0x330e, seed, seed >> 16 },
	       sizeof model->medium->random_state);
	return model;
}

void drive_model_free(struct drive_model *model)
{
	free(model->medium);
	free(model->cached_at);
	free(model->is_written);
	free(model);
}

/* Returns the sector that holds medium_offset, or the last sector if that is past the end. */
static uint64_t get_sector(const struct drive_model *model, uint64_t medium_offset)
{
	uint64_t sector = medium_offset / model->sector_bytes;
	return sector < model->sector_count ? sector : model->sector_count - 1;
}

static bool is_sector_unwritten(const struct drive_model *model, uint64_t sector)
{
	return model->parameters.unwritten && !model->is_written[sector];
}

bool drive_model_is_unwritten(const struct drive_model *model, uint64_t offset)
{
	return is_sector_unwritten(model, get_sector(model, offset + model->shift_bytes));
}

/* Returns whether the contents of `sector` are known only to the medium. */
static bool needs_read(const struct drive_model *model, uint64_t sector)
{
	if (is_sector_unwritten(model, sector))
		return false;
	if (!model->parameters.cache_mib || !model->cached_at[sector])
		return true;
	uint64_t age_sectors = model->cache_traffic_sectors - model->cached_at[sector];
	return age_sectors * model->sector_bytes >= model->parameters.cache_mib * MIB;
}

static void add_to_cache(struct drive_model *model, uint64_t start, uint64_t end)
{
	if (!model->parameters.cache_mib)
		return;
	uint64_t last = get_sector(model, end - 1);
	uint32_t traffic_sectors = model->cache_traffic_sectors;
	for (uint64_t sector = get_sector(model, start); sector <= last; sector++)
		if (!is_sector_unwritten(model, sector))
			model->cached_at[sector] = ++traffic_sectors;
	model->cache_traffic_sectors = traffic_sectors;
}

/* Redirects a scattered write to the end of the media cache's log, unless that is full. */
static void redirect_to_media_cache(struct drive_model *model, struct medium_write *write)
{
	if (write->start == model->write_end ||
	    model->media_cache_used_bytes >= model->parameters.media_cache_mib * MIB)
		return;
	uint64_t sector_count = (write->end - write->start - 1) / model->sector_bytes + 1;
	write->start = model->media_cache_start + model->media_cache_used_bytes;
	write->end = write->start + sector_count * model->sector_bytes;
	write->reads_first = write->reads_last = false;
	model->media_cache_used_bytes += write->end - write->start;
}

double drive_model_write(struct drive_model *model, double now_us, const void *data,
			 uint64_t offset, size_t size)
{
	if (model->parameters.fail_write && ++model->write_count >= model->parameters.fail_write)
		return DRIVE_FAILED;
	const unsigned char *bytes = data;
	uint64_t start = offset + model->shift_bytes, end = start + size;
	uint64_t first = get_sector(model, start), last = get_sector(model, end - 1);
	struct medium_write write = {
		.start = start,
		.end = end,
		.reads_first = start % model->sector_bytes && needs_read(model, first),
		.reads_last = end % model->sector_bytes && needs_read(model, last),
		.is_compressed = model->parameters.free_zeros && bytes[0] == 0 &&
				 memcmp(bytes, bytes + 1, size - 1) == 0,
	};
	redirect_to_media_cache(model, &write);
	model->write_end = end;
	if (model->parameters.unwritten)
		memset(model->is_written + first, true, last - first + 1);
	add_to_cache(model, start, end);
	return model->medium->ops->write(model->medium, now_us, write);
}

double drive_model_read(struct drive_model *model, double now_us, uint64_t offset, size_t size)
{
	const struct drive_parameters *parameters = &model->parameters;
	if (parameters->fail_read && ++model->read_count >= parameters->fail_read)
		return DRIVE_FAILED;
	struct medium_read read = { .start = offset + model->shift_bytes, .is_hit = true };
	read.end = read.cached_end = read.start + size;
	uint64_t last = get_sector(model, read.end - 1), cached_start = read.start;
	for (uint64_t sector = get_sector(model, read.start); sector <= last && read.is_hit;
	     sector++)
		read.is_hit = !needs_read(model, sector);
	if (!read.is_hit)
		read.cached_end += (uint64_t)(parameters->read_ahead_kib * KIB);
	if (!read.is_hit && parameters->caches_track) {
		uint64_t track_bytes = parameters->track_kib * KIB;
		cached_start -= cached_start % track_bytes;
		read.cached_end += track_bytes - 1 - (read.cached_end - 1) % track_bytes;
	}
	add_to_cache(model, cached_start, read.cached_end);
	return model->medium->ops->read(model->medium, now_us, read);
}

size_t drive_model_get_channel_count(const struct drive_model *model)
{
	return model->parameters.channels;
}

size_t drive_model_select_read(struct drive_model *model, double now_us, const uint64_t *offsets,
			       size_t count)
{
	struct medium *medium = model->medium;
	size_t best_index = 0;
	double best_us = INFINITY;
	medium->waiting_read_count = count - 1;
	for (size_t i = 0; i < count && medium->ops->estimate_access; i++) {
		double access_us = medium->ops->estimate_access(medium, now_us,
								offsets[i] + model->shift_bytes);
		if (access_us < best_us) {
			best_us = access_us;
			best_index = i;
		}
	}
	return best_index;
}

double drive_model_flush(struct drive_model *model, double now_us)
{
	return model->parameters.ignores_flush ? now_us
					       : model->medium->ops->flush(model->medium, now_us);
}

uint64_t drive_model_get_external_count(const struct drive_model *model)
{
	return model->medium->external_count;
}
