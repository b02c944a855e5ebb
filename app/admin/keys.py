"""Submitters' keys. A search for a network id lists all of that network's keys."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from app.admin.base import ModerationAdmin, render_search_link
from app.admin.filters import FirstSeenFilter, NetworkFilter
from app.models import Submitter


@admin.register(Submitter)
class KeyAdmin(ModerationAdmin[Submitter]):
    list_display = (
        "__str__",
        "render_network_link",
        "first_seen_at",
        "trust_level",
        "render_runs_link",
    )
    fields = ("key", *list_display[1:])
    list_filter = (FirstSeenFilter, NetworkFilter, "trust_level")
    time_field = "first_seen_at"
    search_fields = ("key__startswith", "network__exact")
    search_help_text = "A key, or a network's id."
    ordering = ("-first_seen_at", "key")
    actions = ("trust", "block", "reset")

    @admin.display(description="runs")
    def render_runs_link(self, submitter: Submitter) -> str:
        return render_search_link("run", submitter.key, "Runs")

    @admin.display(description="network")
    def render_network_link(self, submitter: Submitter) -> str:
        return render_search_link("submitter", submitter.network)

    @admin.action(permissions=["moderate"], description="Trust: its runs count without review")
    def trust(self, request: HttpRequest, keys: QuerySet[Submitter]) -> None:
        self.moderate_keys(request, "trust", keys)

    @admin.action(permissions=["moderate"], description="Block: hide its runs and reject uploads")
    def block(self, request: HttpRequest, keys: QuerySet[Submitter]) -> None:
        self.moderate_keys(request, "block", keys)

    @admin.action(permissions=["moderate"], description="Reset: neither trusted nor blocked")
    def reset(self, request: HttpRequest, keys: QuerySet[Submitter]) -> None:
        self.moderate_keys(request, "reset", keys)
