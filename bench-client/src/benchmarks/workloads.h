/* workloads.h: the rows that `bench` measures. docs/bench.md gives the method. */
#pragma once
#include "benchmarks/benchmark.h"
#include "runner/workload.h"

/* Reasons why a row is not comparable with other drives of the model. */
enum bench_caveat : unsigned {
	BENCH_UNWRITTEN_DATA,
	BENCH_CACHED_DATA,
	BENCH_PARTIAL_SURFACE,
	BENCH_IGNORED_FLUSH,
	BENCH_OTHER_IO,
	BENCH_LINK_LIMITED,
	BENCH_CAVEAT_COUNT,
};
extern const char *const BENCH_CAVEAT_NAMES[BENCH_CAVEAT_COUNT];
#define BENCH_CAVEAT_BIT(name) (UINT64_C(1) << BENCH_##name)

enum workload_pattern : uint64_t {
	PATTERN_SEQUENTIAL,
	PATTERN_RANDOM,
};

/* The rows have the field names of docs/formats.md. `caveats` is a set of BENCH_CAVEAT_BIT()s. */
struct workload_row {
	enum workload_operation operation;
	enum workload_pattern pattern;
	uint64_t size, queue_depth, count, elapsed_ns;
	struct latency latency;
	uint64_t caveats;
};

struct zone_row {
	uint64_t offset_bytes, size, count, elapsed_ns, caveats;
};

constexpr size_t MAX_WORKLOAD_ROWS = 32;

static inline double compute_requests_per_second(const struct workload_row *row)
{
	return 1e9 * row->count / row->elapsed_ns;
}

/* Returns the union of the caveats of all workloads and zones. */
[[nodiscard]] uint64_t collect_bench_caveats(const struct measurement *measurement);

/* Returns the time to read capacity_bytes at the rates of these evenly spaced zones. */
[[nodiscard]] double compute_surface_read_seconds(const struct benchmark_result *zones,
						  uint64_t capacity_bytes);

/* Returns the caveats that follow from one workload's own result. */
[[nodiscard]] uint64_t find_workload_caveats(const struct run_context *context,
					     const struct workload *workload,
					     const struct workload_result *result);
