"""Store other programs' output: the operator's at once, and that from the web for moderation."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import batched

from django.utils.crypto import salted_hmac

from app.assessment.comparison import MetricComparison
from app.assessment.documents import DriveDocument
from app.assessment.pasted_drive import build_warnings_without_model, describe_pasted_drive
from app.assessment.pasted_summary import summarize_report
from app.assessment.warnings import DriveWarning
from app.errors import InputError
from app.evidence.counts import parse_identity_name
from app.importers import ImportedReport, ImportItem, parse_file
from app.measurements.schema import Operation
from app.models import Drive, Run, RunState
from app.queries.pasted import compare_workloads, find_drive_for_import, resolve_models
from app.released_names import document
from app.reports.envelope import SignedRun, SignedWithdrawal
from app.reports.report import Verdict
from app.services import aliases
from app.services.analysis import build_imported_run
from app.services.database import write_transaction
from app.services.incremental import insert_runs, load_builders
from app.services.submitters import OPERATOR_NETWORK, register_network
from app.services.uploads import UploadResult, store_run
from app.services.withdrawals import WithdrawalResult, store_withdrawal

MAX_ITEMS_PER_FILE = 256
_REPORTS_PER_TRANSACTION = 5000


@document
class ImportResult:
    """The answer to one unsigned report or table."""

    imported_report: ImportedReport
    # None unless the report is a table of timings.
    verdict: Verdict | None
    quarantine_reason: str | None
    # The answer for the pasted drive. None if the report names no drive model, or is not evidence
    # and names an unknown one.
    answer: DriveDocument | None
    warnings: tuple[DriveWarning, ...]
    # What the report shows about sizes, layout and speed, beyond `answer`.
    summary: str | None
    comparison: list[MetricComparison]
    # The model has a page.
    catalogued: bool
    # The report is in the moderation queue.
    queued: bool


type ItemResult = ImportResult | UploadResult | WithdrawalResult | InputError


def get_unit_id_key() -> bytes:
    """Return the secret key that serial numbers in unsigned files are hashed with."""
    return salted_hmac("unit", "", algorithm="sha256").digest()


def import_file(
    data: bytes,
    address_prefix: str,
    *,
    model: str | None = None,
    operation: Operation = "write",
    contribute: bool = True,
    authorize: Callable[[int], None] = lambda item_count: None,
) -> list[ItemResult]:
    """Parse and import a file from the web."""
    items = parse_submission(data, model=model, operation=operation)
    return import_items(items, address_prefix, contribute=contribute, authorize=authorize)


def parse_submission(
    data: bytes, *, model: str | None = None, operation: Operation = "write"
) -> list[ImportItem]:
    """Return the items in a file from the web. Raise InputError if it has none."""
    items = parse_file(
        data,
        model=model,
        operation=operation,
        unit_key=get_unit_id_key(),
        resolve_models=resolve_models,
    )
    if len(items) > MAX_ITEMS_PER_FILE:
        limit = f"the limit of {MAX_ITEMS_PER_FILE} drives or results"
        raise InputError("too_large", f"The file holds more than {limit}. Send it in parts.")
    return items


def import_items(
    items: Sequence[ImportItem],
    address_prefix: str,
    *,
    contribute: bool = True,
    authorize: Callable[[int], None] = lambda item_count: None,
) -> list[ItemResult]:
    """Return one result for each item of `parse_submission`.

    Signed results are stored at once. Unsigned ones are queued if `contribute` is true. Before
    that, `authorize` gets the number of items to store, and can raise to prevent it.
    """
    authorize(
        sum(
            isinstance(item, SignedRun | SignedWithdrawal)
            or (contribute and isinstance(item, ImportedReport) and not item.from_host)
            for item in items
        )
    )
    return [_import_item(item, address_prefix, contribute) for item in items]


def _import_item(item: ImportItem, address_prefix: str, contribute: bool) -> ItemResult:
    try:
        match item:
            case ImportedReport():
                return _import_web_report(item, address_prefix, contribute)
            case SignedRun():
                return store_run(item, address_prefix)
            case SignedWithdrawal():
                return store_withdrawal(item)
    except InputError as error:
        return error
    return item


def _import_web_report(
    report: ImportedReport, address_prefix: str, contribute: bool
) -> ImportResult:
    run = build_imported_run(report)
    run.drive_key = aliases.resolve_alias(run.name_key)
    stored_drive = drive = find_drive_for_import(report)
    is_queued = False
    if run.drive_key is not None:
        if contribute:
            _queue_run(run, address_prefix if report.has_timings else None)
        stored_run = Run.objects.filter(id=run.id).only("state", "reviewed").first()
        state = stored_run.state if stored_run else None
        is_queued = state == RunState.PENDING and not (stored_run and stored_run.reviewed)
        add_run = run.is_evidence and state != RunState.ACCEPTED
        drive = _preview_answer(run.drive_key, run, add_run=add_run) or stored_drive
        is_catalogued = Drive.objects.filter(key=run.drive_key).exists()
    else:
        is_catalogued = stored_drive is not None
    answer = drive and describe_pasted_drive(report, drive)
    warnings = answer.warnings if answer else build_warnings_without_model(report)
    return ImportResult(
        imported_report=report,
        verdict=run.parse_verdict(),
        quarantine_reason=run.quarantine_reason,
        answer=answer,
        warnings=warnings,
        summary=summarize_report(report, answer, warnings),
        comparison=compare_workloads(report, stored_drive) if stored_drive else [],
        catalogued=is_catalogued,
        queued=is_queued,
    )


def _queue_run(run: Run, address_prefix: str | None) -> None:
    """Store `run` for a moderator. Only timings are counted by network, and need its address."""
    with write_transaction():
        pending_run = copy(run)
        pending_run.network = "" if address_prefix is None else register_network(address_prefix)
        pending_run.state = RunState.PENDING
        Run.objects.bulk_create([pending_run], ignore_conflicts=True)


def _preview_answer(drive_key: str, run: Run, *, add_run: bool) -> DriveDocument | None:
    """Return the answer for the variant and firmware of `run`, without storing anything."""
    [builder] = load_builders({drive_key: [run] if add_run else []})
    if not builder.aggregate.groups:
        return None
    answer = builder.build_document()
    variant_key = parse_identity_name(run.to_counted_run().features.identity).variant_key
    answer = answer.select_variant(variant_key) or answer
    return (run.firmware and answer.select_firmware(run.firmware)) or answer


def import_reports(reports: Iterable[ImportedReport]) -> None:
    """Store and count the operator's reports, except those that name no drive model."""
    all_runs = (build_imported_run(report, OPERATOR_NETWORK) for report in reports)
    named_runs = (run for run in all_runs if run.name_key)
    for batch in batched(named_runs, _REPORTS_PER_TRANSACTION, strict=False):
        with write_transaction():
            # The operator's copy replaces one that is waiting for a moderator.
            Run.objects.filter(id__in=[run.id for run in batch], state=RunState.PENDING).delete()
            new_runs = _exclude_duplicates(batch)
            drive_key_by_alias = aliases.load_alias_map()
            for run in new_runs:
                aliases.assign_drive_key(run, drive_key_by_alias)
            insert_runs(new_runs)


def _exclude_duplicates(runs: Sequence[Run]) -> list[Run]:
    """Return the first of `runs` with each id that is not stored yet."""
    run_by_id: dict[str, Run] = {}
    for run in runs:
        run_by_id.setdefault(run.id, run)
    stored_ids = set(Run.objects.filter(id__in=run_by_id).values_list("id", flat=True))
    return [run for run in run_by_id.values() if run.id not in stored_ids]
