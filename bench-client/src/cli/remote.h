/* remote.h: server requests, with the messages that the commands print about them. */
#pragma once
#include "cli/options.h"
#include "cli/status.h"
#include "net/server.h"

[[nodiscard]] struct server get_configured_server(const struct options *options);

/* Under --json, prints the response body as one line. */
void print_response_json(const struct options *options, const struct server_response *response);
/* Prints `error`, and suggests --server if the default server was unreachable. */
void print_request_error(const struct server *server, const struct server_response *response,
			 const struct error *error);
/* For a build without network code: prints the curl command that sends `envelope`. `path` is a
 * file that holds the envelope, or empty. */
enum exit_status print_curl_command(const struct server *server, const struct envelope *envelope,
				    const char *path);
/* Prints the command that uploads `path` to the configured server. */
void print_upload_command(FILE *stream, const struct options *options, const char *path);

/* Uploads `envelope` and prints the outcome. `path` is a file to retry from, "-" or empty. */
enum exit_status upload_result(const struct options *options, struct server *server,
			       const struct envelope *envelope, const char *path);
