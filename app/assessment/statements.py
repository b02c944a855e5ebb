"""Describes the evidence for an answer in sentences, each with its source."""

from collections.abc import Iterator, Sequence

from app.assessment.answers import Statement
from app.assessment.fact_statements import (
    describe_capabilities,
    describe_recording,
    describe_sourced_facts,
)
from app.assessment.formatting import format_count, format_list
from app.assessment.recommendation import find_misreports
from app.assessment.sector_sizes import (
    SectorSizeResult,
    exclude_counts,
    get_reported_bytes,
    has_unsupported_sectors,
    is_large_sector,
)
from app.assessment.sources import SMARTCTL_SOURCE, get_source, get_source_type
from app.assessment.variants import VariantAssessment
from app.attributes import Facts
from app.evidence import credits
from app.evidence.counts import Evidence, EvidenceCount, MeasuredCount, ReportedCount, get_name
from app.evidence.support import count_drives, group_by
from app.reports.identity import DriveIdentity

type _Variants = Sequence[VariantAssessment]
type _Counts = Sequence[EvidenceCount]

_SSD_QUIRK_NOTE = " For an SSD, that is an alignment and not a sector size."


def build_statements(
    evidence: Evidence,
    facts: Facts,
    result: SectorSizeResult,
    variants: _Variants,
    outliers: _Counts,
) -> tuple[Statement, ...]:
    """Return a statement for each piece of evidence, strongest first."""
    reported = exclude_counts(evidence.reported, outliers)
    measured = exclude_counts(evidence.measured, outliers)
    # If every drive is an outlier, the facts come from the outliers.
    fact_reports = reported if reported or measured else evidence.reported
    is_hdd = facts.media_type != "ssd"
    return (
        *_describe_measurements(measured, result, variants, is_hdd),
        *describe_recording(evidence, facts, fact_reports),
        *_describe_reports(reported, variants, is_hdd),
        *describe_capabilities(facts, fact_reports),
        *describe_sourced_facts(evidence, reported),
        *_describe_quirk_entries(variants, is_hdd),
        *_describe_missing_quirk_entries(variants),
        *(_describe_hints(evidence, variants) if is_hdd else ()),
        *_describe_outliers(outliers),
    )


def _format_drive_count(counts: _Counts) -> str:
    return format_count(count_drives(counts), "drive")


def _format_versions(counts: _Counts, include_variants: bool) -> str:
    """Return a suffix such as ` (WDC WD10EADS-11P8B1; firmware 80.00A80)`, or an empty string."""
    parts = []
    if include_variants:
        parts.append(format_list(get_name(count).label for count in counts))
    if firmwares := [count.identity.firmware for count in counts if count.identity.firmware]:
        parts.append(f"firmware {format_list(firmwares)}")
    return f" ({'; '.join(parts)})" if parts else ""


def _format_outcome(unit_bytes: int | None) -> str:
    return f"a penalty at {unit_bytes} bytes" if unit_bytes else "no penalty"


def _format_sector_sizes(identity: DriveIdentity) -> str:
    if identity.transport == "nvme" or identity.physical_sector_bytes is None:
        return f"{identity.logical_sector_bytes}-byte sectors"
    return f"{identity.logical_sector_bytes}/{identity.physical_sector_bytes}"


def _describe_measurements(
    measured: Sequence[MeasuredCount], result: SectorSizeResult, variants: _Variants, is_hdd: bool
) -> Iterator[Statement]:
    groups = group_by(measured, lambda count: (-(count.unit_bytes or 0), get_source_type(count)))
    for (_, source_type), counts in sorted(groups.items()):
        unit_bytes = counts[0].unit_bytes
        outcome = _format_outcome(unit_bytes)
        if source_type == "published":
            text = f"Published measurements of this model show {outcome}."
        else:
            versions = _format_versions(counts, include_variants=len(variants) > 1)
            text = f"{_format_drive_count(counts)} measured with {outcome}{versions}."
        conflicts = is_hdd and result.advanced_format is (not is_large_sector(unit_bytes))
        yield Statement("measured", text, *get_source(counts), conflicts=conflicts)


def _describe_reports(
    reported: Sequence[ReportedCount], variants: _Variants, is_hdd: bool
) -> Iterator[Statement]:
    reports = [
        count for count in reported if get_reported_bytes(count) or has_unsupported_sectors(count)
    ]
    advanced_format_stems = {
        variant.name.stem for variant in variants if is_hdd and variant.result.advanced_format
    }

    def get_group_key(count: ReportedCount) -> tuple[str, bool, str]:
        is_advanced_format = get_name(count).stem in advanced_format_stems
        is_misreport = is_advanced_format and get_reported_bytes(count) == 512
        return _format_sector_sizes(count.identity), is_misreport, get_source_type(count)

    groups = group_by(reports, get_group_key)
    reports_differ = len({key[:2] for key in groups}) > 1
    for (sizes, is_misreport, _), counts in sorted(groups.items()):
        drives = _format_drive_count(counts)
        if len(groups) > 1:
            drives = f"{count_drives(counts):,} of {count_drives(reports):,} drives"
        versions = _format_versions(counts, len(variants) > 1) if reports_differ else ""
        text = f"{drives} {'wrongly ' if is_misreport else ''}reported {sizes}{versions}."
        yield Statement("reported", text, *get_source(counts), conflicts=is_misreport)


def _describe_quirk_entries(variants: _Variants, is_hdd: bool) -> Iterator[Statement]:
    sizes = {entry.sector_bytes for variant in variants for entry in variant.quirk_entries}
    for credit in (credits.FREEBSD, credits.OPENZFS):
        for size_bytes in sorted(sizes):
            matches = [
                (variant, entry)
                for variant in variants
                for entry in variant.quirk_entries
                if (entry.project, entry.sector_bytes) == (credit.name, size_bytes)
            ]
            if not matches:
                continue
            patterns = format_list(f"“{entry.pattern}”" for _, entry in matches)
            text = f"{credit.name}'s quirk table has {size_bytes} bytes for {patterns}."
            labels = {variant.label for variant, _ in matches}
            if len(labels) < len(variants):
                text += f" That matches only {format_list(labels)}."
            # A variant can match an entry in each of a project's tables.
            results = [variant.result for variant in variants if variant.label in labels]
            conflict = _format_quirk_conflict(size_bytes, results, sizes - {size_bytes}, is_hdd)
            text += conflict or ("" if is_hdd else _SSD_QUIRK_NOTE)
            yield Statement("listed", text, credit.name, credit.url, conflicts=bool(conflict))


def _format_quirk_conflict(
    size_bytes: int, results: Sequence[SectorSizeResult], other_sizes: set[int], is_hdd: bool
) -> str:
    """Return a sentence on what contradicts a quirk entry's `size_bytes`, or an empty string."""
    measured_sizes = {count.unit_bytes for result in results for count in result.measured}
    if measured_sizes and size_bytes not in measured_sizes:
        return f" Measurements found {format_list(map(_format_outcome, measured_sizes))}."
    if other_sizes:
        return f" The other quirk table has {format_list(map(str, other_sizes))}."
    hinted = [result for result in results if is_hdd and result.unknown_reason == "hinted"]
    if reports := [
        count for result in hinted for count in result.reported if get_reported_bytes(count)
    ]:
        versions = _format_versions(reports, include_variants=True) if hinted != results else ""
        return f" That is not proof: {_format_drive_count(reports)}{versions} reported only 512."
    return ""


def _describe_missing_quirk_entries(variants: _Variants) -> Iterator[Statement]:
    """Yield a statement for each project whose quirk tables lack a misreporting variant."""
    misreporting_variants = [
        variant for variant in variants if find_misreports(variant.result, variant.is_solid_state)
    ]
    for credit in (credits.FREEBSD, credits.OPENZFS):
        labels = [
            variant.label
            for variant in misreporting_variants
            if all(entry.project != credit.name for entry in variant.quirk_entries)
        ]
        if labels:
            names = format_list(labels)
            text = f"{credit.name}'s quirk table lacks {names}, which can misreport 512."
            yield Statement("listed", text, credit.name, credit.url, conflicts=True)


def _describe_hints(evidence: Evidence, variants: _Variants) -> Iterator[Statement]:
    for credit in (credits.FREEBSD, credits.OPENZFS):
        descriptions = (
            f"{entry.sector_bytes} bytes for “{entry.pattern}”"
            for variant in variants
            for entry in variant.canonical_quirk_entries
            if entry.project == credit.name and variant.result.unknown_reason == "hinted"
        )
        if entries := format_list(descriptions):
            text = f"{credit.name}'s quirk table has {entries}, which matches its model number."
            yield Statement("hint", text, credit.name, credit.url)
    if families := format_list(f"“{v.family_hint}”" for v in variants if v.family_hint):
        text = f"Its smartctl family is {families}, where AF stands for Advanced Format."
        yield Statement("hint", text, *SMARTCTL_SOURCE)
    for model, basis in sorted(evidence.equivalent_models):
        text = f"The same drive is sold as {model}, which is Advanced Format ({basis})."
        yield Statement("hint", text, "Drives that report both names")


def _format_claims(counts: _Counts) -> Iterator[tuple[str, _Counts]]:
    """Yield a sentence fragment for each distinct claim in `counts`, with its counts."""

    def get_group_key(count: EvidenceCount) -> tuple[str, str]:
        if isinstance(count, MeasuredCount):
            return f"measured with {_format_outcome(count.unit_bytes)}", get_source_type(count)
        if not count.identity.logical_sector_bytes:
            return "reported no sector size", get_source_type(count)
        return f"reported {_format_sector_sizes(count.identity)}", get_source_type(count)

    for (claim, _), group in sorted(group_by(counts, get_group_key).items()):
        versions = _format_versions(group, include_variants=True)
        yield f"{_format_drive_count(group)} {claim}{versions}", group


def describe_disputed_counts(disputed: _Counts) -> Iterator[Statement]:
    for claim, counts in _format_claims(disputed):
        text = f"{claim}. That is disputed, and counts only if a moderator approves it."
        yield Statement("disputed", text, *get_source(counts), conflicts=True)


def _describe_outliers(outliers: _Counts) -> Iterator[Statement]:
    for claim, counts in _format_claims(outliers):
        text = (
            f"{claim}. Excluded as probably relabelled: the rotation rate, capacity or firmware "
            "differs from other drives of that name."
        )
        yield Statement("set_aside", text, *get_source(counts))
