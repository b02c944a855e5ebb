/* server.h: the client of a TrueSector server's API. */
#pragma once
#include <jansson.h>

#include "report/envelope.h"

struct server {
	const char *url; /* without a trailing slash */
	/* Called before each delay that the server requests with Retry-After. */
	void (*on_retry)(long delay_seconds);
	/* Set once the server was unreachable or stayed busy. Later requests then fail at once. */
	bool unavailable;
};

/* The caller must json_decref(body), even after a failure. */
struct server_response {
	long status;  /* 0 if the server was not reached */
	json_t *body; /* nullptr unless the body is valid JSON */
};

/* Returns the path, relative to the server's URL, to which `envelope` is posted. */
[[nodiscard]] const char *server_get_endpoint(const struct envelope *envelope);

/* Posts a run or a withdrawal. Succeeds only if the response confirms envelope->run_id. */
[[nodiscard]] int server_send_envelope(struct server *server, const struct envelope *envelope,
				       struct server_response *response, struct error *error);

struct drive_query {
	char model[256];
	char firmware[32];	 /* may be empty */
	uint64_t capacity_bytes; /* distinguishes drives that share a name; may be 0 */
};

/* Succeeds only if the response is a drive document. Returns -ENOENT if the model is unknown or
 * ambiguous; the body then holds `suggestions`. */
[[nodiscard]] int server_look_up_drive(struct server *server, const struct drive_query *query,
				       struct server_response *response, struct error *error);

struct metric_query {
	const char *name;
	double value;
};

/* Succeeds only if the response has a `comparison`. Returns -ENOENT if the model is unknown. */
[[nodiscard]] int server_compare_metrics(struct server *server, const char *model,
					 uint64_t capacity_bytes,
					 const struct metric_query *metrics, size_t metric_count,
					 struct server_response *response, struct error *error);

constexpr size_t SERVER_MAX_LOOKUPS = 256;

/* Looks up at most SERVER_MAX_LOOKUPS drives in one request. On success, the body's `results` has a
 * drive document or an error for each query. */
[[nodiscard]] int server_look_up_drives(struct server *server, const struct drive_query *queries,
					size_t count, struct server_response *response,
					struct error *error);

/* Returns the string member `name` of `object`, or "" if there is none. */
[[nodiscard]] const char *get_json_string(const json_t *object, const char *name);
