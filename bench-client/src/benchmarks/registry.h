/* registry.h: the list of benchmarks, in the order of --help and of a report. To add one, define
 * `const struct benchmark NAME_BENCHMARK` in a new file here (see benchmark.h) and add X(NAME). */
#pragma once

/* clang-format off */
#define FOR_EACH_BENCHMARK(X) \
	X(SWEEP) \
	X(SEQUENTIAL) \
	X(SEEK) \
	X(SYNC_WRITE) \
	X(BOUNDARIES) \
	X(SUSTAINED) \
	X(WORKLOADS) \
	X(ZONES)
/* clang-format on */

/* BENCHMARK_NAME indexes BENCHMARKS and measurement.results. */
#define DEFINE_BENCHMARK_INDEX(NAME) BENCHMARK_##NAME,
enum benchmark_index : unsigned {
	FOR_EACH_BENCHMARK(DEFINE_BENCHMARK_INDEX) BENCHMARK_COUNT
};

/* TEST_NAME is the benchmark's bit in measure_request.tests. */
#define DEFINE_TEST_FLAG(NAME) TEST_##NAME = 1u << BENCHMARK_##NAME,
enum test_flag : unsigned {
	FOR_EACH_BENCHMARK(DEFINE_TEST_FLAG)
	/* Selects the default benchmarks for METHOD_ADAPTIVE and for a read-only METHOD_PROBE, and
	 * otherwise none. It may be combined with other flags. */
	TESTS_DEFAULT = 1u << BENCHMARK_COUNT
};
