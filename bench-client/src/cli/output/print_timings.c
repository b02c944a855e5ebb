#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/benchmark.h"
#include "cli/output/print.h"
#include "cli/output/terminal.h"

/* Labels the table, so that one pasted without its verdict does not pass for ordinary writes. */
static const char *get_table_label(const struct report *report)
{
	if (report->measurement.passes[0].operation == OPERATION_READ)
		return "  (reads)";
	return report->target.synchronous ? "  (synchronous)" : "";
}

void print_table(FILE *stream, const struct report *report)
{
	const struct measurement *measurement = &report->measurement;
	print_line(stream, "   count    size  offset    step        msec     tps    kBps%s",
		   get_table_label(report));
	for (size_t i = 0; i < measurement->pass_count; i++) {
		const struct pass *pass = &measurement->passes[i];
		double tps = 1e9 * pass->count / pass->elapsed_ns;
		if (i == 0 || pass->size != pass[-1].size)
			fputc('\n', stream);
		print_line(stream,
			   "%8" PRIu64 " %7" PRIu64 " %7" PRIu64 " %7" PRIu64 " %11" PRIu64
			   " %7.0f %7.0f",
			   pass->count, pass->size, pass->offset, pass->step,
			   pass->elapsed_ns / MILLISECOND_NS, floor(tps),
			   floor(tps * pass->size / KIB));
	}
}

/* Prints the benchmark's summary of `result`, with its label beside the first line. A blank line
 * precedes the first summary: *printed_count is the number so far. */
static void print_benchmark(FILE *stream, const struct benchmark *benchmark,
			    const struct benchmark_result *result, size_t *printed_count)
{
	char *text = nullptr;
	size_t length;
	FILE *lines = open_memstream(&text, &length);
	if (!lines)
		return;
	benchmark->describe(result, lines);
	fclose(lines);
	if (length && (*printed_count)++ == 0)
		fputc('\n', stream);
	for (char *line = text, *end; line && (end = strchr(line, '\n')); line = end + 1)
		print_field(stream, line == text ? benchmark->label : "", "%.*s", (int)(end - line),
			    line);
	free(text);
}

void print_additional_tests(FILE *stream, const struct measurement *measurement)
{
	size_t printed_count = 0;
	for (size_t i = 0; i < BENCHMARK_COUNT; i++)
		if (measurement->results[i].row_count && BENCHMARKS[i]->describe)
			print_benchmark(stream, BENCHMARKS[i], &measurement->results[i],
					&printed_count);
}
