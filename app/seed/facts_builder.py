"""Generates the table of sourced facts from collected tables of models, parts and advisories."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from app import seed
from app.evidence.sourced_facts import (
    MODEL_LABELLED,
    WEAK_SOURCES,
    FactAttribute,
    SourcedFact,
    get_publisher,
)
from app.naming import normalize_firmware, parse_name
from app.seed.builder import build_source_url, read_columns
from app.seed.product_lines import label_product_line, normalize_product_line, select_product_line

_ATTRIBUTE_BY_COLUMN: dict[str, FactAttribute] = {
    "brand": "brand",
    "kind": "media_type",
    "product_line": "product_line",
    "capacity_bytes": "capacity_bytes",
    "recording_technology": "recording_technology",
    "sector_format": "sector_format",
}
# Manufacturers' manuals are on sites with these words in their names.
_MANUAL_HOST = re.compile("manu|dokumen|document|pdf|readkong")
_RANK_BY_PUBLISHER = {
    "smartmontools/smartmontools": 1,
    "bsdhw/SMART": 1,
    "linuxhw/EnterpriseDrive": 1,
    "JoeSchmuck/Multi-Report": 4,
    MODEL_LABELLED: 3,
} | dict.fromkeys(WEAK_SOURCES, 5)
_PRESS_RANK = 2
# The digits of a model number that state its capacity, and their unit in bytes.
_UNIT_BYTES_BY_PATTERN = {
    r"ST(\d{3,5})[A-Z]{2}\d{3}\w?": 10**9,
    r"(?:ZP|CT|SHPP41-|SHGP31-)(\d{3,4})[A-Z]\w+": 10**9,
    r"(?:SNV[23]S|SKC3000[SD]|SFYR[SD]K?|SEDC600M)(\d{3,4})G": 10**9,
    r"(?:[HW][US]H|WUS)72\d\d(1\d|2\d|0[468])[A-Z]\w+": 10**12,
    r"M[DGN]\d\d[A-Z]{3}(\d\d)T\w*": 10**12,
    r"WD([2-8]|1[02468]|2[0246])\d(?:E|P|K|FZ|VR)[A-Z]{2,3}": 10**12,
}


def build_facts(input_directory: Path) -> list[SourcedFact]:
    """Return the distinct facts in `input_directory`, sorted, each with its best source."""
    facts_by_key = defaultdict(list)
    for fact in _read_facts(input_directory):
        name = parse_name(fact.model)
        # Unrelated drives share a generic name, and a fact that the name implies is redundant.
        is_implied = fact.attribute in ("brand", "media_type") and getattr(name, fact.attribute)
        if not (name.is_generic or is_implied):
            facts_by_key[name.key].append(fact._replace(model=name.model))
    reported = (parse_name(count.identity.name) for count in seed.load_reported_counts())
    for name in {*reported, *(parse_name(facts[0].model) for facts in facts_by_key.values())}:
        if line := label_product_line(name.model):
            facts_by_key[name.key].append(
                SourcedFact(name.model, "product_line", line, MODEL_LABELLED)
            )
    return sorted(fact for facts in facts_by_key.values() for fact in _select_facts(facts))


def _read_facts(input_directory: Path) -> Iterator[SourcedFact]:
    columns = ("model", "source", *_ATTRIBUTE_BY_COLUMN)
    for model, source, *values in read_columns(input_directory / "models.tsv", columns):
        for attribute, value in zip(_ATTRIBUTE_BY_COLUMN.values(), values, strict=True):
            urls = _parse_source(source)
            # In a joined row, the first source states only the recording technology.
            urls = urls if attribute == "recording_technology" else urls[-1:]
            if value := normalize_product_line(value) if attribute == "product_line" else value:
                yield SourcedFact(model, attribute, value, " ".join(urls))
    columns = ("reported_model", "part_number", "source")
    for model, number, source in read_columns(input_directory / "part-numbers.tsv", columns):
        yield SourcedFact(model, "part_number", number, " ".join(_parse_source(source)))
    path = input_directory / "firmware-advisories.tsv"
    for model, firmware, summary, source in read_columns(
        path, ("model", "firmware", "summary", "source")
    ):
        version = normalize_firmware(firmware) or ""
        yield SourcedFact(
            model, "firmware_advisory", summary, " ".join(_parse_source(source)), version
        )


def _parse_source(source: str) -> list[str]:
    """Return the URL of each part of `source`, which is `A` or `A + B`."""
    return list(map(build_source_url, source.split(" + ")))


def _get_source_rank(fact: SourcedFact) -> int:
    """Return the rank of the least reliable part of `fact.source`. 0 is the most reliable."""
    return max(
        0 if _MANUAL_HOST.search(publisher) else _RANK_BY_PUBLISHER.get(publisher, _PRESS_RANK)
        for publisher in map(get_publisher, fact.source.split())
    )


def _select_facts(model_facts: Iterable[SourcedFact]) -> list[SourcedFact]:
    """Return one model's distinct facts, with at most one product line and one capacity."""
    facts = sorted(model_facts, key=lambda fact: (_get_source_rank(fact), fact))
    model = facts[0].model
    lines = [fact for fact in facts if fact.attribute == "product_line"]
    selected: dict[tuple[str, str, str], SourcedFact] = {}
    # Any document is a better source for a value than a label with the same value.
    for fact in sorted(facts, key=lambda fact: not fact.is_documented):
        if fact.attribute != "product_line" or fact.value == select_product_line(lines):
            value = "" if fact.attribute == "capacity_bytes" else fact.value
            selected.setdefault((fact.attribute, value, fact.firmware), fact._replace(model=model))
    for pattern, unit_bytes in _UNIT_BYTES_BY_PATTERN.items():
        if match := re.fullmatch(pattern, model):
            capacity = str(int(match[1]) * unit_bytes)
            fact = SourcedFact(model, "capacity_bytes", capacity, MODEL_LABELLED)
            selected.setdefault(("capacity_bytes", "", ""), fact)
    return list(selected.values())
