#include "cli/output/print_bench.h"

#include <inttypes.h>

#include "cli/output/terminal.h"
#include "identify/link.h"
#include "net/server.h"
#include "util/units.h"

static const char *const CAVEAT_MESSAGES[BENCH_CAVEAT_COUNT] = {
	[BENCH_UNWRITTEN_DATA] =
		"Many reads returned blank blocks, which a drive can answer without touching the "
		"medium. Run again once the drive holds data, or name a directory on it.",
	[BENCH_CACHED_DATA] = "The test area is so small that the drive's cache may have answered. "
			      "Use a target with more space.",
	[BENCH_PARTIAL_SURFACE] =
		"The target is only part of a hard drive, which shortens seeks or lies on slower "
		"tracks. For comparable reads, name the whole device.",
	[BENCH_IGNORED_FLUSH] = "A flush returned before a platter could have stored the data, so "
				"a cache or a bridge answered it.",
	[BENCH_OTHER_IO] = "Another program used the drive, so it may be faster than shown. Run "
			   "again when the drive is idle.",
	[BENCH_LINK_LIMITED] = "The link, and not the drive, may have set this rate.",
};
/* Short, because a row may carry several. */
static constexpr char CAVEAT_MARKS[BENCH_CAVEAT_COUNT + 1] = "ucpfol";

static struct short_text format_caveat_marks(uint64_t caveats)
{
	struct short_text marks = {};
	for (size_t i = 0; i < BENCH_CAVEAT_COUNT; i++)
		if (caveats >> i & 1)
			text_append(marks.text, sizeof marks.text, "%s%c",
				    marks.text[0] ? "" : "  [", CAVEAT_MARKS[i]);
	text_append(marks.text, sizeof marks.text, "%s", marks.text[0] ? "]" : "");
	return marks;
}

static struct short_text format_known_latency(uint64_t ns)
{
	return ns ? format_latency(ns) : (struct short_text){ "-" };
}

static void print_workload(FILE *stream, const struct workload_row *row)
{
	char label[48];
	text_format(label, sizeof label, "%s %s %s",
		    row->operation == WORKLOAD_SYNC_WRITE ? "Synchronous"
		    : row->pattern == PATTERN_RANDOM	  ? "Random"
							  : "Sequential",
		    row->operation == WORKLOAD_READ ? "read" : "write",
		    format_size(row->size).text);
	double megabytes_per_second =
		compute_megabytes_per_second(row->count, row->size, row->elapsed_ns);
	print_line(stream, "%-23s %5" PRIu64 " %8.*f %8.0f %9s %9s%s", label, row->queue_depth,
		   megabytes_per_second < 10 ? 2 : 1, megabytes_per_second,
		   compute_requests_per_second(row), format_known_latency(row->latency.p50_ns).text,
		   format_known_latency(row->latency.p99_ns).text,
		   format_caveat_marks(row->caveats).text);
}

static void print_surface(FILE *stream, const struct report *report)
{
	const struct benchmark_result *result = &report->measurement.results[BENCHMARK_ZONES];
	const struct zone_row *rows = (const struct zone_row *)result->rows;
	char rates[2048] = "";
	uint64_t caveats = 0;
	for (const struct zone_row *row = rows; row < rows + result->row_count; row++) {
		text_append(rates, sizeof rates, "%s%.0f", row == rows ? "" : " ",
			    compute_megabytes_per_second(row->count, row->size, row->elapsed_ns));
		caveats |= row->caveats;
	}
	fputc('\n', stream);
	print_field(stream, "Surface", "MB/s from the first to the last sector:%s",
		    format_caveat_marks(caveats).text);
	print_field(stream, "", "%s", rates);
	uint64_t capacity_bytes = report->drive.capacity_bytes;
	if (capacity_bytes && !(caveats & BENCH_CAVEAT_BIT(UNWRITTEN_DATA)))
		print_field(
			stream, "Full scrub", "At least %s, to read all %s",
			format_duration(compute_surface_read_seconds(result, capacity_bytes)).text,
			format_capacity(capacity_bytes).text);
}

static void print_caveats(FILE *stream, const struct report *report)
{
	uint64_t caveats = collect_bench_caveats(&report->measurement);
	if (!caveats)
		return;
	fputc('\n', stream);
	print_wrapped(stream, STYLE_CAUTION,
		      "Marked figures are not typical of the model, and do not count for it:");
	for (size_t i = 0; i < BENCH_CAVEAT_COUNT; i++)
		if (caveats >> i & 1)
			print_field(stream, format_caveat_marks(UINT64_C(1) << i).text, "%s",
				    CAVEAT_MESSAGES[i]);
}

static void print_link(FILE *stream, const struct drive_link *link)
{
	if (link_is_degraded(link))
		print_field(
			stream, "Link",
			"%s at %s, but the drive supports %s. Check the cable, and try another port.",
			link_get_type_label(link), link_format_speed(link).text,
			link_format_max_speed(link).text);
	else if (link->bits_per_second)
		print_field(stream, "Link", "%s at %s", link_get_type_label(link),
			    link_format_speed(link).text);
}

void print_bench_result(FILE *stream, const struct report *report)
{
	const struct benchmark_result *result = &report->measurement.results[BENCHMARK_WORKLOADS];
	const struct workload_row *rows = (const struct workload_row *)result->rows;
	bool has_writes = false;
	print_link(stream, &report->drive.link);
	fputc('\n', stream);
	print_text(stream, STYLE_STRONG, "%-23s %5s %8s %8s %9s %9s", "Workload", "Depth", "MB/s",
		   "IOPS", "Median", "99%");
	fputc('\n', stream);
	for (size_t i = 0; i < result->row_count; i++) {
		print_workload(stream, &rows[i]);
		has_writes |= rows[i].operation == WORKLOAD_WRITE;
	}
	bool has_zones = report->measurement.results[BENCHMARK_ZONES].row_count;
	if (has_zones)
		print_surface(stream, report);
	print_caveats(stream, report);
	if (has_writes && report->drive.rotation_rpm <= 0 && !has_zones) {
		fputc('\n', stream);
		print_wrapped(
			stream, STYLE_PLAIN,
			"On an SSD, a write test this short shows the burst rate. Long writes "
			"can be several times slower.");
	}
}

static struct short_text format_metric(const struct metric_definition *definition, double value)
{
	struct short_text result;
	if (metric_is_throughput(definition))
		text_format(result.text, sizeof result.text, "%.0f MB/s", value / 1e6);
	else
		text_format(result.text, sizeof result.text, "%.0f IOPS", value);
	return result;
}

/* The columns are the first metrics; one more does not fit 80 characters. */
constexpr size_t SUMMARY_COLUMN_COUNT = 4;

static void print_summary_row(FILE *stream, const struct bench_summary *drives, size_t drive_count,
			      size_t index, size_t column_count)
{
	const struct bench_summary *drive = &drives[index];
	bool is_outlier = false;
	for (size_t i = 0; i < METRIC_COUNT; i++)
		is_outlier |= find_outlier_median(drives, drive_count, index, i) != 0;
	char row[160];
	text_format(row, sizeof row, "%-8s %-22.22s", drive->name,
		    drive->model[0] ? drive->model : "-");
	bool has_mark = false; /* it takes the first space of the next column */
	for (size_t i = 0; i < column_count; i++) {
		struct metric metric = drive->metrics[i];
		char cell[32] = "-";
		if (metric.value)
			text_format(cell, sizeof cell, "%.0f",
				    metric.value / (metric_is_throughput(&METRICS[i]) ? 1e6 : 1));
		text_append(row, sizeof row, " %*s%s", 8 - has_mark, cell,
			    metric.caveats ? "*" : "");
		has_mark = metric.caveats;
	}
	print_text(stream, STYLE_PLAIN, "%s", row);
	if (is_outlier)
		print_text(stream, STYLE_BAD, "%*s", 9 - has_mark, "outlier");
	fputc('\n', stream);
}

static void print_outliers(FILE *stream, const struct bench_summary *drives, size_t drive_count)
{
	for (size_t index = 0; index < drive_count; index++)
		for (size_t i = 0; i < METRIC_COUNT; i++) {
			double median = find_outlier_median(drives, drive_count, index, i);
			double value = drives[index].metrics[i].value;
			if (median)
				print_wrapped(
					stream, STYLE_PLAIN,
					"%s: %s is %.0f%% slower than the others of its model "
					"(%s, median %s).",
					drives[index].name, METRICS[i].label,
					100 * (1 - value / median),
					format_metric(&METRICS[i], value).text,
					format_metric(&METRICS[i], median).text);
		}
}

void print_bench_summary(FILE *stream, const struct bench_summary *drives, size_t drive_count)
{
	static const char *const HEADINGS[2][2 + SUMMARY_COLUMN_COUNT] = {
		{ "", "", "Read", "IOPS at", "IOPS at", "Write" },
		{ "Drive", "Model", "MB/s", "depth 32", "depth 1", "MB/s" },
	};
	size_t column_count = SUMMARY_COLUMN_COUNT - 1;
	bool has_caveats = false;
	for (size_t index = 0; index < drive_count; index++)
		for (size_t i = 0; i < SUMMARY_COLUMN_COUNT; i++) {
			has_caveats |= drives[index].metrics[i].caveats != 0;
			if (i == column_count && drives[index].metrics[i].value)
				column_count++;
		}
	for (size_t line = 0; line < ARRAY_LENGTH(HEADINGS); line++) {
		print_text(stream, STYLE_STRONG, "%-8s %-22s", HEADINGS[line][0],
			   HEADINGS[line][1]);
		for (size_t i = 0; i < column_count; i++)
			print_text(stream, STYLE_STRONG, " %8s", HEADINGS[line][2 + i]);
		fputc('\n', stream);
	}
	for (size_t index = 0; index < drive_count; index++)
		print_summary_row(stream, drives, drive_count, index, column_count);
	if (has_caveats)
		print_line(stream, "* Not typical of the model: see that drive's notes above.");
	print_outliers(stream, drives, drive_count);
}

void print_comparison(FILE *stream, const json_t *response_body, const struct drive *drive)
{
	const json_t *comparison = json_object_get(response_body, "comparison");
	for (size_t i = 0; i < json_array_size(comparison); i++) {
		const char *message = get_json_string(json_array_get(comparison, i), "message");
		if (message[0])
			print_wrapped(stream, STYLE_PLAIN, "%s", message);
	}
	if (json_array_size(comparison) && link_get_limit_bytes_per_second(&drive->link))
		print_wrapped(stream, STYLE_PLAIN, "The %s link runs at %s.",
			      link_get_type_label(&drive->link),
			      link_format_speed(&drive->link).text);
}
