#include "cli/command.h"
#include "cli/output/print_audit.h"
#include "cli/output/terminal.h"
#include "cli/remote.h"
#include "util/text.h"

struct finding_counts {
	size_t warnings, notes, unchecked;
};

static struct finding_counts count_findings(const struct finding_list *findings)
{
	struct finding_counts counts = {};
	for (size_t i = 0; i < findings->count; i++) {
		if (findings->items[i].severity == SEVERITY_WARNING)
			counts.warnings++;
		else if (findings->items[i].code == FINDING_UNCHECKED)
			counts.unchecked++;
		else
			counts.notes++;
	}
	return counts;
}

static const char *get_plural_suffix(size_t count)
{
	return count == 1 ? "" : "s";
}

static void print_summary(size_t drive_count, struct finding_counts counts)
{
	char text[160];
	SET_TEXT(text, "%zu drive%s: ", drive_count, get_plural_suffix(drive_count));
	if (counts.warnings)
		text_append(text, sizeof text, "%zu warning%s", counts.warnings,
			    get_plural_suffix(counts.warnings));
	else
		text_append(text, sizeof text,
			    counts.notes || counts.unchecked ? "no warnings" : "all clear");
	if (counts.notes)
		text_append(text, sizeof text, ", %zu note%s", counts.notes,
			    get_plural_suffix(counts.notes));
	if (counts.unchecked)
		text_append(text, sizeof text, ", %zu unchecked", counts.unchecked);
	putchar('\n');
	print_wrapped(stdout,
		      counts.warnings	 ? STYLE_BAD
		      : counts.unchecked ? STYLE_CAUTION
					 : STYLE_GOOD,
		      "%s.", text);
}

static enum exit_status print_audit(const struct options *options, const struct audit *audit)
{
	struct finding_counts counts = count_findings(&audit->findings);
	if (options->format == FORMAT_JSON) {
		json_t *json = build_audit_json(audit);
		json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		putchar('\n');
		json_decref(json);
	} else if (audit->drive_count == 0) {
		print_line(stdout, "No drives were found.");
	} else {
		print_layer_tree(stdout, audit);
		print_findings(stdout, &audit->findings, ALL_FINDINGS);
		print_summary(audit->drive_count, counts);
	}
	return counts.warnings ? STATUS_WARNINGS : STATUS_OK;
}

static enum exit_status look_up_drives(const struct options *options, struct audit *audit)
{
	struct server server = get_configured_server(options);
	struct server_response response;
	struct error error;
	int result = audit_look_up(audit, &server, &response, &error);
	if (result) {
		error_add_prefix(&error, "cannot look up the drives at %s", server.url);
		error_set_hint(&error, "The built-in table is used instead.");
		print_request_error(&server, &response, &error);
	}
	json_decref(response.body);
	return result ? STATUS_SERVER_ERROR : STATUS_OK;
}

static enum exit_status execute_audit(const struct options *options)
{
	const struct audit_request request = { .operands = (const char *const *)options->operands,
					       .operand_count = options->operand_count };
	struct audit audit;
	struct error error;
	enum exit_status status = STATUS_REJECTED;
	if (audit_collect(&request, &audit, &error)) {
		print_error_details(&error);
	} else {
		status = options->lookup ? look_up_drives(options, &audit) : STATUS_OK;
		if (audit_check(&audit, options->physical_sector_bytes) == 0) {
			status = merge_status(status, print_audit(options, &audit));
		} else {
			print_error("out of memory.");
			status = STATUS_FAILED;
		}
	}
	audit_free(&audit);
	return status;
}

const struct command audit_command = {
	.name = "audit",
	.summary = "Check every layer from drive to filesystem, without writing",
	.details = "A TARGET is a device, a directory or a ZFS pool. The default is every drive.\n"
		   "A drive in standby is not woken unless it is named.",
	.examples = "  truesector audit /srv/media\n"
		    "  sudo truesector audit\n"
		    "  sudo truesector audit tank --lookup\n",
	.operand_name = "TARGET",
	.operand_is_optional = true,
	.operand_repeats = true,
	.options = OPTION_BIT(LOOKUP) | OPTION_BIT(PHYSICAL_SECTOR_SIZE),
	.execute = execute_audit,
};
