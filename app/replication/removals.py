"""Apply the removal log to a database that predates it, however that database was restored."""

import logging
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path

from django.conf import settings

from app.models import ModerationAction, SubjectType, Submitter, Tombstone
from app.services import moderation
from app.services.database import ROWS_PER_QUERY, write_transaction
from app.services.removal_log import Removal, append_removals, load_removals
from app.services.submitters import OPERATOR_NETWORK
from app.services.subtraction import subtract_runs
from app.services.withdrawals import delete_withdrawn_runs, find_run_ids

logger = logging.getLogger(__name__)

# The moderator's name in the log entries that this module creates.
MODERATOR = "removal log"


def merge_removal_logs(paths: Iterable[Path]) -> None:
    """Append the entries of other sites' or replicas' logs that this site's log lacks."""
    removals = {removal for path in paths for removal in load_removals(path)}
    if missing := removals - set(load_removals(settings.REMOVAL_LOG)):
        append_removals(list(missing))


def _select_unapplied(removals: Iterable[Removal]) -> list[Removal]:
    """Return the removals that are their subject's latest decision, and not in the database.

    Times are compared for each subject, because replicas with separate logs apply them in turn.
    """
    entries = ModerationAction.objects.filter(subject_type__in=[SubjectType.RUN, SubjectType.KEY])
    applied = set(filter(None, map(moderation.build_removal, entries)))
    latest_by_subject = {
        (removal.type, removal.subject): removal
        for removal in sorted({*removals, *applied}, key=attrgetter("created_at"))
    }
    return [
        removal
        for removal in latest_by_subject.values()
        if removal.is_removed and removal not in applied
    ]


def apply_removal_log() -> None:
    """Withdraw, hide and block again whatever the database is too old to know about."""
    if not (removals := load_removals(settings.REMOVAL_LOG)):
        return
    with write_transaction():
        subjects: dict[str, set[str]] = {"withdrawal": set(), "run": set(), "key": set()}
        for removal in _select_unapplied(removals):
            subjects[removal.type].add(removal.subject)
        stored_digests = set(Tombstone.objects.values_list("digest", flat=True))
        digests = subjects["withdrawal"] - stored_digests
        Tombstone.objects.bulk_create((Tombstone(digest=d) for d in digests), ROWS_PER_QUERY)
        subtract_runs(delete_withdrawn_runs(digests))
        # A key that first uploaded after the backup stays blocked too.
        submitters = (Submitter(key=key, network=OPERATOR_NETWORK) for key in subjects["key"])
        Submitter.objects.bulk_create(submitters, ROWS_PER_QUERY, ignore_conflicts=True)
        hidden = moderation.moderate_runs(
            MODERATOR, "hide", find_run_ids(subjects["run"] - stored_digests)
        )
        blocked = moderation.moderate_keys(MODERATOR, "block", sorted(subjects["key"]))
    if digests or hidden or blocked:
        message = "Applied the removal log: %d withdrawals, %d hidden runs and %d blocked keys."
        logger.info(message, len(digests), len(hidden), len(blocked))
