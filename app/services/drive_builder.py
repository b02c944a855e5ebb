"""Compute one drive model's derived rows in memory."""

from collections.abc import Collection, Set
from dataclasses import dataclass, field, replace

from app import models, seed
from app.assessment.aggregate import DriveAggregate, EquivalenceState, get_group_keys
from app.assessment.answers import Assessment
from app.assessment.assess import assess_model
from app.assessment.claims import compute_digest
from app.assessment.contributions import NetworkContribution
from app.assessment.disputes import add_disputes
from app.assessment.documents import DRIVE_JSON, SERIES_JSON, DriveDocument
from app.assessment.metrics import add_sample, merge_samples, summarize_metrics
from app.assessment.performance import summarize_performance
from app.assessment.rows import DRIVE_ROW_JSON, build_drive_row
from app.assessment.runs import CountedRun, build_point, build_sample
from app.assessment.screening import Decision
from app.evidence.counts import parse_identity_name
from app.measurements.base import MetricValues
from app.measurements.matrix import SLOWDOWN_KEY, SPEED_KEY
from app.measurements.series import SeriesKey, SeriesWindow
from app.services.database import insert_rows, upsert_rows

# If this many models change at once, the change log gets one row that stands for all of them.
_BULK_CHANGE_COUNT = 100
_COUNTED = Decision(is_counted=True)


@dataclass
class DerivedRows:
    """Rows of the three derived tables."""

    drives: list[models.Drive] = field(default_factory=list)
    contributions: list[models.NetworkContribution] = field(default_factory=list)
    series: list[models.Series] = field(default_factory=list)

    def get_drive_keys(self) -> set[str]:
        """Return the keys of the models that the rows belong to."""
        return (
            {drive.key for drive in self.drives}
            | {contribution.drive_id for contribution in self.contributions}
            | {series.drive_id for series in self.series}
        )

    def delete(self) -> None:
        for row in (*self.series, *self.contributions, *self.drives):
            row.delete()

    def save(self, changed_drive_keys: Collection[str]) -> None:
        """Insert or update the rows, and add `changed_drive_keys` to the change log."""
        upsert_rows(self.drives)
        upsert_rows(self.contributions)
        upsert_rows(self.series)
        keys = [None] if len(changed_drive_keys) >= _BULK_CHANGE_COUNT else changed_drive_keys
        insert_rows([models.DriveChange(drive_key=key) for key in keys])


class DriveBuilder:
    """A model's aggregate, with those of its contributions and series that were loaded or added.

    An upload adds one run to the stored state, and a rebuild adds all runs to an empty one.
    """

    def __init__(self, drive_key: str, aggregate: DriveAggregate) -> None:
        self.drive_key = drive_key
        self.aggregate = aggregate
        self.initial_equivalence_state = aggregate.equivalence_state
        # Both are indexed by the primary key of their row. A window comes with its variant key.
        self.contributions: dict[str, NetworkContribution] = {}
        self.windows: dict[str, tuple[str, SeriesKey, SeriesWindow]] = {}
        # The outcome for each added run, by id.
        self.decisions: dict[str, Decision] = {}
        self.needs_rebuild = False
        self.performance_windows = {
            method: SeriesWindow(series) for method, series in aggregate.performance_series.items()
        }

    def load_series(self, row_key: str, variant_key: str, document: str) -> None:
        series = SERIES_JSON.validate_json(document)
        self.windows[row_key] = variant_key, series.key, SeriesWindow(series)

    def get_contribution(self, run: CountedRun) -> NetworkContribution:
        row_key = get_contribution_row_key(self.drive_key, run)
        return self.contributions.setdefault(row_key, NetworkContribution())

    def count_run(self, run: CountedRun) -> None:
        """Screen `run`, and add it to the evidence.

        If this sets `needs_rebuild`, the anonymous runs must be screened again.
        """
        if self.aggregate.decisions and is_new_reviewed_claim(run, self.aggregate.groups.keys()):
            self.needs_rebuild = True
        # A moderator or the operator approved an unsigned report, so it is an independent source.
        if not run.submitter_key and not run.features.operation:
            self.aggregate.add_reports(run.features.identity, run.evidence_source, 1)
            return
        if run.evidence_source == "signed" and not self.aggregate.decisions:
            self._update_equivalence_state()
        self.decisions[run.id] = self.aggregate.add_run(
            run, self.get_contribution(run), seed.load_quirk_tables()
        )

    def add_metrics(self, run: CountedRun) -> SeriesWindow | None:
        """Add `run` to its windows, unless `count_run` disputed it. Call it in order of arrival.

        If it joins a series, return that window, which needs its values.
        """
        features = run.features
        if not self.decisions.get(run.id, _COUNTED).is_counted:
            return None
        if features.standard_metrics:
            add_sample(self.aggregate.run_samples, build_sample(run))
        if features.operation is None:
            return None
        point = build_point(run)
        if run.performance_series_key:
            window = self.performance_windows.setdefault(run.performance_series_key, SeriesWindow())
            window.add_point(point)
            window.values_by_run_id[run.id] = get_performance_values(run)
        name, firmware = parse_identity_name(features.identity), features.identity.firmware
        key = SeriesKey(
            name.variant, firmware, run.method, features.operation, features.synchronous
        )
        _, _, window = self.windows.setdefault(
            get_series_row_key(self.drive_key, run), (name.variant_key, key, SeriesWindow())
        )
        window.add_point(point)
        return window

    def build_document(self) -> DriveDocument:
        """Assess the model, and record its equivalence state in the aggregate."""
        aggregate = self.aggregate
        assessment = assess_model(aggregate.build_evidence(), seed.load_quirk_tables())
        if not aggregate.decisions:
            self._update_equivalence_state(assessment)
        if aggregate.model:
            # Facts is generated from the attribute registry, so mypy does not know its fields.
            facts = replace(assessment.facts, model=aggregate.model)  # type: ignore[call-arg]
            assessment = replace(assessment, facts=facts)
        state = aggregate.equivalence_state
        aggregate.equivalence_state = state._replace(model=assessment.facts.model)
        own_answers = (
            decision.own_answer
            for decision in aggregate.decisions.values()
            if decision.is_open_dispute and decision.own_answer
        )
        assessment = add_disputes(assessment, aggregate.list_counts(is_disputed=True), own_answers)
        aggregate.performance_series = {
            method: window.build_series(SeriesKey(None, None, method, "write", False))
            for method, window in sorted(self.performance_windows.items())
            if window.run_count
        }
        performance = summarize_performance(
            aggregate.performance_series.values(), assessment.answer.write_unit_bytes
        )
        facts = assessment.facts
        published_results = seed.load_published_results().find_results(
            self.drive_key, facts.brand, facts.product_line, facts.capacity_bytes
        )
        metrics = summarize_metrics(merge_samples(aggregate.run_samples), published_results)
        return DriveDocument.from_assessment(
            assessment,
            aggregate.aliases,
            aggregate.run_count,
            performance,
            metrics,
            published_results,
        )

    def _update_equivalence_state(self, assessment: Assessment | None = None) -> None:
        """Record what equivalent models inherit. No anonymous run may have been added yet."""
        aggregate = self.aggregate
        if not aggregate.is_reviewed:
            return
        # If two equivalent models depended on each other, they would have two stable answers.
        if assessment is None or aggregate.equivalent_models:
            evidence = replace(aggregate.build_evidence(), equivalent_models=())
            assessment = assess_model(evidence, seed.load_quirk_tables())
        basis = "measured" if assessment.answer.basis == "measured" else "reported"
        aggregate.equivalence_state = EquivalenceState(
            assessment.facts.model,
            assessment.facts.equivalent_model_keys,
            basis if assessment.answer.advanced_format else None,
        )

    def apply_decision(self, run: models.Run) -> bool:
        """Set the screening outcome on `run`, and return whether that changed it."""
        decision = self.decisions.get(run.id, _COUNTED)
        previous = run.disputed, run.review_reason
        run.disputed, run.review_reason = not decision.is_counted, decision.review_reason
        return previous != (run.disputed, run.review_reason)

    def append_rows(self, rows: DerivedRows, document: DriveDocument) -> None:
        """Add the model's rows to `rows`. `document` is the result of `build_document`."""
        rows.drives.append(self._build_drive(document))
        rows.contributions += (
            models.NetworkContribution(
                key=row_key,
                drive_id=self.drive_key,
                document=contribution.to_json(),
            )
            for row_key, contribution in self.contributions.items()
            if not contribution.is_empty
        )
        for row_key, (variant_key, series_key, window) in self.windows.items():
            if not window.run_count:
                continue
            series = window.build_series(series_key)
            rows.series.append(
                models.Series(
                    key=row_key,
                    drive_id=self.drive_key,
                    variant_key=variant_key,
                    firmware=series.firmware,
                    submitter_count=series.submitter_count if series.has_matrix else 0,
                    document=SERIES_JSON.dump_json(series).decode(),
                )
            )

    def _build_drive(self, document: DriveDocument) -> models.Drive:
        row = build_drive_row(document, self.aggregate.get_last_new_result_time())
        is_reviewed = self.aggregate.is_reviewed
        variants = (variant for variant in document.variants if variant.reviewed == is_reviewed)
        names = [*(variant.variant for variant in variants), *document.aliases]
        unknown_reasons = {answer.unknown_reason for answer in (document, *document.firmwares)}
        return models.Drive(
            key=self.drive_key,
            model=document.model,
            names="\n".join(names),
            brand=document.facts.brand,
            media_type=document.facts.media_type,
            advanced_format=document.advanced_format,
            misreports=document.misreports,
            confidence=document.confidence,
            disputed=document.disputed,
            is_reviewed=is_reviewed,
            is_listed=self.aggregate.is_listed,
            drive_count=document.facts.drive_count,
            run_count=document.run_count,
            variants_differ="variants_differ" in unknown_reasons,
            equivalent_model_keys="\n".join(self.aggregate.equivalence_state.equivalent_model_keys),
            equivalent_model_basis=self.aggregate.equivalence_state.basis,
            row=DRIVE_ROW_JSON.dump_json(row).decode(),
            document=DRIVE_JSON.dump_json(document).decode(),
            aggregate=self.aggregate.to_json(),
        )


def is_new_reviewed_claim(run: CountedRun, group_keys: Set[str]) -> bool:
    """Return whether `run` can change which anonymous runs count, and so must precede them.

    A reviewed run that repeats a claim in `group_keys` only adds to its support.
    """
    return run.evidence_source != "signed" and (
        run.features.has_write_collapse or not get_group_keys(run) <= group_keys
    )


def get_performance_values(run: CountedRun) -> MetricValues:
    """Return the values of `run` in the series over its whole model."""
    values = {SPEED_KEY: run.aligned_bytes_per_second, SLOWDOWN_KEY: run.slowdown}
    return {key: value for key, value in values.items() if value}


def get_contribution_row_key(drive_key: str, run: CountedRun) -> str:
    """Return the primary key of the `NetworkContribution` row that `run` belongs to."""
    return compute_digest(drive_key, run.network)


def get_series_row_key(drive_key: str, run: CountedRun) -> str:
    """Return the primary key of the `Series` row that `run` belongs to."""
    return compute_digest(drive_key, run.series_key)
