"""Apply the current verdict, plausibility and naming rules to the stored runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from operator import attrgetter

from app.models import Run, RunState
from app.services import aliases
from app.services.analysis import ANALYSIS_FIELDS, analyse_run
from app.services.database import ROWS_PER_QUERY, iterate_rows, update_rows, write_transaction
from app.services.rebuild import rebuild_drives

_RUNS_PER_TRANSACTION = 200
_REPORTED_FIELDS = ("outcome", "unit_bytes", "state", "drive_key")
_SAVED_FIELDS = (*ANALYSIS_FIELDS, "state", "drive_key", "disputed", "review_reason")
_get_analysis = attrgetter(*ANALYSIS_FIELDS)


@dataclass(frozen=True, slots=True)
class RunChange:
    id: str
    name: str | None
    # The old and new value of each changed field in _REPORTED_FIELDS. Empty if only others changed.
    values_by_field: dict[str, tuple[object, object]]


def reanalyse_runs(*, dry_run: bool = False, rebuild: bool = True) -> Iterator[RunChange]:
    """Analyse every run's payload again, and yield a change for each whose analysis differs.

    A model's runs are saved together with its derived rows, so it is safe to stop early. With
    `rebuild=False`, the caller must rebuild all drives in the same transaction.
    """
    new_runs: dict[str, Run] = {}
    for drive_key in list(Run.objects.values_list("drive_key", flat=True).distinct()):
        for run in iterate_rows(Run.objects.filter(drive_key=drive_key)):
            new_run = analyse_run(run.parse_payload())
            if _get_analysis(new_run) != _get_analysis(run):
                new_runs[run.id] = new_run
        # Save between models only, so that each is rebuilt once however many runs it has.
        if len(new_runs) >= _RUNS_PER_TRANSACTION:
            yield from _save_analysis(new_runs, dry_run, rebuild)
            new_runs = {}
    yield from _save_analysis(new_runs, dry_run, rebuild)


def _save_analysis(new_runs: dict[str, Run], dry_run: bool, rebuild: bool) -> list[RunChange]:
    """Copy the analysis in `new_runs` to the stored runs with the same ids."""
    changes, updated_runs, affected_keys = [], [], set()
    with write_transaction():
        drive_key_by_alias = aliases.load_alias_map()
        for run_ids in batched(new_runs, ROWS_PER_QUERY, strict=False):
            # Read again under the lock: a run may have been moderated or withdrawn meanwhile.
            for run in Run.objects.filter(id__in=run_ids).defer("payload"):
                new_run = new_runs[run.id]
                aliases.assign_drive_key(new_run, drive_key_by_alias)
                if run.reviewed or run.state == RunState.PENDING:
                    new_run.state = run.state
                if new_run.drive_key:
                    new_run.disputed, new_run.review_reason = run.disputed, run.review_reason
                changes.append(_compare_runs(run, new_run))
                if not dry_run:
                    new_run.pk = run.pk
                    updated_runs.append(new_run)
                    affected_keys |= {run.drive_key, new_run.drive_key}
        update_rows(updated_runs, _SAVED_FIELDS)
        if rebuild:
            rebuild_drives(affected_keys)
    return changes


def _compare_runs(old_run: Run, new_run: Run) -> RunChange:
    values_by_field = {
        name: (getattr(old_run, name), getattr(new_run, name))
        for name in _REPORTED_FIELDS
        if getattr(old_run, name) != getattr(new_run, name)
    }
    return RunChange(old_run.id, new_run.name, values_by_field)
