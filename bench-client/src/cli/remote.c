#include "cli/remote.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output/print_bench.h"
#include "cli/output/terminal.h"
#include "net/http.h"
#include "util/units.h"

static void print_retry_notice(long delay_seconds)
{
	print_error("the server is busy; trying again in %s.", format_duration(delay_seconds).text);
}

struct server get_configured_server(const struct options *options)
{
	return (struct server){ .url = options->server_url, .on_retry = print_retry_notice };
}

static bool is_default_server(const char *url)
{
	return strcmp(url, DEFAULT_SERVER_URL) == 0;
}

void print_response_json(const struct options *options, const struct server_response *response)
{
	if (options->format == FORMAT_JSON && json_is_object(response->body)) {
		json_dumpf(response->body, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
		putchar('\n');
	}
}

void print_request_error(const struct server *server, const struct server_response *response,
			 const struct error *error)
{
	print_error_details(error);
	if (http_is_available && !response->status && is_default_server(server->url))
		print_wrapped(stderr, STYLE_PLAIN,
			      "That URL is a server on this machine. Name another with --server or "
			      "TRUESECTOR_SERVER.");
}

enum exit_status print_curl_command(const struct server *server, const struct envelope *envelope,
				    const char *path)
{
	print_error("this build has no network code, so nothing was sent. Use the server's page "
		    "/check, or curl on any machine:");
	fputs("  curl -H 'Content-Type: application/json' --data-binary", stderr);
	char word[PATH_MAX + 16], *text = path[0] ? nullptr : envelope_serialize(envelope);
	snprintf(word, sizeof word, "@%s", path);
	print_shell_word(stderr, text ? strtok(text, "\n") : word);
	free(text);
	snprintf(word, sizeof word, "%s%s", server->url, server_get_endpoint(envelope));
	print_shell_word(stderr, word);
	fputc('\n', stderr);
	return STATUS_SERVER_ERROR;
}

void print_upload_command(FILE *stream, const struct options *options, const char *path)
{
	/* A file that root saved may be readable only by root, and sudo drops TRUESECTOR_SERVER. */
	fprintf(stream, "  %struesector upload", getenv("SUDO_USER") ? "sudo " : "");
	print_shell_word(stream, path);
	if (!is_default_server(options->server_url)) {
		fputs(" --server", stream);
		print_shell_word(stream, options->server_url);
	}
	fputc('\n', stream);
}

static void print_upload_comparison(FILE *stream, const struct envelope *envelope,
				    const struct server_response *response)
{
	static struct report report;
	struct error error;
	if (!report_parse(envelope->payload, envelope->payload_bytes, &report, &error))
		print_comparison(stream, response->body, &report.drive);
}

enum exit_status upload_result(const struct options *options, struct server *server,
			       const struct envelope *envelope, const char *path)
{
	if (strcmp(path, "-") == 0)
		path = "";
	if (!http_is_available)
		return print_curl_command(server, envelope, path);
	struct server_response response;
	struct error error;
	bool failed = server_send_envelope(server, envelope, &response, &error);
	/* With --upload, standard output carries the command's own JSON. */
	if (!options->upload)
		print_response_json(options, &response);
	if (failed) {
		error_add_prefix(&error, "the upload of %s to %s failed",
				 path[0] ? path : "the result", server->url);
		print_request_error(server, &response, &error);
		bool is_permanent = response.status / 100 == 4 && response.status != 429;
		if (path[0] && !is_permanent) {
			print_line(stderr, "Nothing is lost. To try again:");
			print_upload_command(stderr, options, path);
		}
	} else {
		const char *notice = get_json_string(response.body, "notice");
		print_line(options->message_stream, "%s: %s",
			   response.status == 201 ? "Uploaded" : "Already on the server",
			   get_json_string(response.body, "url"));
		if (notice[0])
			print_wrapped(options->message_stream, STYLE_PLAIN, "%s", notice);
		print_upload_comparison(options->message_stream, envelope, &response);
	}
	json_decref(response.body);
	return failed ? STATUS_SERVER_ERROR : STATUS_OK;
}
