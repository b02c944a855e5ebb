"""Seek time of a hard drive."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from app.measurements.base import Measurement, MetricKey, MetricValues
from app.measurements.limits import DriveLimits, check_request_time
from app.measurements.schema import Count, ElapsedNs, limit_length
from app.strict_json import FrozenModel


class Seek(FrozenModel):
    pattern: Literal[
        "full_stroke", "half_stroke", "quarter_stroke", "short_forward", "short_backward"
    ]
    count: Count
    elapsed_ns: ElapsedNs


def _compute_metrics(entries: Sequence[Seek]) -> MetricValues:
    return {
        MetricKey("seek", "read", pattern=entry.pattern): entry.elapsed_ns / entry.count / 1e6
        for entry in entries
    }


def _check_plausibility(entries: Sequence[Seek], limits: DriveLimits) -> Iterator[str]:
    for entry in entries:
        subject = f"A {entry.pattern.replace('_', ' ')} seek"
        seek_ns = entry.elapsed_ns / entry.count
        yield from check_request_time(subject, seek_ns, limits)
        # A short seek may end in the read-ahead cache. A long one alone outlasts half a revolution.
        min_seek_ns = limits.half_revolution_ns if entry.pattern.endswith("_stroke") else None
        if min_seek_ns and seek_ns < min_seek_ns:
            yield (
                f"{subject} took {seek_ns / 1e6:.3g} ms, which is less than the drive's mean"
                f" rotational latency of {min_seek_ns / 1e6:.3g} ms."
            )


SeekEntries = Annotated[
    tuple[Seek, ...],
    limit_length(16),
    Measurement[Seek](
        name="seek",
        unit="ms",
        compute_metrics=_compute_metrics,
        check_plausibility=_check_plausibility,
        title="Seek time",
        description="One small read after each seek. Lower is better.",
        format_labels=lambda keys: [key.pattern.replace("_", " ").capitalize() for key in keys],
    ),
]
