"""Add new runs to the stored aggregates, without reading the runs that are already counted."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

from app.assessment.aggregate import AGGREGATE_JSON, DriveAggregate
from app.assessment.contributions import NetworkContribution
from app.assessment.runs import CountedRun
from app.evidence.counts import parse_identity_name
from app.models import Run
from app.models.sql import fetch_rows
from app.services.database import insert_rows, pipeline_writes
from app.services.drive_builder import (
    DerivedRows,
    DriveBuilder,
    get_contribution_row_key,
    get_series_row_key,
)
from app.services.equivalents import find_outdated_equivalents
from app.services.rebuild import rebuild_drives

# One statement reads one snapshot, so the result is consistent even without the writer lock.
# It is literal SQL because every upload runs it under that lock, and the ORM is slow to compile it.
_SELECT_DOCUMENTS = """
    SELECT key, aggregate FROM app_drive WHERE key IN ({})
    UNION ALL SELECT key, document FROM app_networkcontribution WHERE key IN ({})
    UNION ALL SELECT key, document FROM app_series WHERE key IN ({})
"""


def insert_runs(runs: Sequence[Run]) -> dict[str, str]:
    """Insert new `runs` and update the derived rows. The caller holds the writer lock.

    Return the name of each run's model, by drive key.
    """
    runs_by_drive = defaultdict(list)
    for run in runs:
        if run.drive_key and run.is_evidence:
            runs_by_drive[run.drive_key].append(run)
    rows, previous_states, outdated_keys = DerivedRows(), {}, set()
    for builder in load_builders(runs_by_drive):
        aggregate, drive_runs = builder.aggregate, runs_by_drive[builder.drive_key]
        document = builder.build_document()
        if aggregate.equivalence_state != builder.initial_equivalence_state:
            previous_states[builder.drive_key] = builder.initial_equivalence_state
        for run in drive_runs:
            builder.apply_decision(run)
        if builder.needs_rebuild:
            outdated_keys.add(builder.drive_key)
        builder.append_rows(rows, document)
    with pipeline_writes():
        insert_rows(runs)
        rows.save(runs_by_drive)
    for drive_key in rebuild_drives(outdated_keys | find_outdated_equivalents(previous_states)):
        for run in runs_by_drive.get(drive_key, ()):
            if run.is_anonymous:
                outcomes = Run.objects.values_list("disputed", "review_reason")
                run.disputed, run.review_reason = outcomes.get(id=run.id)
    return {drive.key: drive.model for drive in rows.drives}


def load_builders(runs_by_drive: Mapping[str, Sequence[Run]]) -> list[DriveBuilder]:
    """Return a builder for each drive key, with its stored state and its runs added in memory."""
    counted_runs_by_drive = {
        drive_key: [run.to_counted_run() for run in runs]
        for drive_key, runs in runs_by_drive.items()
    }
    builders = load_stored_state(counted_runs_by_drive)
    for builder in builders:
        key = builder.drive_key
        for run, counted_run in zip(runs_by_drive[key], counted_runs_by_drive[key], strict=True):
            builder.count_run(counted_run)
            if window := builder.add_metrics(counted_run):
                window.values_by_run_id[run.id] = run.metric_values
    return builders


def load_stored_state(runs_by_drive: Mapping[str, Sequence[CountedRun]]) -> list[DriveBuilder]:
    """Return a builder for each drive key, with the stored rows that its runs belong to."""
    entries = [(drive_key, run) for drive_key, runs in runs_by_drive.items() for run in runs]
    contribution_keys = [get_contribution_row_key(*entry) for entry in entries]
    series_keys = [get_series_row_key(*entry) for entry in entries]
    documents = _load_documents(runs_by_drive, set(contribution_keys), set(series_keys))

    builders = {}
    for drive_key in runs_by_drive:
        stored = documents.get(drive_key)
        aggregate = AGGREGATE_JSON.validate_json(stored) if stored else DriveAggregate()
        builders[drive_key] = DriveBuilder(drive_key, aggregate)
    for (drive_key, run), contribution_key, series_key in zip(
        entries, contribution_keys, series_keys, strict=True
    ):
        builder = builders[drive_key]
        if stored := documents.pop(contribution_key, None):
            builder.contributions[contribution_key] = NetworkContribution.from_json(stored)
        if stored := documents.pop(series_key, None):
            variant_key = parse_identity_name(run.features.identity).variant_key
            builder.load_series(series_key, variant_key, stored)
    return list(builders.values())


def _load_documents(
    drive_keys: Collection[str], contribution_keys: Collection[str], series_keys: Collection[str]
) -> dict[str, str]:
    """Return the stored JSON of the aggregates, contributions and series, by primary key."""
    key_sets = drive_keys, contribution_keys, series_keys
    # An empty IN list is a syntax error on PostgreSQL.
    placeholders = (", ".join(["%s"] * len(keys)) or "NULL" for keys in key_sets)
    return dict(fetch_rows(_SELECT_DOCUMENTS.format(*placeholders), *chain(*key_sets)))
