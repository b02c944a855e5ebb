"""Store and load sourced facts. To write, the caller holds the writer lock, and then rebuilds."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator

from app import models, seed
from app.assessment.claims import compute_digest
from app.errors import InputError
from app.evidence.sourced_facts import (
    RECORDING_TECHNOLOGIES,
    SIZES_BY_SECTOR_FORMAT,
    FactAttribute,
    SourcedFact,
    apply_corrections,
)
from app.naming import normalize_firmware, parse_name
from app.naming.normalization import normalize_whitespace
from app.reports.report import MAX_NAME_CHARACTERS
from app.services.database import insert_values

# The columns of a correction that the moderation log and the dump contain.
CORRECTION_FIELDS = ("model", "attribute", "value", "source", "firmware", "is_retraction")


class ValueFormat(NamedTuple):
    pattern: str
    description: str


def _define_choices(*choices: str) -> ValueFormat:
    return ValueFormat("|".join(choices), f"one of {', '.join(choices)}")


VALUE_FORMATS: dict[FactAttribute, ValueFormat] = {
    "recording_technology": _define_choices(*RECORDING_TECHNOLOGIES),
    "product_line": ValueFormat(".{1,60}", "up to 60 characters"),
    "part_number": ValueFormat(r"[A-Z0-9][A-Z0-9/.-]{5,39}", "6 to 40 capitals and digits"),
    "sector_format": _define_choices(*SIZES_BY_SECTOR_FORMAT),
    "firmware_advisory": ValueFormat(".{1,400}", "a summary of up to 400 characters"),
    "capacity_bytes": ValueFormat("[1-9][0-9]{6,14}", "a number of 7 to 15 digits"),
    "media_type": _define_choices("hdd", "ssd"),
    "brand": ValueFormat(".{1,40}", "up to 40 characters"),
}
_validate_url = URLValidator(schemes=["http", "https"])


def build_correction(
    model: str,
    attribute: FactAttribute,
    value: str,
    source: str,
    firmware: str = "",
    is_retraction: bool = False,
) -> models.SourcedFact:
    """Return a moderator's fact as an unsaved row. Raise InputError if an argument is invalid."""
    if max(len(model), len(firmware)) > MAX_NAME_CHARACTERS:
        message = f"model and firmware must have at most {MAX_NAME_CHARACTERS} characters."
        raise InputError("invalid_fact", message)
    name, version = parse_name(model), normalize_firmware(firmware) or ""
    if not name.key or name.non_drive_type or name.is_ambiguous:
        raise InputError("invalid_fact", "model must be the name of one drive model.")
    if version and attribute != "firmware_advisory":
        raise InputError("invalid_fact", "firmware applies only to a firmware advisory.")
    value, value_format = normalize_whitespace(value), VALUE_FORMATS[attribute]
    if is_retraction and attribute != "part_number":
        value = ""
    elif not re.fullmatch(value_format.pattern, value):
        raise InputError("invalid_fact", f"The {attribute} must be {value_format.description}.")
    try:
        _validate_url(source)
    except ValidationError:
        raise InputError("invalid_fact", "source must be an http or https URL.") from None
    fact = SourcedFact(name.model, attribute, value, source, version, True, is_retraction)
    key = compute_digest(name.key, fact.scope)
    return models.SourcedFact(key=key, name_key=name.key, **fact._asdict())


def replace_bundled_facts() -> None:
    """Replace the stored facts with those in this package, and keep the corrections."""
    models.SourcedFact.objects.filter(is_correction=False).delete()
    rows = (
        (str(index), parse_name(fact.model).key, *fact)
        for index, fact in enumerate(seed.load_sourced_facts())
    )
    insert_values(models.SourcedFact, ("key", "name_key", *SourcedFact._fields), rows)


def load_facts(drive_key_by_name_key: Mapping[str, str]) -> dict[str, tuple[SourcedFact, ...]]:
    """Return the facts that are in effect for the given name keys, by drive key."""
    rows = models.SourcedFact.objects.filter(name_key__in=drive_key_by_name_key)
    facts = defaultdict(list)
    for name_key, *values in rows.values_list("name_key", *SourcedFact._fields):
        facts[drive_key_by_name_key[name_key]].append(SourcedFact(*values))
    return {drive_key: apply_corrections(entries) for drive_key, entries in facts.items()}
