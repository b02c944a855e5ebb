"""Parse and validate single values in tool output."""

import re
from typing import get_args

from app.errors import InputError
from app.importers.text_cleanup import normalize_characters
from app.measurements.schema import SECTOR_BYTES
from app.reports.identity import MAX_SELF_TEST_MINUTES, FormFactor
from app.reports.report import MAX_NAME_CHARACTERS, Zoned
from app.strict_json import UNSAFE_CHARACTER

# Digits with any group separator. Indian and Chinese locales use groups of two and four digits.
# A Windows console shows a no-break space as "?", "ÿ", "á" or "я".
INTEGER_PATTERN = r"(?:[0-9]{1,4}(?:(?:[,.'_ \t?]|[^\x00-\x7f]{1,3} ?)[0-9]{2,4}){1,8}|[0-9]{1,20})"
MAX_LBA_FORMATS = 64
# Bits of NVMe's optional NVM commands, and of ATA's SCT capabilities.
DATASET_MANAGEMENT_BIT = 0x04
SCT_ERC_BIT = 0x08

_SECTOR_SIZE = re.compile(r"[1-9][0-9]{2,9}")
_NON_DIGIT = re.compile(r"[^0-9]")
_CAPACITY = re.compile(r"([0-9]{1,20})(?:[.,]([0-9]{1,3}))?\s*+(?:([kKMGTP])(i)?)?B?")
_NEXT_FIELD = re.compile(r"serial\s*+(?:num|no)|firmware\s++(?:ver|rev)|s/n|:(?<=[a-z]:) ")
_FORM_FACTORS: dict[str, FormFactor] = {name: name for name in get_args(FormFactor)}
_ZONE_MODEL = re.compile(
    r"(drive|device)[ _-]managed|host[ _-](aware)|host[ _-]managed", re.IGNORECASE
)


def parse_integer(text: str) -> int:
    """Return the value of `text`, which matched `INTEGER_PATTERN`."""
    return int(_NON_DIGIT.sub("", text))


def parse_sector_bytes(text: str | None) -> int | None:
    """Return the sector size in a table's cell, or None if `text` is missing, 0 or malformed."""
    return int(text) if text and _SECTOR_SIZE.fullmatch(text) else None


def parse_capacity_bytes(text: str, base: int) -> int | None:
    """Convert a size such as "931.5G", or return None if it has under three significant digits.

    `base` is the tool's meaning of a prefix without an "i": 1000 or 1024.
    """
    match = _CAPACITY.fullmatch(text.strip())
    if not match or len((match[1] + (match[2] or "")).lstrip("0")) < 3:
        return None
    fraction = match[2] or ""
    scale: int = (1024 if match[4] else base) ** " KMGTP".index((match[3] or " ").upper())
    divisor: int = 10 ** len(fraction)
    capacity_bytes = int(match[1] + fraction) * scale // divisor
    # A count of bytes that is not whole sectors has been truncated.
    return capacity_bytes if match[3] or not capacity_bytes % SECTOR_BYTES else None


def validate_name(text: str | None, field_name: str) -> str | None:
    """Return a trimmed model, firmware or family, or None if `text` is empty.

    Raises InputError if it is too long, unprintable, or may include the serial number.
    """
    name = normalize_characters(text or "").replace("\t", " ").strip()
    if not name or name.lower() == "[no information found]":
        return None
    if _NEXT_FIELD.search(name.lower()):
        raise InputError(
            "unreadable_value",
            f"The {field_name} includes the next field: line breaks were lost. Paste it again.",
        )
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError(
            "unreadable_value",
            f"The {field_name} is longer than the limit of {MAX_NAME_CHARACTERS} characters.",
        )
    if UNSAFE_CHARACTER.search(name):
        raise InputError("invalid_text", f"The {field_name} contains a control character.")
    return name


def parse_zone_model(text: str | None) -> Zoned | None:
    match = _ZONE_MODEL.search(text or "")
    if not match:
        return None
    return "drive_managed" if match[1] else "host_aware" if match[2] else "host_managed"


def parse_form_factor(text: str | None) -> FormFactor | None:
    """Convert a tool's spelling, such as "3.5 inches". An unknown value gives None."""
    name = " ".join((text or "").split()).replace(" inches", "-inch").replace(" inch", "-inch")
    return _FORM_FACTORS.get(name.replace("< ", "under ").replace("less than ", "under "))


def validate_self_test_minutes(minutes: int | None) -> int | None:
    """Return `minutes`, or None for 0 and other values that no drive can report."""
    return minutes if minutes and 0 < minutes <= MAX_SELF_TEST_MINUTES else None


def get_alignment_offset_bytes(
    lba_0_offset_bytes: int | None, physical_bytes: int | None
) -> int | None:
    """Convert ATA's offset of LBA 0 in its physical sector to the next sector's offset."""
    if lba_0_offset_bytes is None or not physical_bytes:
        return None
    return -lba_0_offset_bytes % physical_bytes


def get_ata_capacity_bytes(
    lba28_sector_count: int | None, lba48_sector_count: int | None, logical_bytes: int | None
) -> int | None:
    """Return the capacity from ATA's sector counts, ignoring a saturated 28-bit count."""
    sector_count = lba48_sector_count or (
        None if lba28_sector_count == 2**28 - 1 else lba28_sector_count
    )
    return sector_count * logical_bytes if sector_count and logical_bytes else None
