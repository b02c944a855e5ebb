"""FreeBSD's and OpenZFS's quirk tables, which override the sector size that a drive reports."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal

from app.released_names import with_released_names

QuirkTableName = Literal["freebsd-ata", "freebsd-scsi", "openzfs"]

# Field lengths in a SCSI INQUIRY response.
_VENDOR_LENGTH = 8
_PRODUCT_LENGTH = 16
_REVISION_LENGTH = 4


@with_released_names
@dataclass(frozen=True, slots=True, order=True)
class QuirkEntry:
    """One entry of a quirk table. A match is a hint, not proof."""

    table_name: QuirkTableName
    vendor_pattern: str
    model_pattern: str
    firmware_pattern: str
    sector_bytes: int

    @property
    def project(self) -> str:
        return "OpenZFS" if self.table_name == "openzfs" else "FreeBSD"

    @property
    def pattern(self) -> str:
        """The vendor and model patterns joined into a pattern for the full drive name."""
        if self.table_name == "freebsd-ata" or self.vendor_pattern in ("ATA", "NVMe", "*"):
            return self.model_pattern
        if self.model_pattern == "*":
            return self.vendor_pattern.rstrip("*") + "*"
        return self.vendor_pattern.ljust(_VENDOR_LENGTH) + self.model_pattern

    def matches_drive(self, raw_name: str, firmware: str, transport: str) -> bool:
        """Return whether this entry applies to the drive, attached directly or via a bridge."""
        if self.table_name == "freebsd-ata":
            return (
                transport not in ("nvme", "sas")
                and fnmatchcase(raw_name, self.model_pattern)
                and fnmatchcase(firmware, self.firmware_pattern)
            )
        inquiry_names = _list_inquiry_names(raw_name, transport)
        if self.table_name == "openzfs":
            return (self.vendor_pattern, self.model_pattern) in inquiry_names
        return transport != "nvme" and any(
            fnmatchcase(vendor, self.vendor_pattern)
            and fnmatchcase(product, self.model_pattern)
            and fnmatchcase(firmware[:_REVISION_LENGTH], self.firmware_pattern)
            for vendor, product in inquiry_names
        )


@lru_cache(maxsize=64)
def _list_inquiry_names(raw_name: str, transport: str) -> tuple[tuple[str, str], ...]:
    """Return each (vendor, product) that a SCSI INQUIRY can report for `raw_name`."""
    if transport == "sas":
        vendor, _, product = raw_name.partition(" ")
        names = [(vendor, product)]
    elif transport == "nvme":
        names = [("NVMe", raw_name)]
    else:
        names = [("ATA", raw_name), (raw_name[:_VENDOR_LENGTH], raw_name[_VENDOR_LENGTH:])]
    return tuple((vendor.rstrip(), product[:_PRODUCT_LENGTH].rstrip()) for vendor, product in names)


class QuirkTables:
    """The entries of all tables, prefiltered by the literal prefix of their patterns."""

    def __init__(self, entries: Iterable[QuirkEntry]) -> None:
        self.entries = tuple(entries)
        self._entries_by_prefix: dict[str, list[QuirkEntry]] = {}
        for entry in self.entries:
            prefix = re.split(r"[*? ]", entry.pattern)[0][:_VENDOR_LENGTH]
            self._entries_by_prefix.setdefault(prefix, []).append(entry)
        self.find_entries = lru_cache(maxsize=4096)(self._find_entries)

    def _find_entries(
        self, raw_name: str, firmware: str | None = None, transport: str = "sata"
    ) -> tuple[QuirkEntry, ...]:
        """Return the entries that match `raw_name`, spelled exactly as the drive reports it."""
        return tuple(
            entry
            for length in range(min(len(raw_name), _VENDOR_LENGTH) + 1)
            for entry in self._entries_by_prefix.get(raw_name[:length], ())
            if entry.matches_drive(raw_name, firmware or "", transport)
        )
