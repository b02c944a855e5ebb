"""Attributes that take the value reported by most drives of a model."""

from typing import Literal

from app.attributes.definitions import Attribute, ModelEvidence
from app.evidence.counts import EvidenceCount, get_name
from app.evidence.support import get_most_common, group_by
from app.reports.identity import DriveIdentity

Interface = Literal["sata", "sas", "nvme", "usb", "mmc"]

_CAPACITY_TOLERANCE = 0.05


def _get_native_interface(identity: DriveIdentity) -> Interface | None:
    transport = identity.transport
    return None if transport in ("usb", "virtual", "unknown") else transport


def _resolve_interface(evidence: ModelEvidence) -> Interface | None:
    has_usb_reports = any(count.identity.transport == "usb" for count in evidence.counts)
    return evidence.get_most_common(_get_native_interface) or ("usb" if has_usb_reports else None)


def _get_capacity_bytes(count: EvidenceCount) -> int | None:
    return count.identity.capacity_bytes or None


def _resolve_capacity_bytes(evidence: ModelEvidence) -> int | None:
    """Return the most common capacity, or None if a variant's capacity differs from it."""
    model_bytes = get_most_common(evidence.counts, _get_capacity_bytes)
    facts = evidence.get_facts("capacity_bytes")
    if model_bytes is None or (facts and facts[0].is_correction):
        return int(facts[0].value) if facts else None
    variants = group_by(evidence.counts, lambda count: get_name(count).variant_key)
    for counts in variants.values():
        variant_bytes = get_most_common(counts, _get_capacity_bytes)
        if variant_bytes and abs(variant_bytes - model_bytes) > _CAPACITY_TOLERANCE * model_bytes:
            return None
    return model_bytes


def _resolve_rotation_rpm(evidence: ModelEvidence) -> int | None:
    if evidence.is_solid_state:
        return 0
    return evidence.get_most_common(lambda identity: identity.rotation_rpm or None)


INTERFACE = Attribute(
    name="interface",
    type=Interface | None,
    label="Interface",
    description="The drive's own interface. `usb` only if no report shows another.",
    resolve=_resolve_interface,
    choices={
        "sata": "SATA",
        "sas": "SAS",
        "nvme": "NVMe",
        "usb": "USB",
        "mmc": "MMC",
        "unknown": "Not stated",
    },
)
CAPACITY = Attribute(
    name="capacity_bytes",
    type=int | None,
    label="Capacity",
    description="Null if unknown, or if its variants have different capacities.",
    resolve=_resolve_capacity_bytes,
    sort_name="capacity",
)
ROTATION_RATE = Attribute(
    name="rotation_rpm",
    type=int | None,
    label="Rotation rate",
    description="0 for an SSD, and null if no drive reports a rate.",
    resolve=_resolve_rotation_rpm,
)
DRIVE_COUNT = Attribute(
    name="drive_count",
    type=int,
    label="Drives",
    description="The number of physical drives in the evidence, without outliers.",
    resolve=lambda evidence: evidence.drive_count,
    sort_name="units",
    is_compared=False,
)
