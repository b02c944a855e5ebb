"""Reads the per-drive values of a model's standard metrics, and compares a drive with them."""

from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel
from pyroaring import BitMap

from app.assessment.comparison import MetricComparison, compare_metrics
from app.assessment.documents import DriveDocument, RunDocument
from app.assessment.metrics import DriveSample, Metric, merge_samples
from app.assessment.rankings import RANKINGS
from app.assessment.run_metrics import extract_standard_metrics
from app.assessment.runs import SIGNED, compute_physical_drive_id, parse_run
from app.attributes import Facts
from app.measurements.base import MetricValue
from app.measurements.registry import Tests
from app.models import Drive, Run
from app.models.sql import fetch_rows_by_key
from app.naming import parse_name
from app.queries.documents import get_drive_document
from app.search.facets import CAPACITY_LABELS, get_capacity_range
from app.search.index import DriveIndex
from app.search.loading import lock_index

_AGGREGATE_SQL = f"SELECT key, aggregate FROM {Drive._meta.db_table} WHERE key IN ({{}})"
_PAYLOAD_SQL = f"SELECT id, source, payload FROM {Run._meta.db_table} WHERE id IN ({{}})"


class TypicalRun(NamedTuple):
    id: str
    tests: Tests


class _AggregateSamples(BaseModel):
    """Parses only the samples of a `DriveAggregate`."""

    run_samples: list[DriveSample]


class _ReportTests(BaseModel):
    """Parses only the tests of a stored `Report`, which was validated when it was uploaded."""

    tests: Tests


def get_drive_samples(drives: Sequence[DriveDocument]) -> list[list[DriveSample]]:
    """Return for each model the sample of each measured physical drive, oldest first."""
    keys = [parse_name(d.model).key if _find_measured_metric(d) else "" for d in drives]
    rows = fetch_rows_by_key(_AGGREGATE_SQL, set(keys) - {""})
    return [
        merge_samples(_AggregateSamples.model_validate_json(row[0]).run_samples) if row else []
        for row in map(rows.get, keys)
    ]


def get_typical_runs(
    drives: Sequence[DriveDocument], sample_lists: Sequence[Sequence[DriveSample]]
) -> list[TypicalRun | None]:
    """Return for each model the latest run of its drive that is nearest to the median."""
    run_ids = list(map(_select_typical_run_id, drives, sample_lists, strict=True))
    # Samples come only from counted runs, which are all public.
    rows = fetch_rows_by_key(_PAYLOAD_SQL, set(run_ids) - {""})
    return [
        TypicalRun(run_id, _parse_tests(row[0], bytes(row[1])))
        if (row := rows.get(run_id))
        else None
        for run_id in run_ids
    ]


def _find_measured_metric(drive: DriveDocument) -> Metric | None:
    return next((metric for metric in drive.metrics if metric.basis == "measured"), None)


def _select_typical_run_id(drive: DriveDocument, samples: Sequence[DriveSample]) -> str:
    """Select by the first measured metric of `drive`. Return an empty string if it has none."""
    if (metric := _find_measured_metric(drive)) is None:
        return ""
    distance_by_run_id = {
        sample.latest_run_id: abs(sample.values[metric.name] - metric.value)
        for sample in samples
        if metric.name in sample.values
    }
    return min(distance_by_run_id, key=distance_by_run_id.__getitem__, default="")


def _parse_tests(source: str, payload: bytes) -> Tests:
    if source == SIGNED:
        return _ReportTests.model_validate_json(payload.removeprefix(BOM_UTF8)).tests
    return parse_run(source, payload).report.tests


def get_class_values(
    drive: DriveDocument, ranking_names: Collection[str]
) -> tuple[str, dict[str, list[float]]]:
    """Return the name of the class of `drive`, and each ranking's values for its other models.

    The classes are hard drives in one range of capacities, NVMe SSDs, and all other SSDs.
    Each list ascends.
    """
    if not ranking_names:
        return "", {}
    with lock_index() as index:
        class_name, ids = _find_class(index, drive.facts)
        drive_id = index.id_by_key.get(parse_name(drive.model).key)
        other_values = {}
        for name in ranking_names:
            ranked_ids, get_value = ids & index.ids_by_ranking[name], RANKINGS[name].get_value
            if (values := index.class_values_cache.get((class_name, name))) is None:
                values = sorted(get_value(index.rows[other_id]) for other_id in ranked_ids)
                index.class_values_cache[class_name, name] = values
            other_values[name] = values = values.copy()
            if drive_id is not None and drive_id in ranked_ids:
                del values[bisect_left(values, get_value(index.rows[drive_id]))]
        return class_name, other_values


def _find_class(index: DriveIndex, facts: Facts) -> tuple[str, BitMap]:
    """Return the plural name of the class of a drive with `facts`, and its listed models."""
    ids = index.get_facet_ids("kind", facts.media_type) - index.unlisted_ids
    if facts.media_type == "ssd":
        nvme_ids = index.get_facet_ids("interface", "nvme")
        if facts.interface == "nvme":
            return "NVMe SSDs", ids & nvme_ids
        return "non-NVMe SSDs", ids - nvme_ids
    noun = "hard drives" if facts.media_type == "hdd" else "drives"
    if capacity_range := get_capacity_range(facts.capacity_bytes):
        label = CAPACITY_LABELS[capacity_range].replace("Under", "under")
        return f"{noun} of {label}", ids & index.get_facet_ids("capacity", capacity_range)
    return noun, ids


def compare_values(
    values: Mapping[str, MetricValue], drive: DriveDocument | None, physical_drive_id: str = ""
) -> list[MetricComparison]:
    """Compare `values` with the drives of the model `drive`, other than `physical_drive_id`."""
    samples = get_drive_samples([drive])[0] if drive and values else []
    others = [sample for sample in samples if sample.physical_drive_id != physical_drive_id]
    return compare_metrics(values, drive, others)


def compare_stored_run(
    values: Mapping[str, MetricValue], model: str | None, physical_drive_id: str
) -> list[MetricComparison]:
    """Compare the `values` of a stored run with the other drives of `model`."""
    drive = get_drive_document(parse_name(model).key) if model and values else None
    return compare_values(values, drive, physical_drive_id)


def compare_run_metrics(run: RunDocument) -> list[MetricComparison]:
    drive_id = compute_physical_drive_id(run.id, run.key, run.drive.unit_id if run.drive else None)
    return compare_stored_run(extract_standard_metrics(run.tests, run.caveats), run.model, drive_id)
