"""Store signed results."""

import logging
from dataclasses import dataclass, field, replace

from django.db import connection

from app.assessment.comparison import MetricComparison
from app.assessment.run_metrics import extract_standard_metrics
from app.assessment.runs import compute_physical_drive_id
from app.errors import InputError
from app.models import Drive, Run, RunState, Submitter, Tombstone, TrustLevel
from app.queries.documents import get_run_notice
from app.queries.metrics import compare_stored_run
from app.reports.envelope import SignedRun, verify_run
from app.reports.report import Verdict
from app.services.analysis import build_signed_run
from app.services.database import write_transaction
from app.services.incremental import insert_runs
from app.services.submitters import register_submitter

logger = logging.getLogger(__name__)

# Time under the writer lock limits the upload rate. As four ORM queries, this took 30% of it.
_SELECT_PRECONDITIONS = """
    SELECT
        EXISTS (SELECT 1 FROM app_tombstone WHERE digest = %s),
        EXISTS (SELECT 1 FROM app_run WHERE id = %s),
        (SELECT network FROM app_submitter WHERE key = %s),
        (SELECT trust_level FROM app_submitter WHERE key = %s),
        (SELECT drive_key FROM app_alias WHERE key = %s)
"""


@dataclass(frozen=True, slots=True)
class UploadResult:
    id: str
    # False if the run was already stored.
    created: bool
    # None if nothing was timed.
    verdict: Verdict | None
    # `accepted`, `held` or, for a run that was already stored, `hidden`.
    state: str
    disputed: bool
    # Why the run does not count or awaits review, and what happens next.
    reason: str | None
    # The name of the model that it is counted for.
    model: str | None
    comparison: list[MetricComparison] = field(default_factory=list)


def upload_run(envelope: bytes, address_prefix: str | None) -> UploadResult:
    """Verify `envelope` and call `store_run`. Raise InputError if either step rejects it."""
    return store_run(verify_run(envelope), address_prefix)


def store_run(signed_run: SignedRun, address_prefix: str | None) -> UploadResult:
    """Analyse and store a verified run, and update its model's derived rows, atomically.

    `address_prefix` is the sender's network, or None for the operator's own files, which
    count at once. Raises InputError with the code `withdrawn` or `key_blocked`.
    """
    result, report = _insert_run(signed_run, address_prefix), signed_run.report
    key = signed_run.envelope.key_id
    drive_id = compute_physical_drive_id(result.id, key, report.drive.unit_id)
    values = extract_standard_metrics(report.tests, report.caveats)
    return replace(result, comparison=compare_stored_run(values, result.model, drive_id))


def _insert_run(signed_run: SignedRun, address_prefix: str | None) -> UploadResult:
    run, key = build_signed_run(signed_run), signed_run.envelope.key_id
    run.approved = address_prefix is None
    parameters = [Tombstone.compute_digest(run.id), run.id, key, key, run.name_key]
    with write_transaction(), connection.cursor() as cursor:
        cursor.execute(_SELECT_PRECONDITIONS, parameters)
        is_withdrawn, is_stored, network, trust_level, alias_drive_key = cursor.fetchone()
        if is_withdrawn:
            raise InputError(
                "withdrawn", "This result was withdrawn, and cannot be uploaded again."
            )
        if trust_level == TrustLevel.BLOCKED:
            raise InputError(
                "key_blocked", "A moderator has blocked the key that signed this result."
            )
        if is_stored:
            return _load_stored_result(run.id)
        run.submitter = (
            Submitter(key=key, network=network, trust_level=trust_level)
            if trust_level
            else register_submitter(key, address_prefix)
        )
        run.network = run.submitter.network
        run.drive_key = alias_drive_key or run.name_key
        model_names = insert_runs([run])
    logger.info("Stored run %s as %s.", run.id, "disputed" if run.disputed else run.state)
    return _build_result(run, model_names.get(run.drive_key or ""), created=True)


def _load_stored_result(run_id: str) -> UploadResult:
    run = Run.objects.defer("payload").get(id=run_id)
    model_names = Drive.objects.filter(key=run.drive_key).values_list("model", flat=True)
    model = model_names.first() if run.state == RunState.ACCEPTED else None
    return _build_result(run, model, created=False)


def _build_result(run: Run, model: str | None, *, created: bool) -> UploadResult:
    reason = get_run_notice(run)
    return UploadResult(
        run.id, created, run.parse_verdict(), str(run.state), run.disputed, reason, model
    )
