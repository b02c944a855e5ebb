/* print_bench.h: the human-readable form of `bench` results. */
#pragma once
#include <jansson.h>

#include "benchmarks/metrics.h"
#include "report/report.h"

/* Prints the workloads, the surface, and why any figure is not comparable. */
void print_bench_result(FILE *stream, const struct report *report);

/* Prints one row for each drive, and names the outliers. */
void print_bench_summary(FILE *stream, const struct bench_summary *drives, size_t drive_count);

/* Prints the `comparison` of a server's response, if it has one, and a slow link of `drive`. */
void print_comparison(FILE *stream, const json_t *response_body, const struct drive *drive);
