"""Runs: the source records that users and the operator contribute."""

from functools import cached_property
from typing import Self, cast

from django.db import models

from app.assessment.run_metrics import extract_metrics
from app.assessment.runs import PUBLISHED, SIGNED, CountedRun, ParsedRun, RunFeatures, parse_run
from app.evidence.counts import EvidenceSource
from app.measurements.base import MetricValues
from app.measurements.schema import Outcome
from app.models.records import Submitter, TrustLevel
from app.reports.report import Verdict


class RunState(models.TextChoices):
    """The values are the released spellings, which the API and dumps contain."""

    ACCEPTED = "accepted"
    # Failed a plausibility check. The run has a page with the reason, but is not counted.
    QUARANTINED = "held"
    # An unsigned file from the web. Only moderators see it.
    PENDING = "pending"
    HIDDEN = "hidden"


PUBLIC_STATES = (RunState.ACCEPTED, RunState.QUARANTINED)
NEEDS_REVIEW = models.Q(reviewed=False) & (
    models.Q(review_reason__isnull=False)
    | models.Q(state__in=[RunState.QUARANTINED.value, RunState.PENDING.value])
)


class RunQuerySet(models.QuerySet["Run"]):
    def public(self) -> Self:
        """Filter to runs that have a page."""
        return self._exclude_blocked().filter(state__in=PUBLIC_STATES)

    def counted(self) -> Self:
        """Filter to runs that count. No other run is in an answer, a median or a ranking."""
        return self._exclude_blocked().filter(state=RunState.ACCEPTED, disputed=False)

    def queued(self) -> Self:
        """Filter to runs that need a moderator's review."""
        return self._exclude_blocked().filter(NEEDS_REVIEW)

    def for_aggregation(self) -> Self:
        """Load only what `Run.to_counted_run` and `Run.is_evidence` need."""
        return self.select_related("submitter").defer("payload", "signature", "verdict")

    def _exclude_blocked(self) -> Self:
        return self.exclude(submitter__trust_level=TrustLevel.BLOCKED)


class Run(models.Model):
    """A signed result, a published table, or a report imported from another program's output."""

    # The order of arrival. It differs on a mirror, so only `id` is public.
    sequence = models.BigAutoField(primary_key=True)
    id = models.TextField()
    # "signed", "published", or the program whose output was imported.
    source = models.TextField()
    # The signed bytes, or an `ImportedReport` as JSON. Never modified.
    payload = models.BinaryField()
    signature = models.BinaryField(null=True)
    submitter = models.ForeignKey(
        Submitter, models.PROTECT, null=True, related_name="runs", db_index=False
    )
    network = models.TextField()
    received_at = models.DateTimeField()

    state = models.CharField(max_length=8, choices=RunState)
    # A moderator chose the state, so reanalysis does not change it.
    reviewed = models.BooleanField(default=False)
    # A moderator approved it, so it counts even if it changes an answer.
    approved = models.BooleanField(default=False)
    # A moderator confirmed the result, so it overrides conflicting evidence.
    confirmed = models.BooleanField(default=False)

    # Computed from the payload by `app.services.analysis`.
    name = models.TextField(null=True)
    name_key = models.TextField(null=True)
    variant = models.TextField(null=True)
    firmware = models.TextField(null=True)
    method = models.TextField()
    outcome = models.TextField(null=True)
    unit_bytes = models.IntegerField(null=True)
    slowdown = models.FloatField(null=True)
    aligned_bytes_per_second = models.FloatField(null=True)
    quarantine_reason = models.TextField(null=True)
    verdict = models.TextField(null=True)
    features = models.TextField(null=True)
    reported_claim_id = models.TextField(default="")
    measured_claim_id = models.TextField(default="")
    # The windows of latest runs that it can be in. A removal refills a window by these.
    series_key = models.TextField(null=True)
    performance_series_key = models.TextField(null=True)
    has_standard_metrics = models.BooleanField(null=True)

    # `name_key` after resolving aliases; null for a virtual or unnamed drive. It is not a foreign
    # key, because a `Drive` row exists only while the model has counted evidence.
    drive_key = models.TextField(null=True)
    # The outcome of `app.assessment.screening`. A disputed run does not count.
    disputed = models.BooleanField(default=False)
    review_reason = models.TextField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["id"], name="run_id")]
        indexes = [
            models.Index(fields=["drive_key", "sequence"], name="run_by_drive"),
            models.Index(fields=["submitter"], name="run_by_submitter"),
            models.Index(fields=["received_at"], name="run_by_time"),
            models.Index(fields=["sequence"], condition=NEEDS_REVIEW, name="run_queue"),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def is_evidence(self) -> bool:
        """Whether this run is added to its model's aggregate, which counts or disputes it."""
        return self.state == RunState.ACCEPTED and self._trust_level != TrustLevel.BLOCKED

    @property
    def is_anonymous(self) -> bool:
        """Whether the trust rule restricts this run: it is unapproved, from an untrusted key."""
        return self._get_evidence_source() == "signed"

    @property
    def is_dismissed(self) -> bool:
        return self.reviewed and (self.disputed or self.state == RunState.QUARANTINED)

    @property
    def _trust_level(self) -> str:
        return self.submitter.trust_level if self.submitter else TrustLevel.DEFAULT

    @cached_property
    def metric_values(self) -> MetricValues:
        """The metrics in the payload. `analyse_run` sets this, to avoid parsing it twice."""
        return extract_metrics(self.parse_payload().report)

    def parse_payload(self) -> ParsedRun:
        return parse_run(self.source, bytes(self.payload))

    def parse_verdict(self) -> Verdict | None:
        return Verdict.model_validate_json(self.verdict) if self.verdict else None

    def to_counted_run(self) -> CountedRun:
        """Return what this run contributes to its model's aggregate. It must name a model."""
        return CountedRun(
            id=self.id,
            submitter_key=self.submitter_id or "",
            network=self.network,
            evidence_source=self._get_evidence_source(),
            source=self.source,
            received_at=self.received_at,
            method=self.method,
            outcome=cast("Outcome | None", self.outcome),
            unit_bytes=self.unit_bytes,
            slowdown=self.slowdown,
            aligned_bytes_per_second=self.aligned_bytes_per_second,
            reported_claim_id=self.reported_claim_id,
            measured_claim_id=self.measured_claim_id,
            features=RunFeatures.from_json(cast("str", self.features)),
            series_key=self.series_key,
            performance_series_key=self.performance_series_key,
            is_dismissed=self.reviewed,
        )

    def _get_evidence_source(self) -> EvidenceSource:
        if self.confirmed:
            return "confirmed"
        if self.source != SIGNED:
            return "published" if self.source == PUBLISHED else "approved"
        if self._trust_level == TrustLevel.TRUSTED:
            return "trusted"
        return "approved_upload" if self.approved else "signed"


class QueuedRun(Run):
    """A proxy that gives the moderation queue its own admin page and permissions."""

    class Meta:
        proxy = True
        verbose_name = "queued run"
