/* http.h: one HTTP request. http_curl.c implements it; the static build links http_none.c. */
#pragma once
#include <stddef.h>

#include "util/error.h"

struct http_response {
	long status;
	long retry_after_seconds; /* 0 without a Retry-After header */
	char *body;		  /* the caller frees it */
	size_t body_bytes;
};

extern const bool http_is_available;

/* POSTs `json` to `url`, or GETs `url` if `json` is nullptr. Succeeds for any HTTP status. */
[[nodiscard]] int http_send_request(const char *url, const char *json,
				    struct http_response *response, struct error *error);
