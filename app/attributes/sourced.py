"""Attributes that come only from sourced facts."""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Literal

from app.attributes.definitions import Attribute, ModelEvidence

NameBasis = Literal["listed", "model-labelled"]


@dataclass(frozen=True, slots=True)
class FirmwareAdvisory:
    """A known defect. If `firmwares` is empty, the source names no version."""

    firmwares: tuple[str, ...]
    summary: str


def _resolve_product_line_basis(evidence: ModelEvidence) -> NameBasis | None:
    for fact in evidence.get_facts("product_line"):
        return "listed" if fact.is_documented else "model-labelled"
    return None


def _resolve_advisories(evidence: ModelEvidence) -> tuple[FirmwareAdvisory, ...]:
    advisories = []
    for summary, facts in groupby(evidence.get_facts("firmware_advisory"), attrgetter("value")):
        firmwares = sorted({fact.firmware for fact in facts})
        advisories.append(FirmwareAdvisory(tuple(firmwares) if all(firmwares) else (), summary))
    return tuple(advisories)


PRODUCT_LINE = Attribute(
    name="product_line",
    type=str | None,
    label="Product line",
    description="The retail name, such as `WD Red Plus` or `870 EVO`.",
    resolve=lambda evidence: evidence.get_fact_value("product_line"),
)
PRODUCT_LINE_BASIS = Attribute(
    name="product_line_basis",
    type=NameBasis | None,
    label="Evidence for the product line",
    description="`listed` in a document, or `model-labelled`: supplied by a language model.",
    resolve=_resolve_product_line_basis,
    is_compared=False,
)
PART_NUMBERS = Attribute(
    name="part_numbers",
    type=tuple[str, ...],
    label="Part numbers",
    description="The numbers on its label or box, such as `MZ-77E1T0`. A lookup accepts them.",
    resolve=lambda evidence: tuple(
        sorted({fact.value for fact in evidence.get_facts("part_number")})
    ),
    is_compared=False,
)
FIRMWARE_ADVISORIES = Attribute(
    name="firmware_advisories",
    type=tuple[FirmwareAdvisory, ...],
    label="Firmware advisories",
    description="Known defects that lose data or hang the drive, for all firmware versions.",
    resolve=_resolve_advisories,
    is_listed=False,
)
