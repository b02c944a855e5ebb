"""Informational pages: method, contributing, data, quirk proposals and privacy."""

from typing import get_args

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from app.api.responses import get_origin
from app.evidence.quirk_tables import QuirkTableName
from app.exports.quirks import format_quirk_entries
from app.queries.proposed_quirks import list_proposed_quirks
from app.services.retention import ADDRESS_LIFETIME
from app.web.client_downloads import find_binaries


@require_safe
def show_method(request: HttpRequest) -> HttpResponse:
    return render(request, "about/method.html")


@require_safe
def show_contribute(request: HttpRequest) -> HttpResponse:
    context = {"server": get_origin(request), "binaries": find_binaries()}
    return render(request, "about/contribute.html", context)


@require_safe
def show_data(request: HttpRequest) -> HttpResponse:
    return render(request, "about/data.html", {"server": get_origin(request)})


@require_safe
def show_proposed_quirks(request: HttpRequest) -> HttpResponse:
    proposals = list_proposed_quirks()
    tables = [
        (
            name,
            [proposal for proposal in proposals if proposal.entry.table_name == name],
            format_quirk_entries(name, proposals),
        )
        for name in get_args(QuirkTableName)
    ]
    return render(request, "about/proposals.html", {"tables": tables})


@require_safe
def show_privacy(request: HttpRequest) -> HttpResponse:
    return render(request, "about/privacy.html", {"address_days": ADDRESS_LIFETIME.days})


@require_safe
def show_robots_txt(request: HttpRequest) -> HttpResponse:
    """Exclude query strings: their combinations are unbounded, and add no content."""
    return HttpResponse("User-agent: *\nDisallow: /*?\nDisallow: /api/\n", "text/plain")
