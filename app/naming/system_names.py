"""Recover a drive's model string from the names that operating systems and bridges give it."""

import re
from typing import NamedTuple

from app.naming.brands import find_model_numbers

_WINDOWS_SUFFIX = re.compile(r"\s(?:SCSI\sDisk|ATA|USB)\sDevice$", re.IGNORECASE)
# udev joins the model and the serial number with underscores, and may append a namespace id or a
# LUN, and a partition.
_BY_ID = re.compile(
    r"(?:/dev/disk/by-id/)?(?P<bus>ata-|nvme-(?!nvme\.|eui\.)|usb-|scsi-(?:SATA_|1ATA_|S(?=[A-Z])))"
    r"(?P<name>[^\s_]{1,80}_\S{1,160}?)(?:_[0-9]|-[0-9]:[0-9])?(?:-part[0-9]{1,3})?"
)
_BUS_BY_PREFIX = {"ata-": "sata", "nvme-": "nvme", "usb-": "usb", "scsi-S": "sas"}
_CAPACITY = re.compile(r"[0-9.]{1,5}[GT]B?")
# A serial number may itself contain separators.
_SERIAL_FRAGMENT = re.compile(r"[0-9A-F]{4}\.?|(?=.*[0-9])[A-Z0-9]{12,}")


class ByIdName(NamedTuple):
    model: str
    serial_number: str | None
    bus: str


def strip_windows_suffix(name: str) -> str:
    """Remove a driver's suffix, as in `Samsung SSD 850 EVO 500GB SCSI Disk Device`."""
    return _WINDOWS_SUFFIX.sub("", name)


def split_by_id_name(text: str) -> ByIdName | None:
    """Split one of Linux's /dev/disk/by-id names, or return None for any other text."""
    match = _BY_ID.fullmatch(text)
    if not match:
        return None
    words = list(filter(None, match["name"].split("_")))
    model_word_count = len(words) - 1
    if words and (_CAPACITY.fullmatch(words[-1]) or _is_only_model_number(words)):
        model_word_count = len(words)  # The serial number was removed.
    else:
        while model_word_count > 2 and _is_serial_fragment(
            words[:model_word_count], words[model_word_count]
        ):
            model_word_count -= 1
    if model_word_count < 1:
        return None
    serial_number = "_".join(words[model_word_count:]) or None
    bus = _BUS_BY_PREFIX.get(match["bus"], "sata")
    return ByIdName(" ".join(words[:model_word_count]), serial_number, bus)


def _is_only_model_number(words: list[str]) -> bool:
    """Return whether the last word has a model number, and no earlier word has one."""
    *earlier_words, last_word = (word.upper() for word in words)
    return bool(find_model_numbers(last_word)) and not find_model_numbers(" ".join(earlier_words))


def _is_serial_fragment(model_words: list[str], next_word: str) -> bool:
    return (
        all(map(_SERIAL_FRAGMENT.fullmatch, (model_words[-1], next_word))) and len(next_word) <= 5
    )
