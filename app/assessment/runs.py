"""A run before storage (`ParsedRun`), and as the aggregate counts it (`CountedRun`).

Signed reports and other programs' output take the same form from here on.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, Self

from app.assessment.claims import compute_digest
from app.assessment.metrics import DriveSample
from app.assessment.run_metrics import extract_metrics, extract_standard_metrics, get_operation
from app.evidence.counts import EvidenceSource, parse_identity_name
from app.importers.imported_report import ImportedReport
from app.measurements.schema import SECTOR_BYTES, Operation, Outcome
from app.measurements.series import Point, Series, SeriesKey, SeriesWindow
from app.reports.identity import ADVANCED_FORMAT_BYTES, DriveIdentity, get_drive_identity
from app.reports.report import Findings, Report, Verdict

SIGNED = "signed"
PUBLISHED = "published"
# Unicode normalisation can multiply a name's length, and a database index limits key length.
_MAX_KEY_LENGTH = 256


@dataclass(frozen=True, slots=True)
class ParsedRun:
    """The content of a run's payload."""

    report: Report
    identity: DriveIdentity | None  # None if the run counts for no drive model.
    method: str
    # False if `report.drive` is a placeholder, because the file describes no drive.
    describes_drive: bool = True
    notes: tuple[str, ...] = ()
    # The physical sector size is the kernel's, which may come from a quirk entry.
    physical_from_kernel: bool = False

    @property
    def is_timed(self) -> bool:
        return bool(self.report.passes or self.report.samples)


class RunFeatures(NamedTuple):
    """The stored part of a `CountedRun` that saves a rebuild from parsing every payload."""

    identity: DriveIdentity
    unit_id: str
    is_conclusive: bool
    aligned_offset_bytes: int | None
    has_write_collapse: bool
    operation: Operation | None  # None if the run joins no series.
    synchronous: bool
    had_external_io: bool
    # The standard metrics that have no caveat.
    standard_metrics: Mapping[str, float] = {}
    tried_every_offset: bool = False

    @classmethod
    def from_json(cls, text: str) -> Self:
        identity, *other_fields = json.loads(text)
        return cls(DriveIdentity(*identity), *other_fields)


class CountedRun(NamedTuple):
    """A run's contribution to its model's aggregate and series."""

    id: str
    submitter_key: str  # Empty for an unsigned run.
    network: str
    evidence_source: EvidenceSource
    source: str  # SIGNED, PUBLISHED, or the program that wrote an unsigned file.
    received_at: datetime
    method: str
    outcome: Outcome | None
    unit_bytes: int | None
    slowdown: float | None
    aligned_bytes_per_second: float | None
    reported_claim_id: str  # Each id is empty if the run makes no such claim.
    measured_claim_id: str
    features: RunFeatures
    series_key: str | None
    performance_series_key: str | None
    is_dismissed: bool = False  # A moderator removed it from the queue without approving it.


def parse_run(source: str, payload: bytes) -> ParsedRun:
    """Parse a stored `payload`, whose format depends on `source`."""
    if source == SIGNED:
        # It passed the checks of `parse_report`, which take most of that function's time.
        return parse_signed_run(Report.model_validate(json.loads(payload)))
    return parse_imported_run(ImportedReport.deserialize(payload))


def parse_signed_run(report: Report) -> ParsedRun:
    return ParsedRun(report, _drop_overlong_name(get_drive_identity(report.drive)), report.method)


def parse_imported_run(imported: ImportedReport) -> ParsedRun:
    if imported.device_type != "disk":
        return ParsedRun(imported.to_report(), None, "identity", describes_drive=False)
    return ParsedRun(
        imported.to_report(),
        _drop_overlong_name(imported.get_identity()),
        imported.source if imported.has_timings else "identity",
        describes_drive=imported.logical_sector_bytes is not None,
        notes=imported.notes,
        physical_from_kernel=imported.physical_from_kernel,
    )


def _drop_overlong_name(identity: DriveIdentity | None) -> DriveIdentity | None:
    """Return `identity`, or None if the key of its name exceeds _MAX_KEY_LENGTH."""
    if identity and len(parse_identity_name(identity).key) <= _MAX_KEY_LENGTH:
        return identity
    return None


def is_conclusive(verdict: Verdict, identity: DriveIdentity) -> bool:
    """Return whether `verdict` counts as a measurement of the drive's sector size."""
    if verdict.outcome != "no_penalty":
        return verdict.outcome == "penalty"
    # Through a bridge that presents 4096-byte sectors, no write can cover part of a sector.
    tested_partial_sector = any(
        offset % ADVANCED_FORMAT_BYTES for offset in verdict.offsets_tried or ()
    )
    is_4k_native = (identity.logical_sector_bytes or SECTOR_BYTES) >= ADVANCED_FORMAT_BYTES
    max_size_bytes = max(verdict.sizes_tried or (0,))
    return max_size_bytes >= ADVANCED_FORMAT_BYTES and (tested_partial_sector or is_4k_native)


def extract_features(
    report: Report,
    identity: DriveIdentity,
    verdict: Verdict | None,
    findings: Findings,
    has_series_values: bool,
) -> RunFeatures:
    standard_metrics = extract_standard_metrics(report.tests, report.caveats)
    return RunFeatures(
        identity=identity,
        unit_id=report.drive.unit_id or "",
        is_conclusive=verdict is not None and is_conclusive(verdict, identity),
        aligned_offset_bytes=verdict.aligned_offset_bytes if verdict else None,
        has_write_collapse=findings.collapse_after_bytes is not None and not report.caveats,
        operation=get_operation(report) if has_series_values or report.samples else None,
        synchronous=bool(report.target.synchronous),
        had_external_io=bool(report.caveats or report.target.in_use),
        tried_every_offset=verdict is not None and _tried_every_offset(verdict),
        standard_metrics={
            name: value for name, (value, caveats) in standard_metrics.items() if not caveats
        },
    )


def compute_physical_drive_id(run_id: str, submitter_key: str | None, unit_id: str | None) -> str:
    """Return an id that is equal for the runs of one submitter key on one drive."""
    # An unsigned file has no unit id, so each one counts as a separate drive.
    return compute_digest(submitter_key, unit_id or "")[:8] if submitter_key else run_id[:8]


@lru_cache(maxsize=1024)
def compute_network_hash(network: str) -> int:
    """Return the 48-bit hash that identifies `network` in points and samples."""
    return int(compute_digest(network)[:12], 16)


def get_series_key(features: RunFeatures, method: str) -> str | None:
    """Return a key that is equal for a model's comparable runs, or None for a run in no series."""
    if features.operation is None:
        return None
    version = parse_identity_name(features.identity).variant_key, features.identity.firmware
    return compute_digest(version, method, features.operation, features.synchronous)


def get_performance_series_key(features: RunFeatures, method: str) -> str | None:
    """Return the key of the series over the whole model that the run is in, if there is one."""
    return method if features.operation == "write" and not features.synchronous else None


def build_sample(run: CountedRun) -> DriveSample:
    """Return the standard metrics of `run` as a sample of its model."""
    drive_id = compute_physical_drive_id(run.id, run.submitter_key, run.features.unit_id)
    network = compute_network_hash(run.network)
    return DriveSample(drive_id, network, run.id, dict(run.features.standard_metrics))


def _tried_every_offset(verdict: Verdict) -> bool:
    """Return whether `verdict` found no penalty at any sector's offset within 4096 bytes."""
    offsets = {offset % ADVANCED_FORMAT_BYTES for offset in verdict.offsets_tried or ()}
    return offsets.issuperset(range(0, ADVANCED_FORMAT_BYTES, SECTOR_BYTES))


def build_point(run: CountedRun) -> Point:
    """Return `run` as a point of a series."""
    features, key = run.features, run.submitter_key
    return Point(
        id=run.id,
        source=run.source,
        submitter=compute_network_hash(run.network),
        physical_drive_id=compute_physical_drive_id(run.id, key, features.unit_id),
        supported_claim_id=run.measured_claim_id or run.reported_claim_id,
        had_external_io=features.had_external_io,
        outcome=run.outcome,
        unit_bytes=run.unit_bytes,
        aligned_offset_bytes=features.aligned_offset_bytes,
    )


def build_run_series(
    run_id: str, source: str, run: ParsedRun, verdict: Verdict | None
) -> Series | None:
    """Return the metrics of `run` as a series of one point, or None if it joins no series."""
    report, window = run.report, SeriesWindow()
    window.values_by_run_id[run_id] = extract_metrics(report)
    if not (window.values_by_run_id[run_id] or report.samples):
        return None
    verdict = verdict or Verdict(outcome="inconclusive")
    verdict_fields = verdict.outcome, verdict.unit_bytes, verdict.aligned_offset_bytes
    window.add_point(Point(run_id, source, 0, "", "", False, *verdict_fields))
    operation, synchronous = get_operation(report), bool(report.target.synchronous)
    variant = parse_identity_name(run.identity).variant if run.identity else None
    key = SeriesKey(variant, report.drive.firmware, run.method, operation, synchronous)
    return window.build_series(key)
