/* virtual_drive.h: a simulated drive on a virtual clock, so that hours of I/O take milliseconds.
 * It stores nothing: its contents are a function of the offset. It checks every request against
 * the contract in device.h, and fails one that violates it. */
#pragma once
#include <signal.h>

#include "io/device.h"
#include "tests/support/command_queue.h"

constexpr size_t VIRTUAL_MAX_REGIONS = 64;

struct virtual_drive_config {
	const char *parameters; /* for drive_parameters_parse() */
	enum device_access access;
	uint64_t test_area_bytes;
	uint64_t reserve_bytes; /* as in struct device, after the test area */
	uint64_t region_bytes;	/* 0 for a single region; else they lie 3 MiB apart */
	uint32_t logical_sector_bytes;
	bool is_zero_filled;
	double host_us; /* the host's own time for each request */
};

struct virtual_drive {
	struct device device;
	struct virtual_drive_config config;
	struct device_region regions[VIRTUAL_MAX_REGIONS];
	struct drive_model *model;
	double now_us;
	struct command_queue queue;
	struct queue_config queue_config;
	const void *last_read_buffer;
	uint64_t read_count, write_count, flush_count, written_bytes;
	uint64_t violation_count; /* a request out of bounds, or a rewrite that changes a byte */
	/* After this many writes (0 for never), another program writes, or `stop` is set. */
	uint64_t external_write_after, stop_after;
	volatile sig_atomic_t stop;
};

/* Under DEVICE_SCRATCH, first writes the whole area as the client does, which advances the clock.
 * Returns false if the configuration is invalid. */
[[nodiscard]] bool virtual_drive_open(struct virtual_drive *drive,
				      struct virtual_drive_config config);
