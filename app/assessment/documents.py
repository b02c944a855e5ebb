"""The documents of a drive model and of a run, which both the API and the pages use."""

from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import TypeAdapter

from app.assessment.advice import Advice, build_advice
from app.assessment.answers import Answer, Assessment, FirmwareAnswer, Statement, describe
from app.assessment.metrics import Metric
from app.assessment.warnings import DriveWarning
from app.attributes import Facts
from app.evidence.published_results import PublishedResult
from app.evidence.quirk_tables import QuirkEntry
from app.measurements.matrix import Pass, Sample
from app.measurements.registry import Tests
from app.measurements.series import Series
from app.released_names import document
from app.reports import report

ANSWER_FIELDS = [field.name for field in fields(Answer)]

_QuirkEntries = Annotated[
    tuple[QuirkEntry, ...], describe("The matching entries of FreeBSD's and OpenZFS's tables.")
]


def _get_answer_fields(answer: Answer) -> dict[str, Any]:
    return {name: getattr(answer, name) for name in ANSWER_FIELDS}


@document
class FirmwareDocument(Answer):
    model: str
    firmware: str | None


@document
class VariantDocument(Answer):
    variant: str
    key: str
    reviewed: Annotated[bool, describe("False if only anonymous uploads name this variant.")]
    firmwares: tuple[FirmwareDocument, ...]
    quirk_entries: _QuirkEntries


@document
class PerformanceSummary:
    """Median metrics of a whole model, over the runs of its most widely used method."""

    method: Annotated[str | None, describe("The method of the runs in the medians.")] = None
    aligned_bytes_per_second: Annotated[
        float | None, describe("The median speed of aligned 4 KiB writes.")
    ] = None
    speed_run_count: Annotated[int, describe("Runs in the median speed.")] = 0
    slowdown: Annotated[
        float | None, describe("The median ratio of misaligned to aligned write time.")
    ] = None
    penalty_run_count: Annotated[int, describe("Runs in the median slowdown.")] = 0


@document
class DriveDocument(Answer):
    """The answer for a model, or for the requested `variant` and `firmware`."""

    model: str
    variant: str | None
    firmware: str | None
    warnings: Annotated[
        tuple[DriveWarning, ...], describe("What to know before buying or using it, worst first.")
    ]
    facts: Facts
    advice: Advice
    firmwares: tuple[FirmwareDocument, ...]
    variants: tuple[VariantDocument, ...]
    quirk_entries: _QuirkEntries
    statements: Annotated[
        tuple[Statement, ...], describe("The evidence for the whole model, with its sources.")
    ]
    aliases: tuple[str, ...]
    run_count: Annotated[int, describe("Runs that count for the model.")]
    performance: PerformanceSummary
    metrics: Annotated[tuple[Metric, ...], describe("The standard metrics of the whole model.")]
    published_results: Annotated[
        tuple[PublishedResult, ...], describe("Third parties' results, of any workload.")
    ]

    @classmethod
    def from_assessment(
        cls,
        assessment: Assessment,
        aliases: tuple[str, ...],
        run_count: int,
        performance: PerformanceSummary,
        metrics: tuple[Metric, ...] = (),
        published_results: tuple[PublishedResult, ...] = (),
    ) -> Self:
        model = assessment.facts.model

        def build_firmwares(answers: tuple[FirmwareAnswer, ...]) -> tuple[FirmwareDocument, ...]:
            return tuple(
                FirmwareDocument(
                    **_get_answer_fields(entry.answer), model=model, firmware=entry.firmware
                )
                for entry in answers
            )

        variants = tuple(
            VariantDocument(
                **_get_answer_fields(variant.answer),
                variant=variant.variant,
                key=variant.key,
                reviewed=variant.is_reviewed,
                firmwares=build_firmwares(variant.firmwares),
                quirk_entries=variant.quirk_entries,
            )
            for variant in assessment.variants
        )
        advice = build_advice(assessment.facts, assessment.answer)
        return cls(
            **_get_answer_fields(assessment.answer),
            model=model,
            variant=None,
            firmware=None,
            facts=assessment.facts,
            warnings=advice.warnings,
            advice=advice,
            firmwares=build_firmwares(assessment.firmwares),
            variants=variants,
            quirk_entries=assessment.quirk_entries,
            statements=assessment.statements,
            aliases=aliases,
            run_count=run_count,
            performance=performance,
            metrics=metrics,
            published_results=published_results,
        )

    def get_metric(self, name: str) -> Metric | None:
        return next((metric for metric in self.metrics if metric.name == name), None)

    def select_variant(self, variant_key: str) -> Self | None:
        """Return the document for one variant, or None if `variant_key` is unknown."""
        match = next((variant for variant in self.variants if variant.key == variant_key), None)
        if match is None:
            return None
        return replace(
            self,
            variant=match.variant,
            firmwares=match.firmwares,
            quirk_entries=match.quirk_entries,
        )._replace_answer(match)

    def select_firmware(self, firmware: str) -> Self | None:
        """Return the document for one normalised firmware version, or None if it is unknown."""
        match = next((entry for entry in self.firmwares if entry.firmware == firmware), None)
        return None if match is None else replace(self, firmware=firmware)._replace_answer(match)

    def _replace_answer(self, answer: Answer) -> Self:
        advice = build_advice(self.facts, answer, self.variant, self.firmware)
        return replace(self, warnings=advice.warnings, advice=advice, **_get_answer_fields(answer))


@dataclass(frozen=True, slots=True)
class RunDocument:
    """One run. The server computes `verdict` and `findings` from the timings."""

    id: str
    # `signed`, `published`, or the program that wrote an unsigned file.
    source: str
    state: Literal["accepted", "held"]
    # It would change an answer, and does not count unless a moderator approves it.
    disputed: bool
    # It is disputed or quarantined, and a moderator decided that it stays uncounted.
    dismissed: bool
    # Why it does not count or awaits review, and what happens next.
    reason: str | None
    received_at: datetime
    measured_at: datetime | None
    # The signer's public key.
    key: str | None
    trusted: bool
    # The model that it counts for; null for a virtual or unnamed drive.
    model: str | None
    # The name as the drive reported it.
    name: str | None
    variant: str | None
    firmware: str | None
    method: str
    # Null for a table of timings without a drive identity.
    drive: report.Drive | None
    client: report.Client
    target: report.Target
    passes: tuple[Pass, ...]
    samples: tuple[Sample, ...]
    caveats: tuple[str, ...]
    tests: Tests
    # Null if nothing was timed.
    verdict: report.Verdict | None
    findings: report.Findings
    aligned_bytes_per_second: float | None
    # Its metrics as a series of one point, in the format of a model's series.
    series: Series | None
    notes: tuple[str, ...]


DRIVE_JSON = TypeAdapter(DriveDocument)
SERIES_JSON = TypeAdapter(Series)
