"""Drive lists, each as paginated JSON and as one CSV file."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja import Query, Router

from app.api.downloads import stream_download
from app.api.openapi import describe_csv, describe_responses
from app.api.responses import build_next_url, render_json
from app.assessment.rows import COLUMNS, DriveRow
from app.exports.tables import export_records
from app.queries import drives
from app.queries.parameters import DriveFilter, DriveQuery, RankingFilter, RankingQuery

router = Router(tags=["Search and browse"])


@dataclass(frozen=True, slots=True)
class DrivePage:
    """If `approximate` is true, nothing matched `q` exactly, and the results are fuzzy matches."""

    results: list[DriveRow]
    next_url: str | None
    total: int
    approximate: bool
    facets: list[drives.FacetCounts]


@dataclass(frozen=True, slots=True)
class Summary:
    totals: drives.Totals
    findings: list[DriveRow]


def _render_page(request: HttpRequest, query: DriveQuery) -> HttpResponse:
    page = drives.list_drives(query)
    next_url = build_next_url(request, query, page.next_cursor)
    return render_json(DrivePage(page.results, next_url, page.total, page.approximate, page.facets))


def _stream_csv(request: HttpRequest, query: DriveFilter, file_name: str) -> HttpResponseBase:
    field_names = [column.name for column in COLUMNS]
    return stream_download(
        request, lambda: export_records(drives.list_all_drives(query), field_names), file_name
    )


@router.get("/drives", response=describe_responses(DrivePage))
def list_drives(request: HttpRequest, query: Query[DriveQuery]) -> HttpResponse:
    """Search and filter. Each facet counts the drives that match all the other filters."""
    return _render_page(request, query)


def list_drives_directly(request: HttpRequest) -> HttpResponse:
    """Return the response of `list_drives`, without ninja's slower parsing of the query."""
    return _render_page(request, DriveQuery.from_query(request.GET))


@router.get("/drives.csv", **describe_csv("Drives"))
def list_drives_csv(request: HttpRequest, query: Query[DriveFilter]) -> HttpResponseBase:
    return _stream_csv(request, query, "drives.csv")


@router.get("/misreporting", response=describe_responses(DrivePage))
def list_misreporting(request: HttpRequest, query: Query[DriveQuery]) -> HttpResponse:
    """Advanced Format hard drive models of which some drives report 512-byte physical sectors."""
    return _render_page(request, drives.filter_misreporting(query))


@router.get("/misreporting.csv", **describe_csv("Misreporting models"))
def list_misreporting_csv(request: HttpRequest, query: Query[DriveFilter]) -> HttpResponseBase:
    return _stream_csv(request, drives.filter_misreporting(query), "misreporting.csv")


@router.get("/wanted", response=describe_responses(DrivePage))
def list_unmeasured(request: HttpRequest, query: Query[DriveQuery]) -> HttpResponse:
    """Models with no timed result of any kind, the most common first."""
    return _render_page(request, drives.filter_unmeasured(query))


@router.get("/wanted.csv", **describe_csv("Unmeasured models"))
def list_unmeasured_csv(request: HttpRequest, query: Query[DriveFilter]) -> HttpResponseBase:
    return _stream_csv(request, drives.filter_unmeasured(query), "wanted.csv")


@router.get("/rankings", response=describe_responses(DrivePage))
def list_rankings(request: HttpRequest, query: Query[RankingQuery]) -> HttpResponse:
    """Measured models in descending order of one metric, with the run count of each median."""
    return _render_page(request, query)


@router.get("/rankings.csv", **describe_csv("Rankings"))
def list_rankings_csv(request: HttpRequest, query: Query[RankingFilter]) -> HttpResponseBase:
    return _stream_csv(request, query, "rankings.csv")


@router.get("/summary", response=describe_responses(Summary))
def get_summary(request: HttpRequest) -> HttpResponse:
    """Totals for the catalogue, and the models that most recently had a new measurement result."""
    return render_json(Summary(drives.get_totals(), drives.list_recent_findings()))
