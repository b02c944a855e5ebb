"""Routes over the whole data set: the dump, the feed and the proposed quirk entries."""

from dataclasses import dataclass
from itertools import batched

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja import Router

from app.api.downloads import LimitedStream, stream_download
from app.api.openapi import describe_responses, describe_text_response
from app.api.responses import render_json
from app.evidence.quirk_tables import QuirkTableName
from app.exports.feed import render_feed
from app.exports.quirks import format_quirk_entries
from app.queries.drives import list_recent_findings
from app.queries.lookup import get_advice_by_model
from app.queries.proposed_quirks import ProposedQuirk, list_proposed_quirks
from app.replication.dump import generate_dump

NDJSON = "application/x-ndjson"
ATOM = "application/atom+xml"
# The server and gzip have a fixed cost for each chunk, however small.
_DUMP_LINES_PER_CHUNK = 100

router = Router(tags=["Take it away"])


@dataclass(frozen=True, slots=True)
class ProposedQuirkList:
    results: list[ProposedQuirk]


@router.get(
    "/dump.ndjson", response=describe_responses(None), openapi_extra=describe_text_response(NDJSON)
)
def get_dump(request: HttpRequest) -> HttpResponseBase:
    """All public data, with the signed payloads. `manage.py ingest` builds a mirror from it."""

    def generate_chunks() -> LimitedStream:
        lines = batched(generate_dump(), _DUMP_LINES_PER_CHUNK, strict=False)
        return LimitedStream(map(b"".join, lines))

    return stream_download(request, generate_chunks, "truesector-dump.ndjson", NDJSON)


@router.get(
    "/findings.atom", response=describe_responses(None), openapi_extra=describe_text_response(ATOM)
)
def get_feed(request: HttpRequest) -> HttpResponse:
    """The 50 models that most recently had a new measurement result."""
    rows = list_recent_findings()
    advice_by_model = get_advice_by_model([row.model for row in rows])
    feed_url = request.build_absolute_uri(request.path)
    feed = render_feed(rows, advice_by_model, feed_url, request.build_absolute_uri)
    return HttpResponse(feed, content_type=f"{ATOM}; charset=utf-8")


@router.get("/proposals", response=describe_responses(ProposedQuirkList))
def list_quirks(request: HttpRequest) -> HttpResponse:
    """Quirk entries that the evidence supports, and that FreeBSD's or OpenZFS's table lacks."""
    return render_json(ProposedQuirkList(list_proposed_quirks()))


@router.get(
    "/proposals/{list_name}.c",
    response=describe_responses(None, 404),
    openapi_extra=describe_text_response("text/plain"),
    summary="Proposed quirk entries as C",
)
def list_quirks_as_c(request: HttpRequest, list_name: QuirkTableName) -> HttpResponse:
    """The proposed entries for one quirk table, in that table's syntax."""
    source = format_quirk_entries(list_name, list_proposed_quirks())
    return HttpResponse(source, content_type="text/plain; charset=utf-8")
