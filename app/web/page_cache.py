"""Keeps the most recently requested pages until any drive changes."""

from collections.abc import Callable
from functools import wraps
from hashlib import sha256

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse

from app.search.loading import get_data_version

type _View = Callable[..., HttpResponse]


def cache_until_data_changes(view: _View) -> _View:
    """Cache the pages of `view`, which must depend only on their URL and on the drives' data."""

    @wraps(view)
    def get_page(request: HttpRequest, **arguments: str) -> HttpResponse:
        # The version is read first, so a concurrent change cannot leave a stale page behind.
        identity = get_data_version(), request.path_info, request.META.get("QUERY_STRING")
        key = sha256(ascii(identity).encode()).hexdigest()
        if content := cache.get(key):
            return HttpResponse(content)
        response = view(request, **arguments)
        if response.status_code == 200:
            cache.set(key, response.content)
        return response

    return get_page
