/* metrics.h: the workloads that the server compares between drives, by their names in its API. */
#pragma once
#include "benchmarks/workloads.h"

struct metric_definition {
	const char *name;
	const char *label; /* lower case */
	enum workload_operation operation;
	enum workload_pattern pattern;
	uint64_t size_bytes, queue_depth;
};

constexpr size_t METRIC_COUNT = 7;
extern const struct metric_definition METRICS[METRIC_COUNT];

struct metric {
	double value; /* bytes a second if metric_is_throughput(), else IOPS; 0 if not measured */
	uint64_t caveats;
};

[[nodiscard]] bool metric_is_throughput(const struct metric_definition *definition);
[[nodiscard]] struct metric find_metric(const struct measurement *measurement,
					const struct metric_definition *definition);

/* One drive of several that were measured in turn. */
struct bench_summary {
	char name[64], model[65];
	uint64_t capacity_bytes;
	struct metric metrics[METRIC_COUNT];
};

/* Returns the median of one metric over the other drives of the same model and capacity, if
 * drives[drive_index] is an outlier below it, and otherwise 0. Only figures that have the same
 * caveats are compared, but a slow link excuses nothing: it is what the user must find. */
[[nodiscard]] double find_outlier_median(const struct bench_summary *drives, size_t drive_count,
					 size_t drive_index, size_t metric_index);
