"""List filters that isolate a flood: by time, and by network."""

from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from app.assessment.runs import PUBLISHED
from app.services.submitters import OPERATOR_NETWORK

_PERIODS = {
    "hour": timedelta(hours=1),
    "6 hours": timedelta(hours=6),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
}
_MAX_NETWORKS = 12


class PeriodFilter(admin.SimpleListFilter):
    """Selects the rows whose `field_path` is within a recent period."""

    field_path: str

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, f"Past {name}") for name in _PERIODS]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if period := _PERIODS.get(self.value() or ""):
            return queryset.filter(**{f"{self.field_path}__gte": timezone.now() - period})
        return queryset


class ReceivedFilter(PeriodFilter):
    title, parameter_name, field_path = "time received", "received", "received_at"


class FirstSeenFilter(PeriodFilter):
    title, parameter_name, field_path = "first seen", "first_seen", "first_seen_at"


class KeyFirstSeenFilter(FirstSeenFilter):
    title, field_path = "key first seen", "submitter__first_seen_at"


class NetworkFilter(admin.SimpleListFilter):
    """Each choice selects the networks with the most rows in the past week, down to its own."""

    title, parameter_name = "network (busiest this week)", "networks"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        since = timezone.now() - _PERIODS["week"]
        rows = model_admin.get_queryset(request).filter(**{f"{model_admin.time_field}__gte": since})
        counts = (
            rows.exclude(network__in=("", PUBLISHED, OPERATOR_NETWORK))
            .values_list("network")
            .annotate(row_count=Count("pk"))
        )
        choices, networks = [], []
        for network, row_count in counts.order_by("-row_count", "network")[:_MAX_NETWORKS]:
            networks.append(network)
            prefix = "… and " if len(networks) > 1 else ""
            choices.append((",".join(networks), f"{prefix}{network[:8]} ({row_count:,})"))
        return choices

    def has_output(self) -> bool:
        # Django would otherwise ignore the parameter when no network was active this week.
        return True

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        networks = self.value()
        return queryset.filter(network__in=networks.split(",")) if networks else queryset
