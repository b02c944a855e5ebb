"""Presents the fields of app.assessment.rows.COLUMNS as table cells.

The cells are built here, because a template takes several times as long for a list's 500 cells.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from html import escape
from typing import Any, get_args

from markupsafe import Markup

from app.assessment.rows import COLUMNS, Column, DriveRow
from app.attributes import Facts
from app.attributes.definitions import FieldDefinition
from app.web import formatting, labels

type _CellRenderer = Callable[[DriveRow], str]

COLUMN_BY_NAME = {column.name: column for column in COLUMNS}
# The headings that are shorter than their field's label.
_HEADING_BY_NAME = {
    "error_recovery_control": "ERC",
    "surface_read_bytes_per_second": "Surface read",
}
_FORMATTER_BY_NAME: dict[str, Callable[[Any], str]] = {
    "basis": formatting.format_label,
    "confidence": formatting.format_label,
    "method": formatting.format_label,
    "capacity_bytes": formatting.format_capacity,
    "rotation_rpm": formatting.format_rotation,
    "slowdown": formatting.format_ratio,
}
_FORMATTER_BY_UNIT: dict[str, Callable[[Any], str]] = {
    "_bytes_per_second": formatting.format_speed,
    "_iops": lambda value: formatting.format_metric(value, "IOPS"),
    "_seconds": formatting.format_duration,
    "_bytes": "{} bytes".format,
}
_MEDIA_TYPE_ABBREVIATIONS = {"hdd": "HDD", "ssd": "SSD", "unknown": ""}


@dataclass(frozen=True, slots=True)
class TableColumn:
    field: Column
    heading: str
    is_numeric: bool
    css_classes: str
    # Returns HTML. An empty string stands for a missing value.
    render_cell: _CellRenderer


@cache
def get_table_column(name: str) -> TableColumn:
    field = COLUMN_BY_NAME[name]
    is_numeric = not {int, float}.isdisjoint([field.type, *get_args(field.type)])
    heading = _HEADING_BY_NAME.get(name, field.label)
    css_classes = f"{name} number" if is_numeric else name
    renderer = _RENDERER_BY_NAME.get(name) or _create_field_renderer(field)
    return TableColumn(field, heading, is_numeric, css_classes, renderer)


class _RowKey:
    """Compares rows by identity. The index replaces a changed row, and never modifies one."""

    __slots__ = ("row",)

    def __init__(self, row: DriveRow) -> None:
        self.row = row

    def __hash__(self) -> int:
        return id(self.row)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _RowKey) and other.row is self.row


def render_rows(rows: Iterable[DriveRow], column_names: tuple[str, ...]) -> Markup:
    """Return a table row for each of `rows`: its name, and then a cell for each column."""
    return Markup("".join([_render_row(_RowKey(row), column_names) for row in rows]))


# The most common drives are on the first page of most lists.
@lru_cache(maxsize=2048)
def _render_row(key: _RowKey, column_names: tuple[str, ...]) -> str:
    cells = [
        f'<td class="{column.css_classes}" data-label="{column.heading}">'
        f"{column.render_cell(key.row)}</td>"
        for column in map(get_table_column, column_names)
    ]
    return f"<tr><th>{render_drive_name(key.row)}</th>{''.join(cells)}</tr>\n"


def format_field(value: Any, field: FieldDefinition) -> str:
    """Format `value` by the field's choices, the unit in its name, or else its type."""
    if value is None:
        return formatting.MISSING
    if field.choices:
        return field.choices[value]
    if formatter := _find_formatter(field.name):
        return formatter(value)
    if isinstance(value, bool):
        return formatting.format_label(value)
    return formatting.format_number(value) if isinstance(value, int | float) else str(value)


def get_retail_name(drive: DriveRow | Facts) -> str:
    """Return the brand and product line, without repeating a brand that the line includes."""
    brand: str = drive.brand or ""
    line: str = drive.product_line or ""
    if line.startswith((brand, "WD ", "WD_")):
        return line
    return f"{brand} {line}".rstrip()


@cache
def _find_formatter(name: str) -> Callable[[Any], str] | None:
    by_unit = (formatter for unit, formatter in _FORMATTER_BY_UNIT.items() if unit in name)
    return _FORMATTER_BY_NAME.get(name) or next(by_unit, None)


def _create_field_renderer(field: Column) -> _CellRenderer:
    def render_cell(row: DriveRow) -> str:
        value = getattr(row, field.name)
        return "" if value is None else escape(format_field(value, field))

    return render_cell


def render_drive_name(row: DriveRow) -> str:
    """Return the HTML of a link to the model or its version, with its warnings and retail name."""
    name = row.variant or row.model
    label = f"{name}, firmware {row.firmware}" if row.firmware else name
    html = f'<a href="{formatting.build_drive_path(name, row.firmware)}">{escape(label)}</a>'
    if row.warnings:
        html += f" {labels.render_warning_tags(row.warnings)}"
    if (retail_name := get_retail_name(row)).lower() not in row.model.lower():
        note = " <i>(model-labelled)</i>" if row.product_line_basis == "model-labelled" else ""
        html += f" <small>{escape(retail_name)}{note}</small>"
    return html


def _render_type(row: DriveRow) -> str:
    interface = formatting.format_label(row.interface) if row.interface else ""
    return f"{interface} {_MEDIA_TYPE_ABBREVIATIONS[row.media_type]}".strip()


def _render_misreporting_count(row: DriveRow) -> str:
    return f"{row.misreporting_drive_count:,} <small>of {row.reporting_drive_count:,}</small>"


# The cells that combine several fields, or abbreviate one.
_RENDERER_BY_NAME: dict[str, _CellRenderer] = {
    "media_type": _render_type,
    "shingled": lambda row: {True: "SMR", False: "CMR", None: ""}[row.shingled],
    "sector_format": labels.render_format_tags,
    "basis": labels.render_evidence_tags,
    "misreporting_drive_count": _render_misreporting_count,
}
