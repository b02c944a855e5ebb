"""Assesses one variant of a model, and each of its firmware versions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from app.assessment.outliers import find_outliers
from app.assessment.sector_sizes import (
    SectorSizeResult,
    determine_sector_size,
    determine_ssd_sector_size,
    exclude_counts,
    get_measured_bytes,
)
from app.evidence.counts import (
    TRUSTED_SOURCES,
    Basis,
    EvidenceCount,
    MeasuredCount,
    ReportedCount,
    get_name,
)
from app.evidence.quirk_tables import QuirkEntry, QuirkTables
from app.evidence.support import (
    count_drives,
    get_most_common,
    get_network_mask,
    group_by,
    is_established_by_review,
)
from app.naming import DriveName, parse_name

# smartctl has used all three spellings.
_ADVANCED_FORMAT_FAMILY = re.compile(r"\bAFT?\b|Adv\. Format")


@dataclass
class VariantAssessment:
    name: DriveName
    label: str
    counts: Sequence[EvidenceCount]  # Without outliers and model-wide measurements.
    outliers: Sequence[EvidenceCount]
    quirk_entries: tuple[QuirkEntry, ...]
    # If `quirk_entries` is empty: the entries that match the canonical spelling of the name.
    canonical_quirk_entries: tuple[QuirkEntry, ...]
    family_hint: str | None  # smartctl's model family, if it is marked "(AF)".
    hint_basis: Basis | None
    is_solid_state: bool
    result: SectorSizeResult

    @cached_property
    def results_by_firmware(self) -> dict[str | None, SectorSizeResult]:
        """`result`, restricted to each firmware version of this variant."""
        result = self.result
        firmwares = {count.identity.firmware for count in self.counts}
        if len(firmwares) == 1:
            return {firmwares.pop(): result}
        reported = group_by(result.reported, _get_firmware)
        result = result._replace(measured=_merge_measurements(result.measured, self.is_solid_state))
        return {
            firmware: self._restrict_result(result, reported[firmware or ""])
            for firmware in sorted(firmwares, key=get_firmware_sort_key)
        }

    def _restrict_result(
        self, result: SectorSizeResult, reported: Sequence[ReportedCount]
    ) -> SectorSizeResult:
        """Return `result` for the firmware version that has `reported`."""
        measured = result.measured
        if self.is_solid_state:
            return determine_ssd_sector_size(reported, measured)
        if result.unknown_reason == "firmwares_differ":
            return determine_sector_size(reported, measured, self.is_solid_state, self.hint_basis)
        # Sector size is a hardware property, so it applies whatever a firmware version reports.
        return result._replace(reported=reported)


def _merge_measurements(
    measured: Sequence[MeasuredCount], is_solid_state: bool
) -> list[MeasuredCount]:
    """Merge counts that the rules treat alike: every firmware shares up to thousands of them."""

    def get_merge_key(count: MeasuredCount) -> tuple[object, ...]:
        size_bytes = get_measured_bytes(count, is_solid_state)
        return count.source, count.unit_bytes, size_bytes, is_model_wide(count)

    return [
        counts[0]._replace(drive_count=count_drives(counts), network_mask=get_network_mask(counts))
        for counts in group_by(measured, get_merge_key).values()
    ]


def is_model_wide(count: MeasuredCount) -> bool:
    """Return whether `count` names no variant or firmware, and so applies to all of them."""
    return count.identity.firmware is None and not get_name(count).variant_key


def _get_firmware(count: EvidenceCount) -> str:
    return count.identity.firmware or ""


def get_firmware_sort_key(firmware: str | None) -> tuple[bool, str]:
    """Return a key that sorts versions alphabetically, with None last."""
    return firmware is None, firmware or ""


def assess_variant(
    reported: Sequence[ReportedCount],
    measured: Sequence[MeasuredCount],
    model_wide: Sequence[MeasuredCount],
    is_solid_state: bool,
    model_hint_basis: Basis | None,
    quirk_tables: QuirkTables,
) -> VariantAssessment:
    """Assess a variant from its own counts and the `model_wide` measurements."""
    all_counts: list[EvidenceCount] = [*reported, *measured]
    all_counts = all_counts or [*model_wide]
    # One SSD name can cover several hardware revisions, and an owner can resize or reformat it.
    outliers = [] if is_solid_state else find_outliers(reported, measured)
    reported, measured = exclude_counts(reported, outliers), exclude_counts(measured, outliers)
    counts: list[EvidenceCount] = [*reported, *measured]
    label = get_most_common(all_counts, lambda count: get_name(count).label) or ""
    quirk_entries = _find_quirk_entries(all_counts, quirk_tables)
    name = parse_name(label)
    canonical_entries = (
        () if quirk_entries or is_solid_state else _find_canonical_entries(name, quirk_tables)
    )
    family_hint = get_most_common(reported, _get_family_hint)
    hint_basis: Basis | None = model_hint_basis or ("reported" if family_hint else None)
    if quirk_entries or canonical_entries:
        hint_basis = "listed"
    if model_wide and not _overrides_model_wide(measured, model_wide, is_solid_state):
        measured = [*measured, *model_wide]
    return VariantAssessment(
        name=name,
        label=label,
        counts=counts,
        outliers=outliers,
        quirk_entries=quirk_entries,
        canonical_quirk_entries=canonical_entries,
        family_hint=family_hint,
        hint_basis=hint_basis,
        is_solid_state=is_solid_state,
        result=determine_sector_size(reported, measured, is_solid_state, hint_basis),
    )


def _get_family_hint(count: ReportedCount) -> str | None:
    family = count.identity.family
    return family if family and _ADVANCED_FORMAT_FAMILY.search(family) else None


def _find_quirk_entries(
    counts: Sequence[EvidenceCount], quirk_tables: QuirkTables
) -> tuple[QuirkEntry, ...]:
    entries = {
        entry
        for count in counts
        for name in get_name(count).reported_names
        for entry in quirk_tables.find_entries(
            name, count.identity.firmware, count.identity.transport
        )
    }
    return tuple(sorted(entries))


def _find_canonical_entries(name: DriveName, quirk_tables: QuirkTables) -> tuple[QuirkEntry, ...]:
    """Return the entries that would match `name` over SATA, with its manufacturer's own prefix."""
    suffix = name.raw.upper().partition(name.model)[2]
    return quirk_tables.find_entries(parse_name(name.model + suffix).reported_names[-1])


def _overrides_model_wide(
    measured: Sequence[MeasuredCount], model_wide: Sequence[MeasuredCount], is_solid_state: bool
) -> bool:
    """Return whether a variant's `measured` counts contradict `model_wide` and take precedence.

    Overriding an established measurement takes a trusted source. Otherwise both apply.
    """
    sizes = {get_measured_bytes(count, is_solid_state) for count in measured} - {None}
    if not sizes or sizes & {get_measured_bytes(count, is_solid_state) for count in model_wide}:
        return False
    if any(count.source in TRUSTED_SOURCES for count in measured):
        return not any(count.source == "confirmed" for count in model_wide)
    return not is_established_by_review(model_wide)
