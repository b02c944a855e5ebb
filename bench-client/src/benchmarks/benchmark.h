/* benchmark.h: the descriptor of an additional test. --tests, help, completions, scheduling, the
 * write estimate, the report's JSON and the printed summary all derive from it. */
#pragma once
#include <stdio.h>

#include "core/plan.h"
#include "runner/batch.h"
#include "util/schema.h"

/* Benchmarks run by ascending phase, and within a phase in registry order. */
enum benchmark_phase : int {
	PHASE_FIRST = -1, /* needs uncached sectors, so it precedes those that fill the cache */
	PHASE_DEFAULT,
	PHASE_LAST, /* can leave the drive slow for a long time */
};

struct benchmark {
	const char *name;  /* in --tests, and the key in a report's `tests` */
	const char *help;  /* one line */
	const char *label; /* of the printed summary */
	bool is_default;
	bool is_bench_only; /* `bench` runs and prints it, and --tests does not offer it */
	/* The benchmark is skipped on a target that lacks what it needs. */
	bool needs_write, needs_whole_device;
	enum benchmark_phase phase;

	/* The result is an array of structs of uint64_t. Set these three with BENCHMARK_ROWS(). */
	const struct field *row_fields;
	size_t row_bytes, max_row_count;
	const char *finding_name; /* the key of compute_finding() in a report's `findings` */

	/* Each function is optional. */

	/* Adds passes to the table, given the probe's verdict (zeroed if there was no probe). */
	void (*plan_passes)(struct plan *plan, const struct verdict *probe_verdict);
	/* Appends rows to *result. Returns 0, or a negative errno with context->io.error set. */
	int (*run)(struct run_context *context, struct benchmark_result *result);
	/* Returns an upper bound on what run() writes. */
	uint64_t (*get_max_write_bytes)(const struct measure_request *request);
	/* Derives one value from the rows, which may be untrusted. Returns 0 for none. */
	uint64_t (*compute_finding)(const struct benchmark_result *result);
	/* Summarises a result that has rows, in newline-terminated lines, or none. */
	void (*describe)(const struct benchmark_result *result, FILE *lines);
};

/* Fails to compile if max_count rows of `type` do not fit in a struct benchmark_result. */
#define BENCHMARK_ROWS(type, max_count, fields)                                                    \
	.row_fields = (fields), .row_bytes = sizeof(type),                                         \
	.max_row_count = sizeof(struct {                                                           \
		static_assert(sizeof(type) * (max_count) <= BENCHMARK_RESULT_BYTES);               \
		char rows[max_count];                                                              \
	})

#define DECLARE_BENCHMARK(NAME) extern const struct benchmark NAME##_BENCHMARK;
FOR_EACH_BENCHMARK(DECLARE_BENCHMARK)

extern const struct benchmark *const BENCHMARKS[BENCHMARK_COUNT];

/* Adds each non-empty result to the objects `tests` and `findings`. */
void benchmarks_write_json(const struct measurement *measurement, json_t *tests, json_t *findings);

/* Reads a report's `tests`, which may be absent, into a zeroed measurement. The error message
 * continues the object's path, as schema_read()'s does. */
[[nodiscard]] int benchmarks_read_json(const json_t *tests, struct measurement *measurement,
				       struct error *error);

static inline double compute_megabytes_per_second(uint64_t count, uint64_t size_bytes,
						  uint64_t elapsed_ns)
{
	return 1e9 * count / elapsed_ns * size_bytes / 1e6;
}
