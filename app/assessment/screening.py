"""The trust rule: anonymous evidence adds to an answer, and never overturns one.

A claim is screened by assessing its model with and without it. No conclusion depends on how many
drives or networks make an anonymous claim, so a claim that is accepted once stays harmless however
often it is repeated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

from app.assessment.answers import Answer, Assessment, FirmwareAnswer, VariantAnswer
from app.assessment.assess import assess_model
from app.assessment.sector_sizes import get_reported_bytes, is_large_sector
from app.assessment.variants import is_model_wide
from app.assessment.warnings import build_warnings
from app.evidence.counts import Evidence, EvidenceCount, MeasuredCount, get_name
from app.evidence.quirk_tables import QuirkTables
from app.evidence.support import NETWORKS_TO_ESTABLISH
from app.reports.identity import ADVANCED_FORMAT_BYTES

# The fields of `Answer` that the rule protects. The others count its supporting evidence.
CONCLUSION_LABELS = {
    "advanced_format": "Advanced Format",
    "misreports": "misreports",
    "physical_sector_bytes": "physical sector size",
    "logical_sector_bytes": "logical sector size",
    "write_unit_bytes": "write unit",
    "recommended_ashift": "ashift",
    "unknown_reason": "reason for an unknown answer",
}
CONTRADICTS_MEASUREMENT = "Its verdict contradicts other evidence about the drive."


@dataclass(slots=True)
class Decision:
    """The outcome of screening one claim. It applies to every run that makes the claim."""

    is_counted: bool
    # Why a moderator should review it. None if it only agrees with the answer.
    review_reason: str | None = None
    # For a disputed claim that names an unknown variant or firmware: the answer on its own page.
    own_answer: VariantAnswer | None = None
    # A run that no moderator has dismissed makes this disputed claim.
    is_open_dispute: bool = False


def screen_claim(
    evidence: Evidence,
    claim: Sequence[EvidenceCount],
    has_write_collapse: bool,
    quirk_tables: QuirkTables,
) -> Decision:
    """Decide whether `claim`, the report and measurement of one run, may be added to `evidence`."""
    if evidence.is_empty:
        return Decision(True, "It names a model that no reviewed evidence describes.")
    before = assess_model(evidence, quirk_tables)
    after = assess_model(evidence.add_counts(claim), quirk_tables)
    is_4k_penalty = any(
        isinstance(count, MeasuredCount) and count.unit_bytes == ADVANCED_FORMAT_BYTES
        for count in claim
    )
    may_flag = is_4k_penalty and before.facts.media_type != "ssd"
    addition = conflict = None
    for scope, old, new in pair_answers(before, after):
        if changed_fields := _find_changed_fields(old, new):
            change = f"{format_changes(old, new)} for {scope}"
            if not _is_addition(old, new, changed_fields, may_flag):
                conflict = conflict or f"It would change {change}."
            elif {"advanced_format", "misreports"} & changed_fields:
                addition = addition or f"It changed {change}."
    is_shingling = has_write_collapse or claim[0].identity.zoned
    if is_shingling and before.facts.media_type != "ssd" and not before.facts.shingled:
        conflict = conflict or "It would mark the model as shingled."
    conflict = conflict or _find_changed_fact(before, after, may_flag)
    contradiction = _find_contradiction(before, after, claim[-1])
    if conflict := " ".join(filter(None, (contradiction, conflict))):
        return Decision(False, conflict, _select_own_answer(before, after, claim[0]))
    return Decision(True, addition)


def format_changes(old: Answer, new: Answer) -> str:
    """Return a phrase such as `misreports from no to yes`, or an empty string."""

    def format_value(answer: Answer, name: str) -> str:
        value = getattr(answer, name)
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "unknown" if value is None else str(value).replace("_", " ")

    changed_fields = _find_changed_fields(old, new)
    if "advanced_format" in changed_fields:
        changed_fields.discard("unknown_reason")
    return ", ".join(
        f"{label} from {format_value(old, name)} to {format_value(new, name)}"
        for name, label in CONCLUSION_LABELS.items()
        if name in changed_fields
    )


def _find_changed_fields(old: Answer, new: Answer) -> set[str]:
    return {name for name in CONCLUSION_LABELS if getattr(old, name) != getattr(new, name)}


def pair_answers(before: Assessment, after: Assessment) -> Iterator[tuple[str, Answer, Answer]]:
    """Yield the name and both answers of each model, variant and firmware that both have."""
    new_answers = _index_answers(after)
    for key, (scope, old) in _index_answers(before).items():
        if key in new_answers:
            yield scope, old, new_answers[key][1]


def _index_answers(assessment: Assessment) -> dict[object, tuple[str, Answer]]:
    answers: dict[object, tuple[str, Answer]] = {}
    scopes: list[tuple[str | None, str, Assessment | VariantAnswer]] = [
        (None, assessment.facts.model, assessment),
        *((variant.key, variant.variant, variant) for variant in assessment.variants),
    ]
    for key, name, scope in scopes:
        # A lookup selects the first variant that has a key.
        answers.setdefault(key, (name, scope.answer))
        for entry in scope.firmwares:
            if entry.firmware:
                label = f"{name} with firmware {entry.firmware}"
                answers.setdefault((key, entry.firmware), (label, entry.answer))
    return answers


def _is_addition(old: Answer, new: Answer, changed_fields: set[str], may_flag: bool) -> bool:
    """Return whether an anonymous claim may turn `old` into `new`."""
    if "recommended_ashift" in changed_fields:
        return False
    if old.unknown_reason == "no_evidence" and old.confidence != "established":
        return True
    # Values that were unknown, and that no advice depends on.
    changed_fields = changed_fields - {
        name
        for name, value in (("logical_sector_bytes", 512), ("misreports", False))
        if getattr(old, name) is None and getattr(new, name) == value
    }
    if not changed_fields:
        return True
    if old.confidence == "established":
        return may_flag and changed_fields == {"misreports"} and old.misreports is None
    if not may_flag:
        is_first_unit = old.write_unit_bytes is None and changed_fields == {"write_unit_bytes"}
        return is_first_unit and (new.write_unit_bytes or 0) <= ADVANCED_FORMAT_BYTES
    if "logical_sector_bytes" in changed_fields or (old.misreports and not new.misreports):
        return False
    if old.advanced_format:
        return changed_fields <= {"misreports", "write_unit_bytes"} and not (
            old.write_unit_bytes and "write_unit_bytes" in changed_fields
        )
    # One flagged variant makes a model whose other variants are 512n depend on the variant.
    return bool(new.advanced_format) or new.unknown_reason == "variants_differ"


def _find_changed_fact(before: Assessment, after: Assessment, may_flag: bool) -> str | None:
    """Return which known fact or warning would change. An unknown fact may become known."""
    ignored_names = {"drive_count"}
    if may_flag and before.facts.shingled_basis == "inferred":
        # CMR was inferred from the 512-byte sectors that the penalty refutes.
        ignored_names |= {"shingled", "shingled_basis"}
    for name in (field.name for field in fields(before.facts) if field.name not in ignored_names):
        old, new = getattr(before.facts, name), getattr(after.facts, name)
        if old != new and (old not in (None, "unknown", ()) or name == "shingled"):
            return f"It would change the model's {name} from {old} to {new}."
    if build_warnings(before.facts, before.answer) != build_warnings(after.facts, after.answer):
        return "It would change the model's warnings."
    return None


def _find_contradiction(before: Assessment, after: Assessment, count: EvidenceCount) -> str | None:
    """Return how `count` contradicts evidence that outweighs it, if it does."""
    is_ssd = before.facts.media_type == "ssd"
    if len(after.outliers) != len(before.outliers):
        return "Its rotation rate, capacity or firmware is unlike that of other drives of its name."
    variant = _find_variant(after, count)
    applies_to_model = isinstance(count, MeasuredCount) and is_model_wide(count)
    answer = after.answer if applies_to_model or not variant else variant.answer
    if isinstance(count, MeasuredCount) and count.unit_bytes != answer.write_unit_bytes:
        return CONTRADICTS_MEASUREMENT
    reported_bytes, known_bytes = get_reported_bytes(count) or 0, answer.physical_sector_bytes or 0
    # The owner of an SSD can format it with 4096-byte sectors.
    max_bytes = max(known_bytes, ADVANCED_FORMAT_BYTES if is_ssd or not known_bytes else 0)
    if is_large_sector(reported_bytes) and reported_bytes > max_bytes:
        return f"It reports physical sectors of {reported_bytes} bytes, unlike other drives."
    return None


def _find_variant(assessment: Assessment, count: EvidenceCount) -> VariantAnswer | None:
    key = get_name(count).variant_key
    return next((variant for variant in assessment.variants if variant.key == key), None)


def _select_own_answer(
    before: Assessment, after: Assessment, count: EvidenceCount
) -> VariantAnswer | None:
    """Return the answer for the variant and firmware of `count`, unless `before` has both."""
    firmware, known = count.identity.firmware, _find_variant(before, count)
    variant = _find_variant(after, count)
    if not variant or (known and firmware in (None, *(f.firmware for f in known.firmwares))):
        return None
    firmwares = tuple(
        FirmwareAnswer(firmware, _limit_support(entry.answer))
        for entry in variant.firmwares
        if entry.firmware == firmware
    )
    answer = _limit_support(variant.answer)
    return replace(variant, answer=answer, firmwares=firmwares, is_reviewed=False)


def _limit_support(answer: Answer) -> Answer:
    """Return `answer` as that of one drive.

    A decision is stored, so it must not depend on how often other claims had been repeated.
    """
    return replace(
        answer,
        drive_count=min(answer.drive_count, 1),
        measured_drive_count=min(answer.measured_drive_count, 1),
        reporting_drive_count=min(answer.reporting_drive_count, 1),
        misreporting_drive_count=min(answer.misreporting_drive_count, 1),
        submitter_count=min(answer.submitter_count, NETWORKS_TO_ESTABLISH),
    )
