"""The entry point of the assessment: from the evidence about a model to its answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

from app.assessment.answers import Answer, Assessment, FirmwareAnswer, VariantAnswer
from app.assessment.listed import apply_listed_format, is_listed_as_advanced_format
from app.assessment.recommendation import build_answer
from app.assessment.sector_sizes import (
    SectorSizeResult,
    combine_results,
    exclude_counts,
)
from app.assessment.statements import build_statements
from app.assessment.variants import (
    VariantAssessment,
    assess_variant,
    get_firmware_sort_key,
    is_model_wide,
)
from app.attributes import resolve_facts
from app.attributes.definitions import ModelEvidence
from app.attributes.media_type import detect_solid_state
from app.evidence.counts import (
    Basis,
    Evidence,
    EvidenceCount,
    MeasuredCount,
    ReportedCount,
    get_name,
)
from app.evidence.quirk_tables import QuirkEntry, QuirkTables
from app.evidence.support import count_drives, group_by, is_reviewed, prefer_reviewed
from app.naming import parse_name
from app.reports.identity import DriveIdentity


def assess_model(evidence: Evidence, quirk_tables: QuirkTables) -> Assessment:
    """Apply every rule to `evidence`, which must not be empty."""
    if not (evidence.reported or evidence.measured):
        name_only = ReportedCount(DriveIdentity(evidence.sourced_facts[0].model), "published", 0)
        assessment = assess_model(evidence.add_counts([name_only]), quirk_tables)
        return replace(assessment, variants=(), firmwares=())
    has_reviewed_count = any(map(is_reviewed, evidence.reported + evidence.measured))
    evidence = _drop_name_only_reports(evidence)
    all_counts: list[EvidenceCount] = [*evidence.reported, *evidence.measured]
    is_solid_state = detect_solid_state(all_counts, evidence.sourced_facts)
    variants = _assess_variants(evidence, is_solid_state, quirk_tables)
    result = combine_results([variant.result for variant in variants], is_solid_state)
    variant_answers = list(map(_build_variant_answer, variants))
    entries = tuple(sorted({entry for variant in variants for entry in variant.quirk_entries}))
    answer = build_answer(result, is_solid_state, entries)

    outliers = sorted((count for variant in variants for count in variant.outliers), key=repr)
    reported = exclude_counts(evidence.reported, outliers)
    measured = exclude_counts(evidence.measured, outliers)
    facts = resolve_facts(
        ModelEvidence(
            counts=prefer_reviewed([*reported, *measured] or all_counts),
            is_solid_state=is_solid_state,
            drive_count=answer.drive_count,
            has_write_collapse=bool(evidence.collapse_network_count),
            physical_sector_bytes=answer.physical_sector_bytes,
            sourced_facts=evidence.sourced_facts,
        )
    )
    if evidence.sourced_facts and not has_reviewed_count:
        # An anonymous upload does not change the documented spelling of the name.
        model = parse_name(evidence.sourced_facts[0].model).model
        facts = replace(facts, model=model)  # type: ignore[call-arg]
    return Assessment(
        facts=facts,
        answer=apply_listed_format(answer, evidence),
        variants=tuple(variant_answers),
        firmwares=_build_firmware_answers(variants, variant_answers, is_solid_state),
        quirk_entries=entries,
        statements=build_statements(evidence, facts, result, variants, outliers),
        outliers=tuple(outliers),
    )


def _drop_name_only_reports(evidence: Evidence) -> Evidence:
    """Drop the reports that contain only the model name, unless there is no other evidence.

    So an inconclusive table creates a model's page, but adds no variant or firmware to one.
    """
    reported = tuple(
        count
        for count in evidence.reported
        if count.identity != DriveIdentity(count.identity.name) or get_name(count).variant_key
    )
    return replace(evidence, reported=reported) if reported or evidence.measured else evidence


def _assess_variants(
    evidence: Evidence, is_solid_state: bool, quirk_tables: QuirkTables
) -> list[VariantAssessment]:
    def get_stem(count: EvidenceCount) -> str:
        return get_name(count).stem

    model_wide = list(filter(is_model_wide, evidence.measured))
    reported = group_by(evidence.reported, get_stem)
    measured = group_by(filterfalse(is_model_wide, evidence.measured), get_stem)
    hint_basis: Basis | None = "reported" if evidence.equivalent_models else None
    if is_listed_as_advanced_format(evidence):
        hint_basis = "listed"
    return [
        assess_variant(
            reported[stem], measured[stem], model_wide, is_solid_state, hint_basis, quirk_tables
        )
        for stem in sorted({*reported, *measured}) or [""]
    ]


def _build_variant_answer(variant: VariantAssessment) -> VariantAnswer:
    """Return the answers for `variant` and its firmwares."""

    def build_scoped_answer(result: SectorSizeResult, measured: Sequence[MeasuredCount]) -> Answer:
        # A measurement of the model or of another firmware decides the answer, but is not counted.
        return replace(
            build_answer(result, variant.is_solid_state, variant.quirk_entries),
            measured_drive_count=count_drives(measured),
            drive_count=count_drives(result.reported) or count_drives(measured),
        )

    measured = [count for count in variant.counts if isinstance(count, MeasuredCount)]
    measured_by_firmware = group_by(measured, lambda count: count.identity.firmware or "")
    answer = build_scoped_answer(variant.result, measured)
    results = variant.results_by_firmware
    firmwares = tuple(
        FirmwareAnswer(
            firmware,
            answer
            if len(results) == 1
            else build_scoped_answer(result, measured_by_firmware[firmware or ""]),
        )
        for firmware, result in results.items()
    )
    has_reviewed_count = any(map(is_reviewed, variant.counts or variant.result.measured))
    key, entries = variant.name.variant_key, variant.quirk_entries
    return VariantAnswer(variant.label, key, answer, firmwares, entries, has_reviewed_count)


def _build_firmware_answers(
    variants: Sequence[VariantAssessment],
    variant_answers: Sequence[VariantAnswer],
    is_solid_state: bool,
) -> tuple[FirmwareAnswer, ...]:
    """Return an answer for each firmware version, combined over the variants that have it."""
    if len(variants) == 1:
        return variant_answers[0].firmwares
    answers: dict[str | None, list[Answer]] = defaultdict(list)
    results: dict[str | None, list[SectorSizeResult]] = defaultdict(list)
    quirk_entries: dict[str | None, list[QuirkEntry]] = defaultdict(list)
    for variant, variant_answer in zip(variants, variant_answers, strict=True):
        for entry in variant_answer.firmwares:
            answers[entry.firmware].append(entry.answer)
            results[entry.firmware].append(variant.results_by_firmware[entry.firmware])
            quirk_entries[entry.firmware].extend(variant.quirk_entries)

    def combine_answers(firmware: str | None) -> Answer:
        if len(parts := answers[firmware]) == 1:
            return parts[0]
        result = combine_results(results[firmware], is_solid_state)
        return replace(
            build_answer(result, is_solid_state, quirk_entries[firmware]),
            measured_drive_count=sum(part.measured_drive_count for part in parts),
            drive_count=sum(part.drive_count for part in parts),
        )

    firmwares = sorted(answers, key=get_firmware_sort_key)
    return tuple(FirmwareAnswer(firmware, combine_answers(firmware)) for firmware in firmwares)
