"""The filters of the drive list: one for each column that has choices, and three others."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from app.assessment.rows import COLUMNS, Column, DriveRow
from app.attributes.definitions import YES_OR_NO
from app.search.released_order import FACET_ORDER, apply_order

type FacetValue = str | bool | None

# The lower bound in terabytes, the parameter value and the label of each range.
_CAPACITY_RANGES = (
    (0, "0-250gb", "Under 250 GB"),
    (0.25, "250gb-1tb", "250 GB to under 1 TB"),
    *((low, f"{low}-{2 * low}tb", f"{low} to under {2 * low} TB") for low in (1, 2, 4, 8)),
    (16, "16tb-up", "16 TB and up"),
)
_CAPACITY_BOUNDS_BYTES = [terabytes * 1e12 for terabytes, _, _ in _CAPACITY_RANGES]


@dataclass(frozen=True)
class Facet:
    # The query parameter.
    name: str
    label: str
    get_value: Callable[[DriveRow], FacetValue]
    # The label of each value, in display order. If None, any string is valid and is its own
    # label, and the most common value comes first.
    labels: Mapping[Any, str] | None


def get_capacity_range(capacity_bytes: int | None) -> str | None:
    if capacity_bytes is None:
        return None
    return _CAPACITY_RANGES[bisect_right(_CAPACITY_BOUNDS_BYTES, capacity_bytes) - 1][1]


def _is_measured(row: DriveRow) -> bool:
    """A model with any timed result is measured, even if its sector size is still undetermined."""
    return bool(row.measured_drive_count or row.method or row.metrics)


def _build_column_facet(column: Column) -> Facet:
    # If the column has the choice `unknown`, that choice selects its null values.
    null_value = "unknown" if "unknown" in (column.choices or ()) else None

    def get_value(row: DriveRow) -> FacetValue:
        value: FacetValue = getattr(row, column.name)
        return null_value if value is None else value

    return Facet(column.released_name, column.label, get_value, column.choices)


CAPACITY_LABELS = {value: label for _, value, label in _CAPACITY_RANGES}
_UNORDERED_FACETS = (
    *(_build_column_facet(column) for column in COLUMNS if column.choices),
    Facet("brand", "Brand", attrgetter("brand"), None),
    Facet(
        "capacity", "Capacity", lambda row: get_capacity_range(row.capacity_bytes), CAPACITY_LABELS
    ),
    Facet("measured", "Measured", _is_measured, YES_OR_NO),
)
FACETS = (*apply_order(FACET_ORDER, {facet.name: facet for facet in _UNORDERED_FACETS}).values(),)
