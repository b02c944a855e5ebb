"""The /compare page: several drives, or firmware versions of a drive."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from app.assessment.documents import DriveDocument
from app.measurements.registry import STANDARD_METRICS
from app.queries import compare
from app.queries.compare import Comparison, Property
from app.queries.drives import search_drives
from app.queries.lookup import UnknownDriveError
from app.queries.parameters import MAX_COMPARED, DriveQuery
from app.web import labels
from app.web.charts import build_comparison_panels
from app.web.columns import format_field
from app.web.errors import handle_input_errors
from app.web.formatting import quote_component
from app.web.fragments import render_page_or_fragment
from app.web.metrics import build_compared_metrics

_MAX_CANDIDATES = 6
# What a buyer chooses by comes first.
_FIRST_ROW_NAMES = ("warnings", "shingled", "capacity_bytes", "error_recovery_control")
# The column headings, the speed charts or another row show these.
_OMITTED_ROW_NAMES = frozenset({
    "model", "brand", "family", "product_line", "host_managed", "advanced_format", "confidence",
    "logical_sector_bytes", "physical_sector_bytes", "surface_read_bytes_per_second",
    *STANDARD_METRICS,
})  # fmt: skip
_ROW_NAMES = [
    name
    for name in dict.fromkeys([*_FIRST_ROW_NAMES, *compare.COMPARED_FIELDS])
    if name not in _OMITTED_ROW_NAMES
]


@dataclass(frozen=True, slots=True)
class Row:
    """One property, with a cell for each drive. A cell is None if the value is unknown."""

    label: str
    cells: list[str | None]


@require_safe
@handle_input_errors
def compare_drives(request: HttpRequest) -> HttpResponse:
    names = list(dict.fromkeys(filter(None, request.GET.getlist("drive"))))
    search_text = DriveQuery.from_query(request.GET).q
    results, errors_by_name = [], {}
    for name in names[:MAX_COMPARED]:
        try:
            results.append(compare.look_up_selection(name))
        except UnknownDriveError as error:
            errors_by_name[name] = error
    comparison = compare.compare_results(results)
    selected = [column.name for column in comparison.columns]
    matches = search_drives(search_text, _MAX_CANDIDATES) if search_text.strip() else []
    candidates = {
        "@".join(filter(None, (row.variant or row.model, row.firmware))): row for row in matches
    }
    context = {
        "q": search_text,
        "comparison": comparison,
        "rows": _group_rows(comparison),
        "metrics": build_compared_metrics([c.drive for c in comparison.columns], selected),
        "firmware_choices": _list_firmware_choices(comparison) if not search_text.strip() else [],
        "panels": build_comparison_panels(comparison),
        "selected": selected,
        "candidates": {name: row for name, row in candidates.items() if name not in selected},
        "errors_by_name": errors_by_name,
        "omitted_count": len(names[MAX_COMPARED:]),
        "max_compared": MAX_COMPARED,
        "build_query": _build_selection_query,
    }
    status = 404 if errors_by_name else 200
    return render_page_or_fragment(
        request, "compare/page.html", "compare/_candidates.html", context, status
    )


def _group_rows(comparison: Comparison) -> dict[str, list[Row]]:
    """Return the rows that are `different`, `equal`, and `other`: similar or partly unknown."""
    property_by_name = {entry.name: entry for entry in comparison.properties}
    drives = [column.drive for column in comparison.columns]
    groups: dict[str, list[Row]] = {"different": [], "other": [], "equal": []}
    for entry in map(property_by_name.__getitem__, _ROW_NAMES):
        if set(entry.values) <= {None, ""}:
            continue
        cells = [_format_cell(entry, *pair) for pair in zip(entry.values, drives, strict=True)]
        # Warnings come first even if every drive has the same ones.
        is_first = entry.differs or entry.name == "warnings"
        group = "different" if is_first else "equal" if len(set(cells)) == 1 else "other"
        groups[group].append(Row(compare.COMPARED_FIELDS[entry.name].label, cells))
    return groups


def _format_cell(entry: Property, value: object, drive: DriveDocument) -> str | None:
    match entry.name:
        case "warnings":
            return labels.render_warning_tags(drive.warnings) or "None known"
        case "basis":
            return labels.render_evidence_tags(drive)
        case "slowdown" if compare.has_no_penalty(drive):
            return "None found"
        case "shingled" | "surface_read_seconds" if drive.facts.media_type == "ssd":
            return "Does not apply"
    return None if value is None else format_field(value, compare.COMPARED_FIELDS[entry.name])


def _list_firmware_choices(comparison: Comparison) -> list[tuple[str, list[str]]]:
    """Return the last drive's most common firmware versions, each with the resulting selection."""
    if not comparison.columns or len((drive := comparison.columns[-1].drive).firmwares) < 2:
        return []
    selected = [column.name for column in comparison.columns]
    # A firmware version replaces its model's column.
    other_names = selected if drive.firmware else selected[:-1]
    choices = []
    for answer in sorted(drive.firmwares, key=lambda answer: -answer.reporting_drive_count):
        name = f"{drive.variant or drive.model}@{answer.firmware}"
        if answer.firmware and name not in selected:
            choices.append((answer.firmware, [*other_names, name]))
    return choices[:_MAX_CANDIDATES]


def _build_selection_query(names: list[str]) -> str:
    return "&".join([f"drive={quote_component(name)}" for name in names])
