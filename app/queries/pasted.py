"""Finds the catalogue's models for pasted output, and compares its timings with theirs."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import batched

from app.assessment.comparison import MetricComparison
from app.assessment.documents import DriveDocument
from app.assessment.pasted_summary import find_streaming_read
from app.assessment.run_metrics import extract_standard_metrics
from app.importers import ImportedReport
from app.measurements.base import MetricValue
from app.naming import parse_name
from app.queries.lookup import (
    LookupResult,
    UnknownDriveError,
    fetch_models,
    look_up_drive,
    look_up_drives,
)
from app.queries.metrics import compare_values

_NAMES_PER_QUERY = 400
# Rounded capacities differ by less, and neighbouring models such as 500 and 512 GB by more.
_CAPACITY_TOLERANCE = 0.01


def find_drive_for_import(report: ImportedReport) -> DriveDocument | None:
    """Return the stored document of the drive in `report`, whose name may be truncated."""
    if not (report.model and report.has_drive_model):
        return None
    with suppress(UnknownDriveError):
        return look_up_drive(report.model, report.firmware, report.capacity_bytes).document
    if not report.capacity_bytes:
        return None
    # The capacity may select one of the models that start with a truncated name.
    try:
        candidates = [look_up_drive(report.model).model]
    except UnknownDriveError as error:
        candidates = error.suggestions if error.code == "ambiguous_name" else []
    results = look_up_drives([(name, None, None) for name in candidates])
    matches = [
        result.document
        for result in results
        if not isinstance(result, UnknownDriveError)
        and math.isclose(
            result.document.facts.capacity_bytes or 0,
            report.capacity_bytes,
            rel_tol=_CAPACITY_TOLERANCE,
        )
    ]
    return matches[0] if len(matches) == 1 else None


def resolve_models(names: Sequence[str]) -> dict[str, str]:
    """Map each of `names` that is a reviewed model or variant to the catalogue's name for it."""
    parsed_names = {name: parse_name(name) for name in names}
    keys = {name.key for name in parsed_names.values() if not name.is_generic}
    result_by_key: dict[str, LookupResult] = {}
    for batch in batched(keys, _NAMES_PER_QUERY, strict=False):
        result_by_key |= fetch_models(batch)
    model_by_name = {}
    for text, name in parsed_names.items():
        if (result := result_by_key.get(name.key)) and result.is_reviewed:
            variants = result.model_document.variants if name.variant_key else ()
            spellings = (entry.variant for entry in variants if entry.key == name.variant_key)
            model_by_name[text] = next(spellings, result.model)
    return model_by_name


def compare_workloads(report: ImportedReport, drive: DriveDocument) -> list[MetricComparison]:
    """Compare the workloads in `report` with the metrics of the model `drive`."""
    values = dict(extract_standard_metrics(report.to_report().tests, report.caveats))
    # A hard drive streams at one rate whatever the queue depth, so hdparm -t is comparable.
    if drive.facts.media_type == "hdd" and (workload := find_streaming_read(report)):
        value = MetricValue(workload.bytes_per_second, ("other_workload",))
        values.setdefault("sequential_read_bytes_per_second", value)
    return compare_values(values, drive)
