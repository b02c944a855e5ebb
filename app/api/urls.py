"""The URLs under /api/."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.urls import URLPattern, path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from django.views.generic import RedirectView

from app.api import bulk, comparison, contributions, lists, lookups, runs
from app.api.errors import register_error_handlers, reject_unknown_path, render_error
from app.api.openapi import ReleasedApi
from app.api.reference import ReferencePage
from app.errors import InputError
from app.evidence import credits

type _View = Callable[..., HttpResponseBase]


def _handle_methods(view: _View) -> _View:
    """Wrap `view` to serve HEAD as GET, and to return 405 as JSON. Ninja does neither."""

    @csrf_exempt
    @wraps(view)
    def dispatch_request(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        method = request.method
        request.method = "GET" if method == "HEAD" else method
        response = view(request, **arguments)
        request.method = method
        if method == "HEAD" and isinstance(response, StreamingHttpResponse):
            response.streaming_content = ()
        if response.status_code == 405:
            allowed_methods = ", ".join(sorted(response["Allow"].split(", ")))
            error = InputError("wrong_method", f"This path accepts {allowed_methods}.")
            response = render_error(request, error)
            response["Allow"] = allowed_methods
        return response

    return dispatch_request


api = ReleasedApi(
    title="TrueSector API",
    version="1",
    description=(
        "Sector sizes and measurements of drive models. Reads need no key and have no rate limit. "
        "Every error has a stable `code` and a `message`. The data is under CC BY 4.0.\n\n"
        f"{credits.REPORTS.text}"
    ),
    urls_namespace="api",
    docs=ReferencePage(),
    docs_decorator=require_safe,
)
register_error_handlers(api)
for module in (lookups, comparison, lists, runs, contributions, bulk):
    # The schemas must list the released field names, which are aliases.
    for path_view in module.router.path_operations.values():
        for operation in path_view.operations:
            operation.by_alias = True
    api.add_router("", module.router)

_patterns, _app_name, _namespace = api.urls
_routes = [
    path(str(route.pattern), _handle_methods(route.callback), name=route.name)
    for route in _patterns
    if isinstance(route, URLPattern) and route.name != "api-root"
]
# Ninja's root view only raises a 404, but ninja reverses this name to find its URL prefix.
_root = path("", _handle_methods(RedirectView.as_view(url="/api/v1/docs")), name="api-root")

urlpatterns = [
    path("api/v1/", ([*_routes, _root], _app_name, _namespace)),
    re_path("^api/", reject_unknown_path),
]
