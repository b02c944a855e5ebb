"""Run lists, and the comparison of one run with others of its model."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from statistics import median
from typing import Any

from django.db.models import QuerySet

from app.assessment.documents import RunDocument
from app.measurements.base import MetricKey
from app.measurements.matrix import SLOWDOWN_KEY, SPEED_KEY
from app.measurements.series import Series
from app.models import Run
from app.naming import normalize_firmware, parse_name
from app.queries.compare import get_test_conditions
from app.queries.documents import get_drive_series, get_performance_series
from app.queries.lookup import UnknownDriveError, look_up_drive
from app.queries.parameters import RunFilter, RunQuery

_EXPORT_BATCH_SIZE = 2000


# Not frozen, because a frozen dataclass is several times slower to construct.
@dataclass(slots=True)
class RunRow:
    """One run. `name` is the drive's name as the drive reported it."""

    id: str
    source: str
    state: str
    disputed: bool
    received_at: datetime
    name: str | None
    variant: str | None
    firmware: str | None
    method: str
    outcome: str | None
    unit_bytes: int | None
    slowdown: float | None
    aligned_bytes_per_second: float | None


RUN_FIELDS = tuple(field.name for field in fields(RunRow))
# Built once, because building the queryset takes as long as running it.
_PUBLIC_ROWS = Run.objects.public().order_by("-sequence").values_list("sequence", *RUN_FIELDS)


@dataclass(frozen=True, slots=True)
class RunList:
    results: list[RunRow]
    next_cursor: int | None


@dataclass(frozen=True, slots=True)
class Rank:
    """A run's `value` for one metric. It is higher than that of `above` out of `others` runs.

    `median`, `low` and `high` describe those other runs.
    """

    value: float
    others: int
    above: int
    median: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class RunComparison:
    """A run's rank among the latest counted runs of the same model and method.

    `series` is for charts: that of the run's own variant and firmware, if it has other runs.
    """

    aligned_bytes_per_second: Rank | None
    slowdown: Rank | None
    series: Series


def list_runs(query: RunQuery) -> RunList:
    """Return one page of runs, latest first. Raises UnknownDriveError."""
    return _fetch_page(_filter_runs(query), query.cursor, query.limit)


def iter_runs(query: RunFilter) -> Iterator[RunRow]:
    """Return an iterator that reads in batches, with no transaction open between them.

    UnknownDriveError is raised by this call, and so before a streaming response has started.
    """
    runs = _filter_runs(query)

    def generate_rows() -> Iterator[RunRow]:
        cursor = None
        while True:
            page = _fetch_page(runs, cursor, _EXPORT_BATCH_SIZE)
            yield from page.results
            if (cursor := page.next_cursor) is None:
                return

    return generate_rows()


def compare_run(run: RunDocument) -> RunComparison | None:
    """Return None if `run` has no timings, no model, or no other run with the same conditions."""
    if (run_series := run.series) is None or run.model is None or run.verdict is None:
        return None
    drive_key, conditions = parse_name(run.model).key, get_test_conditions(run_series)
    comparable_series = [
        series
        for series in get_drive_series(drive_key)
        if get_test_conditions(series) == conditions
        and any(point.id != run.id for point in series.points)
    ]
    if not comparable_series:
        return None
    closest_series = max(
        comparable_series,
        key=lambda series: (
            _get_variant_key(series) == _get_variant_key(run_series),
            series.firmware == run_series.firmware,
        ),
    )
    for series in get_performance_series(drive_key):
        if get_test_conditions(series) == conditions:
            speed = _compute_rank(run.id, run.aligned_bytes_per_second, series, SPEED_KEY)
            slowdown = _compute_rank(run.id, run.verdict.slowdown, series, SLOWDOWN_KEY)
            return RunComparison(speed, slowdown, closest_series)
    return RunComparison(None, None, closest_series)


def _get_variant_key(series: Series) -> str | None:
    """`series.variant` is one run's spelling, which may differ from another run's."""
    return series.variant and parse_name(series.variant).variant_key


def _compute_rank(run_id: str, value: float | None, series: Series, key: MetricKey) -> Rank | None:
    if value is None or (metric := series.get_metric(key)) is None:
        return None
    others = [
        other
        for point, other in zip(series.points, metric.values, strict=True)
        if other is not None and point.id != run_id
    ]
    if not others:
        return None
    lower_count = sum(other < value for other in others)
    return Rank(value, len(others), lower_count, median(others), min(others), max(others))


def _filter_runs(query: RunFilter) -> QuerySet[Run, Any]:
    runs: QuerySet[Run, Any] = _PUBLIC_ROWS.all()
    if query.drive:
        runs = _filter_by_drive(runs, query.drive)
    if query.firmware:
        if not query.drive:
            # This would scan every run, and unrelated drives share versions such as 1.0.
            raise UnknownDriveError("unknown_drive", "`firmware` requires `drive`.", [])
        # No run has an empty firmware, so a placeholder such as `none` matches nothing.
        runs = runs.filter(firmware=normalize_firmware(query.firmware) or "")
    return runs


def _filter_by_drive(runs: QuerySet[Run, Any], name: str) -> QuerySet[Run, Any]:
    """Filter `runs` to the model that `name` resolves to, and to any variant that it names."""
    lookup = look_up_drive(name)
    runs = runs.filter(drive_key=lookup.key)
    variant_key = lookup.variant_key
    if variant_key is None and lookup.match == "broader":
        # A variant that has only quarantined runs is not in the model's document.
        variant_key = parse_name(name).variant_key
    if variant_key is None:
        return runs
    if not variant_key:
        return runs.filter(variant=None)
    spellings = runs.exclude(variant=None).order_by().values_list("variant", flat=True).distinct()
    return runs.filter(
        variant__in=[text for text in spellings if parse_name(text).variant_key == variant_key]
    )


def _fetch_page(runs: QuerySet[Run, Any], cursor: int | None, limit: int) -> RunList:
    if cursor is not None:
        runs = runs.filter(sequence__lt=cursor)
    rows = list(runs[: limit + 1])
    next_cursor = rows[limit - 1][0] if len(rows) > limit else None
    return RunList([RunRow(*row[1:]) for row in rows[:limit]], next_cursor)
