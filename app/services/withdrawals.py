"""Delete a run at the request of the key that signed it."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from itertools import batched

from django.db import transaction
from django.utils import timezone

from app.errors import InputError
from app.models import DriveChange, ModerationAction, Run, SubjectType, Tombstone
from app.reports.envelope import SignedWithdrawal, verify_withdrawal
from app.services.database import (
    ROWS_PER_QUERY,
    insert_rows,
    truncate_write_ahead_log,
    write_transaction,
)
from app.services.removal_log import Removal, record_removals
from app.services.submitters import delete_unused_submitters
from app.services.subtraction import subtract_runs

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class WithdrawalResult:
    id: str


def withdraw_run(envelope: bytes) -> WithdrawalResult:
    """Verify `envelope` and call `store_withdrawal`. Raise InputError if either step rejects it."""
    return store_withdrawal(verify_withdrawal(envelope))


def store_withdrawal(withdrawal: SignedWithdrawal) -> WithdrawalResult:
    """Delete the run that `withdrawal` names, and update its model. This is idempotent.

    Raises InputError with the code `unknown_run` or `wrong_key`.
    """
    run_id = withdrawal.run_id
    # These checks need no lock: a run's key never changes, and its tombstone is permanent.
    run = Run.objects.filter(id=run_id).only("submitter").first()
    if run is None:
        if not Tombstone.objects.filter(digest=Tombstone.compute_digest(run_id)).exists():
            raise InputError("unknown_run", "This site has no run with that id.")
    elif run.submitter_id != withdrawal.envelope.key_id:
        raise InputError("wrong_key", "Only the key that signed a run can withdraw it.")
    else:
        with write_transaction():
            subtract_runs(delete_runs([run_id]))
        logger.info("Deleted a withdrawn run.")
    return WithdrawalResult(run_id)


def find_run_ids(digests: Collection[str]) -> list[str]:
    """Return the ids of the stored runs whose `Tombstone.compute_digest` is in `digests`."""
    run_ids = Run.objects.values_list("id", flat=True).iterator() if digests else ()
    return [run_id for run_id in run_ids if Tombstone.compute_digest(run_id) in digests]


def delete_withdrawn_runs(digests: Collection[str]) -> list[Run]:
    """Call `delete_runs` for the runs that `digests` identify."""
    batches = batched(find_run_ids(digests), ROWS_PER_QUERY, strict=False)
    return [run for batch in batches for run in delete_runs(batch)]


def delete_runs(run_ids: Collection[str]) -> list[Run]:
    """Replace runs with tombstones. Return them, for the caller to pass to `subtract_runs`."""
    runs = Run.objects.filter(id__in=run_ids)
    deleted_runs = list(runs.for_aggregation())
    runs.delete()
    # Also for runs that counted for no model: the time of the last change must never decrease.
    insert_rows([DriveChange(drive_key=run.drive_key or "") for run in deleted_runs])
    tombstones = [Tombstone(digest=Tombstone.compute_digest(run_id)) for run_id in run_ids]
    Tombstone.objects.bulk_create(tombstones, ignore_conflicts=True)
    ModerationAction.objects.filter(subject_type=SubjectType.RUN, subject__in=run_ids).delete()
    delete_unused_submitters([run.submitter_id for run in deleted_runs if run.submitter_id])
    now = timezone.now()
    record_removals(
        [Removal(created_at=now, type="withdrawal", subject=t.digest) for t in tombstones]
    )
    transaction.on_commit(truncate_write_ahead_log)
    return deleted_runs
