#include "net/http.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/version.h"

constexpr long RESPONSE_MAX_BYTES = 8L << 20;
constexpr long CONNECT_TIMEOUT_SECONDS = 15;
constexpr long REQUEST_TIMEOUT_SECONDS = 60;

const bool http_is_available = true;

static size_t append_to_body(char *data, size_t size, size_t count, void *stream)
{
	return ftell(stream) > RESPONSE_MAX_BYTES ? 0 : fwrite(data, size, count, stream);
}

static CURLcode perform_request(CURL *curl, const char *url, const char *json, FILE *body)
{
	struct curl_slist *headers = nullptr;
	if (json) {
		headers = curl_slist_append(headers, "Content-Type: application/json");
		curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json);
	}
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "truesector/" CLIENT_VERSION);
	/* The static binary knows one certificate directory, which a system may lack. */
	const char *certificate_path = getenv("SSL_CERT_FILE");
	if (certificate_path && certificate_path[0])
		curl_easy_setopt(curl, CURLOPT_CAINFO, certificate_path);
	/* Servers redirect from http to https, and from the old URL of a merged model. */
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 3L);
	curl_easy_setopt(curl, CURLOPT_POSTREDIR,
			 (long)(CURL_REDIR_POST_301 | CURL_REDIR_POST_302));
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, REQUEST_TIMEOUT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
	CURLcode code = curl_easy_perform(curl);
	curl_slist_free_all(headers);
	return code;
}

int http_send_request(const char *url, const char *json, struct http_response *response,
		      struct error *error)
{
	*response = (struct http_response){};
	char curl_message[CURL_ERROR_SIZE] = "";
	CURLcode code = CURLE_OUT_OF_MEMORY;
	/* Static, so that consecutive requests reuse the connection. */
	static CURL *curl;
	if (!curl)
		curl = curl_easy_init();
	FILE *body = open_memstream(&response->body, &response->body_bytes);
	if (curl && body) {
		curl_off_t retry_after_seconds = 0;
		curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, curl_message);
		code = perform_request(curl, url, json, body);
		curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
		curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after_seconds);
		response->retry_after_seconds = (long)retry_after_seconds;
		curl_easy_reset(curl);
	}
	if (body)
		fclose(body);
	if (code == CURLE_OK)
		return 0;
	free(response->body);
	response->body = nullptr;
	if (code == CURLE_WRITE_ERROR)
		return error_set(error, -EMSGSIZE, "the response is larger than %ld MiB",
				 RESPONSE_MAX_BYTES >> 20);
	return error_set(error, -EIO, "%s",
			 curl_message[0] ? curl_message : curl_easy_strerror(code));
}
