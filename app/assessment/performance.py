"""A model's speed of aligned 4 KiB writes, and its slowdown of misaligned ones."""

from collections.abc import Iterable

from app.assessment.documents import PerformanceSummary
from app.measurements.matrix import SLOWDOWN_KEY, SPEED_KEY
from app.measurements.series import Series


def summarize_performance(
    method_series: Iterable[Series], write_unit_bytes: int | None
) -> PerformanceSummary:
    """Return the medians of the series that has the most submitters."""
    candidates = [series for series in method_series if series.metric_summaries]
    if not candidates:
        return PerformanceSummary()
    # A probe measures no speed, so it never displaces a full matrix, whatever its run count.
    selected = max(
        candidates,
        key=lambda series: (
            series.get_metric(SPEED_KEY) is not None,
            series.submitter_count,
            series.run_count,
        ),
    )
    speed = selected.get_metric(SPEED_KEY)
    slowdown = selected.get_metric(SLOWDOWN_KEY) if write_unit_bytes else None
    return PerformanceSummary(
        selected.method,
        speed.median if speed else None,
        speed.included_run_count if speed else 0,
        slowdown.median if slowdown else None,
        slowdown.included_run_count if slowdown else 0,
    )
