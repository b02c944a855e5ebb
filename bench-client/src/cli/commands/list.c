#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/output/print_audit.h"
#include "cli/output/terminal.h"
#include "cli/results.h"
#include "report/report_fields.h"
#include "report/store.h"
#include "util/text.h"

#define ROW_FORMAT "%-13s %8s  %-7s  %-10s %-9s %s"

/* Identifies the drive of each operand, or all drives if there is no operand. On success, the
 * caller frees *drives. */
static int identify_drives(const struct options *options, struct drive **drives, size_t *count,
			   struct error *error)
{
	if (!options->operand_count) {
		int result = drive_list(drives, count);
		return result ? error_set(error, result, "cannot list the drives: %s",
					  strerror(-result))
			      : 0;
	}
	*count = options->operand_count;
	*drives = calloc(*count, sizeof **drives);
	if (!*drives)
		return error_set(error, -ENOMEM, "out of memory");
	for (size_t i = 0; i < *count; i++) {
		int result = target_identify_drive(options->operands[i], &(*drives)[i], error);
		if (result) {
			free(*drives);
			return result;
		}
	}
	return 0;
}

/* Returns a static report, which the next call overwrites. `key` may be nullptr. */
static const struct report *build_identity_report(const struct options *options,
						  const struct drive *drive, const struct key *key)
{
	static struct report report;
	report_init(&report, drive, key);
	report_override_identity(&report, options->model, options->firmware);
	return &report;
}

static bool is_aligned(const struct audit *audit, const struct drive *drive, uint64_t start_bytes)
{
	/* An array is listed as a drive, but audited as a layer. */
	const struct audited_drive *audited = audit_find_drive(audit, drive->name);
	struct sector_geometry geometry = audited ? audited->geometry : geometry_from_drive(drive);
	return geometry_get_misalignment_bytes(&geometry, start_bytes) == 0;
}

static json_t *build_drive_json(const struct options *options, const struct audit *audit,
				const struct drive *drive)
{
	json_t *partitions = json_array();
	for (size_t i = 0; i < drive->partition_count; i++) {
		const struct drive_partition *partition = &drive->partitions[i];
		json_array_append_new(
			partitions, json_pack("{sssIsIsb}", "name", partition->name, "start_bytes",
					      (json_int_t)partition->start_bytes, "length_bytes",
					      (json_int_t)partition->length_bytes, "aligned",
					      is_aligned(audit, drive, partition->start_bytes)));
	}
	json_t *report = report_to_json(build_identity_report(options, drive, nullptr));
	json_t *json =
		json_pack("{ss+sssOso}", "path", "/dev/", drive->name, "name", drive->name, "drive",
			  json_object_get(report, "drive"), "partitions", partitions);
	json_decref(report);
	return json;
}

static void print_drives_json(const struct options *options, const struct audit *audit,
			      const struct drive *drives, size_t count)
{
	json_t *list = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, build_drive_json(options, audit, &drives[i]));
	json_dumpf(list, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(list);
}

static void print_drive_row(FILE *stream, const struct drive *drive)
{
	char path[64], sectors[32], name[128];
	text_format(path, sizeof path, "/dev/%s", drive->name);
	if (drive->physical_sector_bytes)
		text_format(sectors, sizeof sectors, "%u/%u", drive->logical_sector_bytes,
			    drive->physical_sector_bytes);
	else
		text_format(sectors, sizeof sectors, "%u/?", drive->logical_sector_bytes);
	if (drive->virtual_device_type[0])
		text_format(name, sizeof name, "%s%s(%s)", drive->model, drive->model[0] ? " " : "",
			    drive->virtual_device_type);
	else if (drive->hidden_by_bridge && !drive->model[0])
		text_format(name, sizeof name, "(hidden by USB bridge %s %s)", drive->bridge.vendor,
			    drive->bridge.product);
	else
		text_format(name, sizeof name, "%s", drive->model);
	print_line(stream, ROW_FORMAT, path, format_capacity(drive->capacity_bytes).text,
		   get_transport_name(drive->transport), sectors,
		   drive->firmware[0] ? drive->firmware : "-", name[0] ? name : "-");
}

static void print_partition_rows(FILE *stream, const struct audit *audit, const struct drive *drive)
{
	for (size_t i = 0; i < drive->partition_count; i++) {
		const struct drive_partition *partition = &drive->partitions[i];
		bool aligned = is_aligned(audit, drive, partition->start_bytes);
		print_text(stream, STYLE_PLAIN, "  %-11s %8s  ", partition->name,
			   format_capacity(partition->length_bytes).text);
		print_text(stream, aligned ? STYLE_PLAIN : STYLE_BAD, "%s",
			   aligned ? "aligned" : "misaligned");
		print_line(stream, ", starts at sector %" PRIu64,
			   partition->start_bytes / drive->logical_sector_bytes);
	}
}

static void print_drive_table(const struct options *options, const struct audit *audit,
			      const struct drive *drives, size_t count)
{
	FILE *stream = options->message_stream;
	if (!count) {
		print_line(stream, "No drives were found.");
		return;
	}
	print_text(stream, STYLE_STRONG, ROW_FORMAT, "DEVICE", "SIZE", "BUS", "SECTORS", "FIRMWARE",
		   "MODEL");
	fputc('\n', stream);
	for (size_t i = 0; i < count; i++) {
		print_drive_row(stream,
				&build_identity_report(options, &drives[i], nullptr)->drive);
		print_partition_rows(stream, audit, &drives[i]);
	}
	print_findings(stream, &audit->findings, CHECKED_FINDINGS);
	if (findings_include(&audit->findings, ~CHECKED_FINDINGS)) {
		fputc('\n', stream);
		print_wrapped(stream, STYLE_PLAIN,
			      "Some layers were not checked: see `sudo truesector audit`.");
	}
}

static void print_drives(const struct options *options, const struct drive *drives, size_t count)
{
	const struct audit_request request = { (const char *const *)options->operands,
					       options->operand_count, drives, count,
					       .skips_contents = options->format == FORMAT_JSON };
	struct audit audit;
	struct error error;
	int result = audit_collect(&request, &audit, &error);
	if (!result && audit_check(&audit, 0) != 0)
		result = error_set(&error, -ENOMEM, "out of memory");
	if (result) {
		error_add_prefix(&error, "only partitions are checked");
		print_error_details(&error);
		audit_free(&audit);
	}
	if (options->format == FORMAT_JSON)
		print_drives_json(options, &audit, drives, count);
	else
		print_drive_table(options, &audit, drives, count);
	audit_free(&audit);
}

/* Returns why the drive's identity is not worth uploading, or nullptr if it is. */
static const char *get_skip_reason(const struct drive *drive)
{
	if (drive->transport == DRIVE_TRANSPORT_VIRTUAL)
		return "it is virtual";
	return drive->model[0] ? nullptr : "its model is unknown. List it alone, with --model";
}

static enum exit_status export_identities(const struct options *options, const struct drive *drives,
					  size_t count)
{
	struct signer signer;
	struct server server = get_configured_server(options);
	enum exit_status status = prepare_signer(&signer);
	if (status != STATUS_OK)
		return status;
	FILE *stream = options->message_stream;
	fputc('\n', stream);
	for (size_t i = 0; i < count; i++) {
		const struct report *report =
			build_identity_report(options, &drives[i], &signer.key);
		const char *reason = options->operand_count ? nullptr : get_skip_reason(&drives[i]);
		if (reason) {
			print_wrapped(stream, STYLE_PLAIN, "/dev/%s is skipped: %s.",
				      drives[i].name, reason);
			continue;
		}
		print_wrapped(stream, STYLE_STRONG, "/dev/%s:", drives[i].name);
		struct signed_result result;
		status = merge_status(status, sign_and_save_report(&signer, report, &result));
		print_saved_path(options, &result);
		status = merge_status(status, export_result(options, &server, &result.envelope,
							    result.path, report->drive.model));
		envelope_free(&result.envelope);
	}
	return status;
}

static int validate_options(const struct options *options, size_t drive_count, struct error *error)
{
	if (options->model && options->operand_count != 1)
		return error_set(error, -EINVAL,
				 "--model needs exactly one drive, as in `truesector list /dev/sdb "
				 "--model MODEL`");
	if (options->output_path && drive_count > 1 &&
	    !store_accepts_several_results(options->output_path))
		return error_set(error, -EINVAL,
				 "there are %zu drives, so --output must be a directory or -",
				 drive_count);
	return 0;
}

static enum exit_status execute_list(const struct options *options)
{
	struct drive *drives;
	size_t count;
	struct error error;
	if (identify_drives(options, &drives, &count, &error)) {
		print_error_details(&error);
		return STATUS_REJECTED;
	}
	if (validate_options(options, count, &error)) {
		print_error_details(&error);
		free(drives);
		return STATUS_USAGE;
	}
	bool exports = options->upload || options->output_path;
	if (exports)
		os_ignore_write_signals();
	print_drives(options, drives, count);
	enum exit_status status = exports ? export_identities(options, drives, count) : STATUS_OK;
	free(drives);
	return status;
}

const struct command list_command = {
	.name = "list",
	.summary = "Show drives, their reported sector sizes and partition alignment",
	.examples = "  truesector list\n"
		    "  truesector list --upload     publish the identity that each drive reports\n",
	.operand_name = "TARGET",
	.operand_is_optional = true,
	.operand_repeats = true,
	.options = EXPORT_OPTIONS | IDENTITY_OPTIONS,
	.execute = execute_list,
};
