"""Shows disputed claims in an assessment, without letting them change any of its answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from app.assessment.answers import Assessment, FirmwareAnswer, VariantAnswer
from app.assessment.statements import describe_disputed_counts
from app.assessment.variants import get_firmware_sort_key
from app.evidence.counts import EvidenceCount, get_name
from app.evidence.support import group_by


def add_disputes(
    assessment: Assessment, disputed: Sequence[EvidenceCount], own_answers: Iterable[VariantAnswer]
) -> Assessment:
    """Mark the answers that `disputed` concerns, and add the versions in `own_answers`."""
    if not disputed:
        return assessment
    variants, firmwares = list(assessment.variants), assessment.firmwares
    index_by_key = {variant.key: index for index, variant in reversed(list(enumerate(variants)))}
    for own in own_answers:
        firmwares = _merge_firmwares(firmwares, own.firmwares)
        index = index_by_key.setdefault(own.key, len(variants))
        if index == len(variants):
            variants.append(own)
        merged = _merge_firmwares(variants[index].firmwares, own.firmwares)
        variants[index] = replace(variants[index], firmwares=merged)
    for key, counts in group_by(disputed, lambda count: get_name(count).variant_key).items():
        if key in index_by_key:
            variants[index_by_key[key]] = _mark_disputed(variants[index_by_key[key]], counts)
    statements = (*assessment.statements, *describe_disputed_counts(disputed))
    return _mark_disputed(
        replace(assessment, variants=tuple(variants), firmwares=firmwares, statements=statements),
        disputed,
    )


def _merge_firmwares(
    known: Sequence[FirmwareAnswer], added: Sequence[FirmwareAnswer]
) -> tuple[FirmwareAnswer, ...]:
    by_firmware = {entry.firmware: entry for entry in (*added, *known)}
    return tuple(by_firmware[key] for key in sorted(by_firmware, key=get_firmware_sort_key))


def _mark_disputed[Scope: (Assessment, VariantAnswer)](
    scope: Scope, counts: Sequence[EvidenceCount]
) -> Scope:
    disputed_firmwares = {count.identity.firmware for count in counts}
    firmwares = tuple(
        FirmwareAnswer(entry.firmware, replace(entry.answer, disputed=True))
        if entry.firmware in disputed_firmwares
        else entry
        for entry in scope.firmwares
    )
    return replace(scope, answer=replace(scope.answer, disputed=True), firmwares=firmwares)
