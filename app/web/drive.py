"""A drive's page: warnings, facts and speed, then its sectors, versions, timings and evidence."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_safe

from app.assessment.documents import DriveDocument, FirmwareDocument
from app.naming import parse_name
from app.queries.documents import parse_series
from app.queries.lookup import look_up_drive
from app.web.charts import build_series_panels
from app.web.errors import handle_input_errors
from app.web.facts import build_fact_sheet
from app.web.formatting import build_drive_path
from app.web.metrics import build_drive_metrics
from app.web.page_cache import cache_until_data_changes

# Charting twelve series of 32 runs would make the page several times larger and slower.
_MAX_CHARTED_SERIES = 4


@dataclass(frozen=True, slots=True)
class Version:
    """A variant and firmware combination. `is_selected` if the page's URL matches it."""

    variant: str
    answer: FirmwareDocument
    is_selected: bool


@require_safe
@handle_input_errors
@cache_until_data_changes
def show_drive(request: HttpRequest, name: str) -> HttpResponse:
    firmware = request.GET.get("firmware")
    lookup = look_up_drive(name, firmware)
    document = lookup.document
    page_name = document.variant or document.model
    # A variant of a merged model keeps its name, which resolves through the alias.
    if lookup.match != "cut" and parse_name(name).key != lookup.key and name != page_name:
        # Not permanent, because a moderator can undo a merge.
        return HttpResponseRedirect(build_drive_path(page_name, firmware))
    show_all_charts = request.GET.get("charts") == "all"
    context = {
        "requested_name": name,
        "requested_firmware": firmware,
        "match": lookup.match,
        "drive": document,
        "name": page_name,
        "fact_sheet": build_fact_sheet(document),
        "metrics": build_drive_metrics(lookup),
        "groups": _group_versions(lookup.model_document, document),
        "measurements": [
            (
                series,
                build_series_panels(series)
                if show_all_charts or index < _MAX_CHARTED_SERIES
                else None,
            )
            for index, series in enumerate(parse_series(lookup.get_series_json()))
        ],
    }
    return render(request, "drives/drive.html", context)


def _group_versions(model: DriveDocument, selection: DriveDocument) -> list[list[Version]]:
    """Group the versions of `model` by answer, with misreporting ones first."""
    is_filtered = bool(selection.variant or selection.firmware)
    groups: dict[tuple[bool, bool, bool, str, int], list[Version]] = {}
    for variant in model.variants:
        in_variant = is_filtered and selection.variant in (None, variant.variant)
        for answer in variant.firmwares:
            is_selected = in_variant and selection.firmware in (None, answer.firmware)
            group_key = (
                not answer.misreports,
                not answer.advanced_format,
                answer.advanced_format is not None,
                answer.sector_format or "",
                answer.recommended_ashift,
            )
            groups.setdefault(group_key, []).append(Version(variant.variant, answer, is_selected))
    return [sorted(groups[key], key=_get_sort_key, reverse=True) for key in sorted(groups)]


def _get_sort_key(version: Version) -> tuple[bool, int, int]:
    return (
        version.is_selected,
        version.answer.measured_drive_count,
        version.answer.reporting_drive_count,
    )
