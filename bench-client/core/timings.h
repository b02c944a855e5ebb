/* timings.h: the measured rows, with the field names of docs/formats.md. Sizes and offsets are in
 * bytes, and offsets are the drive's own. Every field is a uint64_t, so that app/verdict.py can
 * pass rows as a flat array of integers. */
#pragma once
#include <stddef.h>
#include <stdint.h>

constexpr uint64_t KIB = 1024;
constexpr uint64_t MIB = KIB * KIB;
constexpr uint64_t GIB = KIB * MIB;
constexpr uint64_t MICROSECOND_NS = 1000;
constexpr uint64_t MILLISECOND_NS = 1000 * MICROSECOND_NS;
constexpr uint64_t SECOND_NS = 1000 * MILLISECOND_NS;

constexpr size_t MAX_PASSES = 512;
constexpr size_t MAX_SAMPLES = 4096;
constexpr size_t MAX_BOUNDARIES = 32;
constexpr size_t MAX_INTERVALS = 512;

enum operation : uint64_t {
	OPERATION_WRITE,
	OPERATION_READ
};

/* The distribution of request times. All zero if unknown. */
struct latency {
	uint64_t min_ns, p50_ns, p90_ns, p99_ns, max_ns;
};

/* `count` requests of `size` at base + n * step + offset. Writes include their final flush. */
struct pass {
	uint64_t operation; /* enum operation */
	uint64_t count, size, offset, step, elapsed_ns;
	struct latency latency;
};

/* One flushed batch of the probe, with the fields of a pass. */
struct sample {
	uint64_t round, count, size, offset, step, elapsed_ns;
};

/* Median times of `count` reads each just before, across and just after an odd multiple of
 * boundary_bytes. */
struct boundary {
	uint64_t boundary_bytes, count, before_ns, across_ns, after_ns;
};

/* One of the consecutive, flushed parts of the sustained test. */
struct interval {
	uint64_t size, count, elapsed_ns;
};

/* app/verdict.py mirrors these layouts. */
static_assert(sizeof(struct pass) == 11 * sizeof(uint64_t));
static_assert(sizeof(struct sample) == 6 * sizeof(uint64_t));
static_assert(sizeof(struct boundary) == 5 * sizeof(uint64_t));
static_assert(sizeof(struct interval) == 3 * sizeof(uint64_t));
