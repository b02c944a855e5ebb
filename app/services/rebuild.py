"""Recompute the derived tables from the source records, and correct the rows that differ."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from operator import attrgetter

from django.db.models import Model, QuerySet

from app.assessment.aggregate import DriveAggregate, get_group_keys
from app.assessment.runs import PUBLISHED, CountedRun
from app.evidence.counts import EquivalentModel
from app.measurements.series import SeriesWindow
from app.models import Alias, Drive, NetworkContribution, Run, SeedReport, Series, SourcedFact
from app.reports.identity import DriveIdentity
from app.services.database import ROWS_PER_QUERY, update_rows, write_transaction
from app.services.drive_builder import DerivedRows, DriveBuilder, is_new_reviewed_claim
from app.services.equivalents import (
    get_linked_keys,
    load_equivalence_graph,
    load_equivalent_models,
)
from app.services.sourced_facts import load_facts

# Bounds the time for which uploads wait for the writer lock.
_DRIVES_PER_TRANSACTION = 100


def rebuild_all_drives(*, check: bool = False) -> list[str]:
    """Call `rebuild_drives` for every model that has a source record or a `Drive` row."""
    drive_keys: set[str | None] = set(Drive.objects.values_list("key", flat=True))
    for table in (Run, SeedReport):
        drive_keys.update(table.objects.values_list("drive_key", flat=True).distinct())
    drive_keys.update(SourcedFact.objects.values_list("name_key", flat=True).distinct())
    drive_keys.update(Alias.objects.values_list("drive_key", flat=True))
    return rebuild_drives(drive_keys, check=check)


def rebuild_drives(drive_keys: Iterable[str | None], *, check: bool = False) -> list[str]:
    """Rebuild the models, and return the keys of those that differed. `check` writes nothing."""
    differing_keys: list[str] = []
    sorted_keys = sorted({key for key in drive_keys if key})
    for batch in batched(sorted_keys, _DRIVES_PER_TRANSACTION, strict=False):
        with write_transaction():
            differing_keys += _rebuild_batch(batch, check)
    return differing_keys


def _rebuild_batch(drive_keys: Sequence[str], check: bool) -> list[str]:
    graph = load_equivalence_graph()
    equivalent_models = load_equivalent_models(drive_keys, graph)
    runs_by_drive = _load_runs(drive_keys)
    rows = DerivedRows()
    outdated_runs: list[Run] = []
    for builder in _replay_records(drive_keys, runs_by_drive, equivalent_models):
        if builder.aggregate.groups or builder.aggregate.sourced_facts:
            builder.append_rows(rows, builder.build_document())
        outdated_runs += filter(builder.apply_decision, runs_by_drive[builder.drive_key])

    # Each call leaves only the new and changed rows in its list.
    obsolete = DerivedRows(
        _subtract_stored_rows(rows.drives, Drive.objects.filter(key__in=drive_keys)),
        _subtract_stored_rows(
            rows.contributions, NetworkContribution.objects.filter(drive__in=drive_keys)
        ),
        _subtract_stored_rows(rows.series, Series.objects.filter(drive__in=drive_keys)),
    )
    differing_keys = rows.get_drive_keys() | obsolete.get_drive_keys()
    differing_keys.update(run.drive_key for run in outdated_runs if run.drive_key)
    if differing_keys and not check:
        obsolete.delete()
        rows.save(differing_keys)
        update_rows(outdated_runs, ["disputed", "review_reason"])
        # The recursion ends, because a model's equivalence state depends on its own evidence only.
        rebuild_drives(
            get_linked_keys(differing_keys, graph)
            | get_linked_keys(differing_keys, load_equivalence_graph())
        )
    return sorted(differing_keys)


def _load_runs(drive_keys: Sequence[str]) -> dict[str | None, list[Run]]:
    """Return each model's runs, without payloads, in order of arrival."""

    def get_sort_key(run: Run) -> tuple[int, str]:
        # Published tables come first, by id, whenever the site loaded them.
        return 0 if run.source == PUBLISHED else run.sequence, run.id

    runs = Run.objects.filter(drive_key__in=drive_keys).for_aggregation()
    runs_by_drive = defaultdict(list)
    for run in sorted(runs, key=get_sort_key):
        runs_by_drive[run.drive_key].append(run)
    return runs_by_drive


def _order_for_screening(runs: Iterable[CountedRun]) -> list[CountedRun]:
    """Return `runs`, with each new reviewed claim before all anonymous runs."""
    first_runs: list[CountedRun] = []
    later_runs: list[CountedRun] = []
    group_keys: set[str] = set()
    for run in runs:
        is_before_anonymous = not later_runs and run.evidence_source != "signed"
        if is_before_anonymous or is_new_reviewed_claim(run, group_keys):
            first_runs.append(run)
            group_keys |= get_group_keys(run)
        else:
            later_runs.append(run)
    return first_runs + later_runs


def _replay_records(
    drive_keys: Sequence[str],
    runs_by_drive: Mapping[str | None, Sequence[Run]],
    equivalent_models: Mapping[str, tuple[EquivalentModel, ...]],
) -> list[DriveBuilder]:
    """Return a builder for each model, with all of its aliases, seed data and runs added."""
    merged_keys = set(Alias.objects.filter(key__in=drive_keys).values_list("key", flat=True))
    drive_key_by_name_key = {key: key for key in drive_keys if key not in merged_keys}
    builders = {
        key: DriveBuilder(key, DriveAggregate(equivalent_models=equivalent_models[key]))
        for key in drive_keys
    }
    for alias in sorted(Alias.objects.filter(drive_key__in=drive_keys), key=attrgetter("key")):
        drive_key_by_name_key[alias.key] = alias.drive_key
        aggregate = builders[alias.drive_key].aggregate
        aggregate.aliases += (alias.name,)
        if alias.target_key == alias.drive_key:
            aggregate.model = alias.target_name
    for key, facts in load_facts(drive_key_by_name_key).items():
        builders[key].aggregate.sourced_facts = facts
    reports = SeedReport.objects.filter(drive_key__in=drive_keys)
    for _, key, identity_json, drive_count in sorted(
        reports.values_list("id", "drive_key", "identity", "drive_count")
    ):
        identity = DriveIdentity(*json.loads(identity_json))
        builders[key].aggregate.add_reports(identity, "published", drive_count)

    window_by_run_id: dict[str, SeriesWindow] = {}
    for key, builder in builders.items():
        counted_runs = [run.to_counted_run() for run in runs_by_drive[key] if run.is_evidence]
        for counted_run in _order_for_screening(counted_runs):
            builder.count_run(counted_run)
        for counted_run in counted_runs:
            builder.add_metrics(counted_run)
        for _, _, window in builder.windows.values():
            window_by_run_id.update((point.id, window) for point in window.points)
    # Only the runs that are still in a window need their payloads parsed.
    for run_ids in batched(window_by_run_id, ROWS_PER_QUERY, strict=False):
        for run in Run.objects.filter(id__in=run_ids).only("id", "source", "payload"):
            window_by_run_id[run.id].values_by_run_id[run.id] = run.metric_values
    return list(builders.values())


def _subtract_stored_rows[M: Model](rows: list[M], stored_rows: QuerySet[M]) -> list[M]:
    """Remove from `rows` those that are stored unchanged. Return the stored rows not in `rows`."""
    get_values = attrgetter(*(field.attname for field in stored_rows.model._meta.concrete_fields))
    stored_by_key = {row.pk: row for row in stored_rows}
    rows[:] = [
        row
        for row in rows
        if not (stored := stored_by_key.pop(row.pk, None)) or get_values(stored) != get_values(row)
    ]
    return list(stored_by_key.values())
