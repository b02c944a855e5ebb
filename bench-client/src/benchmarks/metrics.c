#include "benchmarks/metrics.h"

#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"

/* Healthy hard drives of one model differ by up to about 10%, and a figure's error is below 5%. */
constexpr double OUTLIER_RATIO = 0.8;
constexpr double FIXED_POINT_SCALE = 1000; /* compute_median() takes integers */

/* clang-format off */
const struct metric_definition METRICS[] = {
	{ "sequential_read_bytes_per_second", "sequential read", WORKLOAD_READ, PATTERN_SEQUENTIAL, MIB, 8 },
	{ "random_read_iops_qd32", "random read at depth 32", WORKLOAD_READ, PATTERN_RANDOM, 4 * KIB, 32 },
	{ "random_read_iops_qd1", "random read at depth 1", WORKLOAD_READ, PATTERN_RANDOM, 4 * KIB, 1 },
	{ "sequential_write_bytes_per_second", "sequential write", WORKLOAD_WRITE, PATTERN_SEQUENTIAL, MIB, 8 },
	{ "random_write_iops_qd32", "random write at depth 32", WORKLOAD_WRITE, PATTERN_RANDOM, 4 * KIB, 32 },
	{ "random_write_iops_qd1", "random write at depth 1", WORKLOAD_WRITE, PATTERN_RANDOM, 4 * KIB, 1 },
	{ "sync_write_iops", "synchronous write", WORKLOAD_SYNC_WRITE, PATTERN_SEQUENTIAL, 4 * KIB, 1 },
};
/* clang-format on */

bool metric_is_throughput(const struct metric_definition *definition)
{
	return definition->size_bytes == MIB;
}

struct metric find_metric(const struct measurement *measurement,
			  const struct metric_definition *definition)
{
	const struct benchmark_result *result = &measurement->results[BENCHMARK_WORKLOADS];
	const struct workload_row *rows = (const struct workload_row *)result->rows;
	for (const struct workload_row *row = rows; row < rows + result->row_count; row++)
		if (row->operation == definition->operation &&
		    row->pattern == definition->pattern && row->size == definition->size_bytes &&
		    row->queue_depth == definition->queue_depth)
			return (struct metric){
				compute_requests_per_second(row) *
					(metric_is_throughput(definition) ? row->size : 1),
				row->caveats
			};
	return (struct metric){};
}

static bool are_comparable(const struct bench_summary *drive, const struct bench_summary *other,
			   size_t metric_index)
{
	struct metric left = drive->metrics[metric_index], right = other->metrics[metric_index];
	return drive != other && drive->model[0] && strcmp(drive->model, other->model) == 0 &&
	       drive->capacity_bytes == other->capacity_bytes && left.value && right.value &&
	       ((left.caveats ^ right.caveats) & ~BENCH_CAVEAT_BIT(LINK_LIMITED)) == 0;
}

double find_outlier_median(const struct bench_summary *drives, size_t drive_count,
			   size_t drive_index, size_t metric_index)
{
	int64_t *values = calloc(drive_count, sizeof *values);
	size_t count = 0;
	for (size_t i = 0; values && i < drive_count; i++)
		if (are_comparable(&drives[drive_index], &drives[i], metric_index))
			values[count++] = drives[i].metrics[metric_index].value * FIXED_POINT_SCALE;
	double median = compute_median(values, count) / FIXED_POINT_SCALE;
	free(values);
	return drives[drive_index].metrics[metric_index].value < OUTLIER_RATIO * median ? median
											: 0;
}
