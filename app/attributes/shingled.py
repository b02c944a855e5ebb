"""Whether a hard drive uses shingled magnetic recording (SMR) or conventional recording (CMR)."""

import re
from typing import Literal, NamedTuple

from app.attributes.capabilities import TRIM
from app.attributes.definitions import Attribute, ModelEvidence
from app.attributes.media_type import MEDIA_TYPE
from app.attributes.names import FAMILY, MODEL

ShingledBasis = Literal["measured", "reported", "listed", "inferred"]

_FAMILY_TECHNOLOGY = re.compile(r"\b[CS]MR\b")
# A product line or family, or the model number of a Seagate, Toshiba or WD hybrid.
_HYBRID = re.compile(
    r"SSHD|Hybrid|FireCuda|Momentus XT|^ST\d+[DL]X\d|^MQ0\dAB[DF]\d+H|^WD\d+[EJMS]\d\dX"
)


class _Recording(NamedTuple):
    is_shingled: bool | None = None
    basis: ShingledBasis | None = None


def get_family_technology(family: str | None) -> str | None:
    """Return `cmr` or `smr` if the name of a smartctl model family states exactly one of them."""
    technologies = set(_FAMILY_TECHNOLOGY.findall(family or ""))
    return technologies.pop().lower() if len(technologies) == 1 else None


def _resolve_recording(evidence: ModelEvidence) -> _Recording:
    if evidence.is_solid_state:
        return _Recording()
    facts = evidence.get_facts("recording_technology")
    if facts and facts[0].is_correction:
        return _Recording(facts[0].value != "cmr", "listed")
    if evidence.has_write_collapse:
        return _Recording(True, "measured")
    # Only some firmware versions report zoning, so no majority is required.
    if any(count.identity.zoned for count in evidence.counts):
        return _Recording(True, "reported")

    claims = {fact.value != "cmr" for fact in facts}
    is_documented = any(fact.is_documented for fact in facts)
    if technology := get_family_technology(FAMILY.resolve(evidence)):
        claims.add(technology == "smr")
        is_documented = True
    if is_documented and len(claims) == 1:
        return _Recording(claims.pop(), "listed")
    if (
        evidence.physical_sector_bytes == 512
        and True not in claims
        and MEDIA_TYPE.resolve(evidence) == "hdd"
        and not TRIM.resolve(evidence)
    ):
        return _Recording(False, "inferred")
    return _Recording()


def _resolve_host_managed(evidence: ModelEvidence) -> bool:
    facts = evidence.get_facts("recording_technology")
    is_listed = any(fact.value == "host_managed_smr" for fact in facts)
    if facts and facts[0].is_correction:
        return is_listed
    is_reported = any(count.identity.host_managed for count in evidence.counts)
    return is_reported or (is_listed and bool(_resolve_recording(evidence).is_shingled))


def _resolve_hybrid(evidence: ModelEvidence) -> bool:
    product_line = evidence.get_fact_value("product_line")
    names = MODEL.resolve(evidence), FAMILY.resolve(evidence), product_line
    return not evidence.is_solid_state and any(map(_HYBRID.search, filter(None, names)))


SHINGLED = Attribute(
    name="shingled",
    type=bool | None,
    label="Recording",
    description="True for SMR, false for CMR. Null for an SSD, if unknown, or if sources disagree.",
    resolve=lambda evidence: _resolve_recording(evidence).is_shingled,
    choices={False: "CMR", True: "SMR (shingled)"},
)
SHINGLED_BASIS = Attribute(
    name="shingled_basis",
    type=ShingledBasis | None,
    label="Evidence for the recording",
    description="The strongest evidence for `shingled`. CMR is `inferred` from 512-byte sectors.",
    resolve=lambda evidence: _resolve_recording(evidence).basis,
    is_listed=False,
)
HOST_MANAGED = Attribute(
    name="host_managed",
    type=bool,
    label="Host-managed",
    description="It is known to be a zoned drive that rejects non-sequential writes.",
    resolve=_resolve_host_managed,
)
HYBRID = Attribute(
    name="hybrid",
    type=bool,
    label="Hybrid",
    description="Its name shows that it is a hard drive with a flash cache (SSHD).",
    resolve=_resolve_hybrid,
    is_listed=False,
)
