"""Latency of writes that are each followed by a cache flush."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from app.measurements.base import (
    Measurement,
    MetricKey,
    MetricValues,
)
from app.measurements.limits import DriveLimits, check_latency, check_speed
from app.measurements.schema import Batch, Latency, limit_length


class SyncWrite(Batch):
    latency_ns: Latency | None = None


def _compute_metrics(entries: Sequence[SyncWrite]) -> MetricValues:
    return {MetricKey("sync_write", "write", entry.size): 1e3 / entry.tps for entry in entries}


def _check_plausibility(entries: Sequence[SyncWrite], limits: DriveLimits) -> Iterator[str]:
    yield from check_speed(entries, limits)
    for entry in entries:
        yield from check_latency(entry, entry.latency_ns)


SyncWriteEntries = Annotated[
    tuple[SyncWrite, ...],
    limit_length(16),
    Measurement[SyncWrite](
        name="sync_write",
        unit="ms",
        compute_metrics=_compute_metrics,
        check_plausibility=_check_plausibility,
        title="Sync write latency",
        description="A write and a cache flush, as in a database or ZFS log. Lower is better.",
    ),
]
