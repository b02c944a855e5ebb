"""Latency of reads that cross a power-of-two boundary."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from app.measurements.base import Measurement, MetricKey, MetricValues
from app.measurements.limits import DriveLimits, check_request_time
from app.measurements.schema import Count, LatencyNs, RequestBytes, limit_length
from app.strict_json import FrozenModel


class Boundary(FrozenModel):
    boundary_bytes: RequestBytes
    count: Count
    before_ns: LatencyNs
    across_ns: LatencyNs
    after_ns: LatencyNs


def _compute_metrics(entries: Sequence[Boundary]) -> MetricValues:
    """Return how much longer a read across each boundary took than the two adjacent reads."""
    metrics = {}
    for entry in entries:
        extra_ns = entry.across_ns - (entry.before_ns + entry.after_ns) / 2
        metrics[MetricKey("boundary", "read", entry.boundary_bytes)] = max(extra_ns, 0) / 1e6
    return metrics


def _check_plausibility(entries: Sequence[Boundary], limits: DriveLimits) -> Iterator[str]:
    for entry in entries:
        subject = f"A read at the {entry.boundary_bytes}-byte boundary"
        request_ns = min(entry.before_ns, entry.across_ns, entry.after_ns)
        yield from check_request_time(subject, request_ns, limits)


BoundaryEntries = Annotated[
    tuple[Boundary, ...],
    limit_length(64),
    Measurement[Boundary](
        name="boundary",
        unit="ms",
        compute_metrics=_compute_metrics,
        check_plausibility=_check_plausibility,
        title="Read boundaries",
        description="Added latency of a read across each boundary."
        " A step marks an erase block or stripe.",
    ),
]
