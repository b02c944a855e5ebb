"""Streamed downloads. The middleware cannot hash them, so their ETag is the data's version."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator

from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import get_conditional_response

from app import __version__
from app.api.responses import CSV, build_file_headers
from app.assessment.claims import compute_digest
from app.errors import InputError
from app.models import DataVersion, DriveChange, ModerationAction, Run, Tombstone

# Each reads a whole table, and competes with other requests for the worker's database connections.
MAX_LIMITED_STREAMS = 2
_stream_slots = threading.BoundedSemaphore(MAX_LIMITED_STREAMS)


class LimitedStream:
    """Chunks that may take minutes to send. Raises `busy` if MAX_LIMITED_STREAMS are open."""

    def __init__(self, chunks: Iterable[str | bytes]) -> None:
        if not _stream_slots.acquire(blocking=False):
            raise InputError("busy", "Too many large downloads are running. Retry in a minute.")
        self._chunks = chunks
        # Django calls this when the response ends, even if none of it was read.
        self.close = weakref.finalize(self, _stream_slots.release)

    def __iter__(self) -> Iterator[str | bytes]:
        yield from self._chunks


def stream_download(
    request: HttpRequest,
    generate_chunks: Callable[[], Iterable[str | bytes]],
    file_name: str,
    media_type: str = CSV,
) -> HttpResponseBase:
    """Return the file, or 304 without calling `generate_chunks` if the client's copy is current."""
    # The ETag is computed before the content is read, so a concurrent write causes no stale 304.
    etag = _compute_etag()
    response: HttpResponseBase | None = get_conditional_response(request, etag)
    if response is None:
        headers = build_file_headers(file_name, media_type)
        response = StreamingHttpResponse(generate_chunks(), headers=headers)
    response["ETag"] = etag
    return response


def _compute_etag() -> str:
    """Return an ETag that changes whenever a source record does, without reading the records."""
    # The change log alone would miss runs that count for no model, and keys without runs.
    state = (
        Run.objects.values_list("sequence", "id").last(),
        DriveChange.objects.values_list("id", "changed_at").last(),
        ModerationAction.objects.values_list("id", "created_at").last(),
        Tombstone.objects.count(),
        sorted(DataVersion.objects.values_list()),
    )
    return f'W/"{compute_digest(__version__, repr(state))}"'
