"""The workloads of `truesector bench`: one request size and pattern at a fixed queue depth."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from app.measurements.base import Measurement, MetricValue, StandardMetric, format_size
from app.measurements.limits import DriveLimits, check_latency, check_speed
from app.measurements.schema import Batch, Caveats, Latency, SparseModel, limit_length

type _Parameters = tuple[str, str, int | None, int | None]

WorkloadOperation = Literal["read", "write", "sync_write"]
Pattern = Literal["sequential", "random"]

_MIB = 2**20
# Below either limit, a rate depends more on the first and last request than on the drive.
_MIN_ELAPSED_NS = 50_000_000
_MIN_REQUEST_COUNT = 16
# A random read of up to this size is mostly a seek and rotational latency.
_MAX_SEEK_BOUND_BYTES = 64 * 1024
# The standard workloads, which are those of CrystalDiskMark and KDiskMark, plus a log write.
# Each key is an operation, a pattern, a request size and a queue depth.
_NAME_AND_LABEL_BY_WORKLOAD: dict[_Parameters, tuple[str, str]] = {
    ("read", "sequential", _MIB, 8): ("sequential_read_bytes_per_second", "Sequential read"),
    ("write", "sequential", _MIB, 8): ("sequential_write_bytes_per_second", "Sequential write"),
    ("read", "random", 4096, 1): ("random_read_iops_qd1", "Random read QD1"),
    ("read", "random", 4096, 32): ("random_read_iops_qd32", "Random read QD32"),
    ("write", "random", 4096, 1): ("random_write_iops_qd1", "Random write QD1"),
    ("write", "random", 4096, 32): ("random_write_iops_qd32", "Random write QD32"),
    ("sync_write", "sequential", 4096, 1): ("sync_write_iops", "Sync write"),
}


class Workload(Batch, SparseModel):
    """`count` requests, of which `queue_depth` were in flight at a time."""

    operation: WorkloadOperation
    pattern: Pattern
    queue_depth: Annotated[int, Field(strict=True, ge=1, le=2**16)]
    latency_ns: Latency | None = None
    caveats: Caveats = ()


def find_metric_name(parameters: _Parameters) -> str | None:
    """Return the name of the standard metric with exactly these workload `parameters`, if any."""
    name, _ = _NAME_AND_LABEL_BY_WORKLOAD.get(parameters, (None, None))
    return name


def _define_metric(parameters: _Parameters) -> StandardMetric[Workload]:
    name, label = _NAME_AND_LABEL_BY_WORKLOAD[parameters]
    is_throughput = name.endswith("_bytes_per_second")

    def select_value(workloads: Sequence[Workload]) -> MetricValue | None:
        for entry in workloads:
            if (entry.operation, entry.pattern, entry.size, entry.queue_depth) == parameters:
                is_short = entry.elapsed_ns < _MIN_ELAPSED_NS or entry.count < _MIN_REQUEST_COUNT
                value = entry.bytes_per_second if is_throughput else entry.tps
                return MetricValue(value, entry.caveats + (("too_short",) if is_short else ()))
        return None

    return StandardMetric(
        name=name,
        label=label,
        unit="B/s" if is_throughput else "IOPS",
        description=f"{describe_workload(*parameters)}.",
        select_value=select_value,
        is_burst_on_ssd=parameters[0] == "write",
    )


def describe_workload(
    operation: str, pattern: str, size: int | None, queue_depth: int | None
) -> str:
    """Return a phrase such as `Random 4 KiB reads, queue depth 32`. None is omitted."""
    requests = {"read": "reads", "write": "writes", "sync_write": "synchronous writes"}[operation]
    phrase = " ".join(filter(None, [pattern, format_size(size) if size else "", requests]))
    phrase = phrase[0].upper() + phrase[1:]
    return f"{phrase}, queue depth {queue_depth}" if queue_depth else phrase


def _check_plausibility(workloads: Sequence[Workload], limits: DriveLimits) -> Iterator[str]:
    for workload in workloads:
        depth = workload.queue_depth
        yield from check_speed([workload], limits, depth)
        yield from check_latency(workload, workload.latency_ns, depth)
        # A caveat already excludes the value, and explains how it was read without seeking.
        if (
            limits.half_revolution_ns
            and (workload.operation, workload.pattern) == ("read", "random")
            and workload.size <= _MAX_SEEK_BOUND_BYTES
            and not workload.caveats
        ):
            # Reordering a queue shortens the wait. The factor 2 allows for cache hits.
            max_iops = 2 * math.sqrt(depth) * 1e9 / limits.half_revolution_ns
            if workload.tps > max_iops:
                yield (
                    f"{workload.tps:,.0f} random reads a second at queue depth {depth} exceeds the"
                    f" {max_iops:,.0f} that the drive's rotation rate allows."
                )


WorkloadEntries = Annotated[
    tuple[Workload, ...],
    limit_length(32),
    Measurement[Workload](
        name="workloads",
        unit="B/s",
        standard_metrics=tuple(map(_define_metric, _NAME_AND_LABEL_BY_WORKLOAD)),
        check_plausibility=_check_plausibility,
        title="Workloads",
        description="Direct I/O at a fixed queue depth.",
    ),
]
