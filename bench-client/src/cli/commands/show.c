#include "cli/command.h"
#include "cli/output/print.h"
#include "cli/output/terminal.h"
#include "cli/results.h"

/* Prints the signed bytes. If they are not all printable ASCII, prints equivalent escaped JSON. */
static void print_payload(FILE *stream, const struct envelope *envelope)
{
	const char *end = envelope->payload;
	while ((*end >= ' ' && *end <= '~') || *end == '\n')
		end++;
	if (!*end) {
		fprintf(stream, "%s%s", envelope->payload, end[-1] == '\n' ? "" : "\n");
		return;
	}
	json_t *json = json_loads(envelope->payload, 0, nullptr);
	json_dumpf(json, stream, JSON_ENSURE_ASCII);
	fputc('\n', stream);
	json_decref(json);
}

static void print_summary_and_payload(FILE *stream, const struct envelope *envelope,
				      const struct report *report)
{
	char key_id[2 * sizeof envelope->public_key + 1];
	sodium_bin2hex(key_id, sizeof key_id, envelope->public_key, sizeof envelope->public_key);
	print_report(stream, report);
	fputc('\n', stream);
	print_field(stream, "Key", "%s", key_id);
	print_field(stream, "Run", "%s", envelope->run_id);
	fputc('\n', stream);
	print_wrapped(
		stream, STYLE_PLAIN,
		"An upload sends exactly the report below, its signature (which is valid) and "
		"the public key.");
	print_payload(stream, envelope);
}

static enum exit_status show_result(const struct options *options, struct server *server,
				    const struct envelope *envelope, const char *path)
{
	static struct report report;
	struct error error;
	if (report_parse(envelope->payload, envelope->payload_bytes, &report, &error))
		return reject_result_file(path, &error);
	if (options->format == FORMAT_TABLE && !report.measurement.pass_count) {
		error_set(&error, -ENOENT, "it has no table of passes, which only `run` makes");
		return reject_result_file(path, &error);
	}
	if (options->format == FORMAT_JSON)
		print_payload(stdout, envelope);
	else if (options->format == FORMAT_TABLE)
		print_table(stdout, &report);
	else
		print_summary_and_payload(options->message_stream, envelope, &report);
	return export_result(options, server, envelope, path, report.drive.model);
}

static enum exit_status execute_show(const struct options *options)
{
	return process_result_files(options, show_result);
}

const struct command show_command = {
	.name = "show",
	.summary = "Verify and print a saved result, and what an upload would send",
	.examples = "  truesector show result.json\n"
		    "  truesector show result.json --table\n",
	.operand_name = "FILE",
	.options = OPTION_BIT(TABLE) | EXPORT_OPTIONS,
	.execute = execute_show,
};
