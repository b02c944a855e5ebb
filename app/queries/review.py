"""What a moderator's decision on a run would do to its model's answer."""

from dataclasses import replace
from typing import NamedTuple

from app import seed
from app.assessment.aggregate import AGGREGATE_JSON, list_run_counts
from app.assessment.answers import Answer, Assessment
from app.assessment.assess import assess_model
from app.assessment.screening import format_changes, pair_answers
from app.evidence.counts import Evidence, EvidenceSource
from app.models import Drive, Run

_NO_ANSWER = "Not in the catalogue"


class AnswerChange(NamedTuple):
    """Summaries of the answer for `scope`, the widest model, variant or firmware that changes."""

    scope: str
    without_run: str
    if_approved: str
    if_confirmed: str


def preview_run(run: Run) -> AnswerChange | None:
    """Return the effect of counting `run` as reviewed evidence, or None if it names no model."""
    if not run.drive_key:
        return None
    counted = Evidence()
    for text in Drive.objects.filter(key=run.drive_key).values_list("aggregate", flat=True):
        aggregate = AGGREGATE_JSON.validate_json(text)
        # The aggregate already includes a run that counts.
        counted = aggregate.build_evidence(reviewed_only=run.is_evidence and not run.disputed)
    counted_run = run.to_counted_run()

    def assess_with_run(source: EvidenceSource) -> Assessment:
        evidence = counted.add_counts(list_run_counts(counted_run._replace(evidence_source=source)))
        if counted_run.features.has_write_collapse:
            evidence = replace(evidence, collapse_network_count=1)
        return assess_model(evidence, seed.load_quirk_tables())

    approved, confirmed = assess_with_run("approved_upload"), assess_with_run("confirmed")
    if counted.is_empty:
        summary = summarize_answer(approved.answer, approved.facts.shingled)
        return AnswerChange(approved.facts.model, _NO_ANSWER, summary, summary)
    before = assess_model(counted, seed.load_quirk_tables())
    approved_by_scope = {scope: new for scope, _, new in pair_answers(before, approved)}
    changes = [
        (scope, old, approved_by_scope.get(scope, old), new)
        for scope, old, new in pair_answers(before, confirmed)
    ]
    scope, *answers = next(
        (row for row in changes if any(format_changes(row[1], new) for new in row[2:])), changes[0]
    )
    shingled = (assessment.facts.shingled for assessment in (before, approved, confirmed))
    return AnswerChange(scope, *map(summarize_answer, answers, shingled, strict=True))


def summarize_answer(answer: Answer, is_shingled: bool | None) -> str:
    """Return the conclusions of `answer` as a phrase: `512e, misreports, ashift 12`."""
    size_bytes, unit_bytes = answer.physical_sector_bytes, answer.write_unit_bytes
    parts = (
        answer.sector_format or f"Unknown ({(answer.unknown_reason or '').replace('_', ' ')})",
        size_bytes not in (None, 512, 4096) and f"{size_bytes}-byte sectors",
        answer.misreports and "misreports",
        unit_bytes and f"penalty at {unit_bytes}",
        is_shingled and "shingled",
        f"ashift {answer.recommended_ashift}",
    )
    return ", ".join(part for part in parts if isinstance(part, str))
