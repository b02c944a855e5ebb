"""A drive model as one row of a list. Filters, facets, sort orders and CSV derive from COLUMNS."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, Any, get_args

from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from app.assessment.answers import Answer, SectorFormat
from app.assessment.documents import DriveDocument, PerformanceSummary
from app.attributes import ATTRIBUTES
from app.attributes.definitions import YES_OR_NO, Attribute, FieldDefinition, define_document
from app.measurements.base import StandardMetric
from app.measurements.registry import STANDARD_METRICS


@dataclass(frozen=True, kw_only=True)
class Column(FieldDefinition):
    """One field of `DriveRow`."""

    get_value: Callable[[DriveDocument], Any]


def _define_attribute_column(attribute: Attribute[Any]) -> Column:
    definition = {field.name: getattr(attribute, field.name) for field in fields(FieldDefinition)}
    return Column(**definition, get_value=attrgetter(f"facts.{attribute.name}"))


def _define_column(path: str, label: str, is_compared: bool = False, **options: Any) -> Column:
    """Return the column for the DriveDocument field at `path`, with its type and description."""
    parent, _, name = path.rpartition(".")
    annotations = Answer.__annotations__ | DriveDocument.__annotations__
    field = FieldInfo.from_annotation(
        (PerformanceSummary.__annotations__ if parent else annotations)[name]
    )
    return Column(
        name=name,
        type=field.annotation,
        label=label,
        description=field.description or "",
        is_compared=is_compared,
        get_value=attrgetter(path),
        **options,
    )


def _define_metric_column(metric: StandardMetric[Any]) -> Column:
    return Column(
        name=metric.name,
        type=float | None,
        label=metric.label,
        description=f"{metric.description} `metrics` has its basis and source.",
        sort_name=metric.name,
        is_compared=False,
        get_value=lambda drive: (entry := drive.get_metric(metric.name)) and entry.value,
    )


_ATTRIBUTE_COLUMNS = {
    attribute.name: _define_attribute_column(attribute)
    for attribute in ATTRIBUTES
    if attribute.is_listed
}
_SECTOR_FORMATS = {sector_format: sector_format for sector_format in get_args(SectorFormat)}
# CSV columns keep their released positions, so attributes that are not named here come last.
_RELEASED_COLUMNS = (
    *map(_ATTRIBUTE_COLUMNS.pop, ("model", "brand", "family", "media_type", "interface")),
    *map(_ATTRIBUTE_COLUMNS.pop, ("capacity_bytes", "rotation_rpm", "shingled", "offers_4k")),
    _ATTRIBUTE_COLUMNS.pop("drive_count"),
    _define_column("advanced_format", "Advanced Format", is_compared=True, choices=YES_OR_NO),
    _define_column("misreports", "Misreports", is_compared=True, choices=YES_OR_NO),
    _define_column("logical_sector_bytes", "Logical sector", is_compared=True),
    _define_column("physical_sector_bytes", "Physical sector", is_compared=True),
    _define_column(
        "sector_format", "Format", is_compared=True, choices=_SECTOR_FORMATS, sort_name="format"
    ),
    _define_column("basis", "Evidence", is_compared=True),
    _define_column("confidence", "Confidence", is_compared=True),
    _define_column("recommended_ashift", "ashift", is_compared=True, sort_name="ashift"),
    _define_column("write_unit_bytes", "Write unit", is_compared=True),
    _define_column("measured_drive_count", "Measured drives"),
    _define_column("submitter_count", "Submitters"),
    _define_column("reporting_drive_count", "Reporting drives"),
    _define_column("misreporting_drive_count", "Misreporting drives", sort_name="misreporting"),
    _define_column("disputed", "Disputed"),
    _define_column("run_count", "Runs", sort_name="runs"),
    _define_column("performance.method", "Method"),
    _define_column("performance.aligned_bytes_per_second", "Aligned writes", sort_name="speed"),
    _define_column("performance.speed_run_count", "Speed runs"),
    _define_column("performance.slowdown", "Penalty", sort_name="penalty"),
    _define_column("performance.penalty_run_count", "Penalty runs"),
    Column(
        name="last_new_result_at",
        type=datetime | None,
        label="Last new result",
        description="When a measurement last added an undisputed result.",
        sort_name="finding",
        is_compared=False,
        get_value=lambda _: None,  # Not in the document: `build_drive_row` takes it.
    ),
)
COLUMNS = (
    *_RELEASED_COLUMNS,
    *_ATTRIBUTE_COLUMNS.values(),
    _define_column("warnings", "Warnings"),
    *map(_define_metric_column, STANDARD_METRICS.values()),
    _define_column("metrics", "Metrics"),
    _define_column("unknown_reason", "Reason for an unknown format"),
    # Set only in the result of a search that names them. The row is then for that version.
    _define_column("variant", "Variant"),
    _define_column("firmware", "Firmware"),
)


if TYPE_CHECKING:

    class DriveRow:
        def __init__(self, **values: object) -> None: ...
        def __getattr__(self, name: str) -> Any: ...

else:
    DriveRow = define_document(
        "DriveRow",
        "One drive model. Null means unknown, or that the model's variants differ.",
        COLUMNS,
    )

DRIVE_ROW_JSON = TypeAdapter(DriveRow)


def build_drive_row(document: DriveDocument, last_new_result_at: datetime | None) -> DriveRow:
    values = {column.name: column.get_value(document) for column in COLUMNS}
    return DriveRow(**values | {"last_new_result_at": last_new_result_at})
