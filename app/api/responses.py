"""JSON responses, small downloads, and the URLs that they contain."""

from collections.abc import Iterable
from functools import cache
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from pydantic import TypeAdapter

from app.queries.parameters import Parameters

JSON = "application/json"
CSV = "text/csv"

_get_adapter: Any = cache(TypeAdapter)


def render_json(value: object, status: int = 200) -> HttpResponse:
    """Serialise `value` directly. Ninja would validate and copy it first."""
    content = _get_adapter(type(value)).dump_json(value, by_alias=True)
    return HttpResponse(content, content_type=JSON, status=status)


def render_csv(chunks: Iterable[str], file_name: str) -> HttpResponse:
    """Return a small download. It is not streamed, so the middleware gives it an ETag."""
    return HttpResponse("".join(chunks), headers=build_file_headers(file_name, CSV))


def build_file_headers(file_name: str, media_type: str) -> dict[str, str | None]:
    return {
        "Content-Type": f"{media_type}; charset=utf-8",
        "Content-Disposition": content_disposition_header(as_attachment=True, filename=file_name),
    }


def get_origin(request: HttpRequest) -> str:
    """Return the scheme and validated host of `request`, as a URL without a path."""
    return f"{request.scheme}://{request.get_host()}"


def build_page_url(origin: str, section: str, name: str) -> str:
    return f"{origin}/{section}/{quote(name, safe='')}"


def build_next_url(request: HttpRequest, query: Parameters, cursor: object) -> str | None:
    if cursor is None:
        return None
    return request.build_absolute_uri(f"{request.path}?{query.build_query_string(cursor=cursor)}")
