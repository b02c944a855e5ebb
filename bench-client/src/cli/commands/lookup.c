#include <ctype.h>
#include <string.h>

#include "cli/command.h"
#include "cli/output/terminal.h"
#include "cli/remote.h"
#include "os/os.h"
#include "target/target.h"
#include "util/text.h"

#define ROW_FORMAT "%-28s %-9s %-11s %s"

/* Returns whether `operand` is the path of a device or directory, rather than a model name. */
static bool is_target_operand(const char *operand)
{
	enum os_file_type type = os_get_file_type(operand);
	return operand[0] == '/' || operand[0] == '.' ||
	       (type != OS_FILE_MISSING && type != OS_FILE_REGULAR);
}

static int read_target_identity(const struct options *options, const char *path,
				struct drive_query *query, struct error *error)
{
	static struct drive drive;
	int result = target_identify_drive(path, &drive, error);
	if (result)
		return result;
	if (!options->model && (!drive.model[0] || drive.transport == DRIVE_TRANSPORT_VIRTUAL)) {
		char description[160];
		drive_describe(&drive, description, sizeof description);
		error_set(error, -ENODEV, "%s (%s) has no drive model to look up", path,
			  description);
		return error_set_hint(error, "Give the model on the drive's label instead.");
	}
	text_format(query->model, sizeof query->model, "%s", drive.model);
	text_format(query->firmware, sizeof query->firmware, "%s", drive.firmware);
	query->capacity_bytes = drive.capacity_bytes;
	return 0;
}

/* "WD20EARS" is a model number, but "860" and "1TB" are only parts of a name. */
static bool is_model_number(const char *word)
{
	constexpr size_t MIN_MODEL_NUMBER_LENGTH = 6;
	return strlen(word) >= MIN_MODEL_NUMBER_LENGTH && isalpha((unsigned char)word[0]) &&
	       strpbrk(word, "0123456789");
}

/* Returns whether the operands are the words of one unquoted name, which starts with a brand. */
static bool is_one_name(const struct options *options)
{
	size_t model_count = 0;
	for (size_t i = 0; i < options->operand_count; i++) {
		if (is_target_operand(options->operands[i]))
			return false;
		model_count += is_model_number(options->operands[i]);
	}
	return options->operand_count == 0 ||
	       (model_count <= 1 && !strpbrk(options->operands[0], " 0123456789"));
}

static int build_lookup_query(const struct options *options, char *const *words, size_t word_count,
			      struct drive_query *query, struct error *error)
{
	if (word_count != 1 || !is_target_operand(words[0])) {
		for (size_t i = 0; i < word_count; i++)
			text_append(query->model, sizeof query->model, "%s%s", i ? " " : "",
				    words[i]);
	} else if (read_target_identity(options, words[0], query, error)) {
		return error->code;
	}
	if (options->model)
		text_format(query->model, sizeof query->model, "%s", options->model);
	if (options->firmware)
		text_format(query->firmware, sizeof query->firmware, "%s", options->firmware);
	if (!query->model[strspn(query->model, " ")])
		return error_set(error, -EINVAL, "the model to look up is empty");
	return 0;
}

static bool has_different_values(const json_t *rows, const char *member)
{
	const json_t *first = json_object_get(json_array_get(rows, 0), member);
	for (size_t i = 1; i < json_array_size(rows); i++)
		if (!json_equal(first, json_object_get(json_array_get(rows, i), member)))
			return true;
	return false;
}

/* Prints a table of variants or firmware versions, unless all rows have the same result. */
static void print_breakdown(const json_t *rows, const char *name_member, const char *heading)
{
	if (!has_different_values(rows, "sector_format") &&
	    !has_different_values(rows, "misreports"))
		return;
	print_text(stdout, STYLE_STRONG, ROW_FORMAT, heading, "SECTORS", "MISREPORTS", "EVIDENCE");
	putchar('\n');
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		const json_t *misreports = json_object_get(row, "misreports");
		const char *name = get_json_string(row, name_member);
		const char *sector_format = get_json_string(row, "sector_format");
		const char *yes_or_no = json_is_true(misreports) ? "yes" : "no";
		print_line(stdout, ROW_FORMAT, name[0] ? name : "(not stated)",
			   sector_format[0] ? sector_format : "?",
			   json_is_boolean(misreports) ? yes_or_no : "?",
			   get_json_string(row, "basis"));
	}
	putchar('\n');
}

/* Returns whether the code of any warning is in `codes`, a list separated by spaces. */
static bool has_warning(const json_t *warnings, const char *codes)
{
	for (size_t i = 0; i < json_array_size(warnings); i++)
		if (text_is_one_of(get_json_string(json_array_get(warnings, i), "code"), codes))
			return true;
	return false;
}

static void print_drive_document(const json_t *drive)
{
	const json_t *advice = json_object_get(drive, "advice");
	const json_t *warnings = json_object_get(drive, "warnings");
	for (size_t i = 0; i < json_array_size(warnings); i++)
		print_wrapped(stdout, STYLE_BAD, "Warning: %s",
			      get_json_string(json_array_get(warnings, i), "message"));
	bool misreports = json_is_true(json_object_get(drive, "misreports"));
	print_wrapped(stdout, misreports ? STYLE_CAUTION : STYLE_STRONG, "%s",
		      get_json_string(advice, "sentence"));
	print_wrapped(stdout, STYLE_PLAIN, "%s", get_json_string(advice, "certainty"));
	if (strcmp(get_json_string(drive, "match"), "broader") == 0)
		print_wrapped(stdout, STYLE_PLAIN,
			      "The server has no data for this exact variant or firmware, so this "
			      "is the result for the closest match.");
	putchar('\n');
	const char *variant = get_json_string(drive, "variant");
	const char *firmware = get_json_string(drive, "firmware");
	if (!variant[0] && !firmware[0])
		print_breakdown(json_object_get(drive, "variants"), "variant", "VARIANT");
	if (!firmware[0])
		print_breakdown(json_object_get(drive, "firmwares"), "firmware", "FIRMWARE");
	print_field(stdout, "Model", "%s%s%s",
		    variant[0] ? variant : get_json_string(drive, "model"),
		    firmware[0] ? ", firmware " : "", firmware);
	if (!has_warning(warnings, "shingled host_managed unsupported_sector_size"))
		print_field(stdout, "ZFS", "ashift=%lld. %s",
			    json_integer_value(json_object_get(drive, "recommended_ashift")),
			    get_json_string(advice, "ashift_reason"));
	print_field(stdout, "Evidence", "%s", get_json_string(drive, "url"));
}

static void print_suggestions(const json_t *suggestions)
{
	if (json_array_size(suggestions))
		print_line(stderr, "Did you mean one of these?");
	for (size_t i = 0; i < json_array_size(suggestions); i++)
		if (json_is_string(json_array_get(suggestions, i)))
			print_line(stderr, "  %s",
				   json_string_value(json_array_get(suggestions, i)));
	print_wrapped(stderr, STYLE_PLAIN,
		      "If you have the drive, `truesector probe` measures it.");
}

static enum exit_status look_up_drive(const struct options *options, struct server *server,
				      char *const *words, size_t word_count)
{
	struct drive_query query = {};
	struct error error;
	if (build_lookup_query(options, words, word_count, &query, &error)) {
		print_error_details(&error);
		return STATUS_REJECTED;
	}
	struct server_response response;
	int result = server_look_up_drive(server, &query, &response, &error);
	enum exit_status status = STATUS_OK;
	print_response_json(options, &response);
	if (result == -ENOENT) {
		print_error("%s", error.message);
		print_suggestions(json_object_get(response.body, "suggestions"));
		status = STATUS_UNKNOWN_MODEL;
	} else if (result) {
		error_add_prefix(&error, "cannot look up %s at %s", query.model, server->url);
		print_request_error(server, &response, &error);
		status = STATUS_SERVER_ERROR;
	} else if (options->format == FORMAT_TEXT) {
		print_drive_document(response.body);
	}
	json_decref(response.body);
	return status;
}

static enum exit_status execute_lookup(const struct options *options)
{
	struct server server = get_configured_server(options);
	if (options->operand_count == 1 || is_one_name(options))
		return look_up_drive(options, &server, options->operands, options->operand_count);
	if (options->model || options->firmware) {
		print_error("--model and --firmware describe one drive, got %zu.",
			    options->operand_count);
		return STATUS_USAGE;
	}
	enum exit_status status = STATUS_OK;
	for (size_t i = 0; i < options->operand_count && !server.unavailable; i++) {
		if (options->format == FORMAT_TEXT) {
			if (i > 0)
				putchar('\n');
			print_wrapped(stdout, STYLE_STRONG, "%s:", options->operands[i]);
			fflush(stdout); /* before any error */
		}
		status = merge_status(status,
				      look_up_drive(options, &server, &options->operands[i], 1));
	}
	return status;
}

const struct command lookup_command = {
	.name = "lookup",
	.summary = "Query the server for what is known about drives",
	.details = "Only the model, the firmware version and the capacity are sent.",
	.examples = "  truesector lookup /dev/sdb WD40EFAX 'Samsung SSD 860 EVO 1TB'\n"
		    "  truesector lookup ST2000DL003 --firmware CC32\n",
	.operand_name = "TARGET|MODEL",
	.operand_repeats = true,
	.operand_is_model = true,
	.options = IDENTITY_OPTIONS,
	.uses_server = true,
	.execute = execute_lookup,
};
