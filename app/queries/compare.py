"""Side-by-side comparison of models, variants or firmware versions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from app.assessment import rows
from app.assessment.documents import DriveDocument
from app.errors import InputError
from app.measurements.registry import STANDARD_METRICS, TestName
from app.measurements.schema import Operation
from app.measurements.series import Series
from app.queries.documents import parse_series
from app.queries.lookup import LookupResult, UnknownDriveError, look_up_drive
from app.queries.parameters import MAX_COMPARED
from app.search.released_order import COMPARISON_ORDER, apply_order

# Two runs of one drive often differ by less than this ratio.
_MIN_TIMING_RATIO = 1.25
_TIMING_FIELDS = ("aligned_bytes_per_second", "slowdown")
# These medians cover a whole model, so they do not describe one variant or firmware version.
_MODEL_WIDE_FIELDS = (*_TIMING_FIELDS, *STANDARD_METRICS)
# A number differs if the largest value exceeds the smallest by more than this ratio.
_MIN_RATIO_BY_FIELD = {
    "capacity_bytes": 1.01,
    "rotation_rpm": 1.02,
    "surface_read_seconds": 1.1,
    **dict.fromkeys(("surface_read_bytes_per_second", *STANDARD_METRICS), 1.1),
    **dict.fromkeys(_TIMING_FIELDS, _MIN_TIMING_RATIO),
}
# The definition of each Property, by its name.
COMPARED_FIELDS = apply_order(
    COMPARISON_ORDER,
    {
        field.released_name: field
        for field in rows.COLUMNS
        if field.is_compared or field.name in (*_MIN_RATIO_BY_FIELD, "warnings")
    },
)
# Two series are comparable only if these fields are equal.
get_test_conditions = attrgetter("method", "operation", "synchronous")


@dataclass(frozen=True, slots=True)
class Column:
    """One compared drive. `name` is its `drive` parameter, with @FIRMWARE if one was selected.

    `series` has its timings by the method that most columns share, or is null if it has none.
    """

    name: str
    drive: DriveDocument
    series: Series | None


@dataclass(frozen=True, slots=True)
class Property:
    """A field of the drive's document or of its `facts`, with a value for each column.

    `differs` is true if the non-null values are not all equal, allowing for noise in a speed.
    The value of `warnings` is their codes, separated by commas.
    """

    name: str
    values: list[bool | int | float | str | None]
    differs: bool


@dataclass(frozen=True, slots=True)
class Timing:
    """One metric's median for each column, or null where it was not measured."""

    test: TestName
    operation: Operation
    size: int
    offset: int
    pattern: str
    unit: str
    medians: list[float | None]
    differs: bool


@dataclass(frozen=True, slots=True)
class Comparison:
    """If `same_method` is false, the timings are from different methods and not comparable."""

    columns: list[Column]
    properties: list[Property]
    timings: list[Timing]
    same_method: bool


def build_comparison(names: Sequence[str]) -> Comparison:
    """Compare `names`, each NAME or NAME@FIRMWARE. Raises InputError, or UnknownDriveError."""
    if len(names) > MAX_COMPARED:
        raise InputError("bad_parameter", f"drive: at most {MAX_COMPARED} drives can be compared.")
    return compare_results([look_up_selection(name) for name in dict.fromkeys(names)])


def compare_results(lookups: Iterable[LookupResult]) -> Comparison:
    """Compare `lookups`. Several that select the same drives share one column."""
    results = list({(r.key, r.variant_key, r.firmware): r for r in lookups}.values())
    series_lists = [parse_series(result.get_series_json()) for result in results]
    column_counts = Counter(
        conditions
        for series_list in series_lists
        for conditions in set(map(get_test_conditions, series_list))
    )

    def get_priority(series: Series) -> tuple[object, ...]:
        column_count = column_counts[get_test_conditions(series)]
        return series.operation == "write", series.has_matrix, column_count, series.method

    columns = [
        _build_column(result.document, max(series_list, key=get_priority, default=None))
        for result, series_list in zip(results, series_lists, strict=True)
    ]
    conditions = {get_test_conditions(column.series) for column in columns if column.series}
    return Comparison(
        columns, _compare_fields(columns), _compare_timings(columns), len(conditions) < 2
    )


def look_up_selection(selection: str) -> LookupResult:
    """Look up NAME or NAME@FIRMWARE. Unlike in a lookup, an unknown firmware is an error.

    A name or a firmware version can itself contain `@`.
    """
    name, _, firmware = selection.rpartition("@")
    if not name:
        return look_up_drive(selection)
    try:
        return _look_up_firmware(name, firmware)
    except UnknownDriveError:
        with suppress(UnknownDriveError):
            result = look_up_drive(selection)
            # Names ignore punctuation, so a variant's name matches its model with any suffix.
            if result.match == "exact":
                return result
        if "@" in name:
            with suppress(UnknownDriveError):
                return _look_up_firmware(*selection.split("@", 1))
        raise


def _look_up_firmware(name: str, firmware: str) -> LookupResult:
    result = look_up_drive(name, firmware)
    if not result.firmware:
        versions = [entry.firmware for entry in result.document.firmwares if entry.firmware]
        suggestions = [f"{name}@{version}" for version in versions]
        message = "That firmware version is unknown."
        raise UnknownDriveError("unknown_firmware", message, suggestions)
    return result


def _build_column(drive: DriveDocument, series: Series | None) -> Column:
    name = drive.variant or drive.model
    return Column(f"{name}@{drive.firmware}" if drive.firmware else name, drive, series)


def _compare_fields(columns: list[Column]) -> list[Property]:
    properties = []
    for name, field in COMPARED_FIELDS.items():
        values = [_get_value(field, column.drive) for column in columns]
        known_values = set(values) - {None}
        differs = len(known_values) > 1
        if differs and (min_ratio := _MIN_RATIO_BY_FIELD.get(name)):
            differs = max(known_values) > min_ratio * min(known_values)
        if name == "slowdown" and known_values:
            differs |= any(has_no_penalty(column.drive) for column in columns)
        properties.append(Property(name, values, differs))
    return properties


def _get_value(field: rows.Column, drive: DriveDocument) -> Any:
    if field.name == "warnings":
        return ", ".join(dict.fromkeys(warning.code for warning in drive.warnings))
    if field.name in _MODEL_WIDE_FIELDS and (drive.variant or drive.firmware):
        return None
    return field.get_value(drive)


def has_no_penalty(drive: DriveDocument) -> bool:
    """Return whether `drive` has a conclusive measurement, and none found a penalty."""
    return bool(drive.measured_drive_count) and not drive.write_unit_bytes


def _compare_timings(columns: list[Column]) -> list[Timing]:
    metric_maps = [
        {metric.key: metric for metric in column.series.metric_summaries} if column.series else {}
        for column in columns
    ]
    timings = []
    for key in sorted(set().union(*metric_maps)):
        metrics = [metric_by_key.get(key) for metric_by_key in metric_maps]
        measured_metrics = [metric for metric in metrics if metric]
        values = [metric.median for metric in measured_metrics]
        medians = [metric.median if metric else None for metric in metrics]
        # A boundary's value is a difference of latencies, and is mostly noise around zero.
        differs = key.test != "boundary" and max(values) > _MIN_TIMING_RATIO * min(values)
        timings.append(Timing(*key, measured_metrics[0].unit, medians, differs))
    return timings
