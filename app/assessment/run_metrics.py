"""The metric values of one report."""

from collections.abc import Collection, Iterable

from app.measurements.base import MetricKey, MetricValue, MetricValues, round_metric
from app.measurements.matrix import MATRIX, RANKED_SIZE_BYTES, Pass
from app.measurements.registry import Tests, iter_entries
from app.measurements.schema import Operation
from app.reports.report import Report, Verdict
from app.verdict import compute_findings

MAX_METRICS_PER_RUN = 128
# A pass below both limits is a short batch, whose time is mostly its closing flush.
_MIN_SUSTAINED_COUNT = 1024
_MIN_SUSTAINED_NS = 10**9


def extract_metrics(report: Report) -> MetricValues:
    """Return at most MAX_METRICS_PER_RUN series values. Those of the matrix are dropped first."""
    tests = report.tests
    # Without a boundary, the differences between its reads are noise.
    if tests.boundaries and not compute_findings(tests).boundary_bytes:
        tests = tests.model_copy(update={"boundaries": ()})
    metrics: dict[MetricKey, float] = {}
    for measurement, entries in [*iter_entries(tests), (MATRIX, report.passes)]:
        metrics |= measurement.compute_metrics(entries)
    return {key: round_metric(metrics[key]) for key in list(metrics)[:MAX_METRICS_PER_RUN]}


def extract_standard_metrics(tests: Tests, caveats: Collection[str]) -> dict[str, MetricValue]:
    """Return the standard metrics in `tests`, by name, given the report's top-level `caveats`."""
    # A top-level caveat that no entry has cannot be attributed, and so applies to every metric.
    attributed = {
        code
        for _, entries in iter_entries(tests)
        for entry in entries
        for code in getattr(entry, "caveats", ())
    }
    unattributed = tuple(code for code in caveats if code not in attributed)
    return {
        metric.name: MetricValue(round_metric(selected.value), selected.caveats + unattributed)
        for measurement, entries in iter_entries(tests)
        for metric in measurement.standard_metrics
        if (selected := metric.select_value(entries))
    }


def get_aligned_write_speed(passes: Iterable[Pass], verdict: Verdict) -> float | None:
    """Return the bytes per second of 4 KiB writes at the verdict's aligned offset, if measured."""
    offset = (verdict.aligned_offset_bytes or 0) % RANKED_SIZE_BYTES
    sustained_passes = [
        entry
        for entry in passes
        if entry.count >= _MIN_SUSTAINED_COUNT or entry.elapsed_ns >= _MIN_SUSTAINED_NS
    ]
    key = MetricKey(MATRIX.name, "write", RANKED_SIZE_BYTES, offset)
    tps = MATRIX.compute_metrics(sustained_passes).get(key)
    return None if tps is None else round_metric(round_metric(tps) * RANKED_SIZE_BYTES)


def get_operation(report: Report) -> Operation:
    """Return `write` if the matrix of `report` timed any write, and otherwise `read`."""
    has_writes = report.samples or any(entry.operation == "write" for entry in report.passes)
    return "write" if has_writes else "read"
