"""Lists of drives, with filters, counts and sortable columns."""

from collections.abc import Callable
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from app.queries.drives import filter_misreporting, filter_unmeasured, list_drives
from app.queries.parameters import DriveQuery, RankingFilter, RankingQuery
from app.search.ordering import DEFAULT_SORT, SORT_FIELDS
from app.web.columns import COLUMN_BY_NAME
from app.web.errors import handle_input_errors
from app.web.filters import build_filter_groups, encode_parameters, list_active_filters
from app.web.fragments import render_page_or_fragment

_DEFAULT_SPEED_COLUMN = "surface_read_bytes_per_second"
_SPEED_COLUMN_BY_SORT_NAME = {
    sort_name: name
    for sort_name, name in SORT_FIELDS.items()
    if name.endswith("_bytes_per_second") or "_iops" in name
}
_SORT_LABELS = {
    "model": "Name",
    "-capacity": "Largest",
    "capacity": "Smallest",
    **{
        f"-{sort_name}": f"Speed: {COLUMN_BY_NAME[name].label}"
        for sort_name, name in _SPEED_COLUMN_BY_SORT_NAME.items()
    },
}
_SUMMARY_COLUMNS = (
    "capacity_bytes",
    "media_type",
    "shingled",
    "sector_format",
    "recommended_ashift",
)
CATALOGUE_COLUMNS = (
    "capacity_bytes",
    "media_type",
    "shingled",
    "error_recovery_control",
    "sector_format",
    "recommended_ashift",
    _DEFAULT_SPEED_COLUMN,
)


@dataclass(frozen=True)
class Listing:
    """A list page. The API serves the same list at /api/v1/`path` and /api/v1/`path`.csv."""

    path: str
    title: str
    subtitle: str
    # Names from app.assessment.rows.COLUMNS. The model column is implicit.
    columns: tuple[str, ...]
    apply_filter: Callable[[DriveQuery], DriveQuery] = lambda query: query
    # The filter that `apply_filter` sets, which the page does not offer again.
    fixed_filter: str = ""
    query_class: type[DriveQuery] = DriveQuery


LISTINGS = (
    Listing(
        "drives",
        "All drives",
        "Recording technology, sector format and speed, for every model.",
        CATALOGUE_COLUMNS,
    ),
    Listing(
        "misreporting",
        "Drives that misreport",
        "Hard drives with 4096-byte sectors, of which some report 512.",
        (*_SUMMARY_COLUMNS, "misreporting_drive_count", "basis"),
        filter_misreporting,
        "misreports",
    ),
    Listing(
        "wanted",
        "Unmeasured",
        "Common drives that nobody has measured. If you have one, a probe takes seconds.",
        (*_SUMMARY_COLUMNS, "basis", "drive_count"),
        filter_unmeasured,
        "measured",
    ),
)
RANKING_LISTING = Listing(
    "rankings",
    "Rankings",
    "Each ranking compares one workload. A figure is measured by uploads, published by a third"
    " party, or reported by the drive.",
    (),
    query_class=RankingQuery,
)


@require_safe
@handle_input_errors
def show_drive_list(request: HttpRequest, listing: Listing) -> HttpResponse:
    requested_query = listing.query_class.from_query(request.GET)
    query = listing.apply_filter(requested_query)
    page = list_drives(query, with_position=True)
    facets = [facet for facet in page.facets if facet.name != listing.fixed_filter]
    parameters = requested_query.list_parameters(cursor=None)
    sort = query.sort or ("" if query.q or isinstance(query, RankingFilter) else DEFAULT_SORT)
    context = {
        "listing": listing,
        "query": requested_query,
        "parameters": parameters,
        "page": page,
        "column_names": _select_columns(listing, sort),
        "sort": sort,
        "sort_options": _list_sort_options(requested_query),
        "sort_query_prefix": f"{encode_parameters(parameters, 'sort')}&sort=".lstrip("&"),
        "download_query": encode_parameters(parameters, "limit"),
        "filter_groups": build_filter_groups(listing.path, parameters, facets, page.total),
        "active_filters": list(list_active_filters(query, parameters, facets)),
        "is_panel_open": request.GET.get("filters") == "open",
    }
    return render_page_or_fragment(request, "drives/list.html", "drives/_results.html", context)


def _select_columns(listing: Listing, sort: str) -> tuple[str, ...]:
    """Return the columns of `listing`. The speed that it is sorted by replaces the default one."""
    name = _SPEED_COLUMN_BY_SORT_NAME.get(sort.removeprefix("-"))
    if name is None or name in listing.columns:
        return listing.columns
    return (*(other for other in listing.columns if other != _DEFAULT_SPEED_COLUMN), name)


def _list_sort_options(query: DriveQuery) -> dict[str, str]:
    """Return the label of each usual value of `sort`, and of the one in `query`."""
    options = {"": "Best match" if query.q else "Most common"} | _SORT_LABELS
    if query.sort and query.sort not in options:
        label = COLUMN_BY_NAME[SORT_FIELDS[query.sort.removeprefix("-")]].label
        options[query.sort] = f"{label}, {'descending' if query.sort[0] == '-' else 'ascending'}"
    return options
