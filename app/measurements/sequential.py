"""Sequential throughput."""

from collections.abc import Sequence
from typing import Annotated

from app.measurements.base import Measurement, MetricKey, MetricValues, format_size
from app.measurements.limits import check_speed
from app.measurements.schema import Batch, Operation, limit_length


class Sequential(Batch):
    operation: Operation


def _compute_metrics(entries: Sequence[Sequential]) -> MetricValues:
    return {
        MetricKey("sequential", entry.operation, entry.size): entry.bytes_per_second
        for entry in entries
    }


def _format_labels(keys: Sequence[MetricKey]) -> list[str]:
    return [f"{key.operation.capitalize()}, {format_size(key.size)}" for key in keys]


SequentialEntries = Annotated[
    tuple[Sequential, ...],
    limit_length(16),
    Measurement[Sequential](
        name="sequential",
        unit="B/s",
        compute_metrics=_compute_metrics,
        check_plausibility=check_speed,
        title="Sequential throughput",
        description="Large blocks at consecutive offsets. Higher is better.",
        format_labels=_format_labels,
    ),
]
