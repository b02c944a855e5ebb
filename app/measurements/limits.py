"""Physical limits of drives, and the checks that several measurements share.

Each check yields one sentence for each violation. The limits are those of the media and
interfaces, plus a margin: a fast drive must never be quarantined, while a RAM disk or a cached
file exceeds them by far.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from app.measurements.schema import Batch, Latency

# A batch and its requests are timed by separate clock readings.
_TIMING_TOLERANCE = 1.1


@dataclass(frozen=True, slots=True)
class DriveLimits:
    """What the drive of one report can do at most."""

    drive_class: str
    bytes_per_second: float
    # At queue depth 1.
    requests_per_second: float
    # At any queue depth.
    queued_requests_per_second: float
    # The mean rotational latency. None for solid state.
    half_revolution_ns: float | None = None
    capacity_bytes: int | None = None


def check_speed(
    batches: Iterable[Batch], limits: DriveLimits, queue_depth: int = 1
) -> Iterator[str]:
    """Check the throughput and request rate of `batches`."""
    max_tps = min(limits.requests_per_second * queue_depth, limits.queued_requests_per_second)
    for batch in batches:
        if batch.tps > max_tps or batch.bytes_per_second > limits.bytes_per_second:
            yield (
                f"{batch.tps:,.0f} requests of {batch.size} bytes a second"
                f" ({batch.bytes_per_second / 1e6:,.0f} MB/s) at queue depth {queue_depth} is"
                f" faster than {limits.drive_class} can be. A cache or memory was probably timed."
            )


def check_request_time(subject: str, request_ns: float, limits: DriveLimits) -> Iterator[str]:
    """Check the time of one request, which `subject` names."""
    if request_ns < 1e9 / limits.requests_per_second:
        yield (
            f"{subject} took {request_ns / 1e3:.3g} µs, which is faster than"
            f" {limits.drive_class} can be. A cache or memory was probably timed."
        )


def check_latency(batch: Batch, latency: Latency | None, queue_depth: int = 1) -> Iterator[str]:
    """Check that the requests of `batch`, `queue_depth` at a time, fit in its elapsed time."""
    if latency is None:
        return
    # Every request took at least the minimum, and half of them at least the median.
    request_ns = (latency.min + latency.p50) / 2
    if queue_depth == 1:
        min_elapsed_ns = max(batch.count * request_ns, latency.max)
    else:
        # The first `queue_depth` requests may have been submitted before the timing started.
        min_elapsed_ns = (batch.count - queue_depth) * request_ns / queue_depth
    if min_elapsed_ns > batch.elapsed_ns * _TIMING_TOLERANCE:
        yield (
            f"A batch of {batch.count:,} requests of {batch.size} bytes took less time than its"
            " requests add up to."
        )
