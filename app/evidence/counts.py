"""The input of an assessment: numbers of drives with the same identity or verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from app.evidence.sourced_facts import SourcedFact
from app.naming import DriveName, parse_name
from app.reports.identity import DriveIdentity

# published        Seed data: collected reports and published measurements.
# approved         An unsigned file that the operator ingested or a moderator approved.
# signed           An anonymous upload: the only source that `app.assessment.screening` restricts.
# approved_upload  An upload that a moderator approved.
# trusted          An upload from a key that a moderator trusts.
# confirmed        A run that a moderator confirmed. It overrides all other evidence.
EvidenceSource = Literal[
    "published", "approved", "signed", "approved_upload", "trusted", "confirmed"
]
# One measurement from any of these establishes an answer.
TRUSTED_SOURCES: tuple[EvidenceSource, ...] = ("published", "trusted", "confirmed")
# The type of evidence for a value, strongest first.
Basis = Literal["measured", "reported", "listed"]


class ReportedCount(NamedTuple):
    """The number of physical drives that reported `identity`.

    `network_mask` has a bit for each of the model's networks, which is set if that is a source.
    The mask is 0 for seed data, where each drive is an independent source.
    """

    identity: DriveIdentity
    source: EvidenceSource
    drive_count: int = 1
    network_mask: int = 0


class MeasuredCount(NamedTuple):
    """The number of physical drives with `identity` and the same conclusive verdict."""

    identity: DriveIdentity
    source: EvidenceSource
    unit_bytes: int | None  # None if there was no penalty.
    drive_count: int = 1
    network_mask: int = 0  # As in ReportedCount.
    # Without a penalty: writes were timed at every offset within a 4096-byte sector.
    tried_every_offset: bool = True


type EvidenceCount = ReportedCount | MeasuredCount


class EquivalentModel(NamedTuple):
    """The same hardware under another model name, which is known to be Advanced Format."""

    model: str
    basis: Literal["measured", "reported"]


@dataclass(frozen=True, slots=True)
class Evidence:
    """The counted evidence about one model. Anonymous counts are in order of arrival."""

    reported: tuple[ReportedCount, ...] = ()
    measured: tuple[MeasuredCount, ...] = ()
    equivalent_models: tuple[EquivalentModel, ...] = ()
    # The number of networks whose reviewed sustained-write test showed a throughput collapse.
    collapse_network_count: int = 0
    sourced_facts: tuple[SourcedFact, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.reported or self.measured or self.sourced_facts)

    def add_counts(self, counts: Sequence[EvidenceCount]) -> Self:
        """Return a copy with `counts` appended."""
        return replace(
            self,
            reported=(*self.reported, *(c for c in counts if isinstance(c, ReportedCount))),
            measured=(*self.measured, *(c for c in counts if isinstance(c, MeasuredCount))),
        )


def parse_identity_name(identity: DriveIdentity) -> DriveName:
    """Parse `identity.name`, using the capacity to disambiguate a generic name."""
    return parse_name(identity.name, identity.capacity_bytes)


def get_name(count: EvidenceCount) -> DriveName:
    return parse_identity_name(count.identity)
