"""The /check page: assesses a pasted report or an uploaded file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.cache import patch_cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from app import services
from app.assessment.runs import build_run_series, parse_imported_run
from app.errors import InputError
from app.importers import FORMATS, ImportedReport, ImportItem
from app.importers.exclusions import get_exclusion_reason
from app.importers.validation import complete_report
from app.measurements.schema import Operation
from app.measurements.series import MetricSummary, Series
from app.ratelimit.addresses import get_client_network
from app.ratelimit.writes import authorize_items, authorize_write
from app.web.charts import Panel, build_series_panels
from app.web.forms import CheckForm, sign_reports

EXAMPLE_TEXT = """\
Device Model:     WDC WD20EARS-00MVWB0
Firmware Version: 51.0AB51
Sector Size:      512 bytes logical/physical"""

# Each lists every drive, changes nothing, and needs no extra software or privileges.
COMMAND_BY_SYSTEM = {
    "Linux": "lsblk -dbo NAME,MODEL,SIZE,LOG-SEC,PHY-SEC,ROTA,TRAN,ZONED",
    "FreeBSD": "grep -E '^(ada|da|nda)[0-9]' /var/run/dmesg.boot",
    "Windows": "Get-PhysicalDisk | fl FriendlyName,BusType,MediaType,Size,*SectorSize",
    "macOS": "diskutil info -all",
}


@dataclass(slots=True)
class ResultCard:
    """One result of `services.import_items`, with the other data that the page shows for it."""

    result: object
    series: Series | None = None
    panels: list[Panel[MetricSummary]] = field(default_factory=list)
    exclusion_reason: str | None = None  # Why a report that names a device is not evidence.

    @property
    def result_type(self) -> str:
        return type(self.result).__name__


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def check_report(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _render_page(request, CheckForm())
    authorize_write(request)
    form = CheckForm(request.POST, request.FILES)
    if form.is_valid():
        try:
            return _import_report(request, form)
        except InputError as error:
            form.add_error(None, error.message)
    return _render_page(request, form, 400)


def _import_report(request: HttpRequest, form: CheckForm) -> HttpResponse:
    fields = form.cleaned_data
    items = _parse_items(form)
    reports = [item for item in items if isinstance(item, ImportedReport)]
    ask_operation = not fields["operation"] and any(map(_lacks_operation, reports))
    if ask_operation:
        items = [item for item in items if not isinstance(item, ImportedReport)]
    else:
        reports = [report for report in reports if _lacks_model(report)]
        # One model is asked for, so it must apply to all of them.
        if len(reports) > 1 and not all(report.has_timings for report in reports):
            reports = []
    results = services.import_items(
        items,
        get_client_network(request),
        contribute=fields["contribute"],
        authorize=partial(authorize_items, request),
    )
    match results:
        case [services.UploadResult(id=run_id, state="accepted" | "held")] if not ask_operation:
            return HttpResponseRedirect(f"/runs/{run_id}", status=303)
        case [InputError() as error] if not ask_operation:
            raise error
    return _render_page(
        request,
        CheckForm(initial={"contribute": fields["contribute"]}),
        cards=[_build_card(result) for result in results],
        signed_reports=reports and sign_reports(reports),
        ask_operation=ask_operation,
        ask_model=any(map(_lacks_model, reports)),
        operation=fields["operation"],
    )


def _parse_items(form: CheckForm) -> Sequence[ImportItem]:
    fields = form.cleaned_data
    model = fields["model"] or None
    operation: Operation = fields["operation"] or "write"
    if reports := fields["reports"]:
        unit_key = services.get_unit_id_key()
        return [complete_report(report, model, operation, unit_key) for report in reports]
    return services.parse_submission(form.read_input(), model=model, operation=operation)


def _lacks_operation(report: ImportedReport) -> bool:
    return report.source == "phybs" and report.passes[0].operation == "write"


def _lacks_model(report: ImportedReport) -> bool:
    return report.model is None and report.transport != "virtual"


def _build_card(result: object) -> ResultCard:
    card = ResultCard(result)
    if not isinstance(result, services.ImportResult):
        return card
    report = result.imported_report
    if report.passes:
        card.series = build_run_series(
            "", report.source, parse_imported_run(report), result.verdict
        )
        card.panels = build_series_panels(card.series) if card.series else []
    if report.model and report.get_identity() is None:
        card.exclusion_reason = get_exclusion_reason(report)
    return card


def _render_page(
    request: HttpRequest, form: CheckForm, status: int = 200, **overrides: Any
) -> HttpResponse:
    context = {
        "form": form,
        "formats": FORMATS,
        "example_text": EXAMPLE_TEXT,
        "command_by_system": COMMAND_BY_SYSTEM,
        "cards": [],
        "signed_reports": None,
        **overrides,
    }
    response = render(request, "check/page.html", context, status=status)
    if request.method == "POST":
        # Let the browser cache the result, or Back would resubmit the form.
        patch_cache_control(response, private=True)
    return response
