#include "net/http.h"

const bool http_is_available = false;

int http_send_request(const char *url, const char *, struct http_response *response,
		      struct error *error)
{
	*response = (struct http_response){};
	return error_set(error, -ENOSYS, "this build has no network code; a browser can open %s",
			 url);
}
