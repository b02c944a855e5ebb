"""Subtract withdrawn, hidden and blocked runs from the stored aggregates."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from app.assessment.aggregate import is_removable
from app.assessment.metrics import MAX_SAMPLES
from app.assessment.runs import CountedRun, build_point, build_sample
from app.assessment.screening import Decision
from app.measurements.series import MAX_POINTS, SeriesWindow
from app.models import NetworkContribution, Run, Series
from app.models.runs import RunQuerySet
from app.services.database import ROWS_PER_QUERY
from app.services.drive_builder import (
    DerivedRows,
    DriveBuilder,
    get_performance_values,
    get_series_row_key,
)
from app.services.incremental import load_stored_state
from app.services.rebuild import rebuild_drives
from app.services.windows import load_missing_runs


def subtract_runs(runs: Iterable[Run], outdated_keys: Iterable[str | None] = ()) -> None:
    """Update the derived rows, after `runs` ceased to be evidence. The caller holds the lock.

    `runs` were loaded before that change. A model is rebuilt if it is in `outdated_keys`, or if the
    screening of its other runs can change.
    """
    keys_to_rebuild, runs_by_drive = set(outdated_keys), defaultdict(list)
    for run in runs:
        if run.drive_key and run.is_evidence and run.drive_key not in keys_to_rebuild:
            runs_by_drive[run.drive_key].append(run)
    for drive_key, drive_runs in runs_by_drive.items():
        if len(drive_runs) > ROWS_PER_QUERY or not _subtract_from_drive(drive_key, drive_runs):
            keys_to_rebuild.add(drive_key)
    rebuild_drives(keys_to_rebuild)


def _subtract_from_drive(drive_key: str, runs: Sequence[Run]) -> bool:
    """Subtract `runs` and return True, or change nothing if one of them is not removable."""
    counted_runs = [run.to_counted_run() for run in runs]
    [builder] = load_stored_state({drive_key: counted_runs})
    if not all(is_removable(run, builder.get_contribution(run)) for run in counted_runs):
        return False
    for run, counted_run in zip(runs, counted_runs, strict=True):
        decision = Decision(not run.disputed, run.review_reason)
        builder.aggregate.remove_run(counted_run, decision, builder.get_contribution(counted_run))

    undisputed = [
        counted for run, counted in zip(runs, counted_runs, strict=True) if not run.disputed
    ]
    remaining_runs = Run.objects.counted().filter(drive_key=drive_key)
    _remove_from_series(builder, undisputed, remaining_runs)
    _remove_from_performance_series(builder, undisputed, remaining_runs)
    _remove_from_samples(builder, undisputed, remaining_runs)

    rows = DerivedRows()
    builder.append_rows(rows, builder.build_document())
    rows.save([drive_key])
    empty_keys = builder.contributions.keys() - {row.key for row in rows.contributions}
    NetworkContribution.objects.filter(key__in=empty_keys).delete()
    Series.objects.filter(
        key__in=builder.windows.keys() - {row.key for row in rows.series}
    ).delete()
    return True


def _remove_from_series(
    builder: DriveBuilder, runs: Sequence[CountedRun], remaining_runs: RunQuerySet
) -> None:
    runs_by_row_key = {}
    for run in runs:
        if run.series_key:
            row_key = get_series_row_key(builder.drive_key, run)
            runs_by_row_key[row_key] = remaining_runs.filter(series_key=run.series_key)
            _, _, window = builder.windows[row_key]
            window.remove_run(run.id)
    for row_key, series_runs in runs_by_row_key.items():
        variant_key, key, window = builder.windows[row_key]
        for inserted_run in _refill_window(window, series_runs):
            window.values_by_run_id[inserted_run.id] = inserted_run.metric_values
        if variant_key and window.run_count:
            # A series has its first run's spelling of the variant, and that run may be removed.
            variant = series_runs.order_by("sequence").values_list("variant", flat=True)[0]
            builder.windows[row_key] = variant_key, key._replace(variant=variant), window


def _remove_from_performance_series(
    builder: DriveBuilder, runs: Sequence[CountedRun], remaining_runs: RunQuerySet
) -> None:
    for run in runs:
        if run.performance_series_key:
            builder.performance_windows[run.performance_series_key].remove_run(run.id)
    for key, window in builder.performance_windows.items():
        for inserted in _refill_window(window, remaining_runs.filter(performance_series_key=key)):
            window.values_by_run_id[inserted.id] = get_performance_values(inserted.to_counted_run())


def _refill_window(window: SeriesWindow, series_runs: RunQuerySet) -> list[Run]:
    """Insert the points that `window` lacks, and return their runs."""
    if not window.lacks_points:
        return []
    present_ids = {point.id for point in window.points}
    entries = list(load_missing_runs(series_runs, MAX_POINTS, present_ids))
    for index, run in entries:
        window.insert_point(index, build_point(run.to_counted_run()))
    return [run for _, run in entries]


def _remove_from_samples(
    builder: DriveBuilder, runs: Sequence[CountedRun], remaining_runs: RunQuerySet
) -> None:
    samples, removed_ids = builder.aggregate.run_samples, {run.id for run in runs}
    was_full = len(samples) == MAX_SAMPLES
    samples[:] = [sample for sample in samples if sample.latest_run_id not in removed_ids]
    if was_full and len(samples) < MAX_SAMPLES:
        present_ids = {sample.latest_run_id for sample in samples}
        measured_runs = remaining_runs.filter(has_standard_metrics=True)
        for index, run in load_missing_runs(measured_runs, MAX_SAMPLES, present_ids):
            samples.insert(index, build_sample(run.to_counted_run()))
