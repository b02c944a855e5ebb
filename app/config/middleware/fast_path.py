"""A fast path for the most frequent reads, on which the other middleware takes up to a third."""

import re
from collections.abc import Callable
from contextlib import suppress

from django import db
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.utils.cache import set_response_etag

from app.api import lists, lookups
from app.api.errors import render_error
from app.errors import InputError
from app.web import compare, drive

type _View = Callable[..., HttpResponse]

# A name is printable ASCII.
_ROUTES: tuple[tuple[re.Pattern[str], _View], ...] = (
    (re.compile(r"/api/v1/drives/(?P<model>[ -~]+)"), lookups.get_drive),
    (re.compile(r"/api/v1/drives"), lists.list_drives_directly),
    (re.compile(r"/drives/(?P<name>[ -~]+)"), drive.show_drive),
    (re.compile(r"/compare"), compare.compare_drives),
)
# A few parameters, each with a value that has no percent-encoded control character.
_PLAIN_QUERY = re.compile(r"(?:\w++=(?:[^%&]|%[2-7])++&?){0,20}")
_PRECONDITION_HEADERS = frozenset(
    {"HTTP_IF_MATCH", "HTTP_IF_NONE_MATCH", "HTTP_IF_MODIFIED_SINCE", "HTTP_IF_UNMODIFIED_SINCE"}
)
_BODY_DEPENDENT_HEADERS = frozenset(
    {"Content-Encoding", "Content-Length", "Content-Type", "ETag", "Vary"}
)
# Bounds memory use, since each port and letter case of an allowed host is a distinct origin.
_MAX_ORIGINS = 16


class FastPathMiddleware:
    """Calls the views of _ROUTES without the other middleware, the URL resolver or ninja.

    It must be first in MIDDLEWARE. For each origin and view, the first 200 and the first 404 take
    the normal path, which proves that the origin passes the host and HTTPS checks, and supplies
    the policy headers for later responses. Other statuses and conditional requests take it too.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response
        self._compress_response = GZipMiddleware(get_response).process_response
        # By origin, and then by view and status.
        self._policy_headers: dict[str, dict[tuple[_View, int], list[tuple[str, str]]]] = {}

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        for pattern, view in _ROUTES:
            if (path_match := pattern.fullmatch(request.path_info)) and _is_plain_request(request):
                return self._serve_view(request, view, path_match.groupdict())
        return self._get_response(request)

    def _serve_view(
        self, request: HttpRequest, view: _View, arguments: dict[str, str]
    ) -> HttpResponseBase:
        origin = f"{request.scheme}://{request.META['HTTP_HOST']}"
        if known_headers := self._policy_headers.get(origin):
            with suppress(db.Error):
                fast_response = _call_view(request, view, arguments)
                if headers := known_headers.get((view, fast_response.status_code)):
                    for name, value in headers:
                        fast_response.headers[name] = value
                    set_response_etag(fast_response)
                    return self._compress_response(request, fast_response)
        response = self._get_response(request)
        has_capacity = known_headers or len(self._policy_headers) < _MAX_ORIGINS
        if response.status_code in (200, 404) and has_capacity:
            self._policy_headers.setdefault(origin, {})[view, response.status_code] = [
                header for header in response.items() if header[0] not in _BODY_DEPENDENT_HEADERS
            ]
        return response


def _is_plain_request(request: HttpRequest) -> bool:
    """Return whether `request` is an unconditional GET with a Host header and a plain query."""
    meta = request.META
    return (
        request.method == "GET"
        and "HTTP_HOST" in meta
        and meta.keys().isdisjoint(_PRECONDITION_HEADERS)
        and _PLAIN_QUERY.fullmatch(meta.get("QUERY_STRING", "")) is not None
    )


def _call_view(request: HttpRequest, view: _View, arguments: dict[str, str]) -> HttpResponse:
    try:
        return view(request, **arguments)
    except InputError as error:
        # Only the API's views raise it.
        return render_error(request, error)
