"""Builds what the macros in templates/macros/metrics.html draw."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from statistics import median

from markupsafe import Markup

from app.assessment.documents import DriveDocument
from app.assessment.metrics import DriveSample, Metric
from app.assessment.rankings import RANKINGS, SURFACE_RATE, Ranking
from app.measurements.registry import STANDARD_METRICS
from app.measurements.workloads import Workload, describe_workload
from app.measurements.zones import ZONES
from app.queries.lookup import LookupResult
from app.queries.metrics import TypicalRun, get_class_values, get_drive_samples, get_typical_runs
from app.web.charts import ChartSpec, build_curve_chart

# A larger distribution is drawn as this many quantiles. It is odd, so they include the median.
_MAX_DOTS = 65
# Neighbouring dots are staggered, in pixels from the top.
_DOT_HEIGHTS = (13, 8, 18)
# Medians of one model differ by less than this ratio.
_MIN_SIGNIFICANT_RATIO = 1.1


@dataclass(frozen=True, slots=True)
class Distribution:
    """A strip plot on an axis from 0 to `axis_max`. Positions are percentages of that axis."""

    axis_max: float
    # SVG elements. A template takes several times as long to render them.
    dots: Markup
    median_position: float
    marker_position: float | None


@dataclass(frozen=True, slots=True)
class MetricValueView:
    """A model's value for one ranking. `metric` is None for a value that drives report."""

    ranking: Ranking
    value: float
    metric: Metric | None


@dataclass(frozen=True, slots=True)
class MetricRow:
    entry: MetricValueView
    # The model's own measured drives, and the other models of its class. Both ascend.
    drive_values: list[float]
    class_values: list[float]

    @property
    def class_median(self) -> float:
        return median(self.class_values)

    @property
    def slower_model_count(self) -> int:
        return bisect_left(self.class_values, self.entry.value)


@dataclass(frozen=True, slots=True)
class DriveMetrics:
    drive: DriveDocument
    class_name: str
    rows: list[MetricRow]
    # The run nearest the model's median, and its entries that have no caveat.
    typical_run: TypicalRun | None
    workloads: list[Workload]
    surface_chart: ChartSpec | None

    @property
    def has_distribution(self) -> bool:
        return any(row.class_values or len(row.drive_values) > 1 for row in self.rows)


@dataclass(frozen=True, slots=True)
class ComparedRow:
    """One metric, with an entry for each compared drive, or None where it has no value."""

    ranking: Ranking
    entries: list[MetricValueView | None]
    maximum: float
    differs: bool


@dataclass(frozen=True, slots=True)
class ComparedMetrics:
    names: Sequence[str]
    rows: list[ComparedRow]
    # Each workload's description, with that workload of each drive's typical run, or None.
    latencies: dict[str, list[Workload | None]]
    surface_chart: ChartSpec | None
    has_burst_rate: bool


def build_distribution(
    values: Sequence[float], marker: float | None = None, axis_max: float = 0
) -> Distribution:
    """Plot the ascending `values` and `marker`, on an axis that reaches at least `axis_max`."""
    axis_max = max(values[-1], marker or 0, axis_max)
    if len(values) > _MAX_DOTS:
        step = (len(values) - 1) / (_MAX_DOTS - 1)
        values = [values[round(index * step)] for index in range(_MAX_DOTS)]

    def get_position(value: float) -> float:
        return round(100 * value / axis_max, 1)

    marker_position = None if marker is None else get_position(marker)
    dots = "".join(
        f'<circle cx="{100 * value / axis_max:.1f}%" cy="{height}" r="3.5"/>'
        for value, height in zip(values, cycle(_DOT_HEIGHTS))
    )
    return Distribution(axis_max, Markup(dots), get_position(median(values)), marker_position)


def compute_latency_positions(workloads: Sequence[Workload]) -> list[list[float] | None]:
    """Return each workload's five latencies as percentages of one logarithmic axis."""
    logarithms = [
        [math.log(max(value, 1)) for _, value in workload.latency_ns or ()]
        for workload in workloads
    ]
    low = min((row[0] for row in logarithms if row), default=0)
    span = max((row[-1] for row in logarithms if row), default=0) - low or 1
    return [[round(100 * (value - low) / span, 1) for value in row] or None for row in logarithms]


def get_workload_label(workload: Workload) -> str:
    return describe_workload(
        workload.operation, workload.pattern, workload.size, workload.queue_depth
    )


def has_burst_rate(drive_is_ssd: bool, metric_names: Iterable[str]) -> bool:
    """Return whether any of `metric_names` is a write rate that only an SSD's cache sustains."""
    metrics = (STANDARD_METRICS[name] for name in metric_names)
    return drive_is_ssd and any(metric.is_burst_on_ssd for metric in metrics)


def build_drive_metrics(lookup: LookupResult) -> DriveMetrics:
    """Return a model's metrics, against its own drives and against the models of its class."""
    drive = lookup.model_document
    entries, [samples] = _get_entries(drive), get_drive_samples([drive])
    class_name, class_values = get_class_values(drive, entries)
    rows = [
        MetricRow(entry, _get_values(samples, name), class_values[name])
        for name, entry in entries.items()
    ]
    [run] = get_typical_runs([drive], [samples])
    surface_chart = _build_surface_chart({drive.model: run})
    return DriveMetrics(drive, class_name, rows, run, _get_workloads(run), surface_chart)


def build_compared_metrics(
    drives: Sequence[DriveDocument], names: Sequence[str]
) -> ComparedMetrics:
    """Return the metrics of `drives` side by side. `names` label them."""
    names = [
        f"{name} (whole model)" if drive.variant or drive.firmware else name
        for drive, name in zip(drives, names, strict=True)
    ]
    entry_maps = list(map(_get_entries, drives))
    rows = []
    for name, ranking in RANKINGS.items():
        entries = [entry_by_name.get(name) for entry_by_name in entry_maps]
        if values := [entry.value for entry in entries if entry]:
            differs = max(values) > _MIN_SIGNIFICANT_RATIO * min(values)
            rows.append(ComparedRow(ranking, entries, max(values), differs))
    runs = get_typical_runs(drives, get_drive_samples(drives))
    latencies: dict[str, list[Workload | None]] = {}
    for index, run in enumerate(runs):
        for workload in _get_workloads(run):
            if workload.latency_ns:
                label = get_workload_label(workload)
                latencies.setdefault(label, [None] * len(runs))[index] = workload
    surface_chart = _build_surface_chart(dict(zip(names, runs, strict=True)))
    is_burst = any(
        has_burst_rate(drive.facts.media_type == "ssd", (metric.name for metric in drive.metrics))
        for drive in drives
    )
    return ComparedMetrics(names, rows, latencies, surface_chart, is_burst)


def _get_entries(drive: DriveDocument) -> dict[str, MetricValueView]:
    entries = {m.name: MetricValueView(RANKINGS[m.name], m.value, m) for m in drive.metrics}
    if rate := drive.facts.surface_read_bytes_per_second:
        entries[SURFACE_RATE] = MetricValueView(RANKINGS[SURFACE_RATE], rate, None)
    return entries


def _get_values(samples: Iterable[DriveSample], name: str) -> list[float]:
    return sorted(sample.values[name] for sample in samples if name in sample.values)


def _get_workloads(run: TypicalRun | None) -> list[Workload]:
    return [workload for workload in run.tests.workloads if not workload.caveats] if run else []


def _build_surface_chart(run_by_name: dict[str, TypicalRun | None]) -> ChartSpec | None:
    zones_by_name = {
        name: [zone for zone in run.tests.zones if not zone.caveats] if run else []
        for name, run in run_by_name.items()
    }
    return build_curve_chart(ZONES, zones_by_name) if any(zones_by_name.values()) else None
