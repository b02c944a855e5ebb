"""Build `Run` instances from payloads. Nothing here uses the database."""

import json

from django.utils import timezone

from app import seed
from app.assessment.claims import get_measured_claim_id, get_reported_claim_id
from app.assessment.run_metrics import extract_metrics, get_aligned_write_speed
from app.assessment.runs import (
    SIGNED,
    ParsedRun,
    extract_features,
    get_performance_series_key,
    get_series_key,
    parse_imported_run,
    parse_signed_run,
)
from app.evidence.counts import parse_identity_name
from app.importers import ImportedReport
from app.models import Run, RunState
from app.reports.envelope import SignedRun
from app.reports.identity import DriveIdentity
from app.reports.plausibility import find_quarantine_reason
from app.reports.report import Findings
from app.verdict import compute_findings, compute_verdict

# The columns of `Run` that `analyse_run` computes.
ANALYSIS_FIELDS = (
    *("name", "name_key", "variant", "firmware", "method", "verdict", "outcome", "unit_bytes"),
    *("slowdown", "aligned_bytes_per_second", "quarantine_reason", "features"),
    *("reported_claim_id", "measured_claim_id"),
    *("series_key", "performance_series_key", "has_standard_metrics"),
)


def analyse_run(parsed_run: ParsedRun) -> Run:
    """Return an unsaved run with ANALYSIS_FIELDS set, and the state that follows from them."""
    report, identity = parsed_run.report, _get_reported_identity(parsed_run)
    run = Run(
        name=report.drive.model,
        firmware=identity.firmware if identity else report.drive.firmware,
        method=parsed_run.method,
        received_at=timezone.now().replace(microsecond=0),
    )
    run.metric_values = extract_metrics(report)
    verdict = compute_verdict(report) if parsed_run.is_timed else None
    if verdict:
        run.verdict = verdict.model_dump_json(exclude_none=True)
        run.outcome = verdict.outcome
        run.unit_bytes = verdict.unit_bytes
        run.slowdown = verdict.slowdown
        run.aligned_bytes_per_second = get_aligned_write_speed(report.passes, verdict)
    if identity:
        findings = compute_findings(report.tests) if report.tests.sustained else Findings()
        features = extract_features(report, identity, verdict, findings, bool(run.metric_values))
        name = parse_identity_name(identity)
        run.name_key = run.drive_key = name.key
        run.variant = name.variant
        run.features = json.dumps(features)
        run.series_key = get_series_key(features, run.method)
        run.performance_series_key = get_performance_series_key(features, run.method)
        run.has_standard_metrics = bool(features.standard_metrics)
        run.quarantine_reason = find_quarantine_reason(report)
        if features.is_conclusive:
            run.measured_claim_id = get_measured_claim_id(identity, run.unit_bytes)
        # A run without a verdict or sector sizes still shows that the model exists.
        if identity.logical_sector_bytes or not features.is_conclusive:
            run.reported_claim_id = get_reported_claim_id(identity)
    run.state = RunState.QUARANTINED if run.quarantine_reason else RunState.ACCEPTED
    return run


def _get_reported_identity(parsed_run: ParsedRun) -> DriveIdentity | None:
    """Return the run's identity, without a physical sector size that may be a FreeBSD quirk's."""
    identity = parsed_run.identity
    if (
        identity
        and parsed_run.physical_from_kernel
        and any(
            entry.project == "FreeBSD"
            for name in parse_identity_name(identity).reported_names
            for entry in seed.load_quirk_tables().find_entries(name, identity.firmware)
        )
    ):
        return identity._replace(physical_sector_bytes=None)
    return identity


def build_signed_run(signed_run: SignedRun) -> Run:
    """Return the unsaved, analysed run of a verified envelope. The caller sets `network`."""
    run = analyse_run(parse_signed_run(signed_run.report))
    run.id = signed_run.id
    run.source = SIGNED
    run.payload = signed_run.envelope.payload
    run.signature = signed_run.envelope.signature
    run.submitter_id = signed_run.envelope.key_id
    return run


def build_imported_run(report: ImportedReport, network: str = "") -> Run:
    """Return the unsaved, analysed run of `report`. Equal reports get equal ids."""
    run = analyse_run(parse_imported_run(report))
    run.source = report.source
    run.network = network
    run.payload = report.serialize()
    run.id = report.get_run_id(run.name_key, run.firmware)
    return run
