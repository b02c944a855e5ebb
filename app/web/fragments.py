"""One URL serves both a page and the fragment of it that htmx replaces."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers


def render_page_or_fragment(
    request: HttpRequest, page: str, fragment: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Render the `fragment` template for a partial htmx request, and otherwise `page`."""
    is_partial = request.META.get("HTTP_HX_REQUEST_TYPE") == "partial"
    response = render(request, fragment if is_partial else page, context, status=status)
    patch_vary_headers(response, ["HX-Request-Type"])
    return response
