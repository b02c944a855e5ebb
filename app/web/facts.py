"""Presents a drive's attributes for a buyer, each with its basis and sources."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from app.assessment.answers import Statement
from app.assessment.documents import DriveDocument
from app.assessment.sources import SMARTCTL_SOURCE
from app.attributes import ATTRIBUTES, Facts
from app.attributes.definitions import Attribute
from app.web import formatting
from app.web.columns import format_field
from app.web.labels import get_basis_label

# What a buyer chooses by comes first. Any other attribute follows, in the registry's order.
_FIRST_NAMES = (
    "shingled", "offers_4k", "error_recovery_control", "surface_read_seconds", "trim",
    "capacity_bytes", "interface", "rotation_rpm", "form_factor",
)  # fmt: skip
# The heading, the warnings, the speed section or another fact's basis shows these.
_OMITTED_NAMES = frozenset({
    "model", "brand", "media_type", "is_generic", "drive_count", "equivalent_model_keys",
    "shingled_basis", "product_line_basis", "firmware_advisories", "host_managed", "hybrid",
    "surface_read_bytes_per_second",
})  # fmt: skip
_ATTRIBUTE_BY_NAME = {attribute.name: attribute for attribute in ATTRIBUTES}
_SHOWN_ATTRIBUTES = [
    attribute
    for name in dict.fromkeys([*_FIRST_NAMES, *_ATTRIBUTE_BY_NAME])
    if name not in _OMITTED_NAMES and (attribute := _ATTRIBUTE_BY_NAME[name])
]
# What a value means for a buyer, by the attribute's name and the truth of its value.
_NOTES = {
    ("shingled", False): "Conventional: suits ZFS and RAID",
    ("shingled", True): "Slow under sustained writes",
    ("offers_4k", True): "Can be switched to 4096-byte sectors",
    ("error_recovery_control", True): "Limits retries, as RAID needs",
    ("error_recovery_control", False): "A bad sector can stall a RAID array",
    ("surface_read_seconds", True): "About one scrub of a full drive",
}
_FAMILY_STATEMENT = Statement("listed", "", *SMARTCTL_SOURCE)
_MEDIA_TYPE_NOUNS = {"hdd": "hard drive", "ssd": "SSD", "unknown": "drive"}


class Source(NamedTuple):
    name: str
    url: str | None


class Fact(NamedTuple):
    label: str
    text: str
    note: str | None
    # Each basis, such as `Listed`, with the numbers of its sources in `FactSheet.sources`.
    citations: tuple[tuple[str, tuple[int, ...]], ...]


@dataclass(slots=True)
class FactSheet:
    facts: list[Fact]
    # They are numbered from 1.
    sources: tuple[Source, ...]


def build_fact_sheet(drive: DriveDocument) -> FactSheet:
    """Return the known facts of `drive`. A hard drive's recording is shown even if unknown."""
    statements_by_fact = defaultdict(list)
    for statement in drive.statements:
        if not statement.conflicts or statement.fact is None:
            statements_by_fact[statement.fact].append(statement)
    # A value without a statement of its own comes from the same reports as the sector sizes.
    reports = [entry for entry in statements_by_fact[None] if entry.basis == "reported"]
    statements_by_fact["family"] = [_FAMILY_STATEMENT]
    facts = []
    sources: dict[Source, int] = {}
    for attribute in _SHOWN_ATTRIBUTES:
        value = getattr(drive.facts, attribute.name)
        if value or value is False:
            statements = statements_by_fact[attribute.released_name] or reports
            facts.append(_build_fact(attribute, value, statements, sources))
        elif attribute.name == "shingled" and drive.facts.media_type == "hdd":
            is_contested = any(s.fact == "shingled" and s.conflicts for s in drive.statements)
            note = "Sources disagree" if is_contested else "No known source states it"
            facts.append(Fact(attribute.label, "Unknown", note, ()))
    return FactSheet(facts, tuple(sources))


def describe_drive(facts: Facts) -> str:
    """Return a phrase such as `4 TB 3.5-inch SATA hard drive`."""
    words = (
        facts.capacity_bytes and formatting.format_capacity(facts.capacity_bytes),
        facts.form_factor,
        facts.interface and formatting.format_label(facts.interface),
        facts.hybrid and "hybrid",
        _MEDIA_TYPE_NOUNS[facts.media_type],
    )
    phrase = " ".join(filter(None, words))
    return phrase if facts.form_factor == "mSATA" else phrase[0].upper() + phrase[1:]


def _build_fact(
    attribute: Attribute[Any], value: Any, statements: list[Statement], sources: dict[Source, int]
) -> Fact:
    """Return the fact for `value`, and add the sources of `statements` to `sources`."""
    numbers_by_basis: dict[str, list[int]] = {}
    for statement in statements:
        numbers = numbers_by_basis.setdefault(get_basis_label(statement), [])
        number = sources.setdefault(Source(statement.source, statement.url), len(sources) + 1)
        if number not in numbers:
            numbers.append(number)
    note = _NOTES.get((attribute.name, bool(value)))
    citations = tuple([(basis, tuple(numbers)) for basis, numbers in numbers_by_basis.items()])
    return Fact(attribute.label, _format_value(attribute, value), note, citations)


def _format_value(attribute: Attribute[Any], value: Any) -> str:
    if attribute.name == "lba_formats":
        return ", ".join(
            f"{entry.data_bytes}+{entry.metadata_bytes}".removesuffix("+0") for entry in value
        )
    return ", ".join(value) if isinstance(value, tuple) else format_field(value, attribute)
