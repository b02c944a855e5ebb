"""What a measurement module defines. registry.py lists the modules."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.measurements.limits import DriveLimits
from app.measurements.schema import Operation


class MetricKey(NamedTuple):
    """Identifies a metric. Only values with equal keys are aggregated or compared."""

    # A `Measurement.name`.
    test: str
    operation: Operation
    size: int = 0
    offset: int = 0
    pattern: str = ""


type MetricValues = Mapping[MetricKey, float]


class MetricValue(NamedTuple):
    """One run's value of a standard metric. With any caveat, it does not count for the model."""

    value: float
    caveats: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class StandardMetric[Entry]:
    """The rate of one exact workload, by which drives and models are compared. Higher is better.

    Its median, list column, sort order, ranking and comparisons all derive from this definition.
    """

    # Its name in JSON and CSV, and its value of `sort` and of `/rankings?by=`.
    name: str
    label: str
    # `B/s` or `IOPS`.
    unit: str
    description: str
    # Returns None if the entries lack this workload.
    select_value: Callable[[Sequence[Entry]], MetricValue | None]
    # A test of a few seconds ends before an SSD's write cache is full.
    is_burst_on_ssd: bool = False


@dataclass(frozen=True, slots=True)
class Curve:
    """A line chart of one run's entries. The y values are in `Measurement.unit`."""

    x_title: str
    points: list[tuple[float, float]]


@dataclass(frozen=True, kw_only=True)
class Measurement[Entry]:
    """How to summarise, check and chart the entries that a report holds for one test."""

    # Stored and published as the `test` of each metric.
    name: str
    # Of every metric: `tps`, `B/s` or `ms`.
    unit: str
    # Yields each reason why the entries cannot have come from a drive with those limits.
    check_plausibility: Callable[[Sequence[Entry], DriveLimits], Iterable[str]]
    standard_metrics: tuple[StandardMetric[Entry], ...] = ()
    # Returns the values that are aggregated in a series, for each variant and firmware.
    compute_metrics: Callable[[Sequence[Entry]], MetricValues] = lambda entries: {}

    # `{operation}` stands for `Read` or `Write`.
    title: str
    description: str
    # Returns the label of each chart row, given the rows' keys in ascending order.
    format_labels: Callable[[Sequence[MetricKey]], list[str]] = lambda keys: [
        format_size(key.size) for key in keys
    ]
    # If set, a run's page draws this instead of one bar for each metric.
    compute_curve: Callable[[Sequence[Entry]], Curve] | None = None


def round_metric(value: float) -> float:
    """Round `value` to the five significant digits that are stored."""
    return float(f"{value:.5g}")


def format_size(size_bytes: int) -> str:
    """Format `size_bytes` in the largest binary unit that does not exceed it."""
    for shift, unit in ((40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")):
        if size_bytes >> shift:
            return f"{size_bytes / (1 << shift):.6g} {unit}"
    return f"{size_bytes} B"


def format_number(value: float) -> str:
    """Format as an integer from 100 up, else to three significant digits. Never as 1e-5 or -0."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4) + 0.0:.3g}"


def format_rate(value: float, unit: str) -> str:
    """Format `value` with its `unit`. Bytes per second are shown as MB/s."""
    return (
        f"{format_number(value / 1e6)} MB/s" if unit == "B/s" else f"{format_number(value)} {unit}"
    )
