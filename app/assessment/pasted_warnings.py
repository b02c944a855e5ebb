"""Warnings about how a pasted drive is attached, partitioned and used in a pool."""

from collections.abc import Iterator
from typing import NamedTuple

from app.assessment.documents import DriveDocument
from app.assessment.formatting import format_list
from app.assessment.recommendation import MIN_ASHIFT, compute_ashift
from app.assessment.warnings import DriveWarning
from app.importers import ImportedReport
from app.measurements.schema import SECTOR_BYTES
from app.reports.identity import ADVANCED_FORMAT_BYTES, is_supported_sector_size

_TRY_SAT = "smartctl -i -d sat shows the drive's own sizes."


class _WriteUnit(NamedTuple):
    size_bytes: int
    # A noun phrase for the unit, and what happens to a write that covers part of one.
    description: str
    effect: str


def generate_system_warnings(
    report: ImportedReport, drive: DriveDocument | None
) -> Iterator[DriveWarning]:
    """Yield the warnings about the bridge, partitions and vdev in `report`."""
    yield from _generate_bridge_warnings(report, drive)
    if report.transport == "virtual":
        return
    unit = _determine_write_unit(report, drive)
    if partitions := _list_misaligned_partitions(report, unit.size_bytes):
        subject = "Partition {} is" if len(partitions) == 1 else "Partitions {} are"
        yield DriveWarning(
            "misaligned_partition",
            f"{subject.format(format_list(partitions))} not aligned to {unit.description}. Each"
            f" small write {unit.effect}. Back up the data, and repartition at multiples of 1 MiB.",
        )
    # The recommendation is capped, and a pool that follows it must not get a warning.
    recommended_ashift = drive.recommended_ashift if drive else MIN_ASHIFT
    min_ashift = min(compute_ashift(unit.size_bytes), recommended_ashift)
    if report.ashift and report.ashift < min_ashift:
        yield DriveWarning(
            "ashift_too_small",
            f"ashift={report.ashift} is too small for {unit.description}. Each small write"
            f" {unit.effect}. A vdev keeps its ashift: create a new pool with ashift={min_ashift},"
            " and copy the data with zfs send.",
        )


def _determine_write_unit(report: ImportedReport, drive: DriveDocument | None) -> _WriteUnit:
    size_bytes = (drive.physical_sector_bytes if drive else None) or 0
    if report.rotation_rpm == 0 or (drive and drive.facts.media_type == "ssd"):
        size_bytes = max(size_bytes, ADVANCED_FORMAT_BYTES)
        noun, effect = "flash pages", "is slower and wears it more"
    else:
        # A pasted size of 512 bytes may be a misreport, and so determines nothing.
        if not size_bytes and (report.physical_sector_bytes or 0) >= ADVANCED_FORMAT_BYTES:
            size_bytes = ADVANCED_FORMAT_BYTES
        noun, effect = "physical sectors", "needs a read first, and is slow"
    if is_supported_sector_size(size_bytes):
        return _WriteUnit(size_bytes, f"the drive's {size_bytes}-byte {noun}", effect)
    return _WriteUnit(
        ADVANCED_FORMAT_BYTES,
        "4096-byte physical sectors, which this drive may have whatever it reports",
        "would need a read first, and be slow",
    )


def _list_misaligned_partitions(report: ImportedReport, unit_bytes: int) -> list[str]:
    """Return the number and start sector of each partition that starts inside a write unit."""
    sector_bytes = report.presented_sector_bytes or report.logical_sector_bytes or SECTOR_BYTES
    return [
        f"{partition.number} (sector {partition.start_bytes // sector_bytes})"
        for partition in report.partitions
        if partition.start_bytes is not None
        and (partition.start_bytes - (report.alignment_offset_bytes or 0)) % unit_bytes
    ]


def _generate_bridge_warnings(
    report: ImportedReport, drive: DriveDocument | None
) -> Iterator[DriveWarning]:
    presented_bytes, own_bytes = report.presented_sector_bytes, report.logical_sector_bytes
    if presented_bytes in (None, own_bytes):
        if report.is_from_drive or not (drive or report.bridged):
            return
        presented_bytes, own_bytes = own_bytes, drive.logical_sector_bytes if drive else None
    if presented_bytes and own_bytes and presented_bytes != own_bytes:
        subject = "A USB bridge presents" if report.bridged else "A USB bridge probably presents"
        message = (
            f"{subject} {presented_bytes}-byte sectors, but the drive has {own_bytes}-byte logical"
            " sectors. A partition table written through it is unreadable over SATA or in"
            f" another enclosure: do not reformat if it looks empty there. {_TRY_SAT}"
        )
    elif report.bridged and own_bytes is None and presented_bytes == ADVANCED_FORMAT_BYTES:
        message = (
            "A USB bridge presents 4096-byte sectors. Most drives inside have 512-byte logical"
            " sectors, and a partition table written through the bridge is then unreadable over"
            f" SATA. {_TRY_SAT}"
        )
    else:
        return
    yield DriveWarning("bridge_sector_size", message)
