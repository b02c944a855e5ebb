"""Whether a model is a hard drive or an SSD."""

import re
from collections.abc import Sequence
from itertools import filterfalse
from typing import Literal

from app.attributes.definitions import Attribute, ModelEvidence
from app.evidence.counts import EvidenceCount, get_name
from app.evidence.sourced_facts import SourcedFact
from app.evidence.support import (
    count_independent_sources,
    get_most_common,
    is_reviewed,
    prefer_reviewed,
)

_SOLID_STATE_FAMILY = re.compile(r"SSD|Solid State|Flash")


def _reports_solid_state(count: EvidenceCount) -> bool:
    identity = count.identity
    if identity.rotation_rpm == 0 or identity.transport in ("nvme", "mmc"):
        return True
    return bool(_SOLID_STATE_FAMILY.search(identity.family or ""))


def detect_solid_state(counts: Sequence[EvidenceCount], facts: Sequence[SourcedFact]) -> bool:
    """Return whether `counts` show an SSD. If any are reviewed, the others are ignored."""
    for fact in facts:
        if fact.attribute == "media_type":
            return fact.value == "ssd"
    counts = prefer_reviewed(counts)
    media_type_by_name = get_most_common(counts, lambda count: get_name(count).media_type)
    # As an SSD, the model would be exempt from the hints that it misreports.
    if media_type_by_name == "hdd" and not is_reviewed(counts[0]):
        return False
    if all(map(_reports_solid_state, counts)):
        return True
    solid_state_sources = count_independent_sources(filter(_reports_solid_state, counts))
    rotating_sources = count_independent_sources(
        count for count in counts if count.identity.rotation_rpm
    )
    if media_type_by_name == "ssd":
        return rotating_sources <= count_independent_sources(counts) / 2
    if media_type_by_name is None and is_reviewed(counts[0]):
        return solid_state_sources > rotating_sources
    other_sources = count_independent_sources(filterfalse(_reports_solid_state, counts))
    return solid_state_sources > other_sources


def _indicates_hard_drive(count: EvidenceCount) -> bool:
    """For a drive that is not an SSD: smartctl's database marks every SSD family as such."""
    identity = count.identity
    is_numbered = get_name(count).media_type == "hdd"
    return is_numbered or bool(identity.rotation_rpm or identity.zoned or identity.family)


def _resolve_media_type(evidence: ModelEvidence) -> Literal["hdd", "ssd", "unknown"]:
    if evidence.is_solid_state:
        return "ssd"
    is_hdd = evidence.get_facts("media_type") or any(map(_indicates_hard_drive, evidence.counts))
    return "hdd" if is_hdd else "unknown"


MEDIA_TYPE = Attribute(
    name="media_type",
    type=Literal["hdd", "ssd", "unknown"],
    label="Type",
    description="`unknown` if neither its reports, its name nor a source indicates the type.",
    resolve=_resolve_media_type,
    choices={"hdd": "Hard drive", "ssd": "Solid state", "unknown": "Unknown"},
)
