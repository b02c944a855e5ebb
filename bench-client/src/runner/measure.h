/* measure.h: runs the tests on an open device and computes the verdict. Nothing here prints or
 * exits. The calls, in order:
 *
 *	measure_get_defaults()       then apply the options
 *	measure_validate_request()   before asking for confirmation
 *	measure_get_requirements()   to size a scratch file, and to state how much will be written
 *	measure_drive()
 */
#pragma once
#include <signal.h>
#include <stddef.h>
#include <stdint.h>

#include "benchmarks/registry.h"
#include "core/verdict.h"
#include "io/device.h"
#include "util/error.h"

constexpr uint64_t MEASURE_MAX_TIMEOUT_NS = 3600 * SECOND_NS;
constexpr size_t BENCHMARK_RESULT_BYTES = 12 * KIB;

enum measure_method : unsigned {
	METHOD_EXACT,	 /* run --exact: the matrix, and by default no other request */
	METHOD_ADAPTIVE, /* run: the probe, then interleaved passes, then the benchmarks */
	METHOD_PROBE,
	METHOD_BENCH, /* the workloads and zones, and no verdict */
};

/* What METHOD_BENCH needs to know to tell whether a figure is comparable. */
struct drive_traits {
	uint64_t capacity_bytes; /* of the whole drive */
	int32_t rotation_rpm;	 /* 0 for solid state, negative if unknown */
	/* The payload rate of a link that is slower than the drive's own interface, else 0. */
	uint64_t link_limit_bytes_per_second;
	bool has_unqueued_link; /* it carries one command at a time */
};

struct measure_progress {
	const char *stage;     /* a static phrase, such as "timing the passes" */
	double fraction;       /* of this stage, from 0 to 1 */
	uint64_t remaining_ns; /* an estimate for this stage; 0 if there is none yet */
};

struct measure_request {
	enum measure_method method;
	unsigned tests;	  /* a set of enum test_flag */
	bool read_only;	  /* phybs's -r alone: time reads. Implied by DEVICE_READ. */
	bool synchronous; /* -s: the passes flush after every write */
	uint64_t min_size_bytes, max_size_bytes; /* -l, -h; 0 scales with the logical sector */
	uint64_t pass_bytes;			 /* -t; an adaptive pass may end sooner */
	uint64_t sustained_bytes;		 /* the maximum that TEST_SUSTAINED writes */
	uint64_t timeout_ns; /* how long the probe searches for a candidate; 0 for the default */
	uint64_t seed;	     /* for test data, batch order and start position: set it at random */
	enum queue_engine engine; /* ENGINE_UNSPECIFIED selects the fastest that works */
	struct drive_traits drive;
	/* Optional. Called about five times a second, and it must not block unless the stage has
	 * changed: only then is no batch being timed. */
	void (*progress)(void *context, const struct measure_progress *progress);
	void *context;
	/* Optional. A non-zero *stop ends the run before the next request. */
	const volatile sig_atomic_t *stop;
};

struct measure_requirements {
	uint64_t test_area_bytes; /* the size of scratch file to create: a multiple of 1 MiB */
	uint64_t reserve_bytes;	  /* to allocate in it as well: see struct device */
	uint64_t write_bytes;	  /* an upper bound on what measure_drive() writes */
};

struct benchmark_result {
	size_t row_count; /* 0 if the benchmark did not run */
	uint64_t finding; /* 0 for none */
	uint64_t rows[BENCHMARK_RESULT_BYTES / sizeof(uint64_t)]; /* the benchmark's row structs */
};

/* About 300 KiB: do not put it on the stack. */
struct measurement {
	struct pass passes[MAX_PASSES]; /* by size, then offset */
	struct sample samples[MAX_SAMPLES];
	size_t pass_count, sample_count;
	struct benchmark_result results[BENCHMARK_COUNT];
	uint32_t caveats; /* a set of enum caveat */
	struct verdict verdict;
	enum queue_engine engine; /* unspecified if no request was queued */
	uint64_t written_bytes;	  /* also set after a failure */
};

[[nodiscard]] struct measure_request measure_get_defaults(enum measure_method method);

/* Returns 0, or -EINVAL if a parameter is out of range. */
[[nodiscard]] int measure_validate_request(const struct measure_request *request,
					   uint32_t logical_sector_bytes, struct error *error);

[[nodiscard]] struct measure_requirements
measure_get_requirements(const struct measure_request *request, enum device_access access,
			 uint32_t logical_sector_bytes);

/* A scratch file must have been written in ascending order of its regions, and flushed.
 * Returns 0, or a negative errno; then *measurement is zeroed, except for written_bytes.
 *	-EINTR   *stop was set
 *	-EBUSY   under DEVICE_REWRITE, another program wrote to the drive
 *	-ERANGE  the target is too small for the request; nothing was written
 *	-EINVAL  measure_validate_request() failed; nothing was written
 *	others   from the device, or -ENOMEM */
[[nodiscard]] int measure_drive(struct device *device, const struct measure_request *request,
				struct measurement *measurement, struct error *error);

/* Sets the verdict and the findings from the timings and caveats, as measure_drive() does. */
void measurement_compute_verdict(struct measurement *measurement, uint32_t logical_sector_bytes,
				 bool synchronous);
