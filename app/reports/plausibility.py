"""Detects runs that cannot have come from the drive that they name."""

from collections.abc import Iterator
from dataclasses import replace

from app.measurements.limits import DriveLimits, check_speed
from app.measurements.matrix import MATRIX, Pass, Sample
from app.measurements.registry import iter_entries
from app.naming import parse_name
from app.reports.report import Drive, Report, Transport

# The range of hard drives' rotation rates. The maximum also stands for an unreported one.
_MIN_RPM, _MAX_RPM = 3600, 15_030

_HARD_DRIVE_LIMITS = DriveLimits("a hard drive", 650e6, 60e3, 60e3)
_DEFAULT_LIMITS = DriveLimits("a drive", 32e9, 500e3, 8e6)
_LIMITS_BY_TRANSPORT: dict[Transport, DriveLimits] = {
    "sata": DriveLimits("a SATA drive", 650e6, 120e3, 160e3),
    "sas": DriveLimits("a SAS drive", 5e9, 250e3, 1.2e6),
    "usb": DriveLimits("a USB drive", 10e9, 250e3, 1.2e6),
    "mmc": DriveLimits("a memory card", 4e9, 120e3, 400e3),
}


def find_quarantine_reason(report: Report) -> str | None:
    """Return a sentence about the first implausible timing in `report`, or None."""
    return next(_run_checks(report), None)


def _run_checks(report: Report) -> Iterator[str]:
    limits = _get_limits(report.drive)
    for measurement, entries in [(MATRIX, report.passes), *iter_entries(report.tests)]:
        yield from measurement.check_plausibility(entries, limits)
    yield from check_speed(report.samples, limits)
    sector_bytes = report.drive.logical_sector_bytes
    batches: tuple[Pass | Sample, ...] = (*report.passes, *report.samples)
    for batch in batches:
        if batch.size % sector_bytes or batch.offset % sector_bytes:
            yield (
                f"A drive with {sector_bytes}-byte logical sectors cannot transfer"
                f" {batch.size} bytes at offset {batch.offset}."
            )
    if report.method == "exact" and limits.capacity_bytes:
        for entry in report.passes:
            if entry.count * entry.step > limits.capacity_bytes:
                yield (
                    f"The pass of {entry.size} bytes at offset {entry.offset} spans more than"
                    " the drive's capacity."
                )


def _get_limits(drive: Drive) -> DriveLimits:
    limits = _LIMITS_BY_TRANSPORT.get(drive.transport, _DEFAULT_LIMITS)
    # Many hard drives report no rotation rate, and a bridge hides it, so check the name too.
    if drive.rotation_rpm or parse_name(drive.model or "").media_type == "hdd":
        rpm = drive.rotation_rpm or 0
        revolution_ns = 60e9 / (rpm if _MIN_RPM <= rpm <= _MAX_RPM else _MAX_RPM)
        limits = replace(_HARD_DRIVE_LIMITS, half_revolution_ns=revolution_ns / 2)
    return replace(limits, capacity_bytes=drive.capacity_bytes)
