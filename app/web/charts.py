"""Builds panels: a chart specification for static/charts.js, and the same data as table rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from app.measurements.base import Measurement, MetricKey
from app.measurements.matrix import MATRIX
from app.measurements.registry import MEASUREMENTS, Tests, iter_entries
from app.measurements.series import MetricSummary, Series
from app.queries.compare import Comparison, Timing

type ChartSpec = dict[str, Any]

# On a linear axis, a bar under a twentieth of the longest is unreadable.
_MIN_LOG_AXIS_RATIO = 20


@dataclass(slots=True)
class Panel[Row]:
    """One measurement's chart and table. Its values, divided by `divisor`, are in `unit`."""

    measurement: Measurement[Any]
    unit: str
    divisor: float
    rows: list[Row]
    chart: ChartSpec = field(default_factory=dict)

    @property
    def is_matrix(self) -> bool:
        return self.measurement is MATRIX

    def convert_values(self, values: list[Any]) -> list[Any]:
        """Return `values` in `unit`. None stays None."""
        return values if self.divisor == 1 else [value and value / self.divisor for value in values]


def build_series_panels(
    series: Series, reference: Series | None = None
) -> list[Panel[MetricSummary]]:
    """Chart the medians of `series` as bars, and those of `reference` as markers."""
    reference_medians = {m.key: m.median for m in reference.metric_summaries} if reference else {}
    has_multiple_runs = len(series.points) > 1
    panels = list(_group_into_panels(series.metric_summaries))
    for panel in panels:
        metrics, convert = panel.rows, panel.convert_values
        ranges = [convert([metric.low, metric.high]) for metric in metrics]
        run_values = [convert(metric.values) for metric in metrics]
        markers = convert([reference_medians.get(m.key) for m in metrics]) if reference else []
        panel.chart |= {
            # A range excludes superseded runs, but they are drawn too.
            "axis": _build_axis(panel.unit, [*run_values, markers]),
            "bars": {
                "label": "Median" if has_multiple_runs else "This run",
                "values": convert([metric.median for metric in metrics]),
                "hatched": [metric.aligned is False for metric in metrics],
            },
            "ranges": ranges if has_multiple_runs else [],
            "runs": run_values if has_multiple_runs else [],
            "series": [{"label": "Median of the model", "values": markers}] if reference else [],
        }
    return panels


def build_comparison_panels(comparison: Comparison) -> list[Panel[Timing]]:
    """Chart each drive's medians as one series of markers."""
    panels = list(_group_into_panels(comparison.timings))
    for panel in panels:
        series = {
            column.name: panel.convert_values([timing.medians[index] for timing in panel.rows])
            for index, column in enumerate(comparison.columns)
        }
        panel.chart |= {
            "axis": _build_axis(panel.unit, list(series.values())),
            "series": [{"label": name, "values": values} for name, values in series.items()],
        }
    return panels


def build_curve_chart[Entry](
    measurement: Measurement[Entry], entries_by_label: Mapping[str, Sequence[Entry]]
) -> ChartSpec:
    """Chart one line for each label that has entries. `measurement` must define a curve."""
    assert measurement.compute_curve
    unit, divisor = _get_display_unit(measurement)
    curves = [measurement.compute_curve(entries) for entries in entries_by_label.values()]
    lines: list[ChartSpec] = [
        {"label": label, "points": [(x, y / divisor) for x, y in curve.points]}
        for label, curve in zip(entries_by_label, curves, strict=True)
    ]
    return {
        "title": measurement.title,
        "description": measurement.description,
        "unit": unit,
        "x_axis": {"title": curves[0].x_title},
        "axis": _build_axis(unit, [[y for _, y in line["points"]] for line in lines]),
        "lines": lines,
    }


def build_curve_charts(tests: Tests) -> dict[str, ChartSpec]:
    """Return a line chart, by name, for each measurement in `tests` that defines a curve."""
    return {
        measurement.name: build_curve_chart(measurement, {"This run": entries})
        for measurement, entries in iter_entries(tests)
        if measurement.compute_curve
    }


def _group_into_panels[Row: (MetricSummary, Timing)](rows: Sequence[Row]) -> Iterator[Panel[Row]]:
    """Yield a panel for each measurement in `rows`, with only the row labels in its chart."""
    for measurement in MEASUREMENTS:
        test_rows = [row for row in rows if row.test == measurement.name]
        groups = [test_rows] if test_rows else []
        if measurement is MATRIX:
            # One panel for each operation. Writes come first, since they show the sector size.
            groups = [list(group) for _, group in groupby(test_rows, lambda row: row.operation)]
        for group in reversed(groups):
            keys = [MetricKey(r.test, r.operation, r.size, r.offset, r.pattern) for r in group]
            sizes = [key.size for key in keys] if measurement is MATRIX else []
            chart = {
                "title": measurement.title.format(operation=keys[0].operation.capitalize()),
                "description": measurement.description,
                "rows": measurement.format_labels(keys),
                "group_starts": [i for i in range(1, len(sizes)) if sizes[i] != sizes[i - 1]],
            }
            unit, divisor = _get_display_unit(measurement, keys[0].operation)
            yield Panel(measurement, unit, divisor, group, chart)


def _get_display_unit(measurement: Measurement[Any], request: str = "request") -> tuple[str, float]:
    """Return the unit to display, and the divisor that converts metric values to it."""
    units = {"tps": (f"{request}s/s", 1.0), "B/s": ("MB/s", 1e6)}
    return units.get(measurement.unit, (measurement.unit, 1.0))


def _build_axis(unit: str, datasets: Sequence[Sequence[float | None]]) -> ChartSpec:
    values = [value for dataset in datasets for value in dataset if value is not None]
    low, high = min(values), max(values)
    if low <= 0 or high < _MIN_LOG_AXIS_RATIO * low:
        return {"title": unit}
    # Start far enough below the lowest value for its bar to be visible.
    axis_min = 10 ** math.floor(math.log10(low / 1.5))
    return {"title": f"{unit}, logarithmic", "log": True, "min": axis_min}
