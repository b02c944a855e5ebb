"""The rankings: the top of each one, or one of them in full."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from app.assessment.rankings import RANKINGS
from app.queries.drives import list_drives
from app.queries.parameters import RankingQuery
from app.web.lists import RANKING_LISTING, show_drive_list

_TOP_COUNT = 8


@require_safe
def show_rankings(request: HttpRequest) -> HttpResponse:
    if request.GET:
        return show_drive_list(request, listing=RANKING_LISTING)
    pages = {
        ranking: list_drives(RankingQuery(by=name, limit=_TOP_COUNT), with_facets=False)
        for name, ranking in RANKINGS.items()
    }
    return render(request, "rankings/overview.html", {"listing": RANKING_LISTING, "pages": pages})
