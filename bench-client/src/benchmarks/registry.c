#include "benchmarks/benchmark.h"

#define BENCHMARK_ADDRESS(NAME) &NAME##_BENCHMARK,
const struct benchmark *const BENCHMARKS[] = { FOR_EACH_BENCHMARK(BENCHMARK_ADDRESS) };

/* Returns the schema field for the rows of the benchmark's struct benchmark_result. */
static struct field make_rows_field(const struct benchmark *benchmark)
{
	return (struct field){ .name = benchmark->name,
			       .kind = FIELD_LIST,
			       .offset = offsetof(struct benchmark_result, rows),
			       .size = benchmark->max_row_count * benchmark->row_bytes,
			       .fields = benchmark->row_fields,
			       .count_offset = offsetof(struct benchmark_result, row_count),
			       .item_size = benchmark->row_bytes };
}

void benchmarks_write_json(const struct measurement *measurement, json_t *tests, json_t *findings)
{
	for (size_t i = 0; i < BENCHMARK_COUNT; i++) {
		const struct benchmark_result *result = &measurement->results[i];
		const struct field fields[] = { make_rows_field(BENCHMARKS[i]), {} };
		if (!result->row_count)
			continue;
		json_object_update_new(tests, schema_write(fields, result));
		if (BENCHMARKS[i]->finding_name)
			json_object_set_new(findings, BENCHMARKS[i]->finding_name,
					    result->finding ? json_integer(result->finding)
							    : json_null());
	}
}

int benchmarks_read_json(const json_t *tests, struct measurement *measurement, struct error *error)
{
	if (!tests || json_is_null(tests))
		return 0;
	int status = 0;
	for (size_t i = 0; i < BENCHMARK_COUNT && !status; i++) {
		const struct field fields[] = { make_rows_field(BENCHMARKS[i]), {} };
		if (BENCHMARKS[i]->row_fields)
			status = schema_read(fields, tests, &measurement->results[i], error);
	}
	return status;
}
