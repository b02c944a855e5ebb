"""Normalize model strings, firmware versions and capacities."""

import re
import unicodedata

_CAPACITY_UNIT = re.compile(r"(?<=\d)\s?([GT])B(?![A-Z0-9])")
# Keep a decimal point and a plus sign: 1.6TB is not 16TB, and S100+ is not S100.
_INSIGNIFICANT = re.compile(r"[^\w.+]|_|(?<!\d)\.|\.(?!\d)")
_PLACEHOLDERS = frozenset({"", "N/A", "NONE", "REDACTED", "UNKNOWN", "[NO INFORMATION FOUND]"})


def normalize_whitespace(text: str) -> str:
    """Return `text` in NFKC, with single spaces, ASCII hyphens and no unprintable character."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", text).replace("\N{REPLACEMENT CHARACTER}", " ")
        text = "".join(
            "-" if unicodedata.category(character) == "Pd" else character
            for character in text
            if character.isprintable() or character.isspace()
        )
    return " ".join(text.split())


def make_key(text: str) -> str:
    """Return `text` in the form used for comparison: uppercase, without spaces or punctuation."""
    return _INSIGNIFICANT.sub("", _CAPACITY_UNIT.sub(r"\1", normalize_whitespace(text).upper()))


def normalize_firmware(text: str | None) -> str | None:
    """Return the version in uppercase, or None if `text` is empty or a placeholder."""
    name = normalize_whitespace(text or "").upper()
    return name if name.strip("-?") not in _PLACEHOLDERS else None


def format_capacity_label(capacity_bytes: int) -> str:
    """Return the capacity as it is marketed, such as `120 GB` or `1.92 TB`."""
    rounded_bytes = float(f"{capacity_bytes:.3g}")
    if rounded_bytes >= 1e12:
        return f"{rounded_bytes / 1e12:g} TB"
    if rounded_bytes >= 1e9:
        return f"{round(capacity_bytes / 1e9)} GB"
    return f"{round(capacity_bytes / 1e6)} MB"
