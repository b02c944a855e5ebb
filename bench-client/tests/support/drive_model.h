/* drive_model.h: the timing model of a simulated drive. The caller owns the clock and the data,
 * so one model serves both the block device and the virtual clock. Times are in microseconds;
 * tests/simdrive/README.md explains the parameters. */
#pragma once
#include <stddef.h>
#include <stdint.h>

// clang-format off
#define DRIVE_PARAMETERS(X) \
	X(physical, 512) X(shift, 0) X(op_us, 0) X(kib_us, 0) X(seek_us, 0) X(stream_mib_s, 1e6) \
	X(rmw1_us, 0) X(rmw2_us, 0) X(flush_us, 0) X(queue_ops, 0) X(reorder, 0) \
	X(spin_us, 0) X(ignores_flush, 0) X(urgent_reads, 0) \
	X(cache_mib, 0) X(read_ahead_kib, 0) X(noise, 0) X(drift, 0) \
	X(drift_s, 1) X(stall_rate, 0) X(stall_us, 0) X(other_rate, 0) X(other_us, 0) \
	X(free_zeros, 0) X(smr_mib, 0) X(smr_us, 0) X(block_kib, 0) X(crossing_us, 0) \
	X(fail_write, 0) X(fail_read, 0) X(slowdown, 1) X(seed, 1) \
	X(unwritten, 0) X(media_cache_mib, 0) X(caches_track, 0) X(track_kib, 1100) \
	X(rpm, 0) X(head_switch_us, 900) X(full_seek_us, 16000) X(capacity_gib, 2000) \
	X(command_gap_us, 100) X(interface_us, 40) X(cache_entries, 256) X(reorder_window, 256) \
	X(rmw_window, 256) X(destage_delay_us, 0) X(miss_rate, 0.002) \
	X(channels, 1) X(read_reorder, 0.2) X(inner_rate, 1)
// clang-format on

struct drive_parameters {
#define DECLARE_PARAMETER(name, default_value) double name;
	DRIVE_PARAMETERS(DECLARE_PARAMETER)
};

/* Parses text such as "physical=4096 op_us=320". Returns false if a parameter is unknown or out
 * of range. */
[[nodiscard]] bool drive_parameters_parse(const char *text, struct drive_parameters *parameters);

struct drive_model;

/* Returns nullptr if allocation fails. */
[[nodiscard]] struct drive_model *drive_model_new(const struct drive_parameters *parameters,
						  uint64_t capacity_bytes);
void drive_model_free(struct drive_model *model);

/* Each returns the time at which the request is acknowledged, or DRIVE_FAILED. */
constexpr double DRIVE_FAILED = -1;
double drive_model_write(struct drive_model *model, double now_us, const void *data,
			 uint64_t offset, size_t size);
double drive_model_read(struct drive_model *model, double now_us, uint64_t offset, size_t size);
double drive_model_flush(struct drive_model *model, double now_us);

/* Returns how many reads the drive serves at once. */
[[nodiscard]] size_t drive_model_get_channel_count(const struct drive_model *model);
/* Returns the index of the waiting read that the drive starts next. `offsets` is oldest first. */
[[nodiscard]] size_t drive_model_select_read(struct drive_model *model, double now_us,
					     const uint64_t *offsets, size_t count);

/* Returns whether the sector at `offset` is unmapped, and so reads as zeros. */
[[nodiscard]] bool drive_model_is_unwritten(const struct drive_model *model, uint64_t offset);

/* Returns the number of requests from the simulated other program. */
uint64_t drive_model_get_external_count(const struct drive_model *model);
