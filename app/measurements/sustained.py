"""Throughput of scattered writes over time. Each entry is one interval."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Annotated

from app.measurements.base import (
    Curve,
    Measurement,
    MetricKey,
    MetricValues,
    format_size,
)
from app.measurements.limits import check_speed
from app.measurements.schema import GIB, Batch, limit_length


def _pair_with_total_bytes(intervals: Sequence[Batch]) -> Iterator[tuple[Batch, int]]:
    """Pair each interval with the number of bytes written by its end."""
    totals = accumulate(interval.size * interval.count for interval in intervals)
    return zip(intervals, totals, strict=True)


def _compute_metrics(intervals: Sequence[Batch]) -> MetricValues:
    """Return the throughput in power-of-two buckets of the total bytes written.

    Runs choose their own interval lengths, so only these buckets are comparable between runs.
    """
    bucket_bytes: Counter[MetricKey] = Counter()
    elapsed_ns: Counter[MetricKey] = Counter()
    for interval, total_bytes in _pair_with_total_bytes(intervals):
        key = MetricKey("sustained", "write", 1 << (total_bytes - 1).bit_length())
        bucket_bytes[key] += interval.size * interval.count
        elapsed_ns[key] += interval.elapsed_ns
    return {key: size_bytes * 1e9 / elapsed_ns[key] for key, size_bytes in bucket_bytes.items()}


def _format_labels(keys: Sequence[MetricKey]) -> list[str]:
    # A run may end before its last bucket does, so label each bucket with its lower bound.
    return ["At first", *(f"After {format_size(key.size // 2)}" for key in keys[1:])]


def _compute_curve(intervals: Sequence[Batch]) -> Curve:
    pairs = _pair_with_total_bytes(intervals)
    return Curve("GiB written", [(total / GIB, batch.bytes_per_second) for batch, total in pairs])


SustainedEntries = Annotated[
    tuple[Batch, ...],
    limit_length(512),
    Measurement[Batch](
        name="sustained",
        unit="B/s",
        compute_metrics=_compute_metrics,
        check_plausibility=check_speed,
        title="Sustained scattered writes",
        description="An SMR drive’s throughput collapses when its cache fills.",
        format_labels=_format_labels,
        compute_curve=_compute_curve,
    ),
]
