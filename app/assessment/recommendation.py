"""Builds the public answer, with its recommended ashift, from a sector size result."""

from collections.abc import Sequence

from app.assessment.answers import Answer, Confidence, SectorFormat
from app.assessment.sector_sizes import (
    SectorSizeResult,
    get_measured_bytes,
    get_reported_bytes,
    group_reports_by_is_large,
    has_unsupported_sectors,
    is_large_sector,
    reports_large_sectors,
)
from app.evidence.counts import MeasuredCount, ReportedCount
from app.evidence.quirk_tables import QuirkEntry
from app.evidence.support import (
    count_drives,
    count_independent_sources,
    get_most_common,
    get_network_mask,
    group_by,
    is_established,
    is_established_by_review,
)
from app.reports.identity import is_supported_sector_size

# A replacement drive will need 4096-byte writes, even if this one does not.
MIN_ASHIFT = 12
MAX_UNCONFIRMED_ASHIFT = 13
_MAX_ZFS_ASHIFT = 16


def find_misreports(result: SectorSizeResult, is_solid_state: bool) -> Sequence[ReportedCount]:
    """Return the reports of 512-byte sectors from the Advanced Format variants of a hard drive."""
    return [
        count
        for variant_result in result.variant_results or [result]
        if variant_result.advanced_format and not is_solid_state
        for count in group_reports_by_is_large(variant_result.reported)[False]
    ]


def build_answer(
    result: SectorSizeResult, is_solid_state: bool, quirk_entries: Sequence[QuirkEntry]
) -> Answer:
    misreported = find_misreports(result, is_solid_state)
    reports = list(filter(get_reported_bytes, result.reported))
    advanced_format = result.advanced_format
    misreports: bool | None = bool(misreported)
    # A report of 512 from a variant of unknown sector size may or may not be a misreport.
    is_accurate = reports and all(map(reports_large_sectors, reports))
    if not (is_solid_state or misreported or advanced_format is False):
        misreports = False if advanced_format and is_accurate else None
    logical_bytes = get_most_common(
        [*reports, *filter(has_unsupported_sectors, result.reported)],
        lambda count: count.identity.logical_sector_bytes,
    )
    write_unit_bytes = get_most_common(
        result.measured,
        lambda count: (
            count.unit_bytes if is_solid_state or is_large_sector(count.unit_bytes) else None
        ),
    )
    supporters = _get_supporting_measurements(result, is_solid_state, write_unit_bytes)
    has_published_supporter = any(not count.network_mask for count in supporters)
    confidence: Confidence = "unconfirmed" if supporters else "unmeasured"
    openzfs_sizes = [entry.sector_bytes for entry in quirk_entries if entry.table_name == "openzfs"]
    return Answer(
        advanced_format=advanced_format,
        misreports=misreports,
        physical_sector_bytes=result.size_bytes,
        logical_sector_bytes=logical_bytes,
        sector_format=get_sector_format(advanced_format, logical_bytes),
        basis=result.basis,
        confidence="established" if is_established(supporters) else confidence,
        unknown_reason=result.unknown_reason,
        recommended_ashift=_recommend_ashift(result, reports, write_unit_bytes, supporters),
        openzfs_ashift=compute_ashift(max(openzfs_sizes)) if openzfs_sizes else None,
        write_unit_bytes=write_unit_bytes,
        measured_drive_count=count_drives(result.measured),
        submitter_count=get_network_mask(supporters).bit_count() + has_published_supporter,
        reporting_drive_count=count_drives(reports),
        misreporting_drive_count=count_drives(misreported),
        disputed=False,
        drive_count=count_drives(result.reported) or count_drives(result.measured),
    )


def _get_supporting_measurements(
    result: SectorSizeResult, is_solid_state: bool, write_unit_bytes: int | None
) -> Sequence[MeasuredCount]:
    if is_solid_state:
        return [count for count in result.measured if count.unit_bytes == write_unit_bytes]
    if result.size_bytes is None:
        return []
    return [
        count for count in result.measured if get_measured_bytes(count, False) == result.size_bytes
    ]


def get_sector_format(
    advanced_format: bool | None, logical_bytes: int | None
) -> SectorFormat | None:
    if advanced_format is None or not is_supported_sector_size(logical_bytes or 512):
        return None
    if not advanced_format:
        return "512n"
    return "4Kn" if is_large_sector(logical_bytes) else "512e"


def compute_ashift(size_bytes: int) -> int:
    return size_bytes.bit_length() - 1


def compute_unconfirmed_ashift(size_bytes: int) -> int:
    """Return the ashift to recommend for `size_bytes`, if no review has established that size."""
    return min(max(compute_ashift(size_bytes), MIN_ASHIFT), MAX_UNCONFIRMED_ASHIFT)


def _recommend_ashift(
    result: SectorSizeResult,
    reports: Sequence[ReportedCount],
    write_unit_bytes: int | None,
    supporters: Sequence[MeasuredCount],
) -> int:
    """Return the ashift for the largest supported size, capped unless a review established it."""
    reports_by_size = group_by(reports, get_reported_bytes)
    # A single source that other drives contradict applies to its own firmware version only.
    reported_sizes = [
        size_bytes
        for size_bytes, counts in reports_by_size.items()
        if len(reports_by_size) == 1 or count_independent_sources(counts) > 1
    ]
    max_bytes = max([result.size_bytes or 0, write_unit_bytes or 0, *reported_sizes])
    ashift = compute_unconfirmed_ashift(max_bytes)
    if write_unit_bytes and is_established_by_review(supporters):
        return max(ashift, min(compute_ashift(write_unit_bytes), _MAX_ZFS_ASHIFT))
    return ashift
