"""Sequential reads at intervals across a hard drive's surface."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from statistics import harmonic_mean
from typing import Annotated

from app.measurements.base import Curve, Measurement
from app.measurements.limits import DriveLimits, check_speed
from app.measurements.schema import Batch, Caveats, DriveBytes, SparseModel, limit_length


class Zone(Batch, SparseModel):
    """`count` consecutive reads, starting at `offset_bytes` of the drive."""

    offset_bytes: DriveBytes
    caveats: Caveats = ()


def estimate_surface_read_seconds(zones: Sequence[Zone], capacity_bytes: int) -> float:
    """Return the time to read `capacity_bytes`, taking `zones` as evenly spaced samples."""
    return capacity_bytes / harmonic_mean([zone.bytes_per_second for zone in zones])


def _compute_curve(zones: Sequence[Zone]) -> Curve:
    ordered = sorted(zones, key=attrgetter("offset_bytes"))
    return Curve("Offset, GB", [(z.offset_bytes / 1e9, z.bytes_per_second) for z in ordered])


def _check_plausibility(zones: Sequence[Zone], limits: DriveLimits) -> Iterator[str]:
    yield from check_speed(zones, limits)
    for zone in zones:
        end_bytes = zone.offset_bytes + zone.size * zone.count
        if limits.capacity_bytes and end_bytes > limits.capacity_bytes:
            yield f"The zone at offset {zone.offset_bytes} ends beyond the drive's capacity."


ZONES = Measurement[Zone](
    name="zones",
    unit="B/s",
    check_plausibility=_check_plausibility,
    title="Read speed across the surface",
    description="Outer tracks come first, and are the fastest. A dip may be a damaged area.",
    compute_curve=_compute_curve,
)
ZoneEntries = Annotated[tuple[Zone, ...], limit_length(128), ZONES]
