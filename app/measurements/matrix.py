"""The pass matrix: scattered requests of each size at each offset.

Its entries are a report's top-level `passes`. The verdict also uses `samples`, which yield no
metrics: the closing flush takes most of a short batch's time, so its rate is not a throughput.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Self

from pydantic import model_validator

from app.measurements.base import (
    Measurement,
    MetricKey,
    MetricValues,
    format_size,
)
from app.measurements.limits import DriveLimits, check_latency, check_speed
from app.measurements.schema import Batch, Latency, OffsetBytes, Operation, RequestBytes, UInt16

MAX_PASSES = 512
MAX_SAMPLES = 4096
# The request size whose aligned write speed is ranked.
RANKED_SIZE_BYTES = 4096
SPEED_KEY = MetricKey("speed", "write", RANKED_SIZE_BYTES)
SLOWDOWN_KEY = MetricKey("slowdown", "write")


class Pass(Batch):
    operation: Operation
    offset: OffsetBytes
    step: RequestBytes
    latency_ns: Latency | None = None

    @model_validator(mode="after")
    def _check_no_overlap(self) -> Self:
        if self.step < self.size:
            raise ValueError("step is smaller than size")
        return self


class Sample(Batch):
    """One flushed batch of writes. Batches with the same `round` ran consecutively."""

    round: UInt16
    step: RequestBytes | None = None
    offset: OffsetBytes


def _compute_metrics(passes: Sequence[Pass]) -> MetricValues:
    """Return requests per second for each operation, size and offset."""
    request_counts: Counter[MetricKey] = Counter()
    elapsed_ns: Counter[MetricKey] = Counter()
    for batch in passes:
        key = MetricKey("matrix", batch.operation, batch.size, batch.offset)
        request_counts[key] += batch.count
        elapsed_ns[key] += batch.elapsed_ns
    return {key: count * 1e9 / elapsed_ns[key] for key, count in request_counts.items()}


def _check_plausibility(passes: Sequence[Pass], limits: DriveLimits) -> Iterator[str]:
    yield from check_speed(passes, limits)
    for entry in passes:
        yield from check_latency(entry, entry.latency_ns)


MATRIX = Measurement[Pass](
    name="matrix",
    unit="tps",
    compute_metrics=_compute_metrics,
    check_plausibility=_check_plausibility,
    title="{operation}s by size and offset",
    description="Scattered requests of each size, at each offset. Higher is better.",
    format_labels=lambda keys: [f"{format_size(key.size)} at {key.offset}" for key in keys],
)
