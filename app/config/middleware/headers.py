"""CORS headers for the API, and the Cache-Control header of public responses."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBase

# A proxy absorbs bursts of requests, and an upload is still visible within five seconds.
PUBLIC_CACHE_CONTROL = "public, max-age=0, s-maxage=2"
PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, HEAD, POST",
    "Access-Control-Allow-Headers": "Content-Type, If-None-Match",
    "Access-Control-Max-Age": "86400",
}


class PolicyHeadersMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        is_api = request.path_info.startswith("/api/")
        response: HttpResponseBase
        if is_api and request.method == "OPTIONS" and "HTTP_ORIGIN" in request.META:
            response = HttpResponse(status=204, headers=PREFLIGHT_HEADERS)
        else:
            response = self.get_response(request)
        headers = response.headers
        if is_api:
            headers["Access-Control-Allow-Origin"] = "*"
            headers["Access-Control-Expose-Headers"] = "ETag, Retry-After"
        if (
            response.status_code in (200, 304)
            and request.method in ("GET", "HEAD")
            and not request.path_info.startswith("/admin/")
        ):
            headers.setdefault("Cache-Control", PUBLIC_CACHE_CONTROL)
        return response
