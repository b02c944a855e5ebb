#include "cli/command.h"
#include "cli/output/terminal.h"
#include "cli/results.h"
#include "net/http.h"

static enum exit_status send_withdrawal(const struct options *options, struct server *server,
					const struct envelope *withdrawal, const char *path)
{
	if (!http_is_available)
		return print_curl_command(server, withdrawal, "");
	struct server_response response;
	struct error error;
	bool failed = server_send_envelope(server, withdrawal, &response, &error);
	print_response_json(options, &response);
	if (failed) {
		error_add_prefix(&error, "%s was not withdrawn from %s", path, server->url);
		print_request_error(server, &response, &error);
	} else {
		print_wrapped(
			options->message_stream, STYLE_PLAIN,
			"Withdrawn: run %s is deleted from the server, and cannot be uploaded "
			"again. Your file is still here.",
			withdrawal->run_id);
	}
	json_decref(response.body);
	return failed ? STATUS_SERVER_ERROR : STATUS_OK;
}

static enum exit_status withdraw_result(const struct options *options, struct server *server,
					const struct envelope *run, const char *path)
{
	struct key key;
	struct envelope withdrawal;
	struct error error;
	if (key_load(nullptr, &key, &error) ||
	    envelope_sign_withdrawal(run, &key, &withdrawal, &error)) {
		error_add_prefix(&error, "cannot withdraw %s", path);
		print_error_details(&error);
		print_wrapped(
			stderr, STYLE_PLAIN,
			"Only the key that signed a result can withdraw it. Run this on the "
			"machine that made it, as the same user (with sudo if the test had it).");
		return STATUS_REJECTED;
	}
	enum exit_status status = send_withdrawal(options, server, &withdrawal, path);
	envelope_free(&withdrawal);
	return status;
}

static enum exit_status execute_withdraw(const struct options *options)
{
	return process_result_files(options, withdraw_result);
}

const struct command withdraw_command = {
	.name = "withdraw",
	.summary = "Permanently delete uploaded results from the server",
	.details = "It needs the key that signed them, in ~/.config/truesector/key.",
	.examples = "  truesector withdraw result.json\n",
	.operand_name = "FILE",
	.operand_repeats = true,
	.uses_server = true,
	.execute = execute_withdraw,
};
