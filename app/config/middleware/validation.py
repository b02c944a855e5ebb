"""Reject malformed requests before the view, and map errors to 403, 429 and 503."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from app.ratelimit.rates import RateLimitError, enforce_rate_limit
from app.ratelimit.writes import CrossSiteError
from app.web.errors import render_error_page

logger = logging.getLogger(__name__)


def _build_error_response(
    request: HttpRequest, status: int, code: str, message: str, retry_after_s: int | None = None
) -> HttpResponseBase:
    response: HttpResponseBase
    if request.path_info.startswith("/api/"):
        response = JsonResponse({"code": code, "message": message}, status=status)
    else:
        response = render_error_page(request, status, message)
    if retry_after_s:
        response["Retry-After"] = retry_after_s
    return response


class RequestValidationMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        # Raises for a host outside ALLOWED_HOSTS, which prevents DNS rebinding.
        request.get_host()
        if "\0" in request.path_info or "%00" in request.META.get("QUERY_STRING", ""):
            return _build_error_response(
                request, 400, "bad_address", "The address contains a NUL character."
            )
        if request.method == "POST" and (response := self._validate_post(request)):
            return response
        return self.get_response(request)

    def _validate_post(self, request: HttpRequest) -> HttpResponseBase | None:
        # Django would treat a chunked body as empty.
        if "HTTP_TRANSFER_ENCODING" in request.META:
            return _build_error_response(
                request, 411, "length_required", "Send a Content-Length header."
            )
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if int(request.META.get("CONTENT_LENGTH") or 0) > limit:
            message = f"The request is too large: the limit is {limit >> 20} MiB."
            return _build_error_response(request, 413, "too_large", message)
        if request.path_info == "/admin/login/":
            try:
                enforce_rate_limit(request, "login")
            except RateLimitError as error:
                return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponseBase | None:
        if isinstance(error, RateLimitError):
            return _build_error_response(
                request, 429, "rate_limited", str(error), error.retry_after_s
            )
        if isinstance(error, CrossSiteError):
            return _build_error_response(request, 403, "cross_site", str(error))
        if isinstance(error, OperationalError | InterfaceError):
            logger.error("Database error: %s", error)
            message = "The database is unavailable. It is safe to send the request again."
            return _build_error_response(request, 503, "unavailable", message, retry_after_s=1)
        return None
