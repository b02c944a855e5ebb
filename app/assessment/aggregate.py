"""The incrementally updated evidence counts of one model.

An upload adds one run and a rebuild adds all of them, in the same order and through the same code,
so their results are equal. Adding or removing a run reads no other run here, but its cost grows
with the model's groups and networks. `app.services.windows` queries other runs after a removal.

Screening depends on the order of the groups, and on whether each has NETWORKS_TO_ESTABLISH
networks. An anonymous run is *decisive* if it changed either, or a stored `Decision`. Any other
can be subtracted, with the same result as if it had never been added.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from pydantic import TypeAdapter

from app.assessment.claims import compute_digest
from app.assessment.contributions import NetworkContribution
from app.assessment.metrics import DriveSample
from app.assessment.runs import CountedRun
from app.assessment.screening import CONTRADICTS_MEASUREMENT, Decision, screen_claim
from app.evidence.counts import (
    EquivalentModel,
    Evidence,
    EvidenceCount,
    EvidenceSource,
    MeasuredCount,
    ReportedCount,
    parse_identity_name,
)
from app.evidence.quirk_tables import QuirkTables
from app.evidence.sourced_facts import SourcedFact
from app.evidence.support import NETWORKS_TO_ESTABLISH, get_network_mask, is_reviewed
from app.measurements.series import Series
from app.reports.identity import DriveIdentity

# Further anonymous claims about a model count only if a moderator approves.
MAX_CLAIMS_PER_MODEL = 256
_EXCEEDS_LIMIT = "It exceeds a limit on the unreviewed drives or claims for one model."
# A rebuild computes the same few keys for every run of a model.
_compute_cached_digest = lru_cache(maxsize=1024)(compute_digest)


@dataclass(slots=True)
class EvidenceGroup:
    """The drives with the same identity, claim and evidence source."""

    identity: DriveIdentity
    source: EvidenceSource
    unit_bytes: int | None = None
    tried_every_offset: bool = False
    first_measured_at: datetime | None = None  # None for a group of reports.
    is_disputed: bool = False
    drive_count: int = 0
    network_count: int = 0
    # Its position in `DriveAggregate.groups`.
    index: int = 0

    def compute_key(self) -> str:
        verdict = bool(self.first_measured_at), self.unit_bytes, self.tried_every_offset
        return _compute_cached_digest(self.source, self.identity, verdict, self.is_disputed)

    def to_count(self, network_mask: int = 0) -> EvidenceCount:
        support = self.drive_count, network_mask
        if self.first_measured_at:
            return MeasuredCount(
                self.identity, self.source, self.unit_bytes, *support, self.tried_every_offset
            )
        return ReportedCount(self.identity, self.source, *support)


class EquivalenceState(NamedTuple):
    """The part of a model's assessment that its equivalent models depend on."""

    model: str = ""
    equivalent_model_keys: tuple[str, ...] = ()
    # The basis on which its own reviewed evidence makes it Advanced Format, or None if it does not.
    basis: str | None = None


@dataclass(slots=True)
class DriveAggregate:
    groups: dict[str, EvidenceGroup] = field(default_factory=dict)
    # How many networks are in exactly the groups whose indexes a key lists, such as "0 1 4".
    network_count_by_groups: dict[str, int] = field(default_factory=dict)
    run_count: int = 0
    collapse_network_count: int = 0
    # Speed and slowdown over the whole model, by method.
    performance_series: dict[str, Series] = field(default_factory=dict)
    run_samples: list[DriveSample] = field(default_factory=list)
    # The outcome of screening each anonymous claim, in order of arrival.
    decisions: dict[str, Decision] = field(default_factory=dict)
    equivalent_models: tuple[EquivalentModel, ...] = ()
    equivalence_state: EquivalenceState = field(default_factory=EquivalenceState)
    sourced_facts: tuple[SourcedFact, ...] = ()
    aliases: tuple[str, ...] = ()
    # The model name into which a moderator merged the aliases.
    model: str | None = None

    def add_reports(
        self, identity: DriveIdentity, source: EvidenceSource, drive_count: int
    ) -> None:
        """Add drives that are known to be distinct, each as an independent source."""
        self._register_group(EvidenceGroup(identity, source)).drive_count += drive_count

    def _register_group(self, group: EvidenceGroup) -> EvidenceGroup:
        """Return the stored group with the key of `group`. Store `group` if there is none."""
        group.index = len(self.groups)
        return self.groups.setdefault(group.compute_key(), group)

    def add_run(
        self, run: CountedRun, contribution: NetworkContribution, quirk_tables: QuirkTables
    ) -> Decision:
        """Count `run`, unless it is anonymous and the trust rule disputes it."""
        decision, is_decisive = Decision(is_counted=True), False
        if run.evidence_source == "signed":
            decision, is_decisive = self._screen_run(run, contribution, quirk_tables)
        elif run.features.has_write_collapse and not contribution.has_write_collapse:
            contribution.has_write_collapse = True
            self.collapse_network_count += 1
        is_decisive |= self._update_counts(run, decision, contribution, 1)
        if is_decisive and run.evidence_source == "signed":
            contribution.decisive_run_ids.append(run.id)
        return decision

    def remove_run(
        self, run: CountedRun, decision: Decision, contribution: NetworkContribution
    ) -> None:
        """Reverse the `add_run` that returned `decision`. `is_removable` must be true of `run`."""
        self._update_counts(run, decision, contribution, -1)

    def _screen_run(
        self, run: CountedRun, contribution: NetworkContribution, quirk_tables: QuirkTables
    ) -> tuple[Decision, bool]:
        """Return the decision about `run`, and whether that changed `self.decisions`."""
        group_keys = _compute_keys(_create_groups(run))
        if not contribution.is_within_limits(*_get_drive_ids(run), group_keys):
            return Decision(False, _EXCEEDS_LIMIT), False
        has_write_collapse = run.features.has_write_collapse
        claim_key = _compute_cached_digest(tuple(group_keys), has_write_collapse)
        if is_new_claim := claim_key not in self.decisions:
            if len(self.decisions) >= MAX_CLAIMS_PER_MODEL:
                return Decision(False, _EXCEEDS_LIMIT), False
            self.decisions[claim_key] = screen_claim(
                self.build_evidence(), list_run_counts(run), has_write_collapse, quirk_tables
            )
        decision = self.decisions[claim_key]
        if not is_new_claim and decision.is_counted and self._is_contradicted_by_penalty(run):
            return Decision(False, CONTRADICTS_MEASUREMENT), False
        opens_dispute = not (decision.is_counted or decision.is_open_dispute or run.is_dismissed)
        decision.is_open_dispute |= opens_dispute
        return decision, is_new_claim or opens_dispute

    def _is_contradicted_by_penalty(self, run: CountedRun) -> bool:
        """Return whether `run` has no penalty, but one was found since its claim was screened."""
        stem = parse_identity_name(run.features.identity).stem
        return (run.outcome == "no_penalty" and bool(run.measured_claim_id)) and any(
            parse_identity_name(group.identity).stem == stem
            for group in self.groups.values()
            if group.unit_bytes and group.source == "signed" and not group.is_disputed
        )

    def _update_counts(
        self, run: CountedRun, decision: Decision, contribution: NetworkContribution, delta: int
    ) -> bool:
        """Add `run` if `delta` is 1, or subtract it if `delta` is -1.

        Return whether it is one of the first NETWORKS_TO_ESTABLISH networks of a group.
        """
        groups = _create_groups(run)
        if decision.is_counted:
            self.run_count += delta
        elif run.is_dismissed or decision.review_reason == _EXCEEDS_LIMIT:
            return False
        else:
            groups = [replace(group, is_disputed=True) for group in groups]
        keys = _compute_keys(groups)
        old_counts = list(map(contribution.count_drives, keys))
        self._update_network_count(contribution, -1)
        contribution.update_run_counts(*_get_drive_ids(run), keys, delta)
        is_early_network = False
        for key, group, old_count in zip(
            keys, map(self._register_group, groups), old_counts, strict=True
        ):
            new_count = contribution.count_drives(key)
            is_early_network |= not old_count and group.network_count < NETWORKS_TO_ESTABLISH
            group.drive_count += new_count - old_count
            group.network_count += bool(new_count) - bool(old_count)
        self._update_network_count(contribution, 1)
        return is_early_network

    def _update_network_count(self, contribution: NetworkContribution, delta: int) -> None:
        """Add `delta` to the number of networks that are in the groups of `contribution`."""
        groups = (self.groups[key] for key in contribution.get_group_keys())
        if indexes := sorted(group.index for group in groups if group.source != "published"):
            key = " ".join(map(str, indexes))
            if network_count := self.network_count_by_groups.pop(key, 0) + delta:
                self.network_count_by_groups[key] = network_count

    def _compute_network_masks(self) -> dict[int, int]:
        """Assign a bit to each network, and return the mask of each group by its index."""
        if not self.network_count_by_groups:
            return {}
        reviewed = {group.index for group in self.groups.values() if group.source != "signed"}
        entries = [
            (list(map(int, key.split())), count)
            for key, count in self.network_count_by_groups.items()
        ]
        # The order of the bits breaks ties between reviewed groups, so only those determine it.
        entries.sort(key=lambda entry: [index for index in entry[0] if index in reviewed])
        masks: dict[int, int] = defaultdict(int)
        first_bit = 0
        for indexes, network_count in entries:
            mask = ((1 << network_count) - 1) << first_bit
            first_bit += network_count
            for index in indexes:
                masks[index] |= mask
        return masks

    def list_counts(self, *, is_disputed: bool = False) -> list[EvidenceCount]:
        groups = [group for group in self.groups.values() if group.is_disputed == is_disputed]
        masks = self._compute_network_masks() if groups else {}
        return [group.to_count(masks.get(group.index, 0)) for group in groups]

    def build_evidence(self, *, reviewed_only: bool = False) -> Evidence:
        counts = self.list_counts()
        evidence = Evidence(
            equivalent_models=self.equivalent_models,
            collapse_network_count=self.collapse_network_count,
            sourced_facts=self.sourced_facts,
        )
        return evidence.add_counts(list(filter(is_reviewed, counts)) if reviewed_only else counts)

    @property
    def is_reviewed(self) -> bool:
        """Whether the model has evidence other than anonymous uploads."""
        sources = (group.source for group in self.groups.values())
        return bool(self.sourced_facts) or any(source != "signed" for source in sources)

    @property
    def is_listed(self) -> bool:
        """Whether the model may appear in the home page, the feed and the rankings."""
        return (
            self.is_reviewed
            or get_network_mask(self.list_counts()).bit_count() >= NETWORKS_TO_ESTABLISH
        )

    def to_json(self) -> str:
        """Keys are sorted, so the result does not depend on runs that were added and removed."""
        self.network_count_by_groups = dict(sorted(self.network_count_by_groups.items()))
        return AGGREGATE_JSON.dump_json(self).decode()

    def get_last_new_result_time(self) -> datetime | None:
        """Return when a measurement last added a claim that is not disputed."""
        timestamps = (
            group.first_measured_at
            for group in self.groups.values()
            if group.first_measured_at and not group.is_disputed
        )
        return max(timestamps, default=None)


def is_removable(run: CountedRun, contribution: NetworkContribution) -> bool:
    """Return whether removing `run` leaves the decisions about all other runs unchanged."""
    return (
        run.evidence_source == "signed"
        and run.id not in contribution.decisive_run_ids
        and not contribution.may_have_exceeded_limits()
    )


def get_group_keys(run: CountedRun) -> set[str]:
    """Return the keys of the groups that `run` joins if it counts."""
    return set(_compute_keys(_create_groups(run)))


def list_run_counts(run: CountedRun) -> list[EvidenceCount]:
    """Return the report and the measurement of `run`, as counts of one drive."""
    return [replace(group, drive_count=1).to_count() for group in _create_groups(run)]


def _get_drive_ids(run: CountedRun) -> tuple[str, str]:
    """Return the ids of the submitter and the physical drive of `run` in a contribution."""
    identity = run.features.identity
    version = parse_identity_name(identity).variant_key, identity.firmware
    return run.submitter_key[:16], _compute_cached_digest(run.features.unit_id, version)


def _compute_keys(groups: Collection[EvidenceGroup]) -> list[str]:
    return [group.compute_key() for group in groups]


def _create_groups(run: CountedRun) -> list[EvidenceGroup]:
    """Return an empty group for the report of `run`, and then one for its measurement."""
    features, source, groups = run.features, run.evidence_source, []
    if run.reported_claim_id:
        groups.append(EvidenceGroup(features.identity, source))
    if run.measured_claim_id:
        verdict = run.unit_bytes, features.tried_every_offset
        groups.append(EvidenceGroup(features.identity, source, *verdict, run.received_at))
    return groups


AGGREGATE_JSON = TypeAdapter(DriveAggregate)
