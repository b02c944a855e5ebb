"""Error pages. They do not query the database, which may be the cause of the error."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from app.errors import InputError
from app.queries.lookup import UnknownDriveError
from app.queries.parameters import MAX_NAME_LENGTH

_TITLES = {
    403: "That is not allowed",
    404: "There is no such page",
    413: "That is too large",
    429: "Too many uploads or logins",
    500: "Something went wrong",
    503: "The site is briefly unavailable",
}


def render_error_page(request: HttpRequest, status: int, message: str) -> HttpResponse:
    title = _TITLES.get(status, "That request could not be read")
    context = {"status": status, "title": title, "message": message}
    return render(request, "error.html", context, status=status)


def handle_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render_error_page(
        request, 400, "It is malformed or has an unknown Host header. Nothing was stored."
    )


def handle_forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return render_error_page(request, 403, "Nothing was changed.")


def handle_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The URL may be mistyped, or what was here may have been withdrawn."
    return render_error_page(request, 404, message)


def handle_server_error(request: HttpRequest) -> HttpResponse:
    message = "The server error has been logged. Try again in a minute."
    return render_error_page(request, 500, message)


def handle_input_errors(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Make `view` render InputError as 400, and UnknownDriveError as 404 with suggestions."""

    @wraps(view)
    def wrapped_view(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            return view(request, **arguments)
        except UnknownDriveError as error:
            name = arguments.get("name") or request.GET.get("drive", "")
            context = {"name": name[:MAX_NAME_LENGTH], "error": error}
            return render(request, "drives/unknown.html", context, status=404)
        except InputError as error:
            return render_error_page(request, 400, error.message)

    return wrapped_view
