"""Describes the evidence for each field of `Facts` that is not a sector size."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Literal

from app.assessment.answers import Statement
from app.assessment.formatting import format_count, format_list
from app.assessment.sources import SMARTCTL_SOURCE, get_source, get_source_type
from app.attributes import Facts
from app.attributes.shingled import get_family_technology
from app.evidence.counts import Evidence, ReportedCount
from app.evidence.sourced_facts import (
    RECORDING_TECHNOLOGIES,
    SWITCHABLE_FORMAT,
    SourcedFact,
    describe_source,
)
from app.evidence.support import count_drives, group_by
from app.naming.normalization import format_capacity_label
from app.reports.identity import DriveIdentity

type _Reports = Sequence[ReportedCount]

# The sentence for the field, by its value. `{}` is the number of drives.
_SENTENCES_BY_CAPABILITY = {
    "offers_4k": {True: "{} offered a format with 4096-byte sectors."},
    "error_recovery_control": {
        True: "{} reported support for error recovery control (SCT ERC).",
        False: "{} reported no support for error recovery control (SCT ERC).",
    },
    "trim": {True: "{} reported support for TRIM.", False: "{} reported no support for TRIM."},
}


def describe_recording(evidence: Evidence, facts: Facts, reported: _Reports) -> Iterator[Statement]:
    """Yield the evidence for `facts.shingled`, including whatever contradicts it."""
    if facts.media_type == "ssd":
        return
    statements = []
    if evidence.collapse_network_count:
        networks = format_count(evidence.collapse_network_count, "independent network")
        text = "Its write rate collapsed under sustained random writes, which indicates SMR."
        statements.append((True, Statement("measured", text, f"Signed uploads from {networks}")))
    statements += (
        (True, statement)
        for statement in _describe_reported(
            reported, "shingled", lambda identity: identity.zoned or None, True,
            "{} declared shingled (SMR) recording.",
        )
    )  # fmt: skip
    for fact in evidence.sourced_facts:
        if fact.attribute == "recording_technology":
            text = f"{_get_verb(fact)} as {RECORDING_TECHNOLOGIES[fact.value]}."
            statements.append((fact.value != "cmr", _build_statement(fact, text, "shingled")))
    if technology := get_family_technology(facts.family):
        text = f"Its smartctl family, “{facts.family}”, is {technology.upper()}."
        statements.append((technology == "smr", Statement("listed", text, *SMARTCTL_SOURCE)))
    if facts.shingled_basis == "inferred":
        text = "It is CMR, because no SMR drive has 512-byte physical sectors."
        statements.append((False, Statement("inferred", text, "Its physical sector size")))
    is_contested = len({is_shingled for is_shingled, _ in statements}) > 1
    for is_shingled, statement in statements:
        conflicts = is_contested and is_shingled is not facts.shingled
        yield replace(statement, fact="shingled", conflicts=conflicts)


def describe_capabilities(facts: Facts, reported: _Reports) -> Iterator[Statement]:
    for name, sentences in _SENTENCES_BY_CAPABILITY.items():
        if sentence := sentences.get(value := getattr(facts, name)):
            yield from _describe_reported(reported, name, attrgetter(name), value, sentence)
    if size := facts.form_factor:
        sentence = f"{{}} reported the form factor {size}."
        yield from _describe_reported(
            reported, "form_factor", attrgetter("form_factor"), size, sentence
        )
    if seconds := facts.surface_read_seconds:
        yield from _describe_reported(
            reported,
            "surface_read_seconds",
            lambda identity: bool(identity.extended_self_test_minutes) or None,
            True,
            f"{{}} estimated the extended self-test, at a median of {seconds // 60:,} minutes.",
        )


def describe_sourced_facts(evidence: Evidence, reported: _Reports) -> Iterator[Statement]:
    """Yield a statement for each sourced fact in use, other than the recording technology."""
    firmwares = defaultdict(list)
    has_reported_capacity = any(count.identity.capacity_bytes for count in reported)
    for fact in evidence.sourced_facts:
        verb = _get_verb(fact)
        match fact.attribute:
            case "product_line":
                yield _build_statement(fact, f"{verb} in the {fact.value} line.", "product_line")
            case "part_number":
                yield _build_statement(fact, f"{verb} as part {fact.value}.", "part_numbers")
            case "sector_format" if fact.value == SWITCHABLE_FORMAT:
                yield _build_statement(fact, f"{verb} as 512e, convertible to 4Kn.", "offers_4k")
            case "sector_format":
                yield _build_statement(fact, f"{verb} as {fact.value}.", None)
            case "capacity_bytes" if fact.is_correction or not has_reported_capacity:
                text = f"{verb} with a capacity of {format_capacity_label(int(fact.value))}."
                yield _build_statement(fact, text, "capacity_bytes")
            case "media_type":
                noun = "an SSD" if fact.value == "ssd" else "a hard drive"
                yield _build_statement(fact, f"{verb} as {noun}.", "kind")
            case "brand":
                yield _build_statement(fact, f"{verb} under the brand {fact.value}.", "brand")
            case "firmware_advisory":
                firmwares[fact._replace(firmware="")].append(fact.firmware)
    for fact, versions in firmwares.items():
        scope = f" for {format_list(versions, max_length=None)}" if all(versions) else ""
        text = f"Firmware advisory{scope}: {fact.value}"
        yield _build_statement(fact, text, "firmware_advisories")


def _get_verb(fact: SourcedFact) -> str:
    return "Listed" if fact.is_documented else "Model-labelled"


def _build_statement(fact: SourcedFact, text: str, field_name: str | None) -> Statement:
    basis: Literal["listed", "hint"] = "listed" if fact.is_documented else "hint"
    return Statement(basis, text, *describe_source(fact), fact=field_name)


def _describe_reported(
    reported: _Reports,
    field_name: str,
    get_value: Callable[[DriveIdentity], object],
    value: object,
    sentence: str,
) -> Iterator[Statement]:
    """Yield `sentence` for each source type of the drives that report `value`."""
    known = [count for count in reported if get_value(count.identity) is not None]
    agreeing = [count for count in known if get_value(count.identity) == value]
    for _, counts in sorted(group_by(agreeing, get_source_type).items()):
        drives = format_count(count_drives(known), "drive")
        if len(counts) < len(known):
            drives = f"{count_drives(counts):,} of {drives}"
        yield Statement("reported", sentence.format(drives), *get_source(counts), fact=field_name)
