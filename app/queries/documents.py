"""Reads the stored documents of drive models and runs."""

import re
from collections.abc import Iterable
from typing import Any

from django.db.models import F, OuterRef, QuerySet, Subquery

from app import models
from app.assessment.aggregate import AGGREGATE_JSON
from app.assessment.documents import DRIVE_JSON, SERIES_JSON, DriveDocument, RunDocument
from app.assessment.runs import build_run_series, parse_run
from app.measurements.series import Series
from app.models.sql import fetch_rows
from app.reports.envelope import RUN_TYPE, Envelope
from app.verdict import compute_findings

MAX_SERIES = 12
_RUN_ID_PATTERN = re.compile(r"[0-9a-f]{8,32}")

# A null parameter disables its condition.
_SERIES_SQL = f"""
    SELECT document FROM {models.Series._meta.db_table}
    WHERE drive_id = %s
        AND COALESCE(variant_key = %s, TRUE)
        AND (CAST(%s AS TEXT) IS NULL OR firmware = %s)
    ORDER BY submitter_count DESC, key LIMIT {MAX_SERIES}
"""
# Annotated once, because building these expressions takes as long as the query.
_PUBLIC_RUNS = models.Run.objects.public().annotate(
    drive_model=Subquery(models.Drive.objects.filter(key=OuterRef("drive_key")).values("model")),
    trust_level=F("submitter__trust_level"),
)


def get_drive_document(key: str) -> DriveDocument | None:
    """Return the document of the model whose `DriveName.key` is `key`, not following aliases."""
    for document_json in models.Drive.objects.filter(key=key).values_list("document", flat=True):
        return DRIVE_JSON.validate_json(document_json)
    return None


def get_stored_series(key: str, variant_key: str | None, firmware: str | None) -> tuple[str, ...]:
    """Return as JSON the MAX_SERIES series of a model with the most submitters, most first."""
    rows = fetch_rows(_SERIES_SQL, key, variant_key, firmware, firmware)
    return tuple(series_json for (series_json,) in rows)


def parse_series(series_json: Iterable[str]) -> list[Series]:
    return list(map(SERIES_JSON.validate_json, series_json))


def get_drive_series(
    key: str, variant_key: str | None = None, firmware: str | None = None
) -> list[Series]:
    return parse_series(get_stored_series(key, variant_key, firmware))


def get_performance_series(key: str) -> list[Series]:
    """Return the speed and slowdown of a model's latest runs, as one series for each method."""
    for aggregate_json in models.Drive.objects.filter(key=key).values_list("aggregate", flat=True):
        return list(AGGREGATE_JSON.validate_json(aggregate_json).performance_series.values())
    return []


def get_run_document(run_id: str) -> RunDocument | None:
    """Return the document of `run_id`, or None if that run is unknown or not public."""
    for run in _filter_by_id(run_id):
        is_trusted = run.trust_level == models.TrustLevel.TRUSTED
        return _build_run_document(run, run.drive_model, is_trusted)
    return None


def get_run_envelope(run_id: str) -> Envelope | None:
    """Return the envelope of `run_id`, or None unless that run is signed and public."""
    runs = _filter_by_id(run_id)
    for payload, key, signature in runs.values_list("payload", "submitter_id", "signature"):
        if signature:
            return Envelope(RUN_TYPE, bytes(payload), bytes.fromhex(key), bytes(signature))
    return None


def _filter_by_id(run_id: str) -> QuerySet[Any]:
    """Return the public run with `run_id`, which may be shortened as on the pages, if any."""
    if not _RUN_ID_PATTERN.fullmatch(run_id):
        return _PUBLIC_RUNS.none()
    # A range can use the index. The earliest run wins, so a later one cannot take over a prefix.
    first_id, last_id = (run_id.ljust(32, digit) for digit in "0f")
    return _PUBLIC_RUNS.filter(id__range=(first_id, last_id)).order_by("sequence")[:1]


def get_run_notice(run: models.Run) -> str | None:
    """Return why `run` does not count or awaits review, and what happens next; otherwise None."""
    if run.state == models.RunState.HIDDEN:
        return "A moderator has hidden this run."
    if run.drive_key is None:
        return "It counts for no drive model: the device is virtual, unnamed or behind a bridge."
    if run.state == models.RunState.QUARANTINED:
        reason = f"Quarantined as implausible. {run.quarantine_reason}"
    elif run.disputed:
        reason = f"{run.review_reason} An anonymous upload cannot overturn an answer."
    elif run.review_reason and not run.reviewed:
        return f"{run.review_reason} It counts already, and is queued for a moderator's review."
    else:
        return None
    if run.reviewed:
        return f"{reason} A moderator has reviewed it, and it does not count."
    return f"{reason} It is stored and queued, and counts if a moderator approves it."


def _build_run_document(run: models.Run, model: str | None, is_trusted: bool) -> RunDocument:
    parsed_run = parse_run(run.source, bytes(run.payload))
    report = parsed_run.report
    verdict = run.parse_verdict()
    return RunDocument(
        id=run.id,
        source=run.source,
        state="held" if run.state == models.RunState.QUARANTINED else "accepted",
        disputed=run.disputed,
        dismissed=run.is_dismissed,
        reason=get_run_notice(run),
        received_at=run.received_at,
        measured_at=report.measured_at,
        key=run.submitter_id,
        trusted=is_trusted,
        model=model,
        name=run.name,
        variant=run.variant,
        firmware=run.firmware,
        method=run.method,
        drive=report.drive if parsed_run.describes_drive else None,
        client=report.client,
        target=report.target,
        passes=report.passes,
        samples=report.samples,
        caveats=report.caveats,
        tests=report.tests,
        verdict=verdict,
        findings=compute_findings(report.tests),
        aligned_bytes_per_second=run.aligned_bytes_per_second,
        series=build_run_series(run.id, run.source, parsed_run, verdict),
        notes=parsed_run.notes,
    )
