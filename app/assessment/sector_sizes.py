"""The rules that determine a drive's physical sector size."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from app.assessment.answers import UnknownReason
from app.evidence.counts import Basis, EvidenceCount, MeasuredCount, ReportedCount
from app.evidence.support import (
    count_independent_sources,
    get_most_common,
    group_by,
    is_established_by_review,
)
from app.measurements.schema import SECTOR_BYTES
from app.reports.identity import (
    ADVANCED_FORMAT_BYTES,
    MAX_VALID_SECTOR_BYTES,
    is_supported_sector_size,
    is_valid_physical_size,
)


class SectorSizeResult(NamedTuple):
    """The sector size of a set of drives, and the counts that it is based on."""

    size_bytes: int | None
    basis: Basis | None
    unknown_reason: UnknownReason | None
    reported: Sequence[ReportedCount]
    measured: Sequence[MeasuredCount]
    # The result of each variant, if this one combines several.
    variant_results: Sequence[SectorSizeResult] = ()

    @property
    def advanced_format(self) -> bool | None:
        return None if self.size_bytes is None else is_large_sector(self.size_bytes)


def is_large_sector(size_bytes: int | None) -> bool:
    return size_bytes is not None and size_bytes >= ADVANCED_FORMAT_BYTES


def has_unsupported_sectors(count: EvidenceCount) -> bool:
    """Return whether `count.identity` is formatted with a size such as 520 bytes."""
    logical = count.identity.logical_sector_bytes or 0
    is_in_range = SECTOR_BYTES < logical < MAX_VALID_SECTOR_BYTES
    return is_in_range and not is_supported_sector_size(logical)


def get_reported_bytes(count: EvidenceCount) -> int | None:
    """Return the physical sector size that `count.identity` reports, or None if none is valid."""
    identity = count.identity
    logical, physical = identity.logical_sector_bytes, identity.physical_sector_bytes
    if logical is None or logical > MAX_VALID_SECTOR_BYTES or has_unsupported_sectors(count):
        return None
    if physical and physical >= logical and is_valid_physical_size(physical):
        return physical
    if identity.transport == "nvme":
        return logical
    # Without a physical size the drive was not queried, and 512 is only the kernel's default.
    return logical if identity.transport in ("sata", "sas") and is_large_sector(logical) else None


def reports_large_sectors(count: EvidenceCount) -> bool:
    return is_large_sector(get_reported_bytes(count))


def get_measured_bytes(count: MeasuredCount, is_solid_state: bool) -> int | None:
    """Return the size that a measurement supports: 512 for no penalty, None for no size."""
    if is_solid_state:
        return count.unit_bytes or SECTOR_BYTES
    if count.unit_bytes is not None:
        return count.unit_bytes if is_large_sector(count.unit_bytes) else None
    if count.source == "published":
        return SECTOR_BYTES
    # A cache can hide a penalty, and a jumper can misalign every offset that a run tried.
    is_proof = count.tried_every_offset and get_reported_bytes(count) == SECTOR_BYTES
    return SECTOR_BYTES if is_proof else None


def exclude_counts[Count: EvidenceCount](
    counts: Sequence[Count], excluded: Iterable[EvidenceCount]
) -> Sequence[Count]:
    excluded = set(excluded)
    return [count for count in counts if count not in excluded] if excluded else counts


def determine_sector_size(
    reported: Sequence[ReportedCount],
    measured: Sequence[MeasuredCount],
    is_solid_state: bool,
    hint_basis: Basis | None,
) -> SectorSizeResult:
    """Return the result for one variant. `hint_basis` is set if a hint suggests large sectors."""
    if confirmed_units := {count.unit_bytes for count in _select_confirmed(measured)}:
        measured = [count for count in measured if count.unit_bytes in confirmed_units]
    if is_solid_state:
        return determine_ssd_sector_size(reported, measured)
    return SectorSizeResult(
        *_determine_hdd_size(reported, measured, hint_basis), reported, measured
    )


def _select_confirmed[Count: EvidenceCount](counts: Iterable[Count]) -> list[Count]:
    return [count for count in counts if count.source == "confirmed"]


def _determine_hdd_size(
    reported: Sequence[ReportedCount], measured: Sequence[MeasuredCount], hint_basis: Basis | None
) -> tuple[int | None, Basis | None, UnknownReason | None]:
    if penalties := [count for count in measured if is_large_sector(count.unit_bytes)]:
        return get_most_common(penalties, lambda count: count.unit_bytes), "measured", None
    no_penalties = [count for count in measured if get_measured_bytes(count, False)]
    if _select_confirmed(no_penalties):
        return SECTOR_BYTES, "measured", None
    reports_by_is_large = group_reports_by_is_large(reported)
    large_reports, small_reports = reports_by_is_large[True], reports_by_is_large[False]
    if confirmed_reports := _select_confirmed(large_reports):
        return get_most_common(confirmed_reports, get_reported_bytes), "reported", None
    if large_reports:
        firmwares = {count.identity.firmware for count in large_reports}
        if count_independent_sources(large_reports) == 1 and any(
            count.identity.firmware not in firmwares for count in small_reports
        ):
            return None, "reported", "firmwares_differ"
        return get_most_common(large_reports, get_reported_bytes), "reported", None
    if hint_basis and not is_established_by_review(no_penalties):
        return None, hint_basis, "hinted"
    if no_penalties:
        return SECTOR_BYTES, "measured", None
    if small_reports:
        return get_most_common(small_reports, get_reported_bytes), "reported", None
    return None, None, "no_evidence"


def group_reports_by_is_large(reported: Iterable[ReportedCount]) -> dict[bool, list[ReportedCount]]:
    """Group the reports that have a valid size by whether it is 4096 bytes or more."""
    return group_by(filter(get_reported_bytes, reported), reports_large_sectors)


def determine_ssd_sector_size(
    reported: Sequence[ReportedCount], measured: Sequence[MeasuredCount]
) -> SectorSizeResult:
    """Return the size that two thirds of the sources report, since an SSD can be reformatted."""
    confirmed_reports = _select_confirmed(filter(get_reported_bytes, reported))
    groups = group_reports_by_is_large(confirmed_reports or reported).values()
    majority = max(groups, key=count_independent_sources, default=[])
    size_bytes = get_most_common(majority, get_reported_bytes)
    reason: UnknownReason | None = None
    if not groups:
        reason = "no_evidence"
    elif 3 * count_independent_sources(majority) < 2 * sum(map(count_independent_sources, groups)):
        size_bytes, reason = None, "units_differ"
    basis: Basis | None = "measured" if measured else "reported" if groups else None
    return SectorSizeResult(size_bytes, basis, reason, reported, measured)


def _has_probable_512n_variant(
    unknown_results: Sequence[SectorSizeResult], large_results: Sequence[SectorSizeResult]
) -> bool:
    """Return whether a hinted variant has several reports of 512, and no variant misreports.

    Quirk entries and families cover whole models: ST320DM000-1BD14C reports 4096, and -1BC14C
    only 512.
    """

    def count_512_sources(result: SectorSizeResult) -> int:
        return count_independent_sources(
            count for count in result.reported if get_reported_bytes(count) == SECTOR_BYTES
        )

    return not any(map(count_512_sources, large_results)) and any(
        result.unknown_reason == "hinted" and count_512_sources(result) > 1
        for result in unknown_results
    )


def combine_results(results: Sequence[SectorSizeResult], is_solid_state: bool) -> SectorSizeResult:
    """Combine the results of several variants, or of one firmware in several variants."""
    if len(results) == 1:
        return results[0]
    reported = [count for result in results for count in result.reported]
    # A model-wide measurement is in the result of every variant.
    measured = list(dict.fromkeys(count for result in results for count in result.measured))
    large = [result for result in results if result.advanced_format]
    small = [result for result in results if result.advanced_format is False]
    unknown = [result for result in results if result.unknown_reason not in (None, "no_evidence")]

    def build_result(
        size_bytes: int | None, inputs: Sequence[SectorSizeResult], reason: UnknownReason | None
    ) -> SectorSizeResult:
        bases = {result.basis for result in inputs}
        basis = next((basis for basis in get_args(Basis) if basis in bases), None)
        return SectorSizeResult(size_bytes, basis, reason, reported, measured, results)

    if large and small:
        return build_result(None, results, "variants_differ")
    if is_solid_state:
        return determine_ssd_sector_size(reported, measured)
    if large and _has_probable_512n_variant(unknown, large):
        return build_result(None, results, "variants_differ")
    if large:
        strongest = max(
            large,
            key=lambda result: (
                is_established_by_review(result.measured),
                result.basis == "measured",
                result.size_bytes,
            ),
        )
        return build_result(strongest.size_bytes, large, None)
    if unknown:
        is_hinted = not small and all(result.unknown_reason == "hinted" for result in unknown)
        return build_result(None, unknown, "hinted" if is_hinted else "variants_differ")
    if small:
        return build_result(min(result.size_bytes or 0 for result in small), small, None)
    return build_result(None, results, "no_evidence")
