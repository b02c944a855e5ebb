"""Sentences on what pasted output shows by itself, whether or not it names a known model."""

from collections.abc import Iterator

from app.assessment.commands import get_reformat_size
from app.assessment.documents import DriveDocument
from app.assessment.pasted_drive import get_stated_physical_bytes
from app.assessment.recommendation import (
    compute_ashift,
    compute_unconfirmed_ashift,
    get_sector_format,
)
from app.assessment.warnings import DriveWarning
from app.importers import ImportedReport
from app.importers.exclusions import get_exclusion_reason
from app.measurements.workloads import Workload
from app.reports.identity import ADVANCED_FORMAT_BYTES, is_supported_sector_size

_MIN_STREAMING_REQUEST_BYTES = 128 * 1024
# The range of sequential reads, in bytes a second, at which each link is saturated. A hard drive
# reaches the SATA ranges on its own, so those are stated only for an SSD.
_USB_2_RANGE = 25e6, 45e6
_SSD_RANGE_BY_LINK = {"SATA 1.5 Gb/s": (115e6, 145e6), "SATA 3 Gb/s": (230e6, 290e6)}


def summarize_report(
    report: ImportedReport, drive: DriveDocument | None, warnings: tuple[DriveWarning, ...]
) -> str | None:
    """Return what `report` shows beyond the answer for `drive`, or None if there is nothing."""
    codes = {warning.code for warning in warnings}
    is_other_device = report.model and not drive and (report.bridged or not report.has_drive_model)
    sentences = [
        *([get_exclusion_reason(report)] if is_other_device else ()),
        *(() if drive or report.device_type != "disk" else _describe_sector_sizes(report)),
        *(_describe_host_size(report, drive) if drive else ()),
        *_describe_formats(report, drive),
        *(() if "misaligned_partition" in codes else _describe_partitions(report)),
        *(() if "ashift_too_small" in codes else _describe_ashift(report)),
        *_describe_speed(report, drive),
    ]
    return " ".join(sentences) or None


def _describe_sector_sizes(report: ImportedReport) -> Iterator[str]:
    logical_bytes, physical_bytes = report.logical_sector_bytes, get_stated_physical_bytes(report)
    if logical_bytes is None:
        return
    subject = "The bridge presents" if report.bridged else "It shows"
    if not is_supported_sector_size(logical_bytes):
        size_bytes = get_reformat_size(logical_bytes)
        yield (
            f"{subject} {logical_bytes}-byte sectors. sg_format --format --size={size_bytes}"
            " reformats a SAS drive, and erases everything on it."
        )
        return
    sizes = f"{logical_bytes}-byte logical"
    if physical_bytes:
        sizes += f" and {physical_bytes}-byte physical"
    if max(logical_bytes, physical_bytes) >= ADVANCED_FORMAT_BYTES:
        yield f"{subject} {sizes} sectors ({get_sector_format(True, logical_bytes)})."
    elif report.rotation_rpm == 0 or report.transport == "virtual":
        yield f"{subject} {sizes} sectors."
    else:
        yield f"{subject} {sizes} sectors, which does not rule out 4096-byte physical sectors."
    if report.zoned != "host_managed":
        ashift = max(compute_ashift(logical_bytes), compute_unconfirmed_ashift(physical_bytes))
        yield f"ashift={ashift} and partitions at multiples of 1 MiB suit it."


def _describe_host_size(report: ImportedReport, drive: DriveDocument) -> Iterator[str]:
    """Explain a physical size from a kernel or an adapter that differs from a hard drive's."""
    size_bytes = get_stated_physical_bytes(report)
    if report.is_from_drive or drive.facts.media_type == "ssd" or not size_bytes:
        return
    if drive.physical_sector_bytes not in (None, size_bytes):
        yield (
            f"The system shows {size_bytes}-byte physical sectors, which can come from the drive,"
            " an adapter or a quirk table. smartctl -i shows what the drive itself reports."
        )


def _describe_formats(report: ImportedReport, drive: DriveDocument | None) -> Iterator[str]:
    offers_4k = drive.facts.offers_4k if drive else report.offers_4k
    if (drive or report).logical_sector_bytes == 512 and offers_4k is not None:
        if offers_4k:
            yield "It can be switched to 4096-byte logical sectors, which erases it."
        elif len(report.lba_formats) == 1:
            yield "It offers no other format."
        else:
            yield "It offers no 4096-byte format."


def _describe_partitions(report: ImportedReport) -> Iterator[str]:
    starts = [partition.start_bytes for partition in report.partitions]
    if None in starts:
        yield (
            "The starts of its partitions are rounded, so their alignment is unknown. Paste"
            " fdisk -l -u=sectors, or parted's unit s print."
        )
    elif starts and report.transport != "virtual":
        yield "No partition that holds data is misaligned."


def _describe_ashift(report: ImportedReport) -> Iterator[str]:
    if report.ashift and report.transport != "virtual":
        yield f"Its vdev has ashift={report.ashift}, which is large enough."


def find_streaming_read(report: ImportedReport) -> Workload | None:
    """Return the fastest sequential read in large requests that no cache served."""
    reads = (
        workload
        for workload in report.workloads
        if (workload.operation, workload.pattern) == ("read", "sequential")
        and workload.size >= _MIN_STREAMING_REQUEST_BYTES
        and not workload.caveats
    )
    return max(reads, key=lambda workload: workload.bytes_per_second, default=None)


def _describe_speed(report: ImportedReport, drive: DriveDocument | None) -> Iterator[str]:
    if (workload := find_streaming_read(report)) is None:
        return
    rate = workload.bytes_per_second
    sentence = f"Its sequential read is {rate / 1e6:,.0f} MB/s ({rate / 2**20:,.0f} MiB/s)"
    range_by_link = {"USB 2": _USB_2_RANGE} if report.transport in ("usb", "unknown") else {}
    if drive and drive.facts.media_type == "ssd" and drive.facts.interface == "sata":
        range_by_link |= _SSD_RANGE_BY_LINK
    link = next((link for link, (low, high) in range_by_link.items() if low <= rate <= high), None)
    yield f"{sentence}, typical of {link}: check the port and cable." if link else f"{sentence}."
