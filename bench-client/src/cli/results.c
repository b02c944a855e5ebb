#include "cli/results.h"

#include <stdlib.h>
#include <string.h>

#include "cli/output/terminal.h"
#include "report/store.h"

enum exit_status prepare_signer(struct signer *signer)
{
	struct error error;
	if (key_load_or_create(&signer->key, &error) ||
	    create_user_directory(DIRECTORY_RESULTS, signer->results_directory, &error)) {
		print_error_details(&error);
		print_line(stderr, "Nothing was tested or sent.");
		return STATUS_REJECTED;
	}
	return STATUS_OK;
}

/* This is the only copy of a measurement that may have taken hours. */
static void print_unsaved_envelope(const struct envelope *envelope)
{
	char *text = envelope->payload ? envelope_serialize(envelope) : nullptr;
	if (text)
		fprintf(stderr, "To keep it, put the next line in a file:\n%s", text);
	free(text);
}

enum exit_status sign_and_save_report(const struct signer *signer, const struct report *report,
				      struct signed_result *result)
{
	json_t *json = report_to_json(report);
	char *payload = report_format_json(json);
	json_decref(json);
	struct error error;
	if (envelope_sign_run(payload, &signer->key, &result->envelope, &error) ||
	    store_save_result(&result->envelope, report->drive.model, signer->results_directory,
			      result->path, &error)) {
		result->path[0] = '\0';
		print_error("the result could not be saved: %s.", error.message);
		print_unsaved_envelope(&result->envelope);
		return STATUS_FAILED;
	}
	return STATUS_OK;
}

void print_saved_path(const struct options *options, const struct signed_result *result)
{
	if (result->path[0])
		print_line(options->message_stream, "Saved as %s", result->path);
}

enum exit_status export_result(const struct options *options, struct server *server,
			       const struct envelope *envelope, const char *path, const char *model)
{
	if (!envelope->payload)
		return STATUS_FAILED;
	enum exit_status status = STATUS_OK;
	struct error error;
	if (options->output_path &&
	    store_export_result(envelope, model, options->output_path, &error)) {
		print_error_details(&error);
		status = STATUS_FAILED;
	}
	if (options->upload)
		status = merge_status(status, upload_result(options, server, envelope, path));
	return status;
}

enum exit_status reject_result_file(const char *path, struct error *error)
{
	error_add_prefix(error, "cannot use %s", strcmp(path, "-") == 0 ? "standard input" : path);
	print_error_details(error);
	return STATUS_REJECTED;
}

enum exit_status process_result_files(const struct options *options, result_handler *handler)
{
	enum exit_status status = STATUS_OK;
	struct server server = get_configured_server(options);
	for (size_t i = 0; i < options->operand_count; i++) {
		if (server.unavailable) {
			print_error("stopped with %zu of %zu files untried. The whole command is "
				    "safe to repeat.",
				    options->operand_count - i, options->operand_count);
			break;
		}
		const char *path = options->operands[i];
		struct envelope envelope;
		struct error error;
		if (store_load_result(path, &envelope, &error)) {
			status = merge_status(status, reject_result_file(path, &error));
			continue;
		}
		status = merge_status(status, handler(options, &server, &envelope, path));
		envelope_free(&envelope);
	}
	return status;
}
