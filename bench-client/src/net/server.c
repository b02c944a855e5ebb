#include "net/server.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/timings.h"
#include "net/http.h"
#include "os/os.h"
#include "util/text.h"

constexpr size_t URL_MAX_BYTES = 2048;
constexpr size_t NAME_MAX_BYTES = 200;
constexpr int MAX_ATTEMPTS = 5;
constexpr long MAX_RETRY_DELAY_SECONDS = 120;
/* The range that `zpool create` accepts. */
constexpr json_int_t MIN_ZFS_ASHIFT = 9;
constexpr json_int_t MAX_ZFS_ASHIFT = 16;

const char *get_json_string(const json_t *object, const char *name)
{
	const char *text = json_string_value(json_object_get(object, name));
	return text ? text : "";
}

static bool is_retry_requested(const struct http_response *response)
{
	return (response->status == 429 || response->status == 503) &&
	       response->retry_after_seconds > 0;
}

/* Every request is idempotent: the server stores a run or a withdrawal once. */
static int send_request_with_retries(const struct server *server, const char *url, const char *json,
				     struct http_response *response, struct error *error)
{
	for (int attempt = 1;; attempt++) {
		int result = http_send_request(url, json, response, error);
		if (result || !is_retry_requested(response) || attempt == MAX_ATTEMPTS ||
		    response->retry_after_seconds > MAX_RETRY_DELAY_SECONDS)
			return result;
		free(response->body);
		server->on_retry(response->retry_after_seconds);
		os_sleep_ns(response->retry_after_seconds * SECOND_NS);
	}
}

static int reject_response(const struct server_response *response, struct error *error)
{
	return error_set(error, -EPROTO,
			 "the response (HTTP %ld) is not from a working TrueSector server",
			 response->status);
}

/* Succeeds for any 2xx status. A captive portal returns 200 for every request, so the caller must
 * also validate the body. */
static int send_request(struct server *server, const char *path, const char *json,
			struct server_response *response, struct error *error)
{
	char url[URL_MAX_BYTES];
	if (snprintf(url, sizeof url, "%s%s", server->url, path) >= (int)sizeof url)
		return error_set(error, -ENAMETOOLONG, "the URL is longer than %zu bytes",
				 sizeof url - 1);
	if (server->unavailable)
		return error_set(error, -ECANCELED, "it was not tried, after the failure above");

	struct http_response http;
	int result = send_request_with_retries(server, url, json, &http, error);
	server->unavailable = result || is_retry_requested(&http);
	if (result)
		return result;
	response->status = http.status;
	response->body = json_loadb(http.body, http.body_bytes, 0, nullptr);
	free(http.body);

	if (http.status / 100 == 2)
		return 0;
	if (is_retry_requested(&http))
		return error_set(error, -EAGAIN, "the server is busy; try again in %ld seconds",
				 http.retry_after_seconds);
	const char *message = get_json_string(response->body, "message");
	if (http.status >= 400 && message[0])
		return error_set(error, -EIO, "the server says: %s", message);
	return reject_response(response, error);
}

const char *server_get_endpoint(const struct envelope *envelope)
{
	bool is_run = strcmp(envelope->payload_type, PAYLOAD_TYPE_RUN) == 0;
	return is_run ? "/api/v1/runs" : "/api/v1/withdrawals";
}

int server_send_envelope(struct server *server, const struct envelope *envelope,
			 struct server_response *response, struct error *error)
{
	*response = (struct server_response){};
	char *text = envelope_serialize(envelope);
	if (!text)
		return error_set(error, -ENOMEM, "out of memory");
	int result = send_request(server, server_get_endpoint(envelope), text, response, error);
	free(text);
	if (result)
		return result;
	const char *confirmed_id = get_json_string(response->body, "id");
	if (!confirmed_id[0])
		return reject_response(response, error);
	if (strcmp(confirmed_id, envelope->run_id) != 0)
		return error_set(error, -EPROTO, "the server confirmed run %.64s, expected %s",
				 confirmed_id, envelope->run_id);
	return 0;
}

static void append_percent_encoded(char *path, size_t path_bytes, const char *prefix,
				   const char *text)
{
	text_append(path, path_bytes, "%s", prefix);
	for (; *text; text++) {
		bool is_unreserved = isascii(*text) && (isalnum(*text) || strchr("-_.", *text));
		text_append(path, path_bytes, is_unreserved ? "%c" : "%%%02X",
			    (unsigned char)*text);
	}
}

/* Checks the members that a user acts on. */
static bool is_drive_document(const json_t *body)
{
	const json_t *advanced_format = json_object_get(body, "advanced_format");
	json_int_t ashift = json_integer_value(json_object_get(body, "recommended_ashift"));
	return (json_is_boolean(advanced_format) || json_is_null(advanced_format)) &&
	       ashift >= MIN_ZFS_ASHIFT && ashift <= MAX_ZFS_ASHIFT &&
	       get_json_string(body, "model")[0] &&
	       get_json_string(json_object_get(body, "advice"), "sentence")[0];
}

int server_look_up_drive(struct server *server, const struct drive_query *query,
			 struct server_response *response, struct error *error)
{
	*response = (struct server_response){};
	if (strlen(query->model) + strlen(query->firmware) > NAME_MAX_BYTES)
		return error_set(error, -ENAMETOOLONG, "the name is longer than %zu characters",
				 NAME_MAX_BYTES);
	char path[3 * NAME_MAX_BYTES + 80] = "";
	append_percent_encoded(path, sizeof path, "/api/v1/drives/", query->model);
	if (query->firmware[0])
		append_percent_encoded(path, sizeof path, "?firmware=", query->firmware);
	if (query->capacity_bytes)
		text_append(path, sizeof path, "%ccapacity_bytes=%" PRIu64,
			    query->firmware[0] ? '&' : '?', query->capacity_bytes);
	int result = send_request(server, path, nullptr, response, error);
	if (!result)
		return is_drive_document(response->body) ? 0 : reject_response(response, error);
	if (json_is_array(json_object_get(response->body, "suggestions")))
		return error_set(error, -ENOENT, "%s", get_json_string(response->body, "message"));
	return result;
}

int server_compare_metrics(struct server *server, const char *model, uint64_t capacity_bytes,
			   const struct metric_query *metrics, size_t metric_count,
			   struct server_response *response, struct error *error)
{
	*response = (struct server_response){};
	char path[URL_MAX_BYTES] = "";
	append_percent_encoded(path, sizeof path, "/api/v1/comparison?drive=", model);
	if (capacity_bytes)
		text_append(path, sizeof path, "&capacity_bytes=%" PRIu64, capacity_bytes);
	for (size_t i = 0; i < metric_count; i++)
		text_append(path, sizeof path, "&%s=%.2f", metrics[i].name, metrics[i].value);
	int result = send_request(server, path, nullptr, response, error);
	if (!result && !json_is_array(json_object_get(response->body, "comparison")))
		return reject_response(response, error);
	if (result && strcmp(get_json_string(response->body, "code"), "unknown_drive") == 0)
		return error_set(error, -ENOENT, "%s", get_json_string(response->body, "message"));
	return result;
}

int server_look_up_drives(struct server *server, const struct drive_query *queries, size_t count,
			  struct server_response *response, struct error *error)
{
	*response = (struct server_response){};
	json_t *drives = json_array();
	for (const struct drive_query *query = queries; query < queries + count; query++)
		json_array_append_new(
			drives,
			json_pack("{ssss*so*}", "model", query->model, "firmware",
				  query->firmware[0] ? query->firmware : nullptr, "capacity_bytes",
				  query->capacity_bytes
					  ? json_integer((json_int_t)query->capacity_bytes)
					  : nullptr));
	json_t *request = json_pack("{so}", "drives", drives);
	char *text = json_dumps(request, JSON_COMPACT);
	json_decref(request);
	if (!text)
		return error_set(error, -ENOMEM, "out of memory");
	int result = send_request(server, "/api/v1/lookups", text, response, error);
	free(text);
	if (!result && json_array_size(json_object_get(response->body, "results")) != count)
		return reject_response(response, error);
	return result;
}
