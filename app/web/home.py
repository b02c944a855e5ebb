"""The home page: live search, the four questions that the site answers, and findings."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from app.api.responses import get_origin
from app.queries.drives import filter_misreporting, get_totals, list_drives
from app.queries.lookup import UnknownDriveError, look_up_drive
from app.queries.parameters import DriveQuery, RankingQuery
from app.web.errors import handle_input_errors
from app.web.formatting import build_drive_path
from app.web.fragments import render_page_or_fragment
from app.web.lists import CATALOGUE_COLUMNS

_MAX_MATCHES = 20
# Sorted by drive count, so that an anonymous upload cannot take over the home page.
_MEASURED_QUERY = RankingQuery(by="penalty", kind=["hdd"], sort="-units", limit=5)
_REPORTED_QUERY = filter_misreporting(DriveQuery(limit=5))


@require_safe
@handle_input_errors
def show_home(request: HttpRequest) -> HttpResponse:
    search_text = DriveQuery.from_query(request.GET).q
    # Only a submitted form sets `go`. Live search and history navigation must not redirect.
    if "go" in request.GET:
        with suppress(UnknownDriveError):
            if (lookup := look_up_drive(search_text)).match == "exact":
                return HttpResponseRedirect(
                    build_drive_path(lookup.document.variant or lookup.model)
                )
    context: dict[str, Any] = {
        "q": search_text,
        "totals": get_totals(),
        "column_names": CATALOGUE_COLUMNS,
        "server": get_origin(request),
    }
    if search_text.strip():
        query = DriveQuery(q=search_text, limit=_MAX_MATCHES)
        matches = list_drives(query, with_facets=False, listed_only=True)
        if "go" in request.GET and matches.results and (row := matches.results[0]).firmware:
            return HttpResponseRedirect(build_drive_path(row.variant or row.model, row.firmware))
        context["matches"] = matches
    else:
        context["measured"] = list_drives(_MEASURED_QUERY, with_facets=False, listed_only=True)
        context["measured_query"] = _MEASURED_QUERY.build_query_string(limit=None)
        context["reported"] = list_drives(_REPORTED_QUERY, with_facets=False, listed_only=True)
    return render_page_or_fragment(request, "home/page.html", "home/_results.html", context)
