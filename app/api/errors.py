"""Error responses. Each has a stable `code`, and a `message` that states the cause."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import TooManyFieldsSent
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import ValidationError

from app.api.responses import render_json
from app.errors import InputError
from app.queries.lookup import UnknownDriveError
from app.queries.parameters import build_parameter_error

_STATUS_BY_CODE = {
    "wrong_key": 403,
    "key_blocked": 403,
    "not_found": 404,
    "unknown_run": 404,
    "wrong_method": 405,
    "withdrawn": 410,
    "too_large": 413,
    "busy": 503,
}
_RETRY_AFTER_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Error:
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class DriveNotFound(Error):
    """For `ambiguous_name`, the suggestions are all the models that the name matches."""

    suggestions: list[str]


def build_error_body(error: InputError) -> Error:
    if isinstance(error, UnknownDriveError):
        return DriveNotFound(error.code, error.message, error.suggestions)
    return Error(error.code, error.message)


def render_error(request: HttpRequest, error: InputError) -> HttpResponse:
    status = 404 if isinstance(error, UnknownDriveError) else _STATUS_BY_CODE.get(error.code, 400)
    response = render_json(build_error_body(error), status)
    if status == 503:
        response["Retry-After"] = _RETRY_AFTER_SECONDS
    return response


@csrf_exempt
def reject_unknown_path(request: HttpRequest) -> HttpResponse:
    message = "The API has no such path. /api/v1/docs lists its routes."
    return render_error(request, InputError("not_found", message))


def register_error_handlers(api: NinjaAPI) -> None:
    """Handle input errors. Others propagate to the middleware, which knows which to retry."""
    api.exception_handler(InputError)(render_error)

    @api.exception_handler(ValidationError)
    def handle_validation_error(request: HttpRequest, error: Any) -> HttpResponse:
        return render_error(request, build_parameter_error(error.errors))

    @api.exception_handler(TooManyFieldsSent)
    def handle_too_many_fields(request: HttpRequest, error: object) -> HttpResponse:
        message = "The query string has too many parameters."
        return render_error(request, InputError("bad_parameter", message))
