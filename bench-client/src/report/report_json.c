#include <stdio.h>
#include <string.h>

#include "benchmarks/workloads.h"
#include "report/report.h"
#include "report/report_fields.h"

/* Enough digits for a slowdown in hundredths, and few enough to hide binary rounding. */
constexpr size_t DUMP_FLAGS = JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12);

static json_t *integers_to_json(const uint32_t *numbers, uint32_t count)
{
	json_t *list = json_array();
	for (uint32_t i = 0; i < count; i++)
		json_array_append_new(list, json_integer(numbers[i]));
	return list;
}

static json_t *verdict_to_json(const struct verdict *verdict)
{
	json_t *json = json_pack("{ss}", "outcome", outcome_get_name(verdict->outcome));
	json_t *details;
	if (verdict->outcome == OUTCOME_PENALTY)
		details =
			json_pack("{sIsIsfsfsf}", "unit_bytes", (json_int_t)verdict->unit_bytes,
				  "aligned_offset_bytes", (json_int_t)verdict->aligned_offset_bytes,
				  "slowdown", verdict->slowdown, "slowdown_low",
				  verdict->slowdown_low, "slowdown_high", verdict->slowdown_high);
	else if (verdict->outcome == OUTCOME_NO_PENALTY)
		details =
			json_pack("{soso}", "sizes_tried",
				  integers_to_json(verdict->sizes_tried, verdict->size_count),
				  "offsets_tried",
				  integers_to_json(verdict->offsets_tried, verdict->offset_count));
	else
		details = json_pack("{ss?ss?}", "reason", reason_get_name(verdict->reason),
				    "message", reason_get_message(verdict->reason));
	json_object_update_new(json, details);
	json_object_set_new(json, "rule_version", json_integer(verdict->rule_version));
	return json;
}

json_t *report_to_json(const struct report *report)
{
	const struct measurement *measurement = &report->measurement;
	json_t *json = schema_write(REPORT_FIELDS, report);
	if (report->method == METHOD_IDENTITY)
		return json;
	json_t *tests = json_object(), *findings = json_object();
	benchmarks_write_json(measurement, tests, findings);
	if (json_object_size(tests))
		json_object_set(json, "tests", tests);
	json_decref(tests);
	if (report->method == METHOD_BENCH) {
		json_decref(findings);
		json_object_set_new(json, "caveats",
				    schema_write_set(BENCH_CAVEAT_NAMES, BENCH_CAVEAT_COUNT,
						     collect_bench_caveats(measurement)));
		return json;
	}
	if (!measurement->pass_count)
		json_object_set_new(json, "passes", json_array());

	json_t *caveats = json_array();
	for (uint32_t caveat = 1; caveat != CAVEAT_UNKNOWN; caveat <<= 1)
		if (measurement->caveats & caveat)
			json_array_append_new(caveats, json_string(caveat_get_name(caveat)));
	json_object_set_new(json, "caveats", caveats);
	json_object_set_new(json, "findings", findings);
	json_object_set_new(json, "verdict", verdict_to_json(&measurement->verdict));
	return json;
}

static void dump_multiline(FILE *stream, json_t *value, int depth);

static void dump_member(FILE *stream, const char *name, json_t *value, bool is_first, int depth)
{
	fprintf(stream, "%s\n%*s", is_first ? "" : ",", 2 * depth, "");
	if (name) {
		json_t *key = json_string(name);
		json_dumpf(key, stream, DUMP_FLAGS);
		json_decref(key);
		fputs(": ", stream);
	}
	bool is_table = json_is_object(json_array_get(value, 0));
	if (name && (is_table || (depth == 1 && json_object_size(value))))
		dump_multiline(stream, value, depth);
	else
		json_dumpf(value, stream, DUMP_FLAGS);
}

/* Writes an array or object with one line per member. jansson indents every level or none. */
static void dump_multiline(FILE *stream, json_t *value, int depth)
{
	const char *brackets = json_is_array(value) ? "[]" : "{}", *name;
	size_t index = 0;
	json_t *member;
	fputc(brackets[0], stream);
	json_object_foreach(value, name, member)
		dump_member(stream, name, member, index++ == 0, depth + 1);
	json_array_foreach(value, index, member)
		dump_member(stream, nullptr, member, index == 0, depth + 1);
	fprintf(stream, "\n%*s%c", 2 * depth, "", brackets[1]);
}

char *report_format_json(json_t *json)
{
	char *text = nullptr;
	size_t length;
	FILE *stream = json ? open_memstream(&text, &length) : nullptr;
	if (!stream)
		return nullptr;
	dump_multiline(stream, json, 0);
	fputc('\n', stream);
	fclose(stream);
	return text;
}

/* Returns the set of enum caveat in a JSON array. Unknown names become CAVEAT_UNKNOWN. */
static uint32_t read_caveats(const json_t *list)
{
	uint32_t caveats = 0;
	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *name = json_string_value(json_array_get(list, i));
		uint32_t caveat = 1;
		while (caveat != CAVEAT_UNKNOWN &&
		       !(name && strcmp(caveat_get_name(caveat), name) == 0))
			caveat <<= 1;
		caveats |= caveat;
	}
	return caveats;
}

int report_parse(const char *text, size_t length, struct report *report, struct error *error)
{
	json_error_t json_error;
	json_t *json = json_loadb(text, length, JSON_REJECT_DUPLICATES, &json_error);
	if (!json)
		return error_set(error, -EINVAL, "its report is not valid JSON (%s)",
				 json_error.text);
	memset(report, 0, sizeof *report);
	struct error cause;
	int status = 0;
	if (json_integer_value(json_object_get(json, "format")) > REPORT_FORMAT)
		status = error_set(error, -EINVAL, "its format is newer than this version reads");
	else if (schema_read(REPORT_FIELDS, json, report, &cause))
		status = error_set(error, -EINVAL, "report%s", cause.message);
	else if (benchmarks_read_json(json_object_get(json, "tests"), &report->measurement, &cause))
		status = error_set(error, -EINVAL, "report.tests%s", cause.message);
	report->measurement.caveats = read_caveats(json_object_get(json, "caveats"));
	json_decref(json);
	/* A bridge can present a larger logical sector than the drive's. */
	uint32_t sector_bytes = report->drive.logical_sector_bytes;
	if (report->drive.kernel.logical_sector_bytes > sector_bytes)
		sector_bytes = report->drive.kernel.logical_sector_bytes;
	if (status == 0)
		measurement_compute_verdict(&report->measurement, sector_bytes,
					    report->target.synchronous);
	return status;
}
