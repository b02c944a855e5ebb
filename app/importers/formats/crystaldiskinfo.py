"""CrystalDiskInfo's Edit > Copy. The sector sizes are in its dump of ATA IDENTIFY DEVICE."""

import re
from collections.abc import Iterator
from dataclasses import replace

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.imported_report import ImportedReport
from app.importers.parsers.key_value import Block, KeyRank, find_blocks, split_at_colon
from app.importers.parsers.values import SCT_ERC_BIT, get_ata_capacity_bytes, parse_capacity_bytes

FORMAT = Format(
    "crystaldiskinfo",
    "CrystalDiskInfo",
    anchor=r"Model\s:\s",
    category="Windows",
    markers=("Model :",),
)

# The leading "#" of "# of Sectors" is removed as quoting.
_DISTINCT_KEYS = ("of sectors", "transfer mode", "health status")
_KEY_RANKS = {
    "model": KeyRank.MODEL,
    **dict.fromkeys(
        (
            *_DISTINCT_KEYS,
            "firmware",
            "serial number",
            "disk size",
            "rotation rate",
            "interface",
            "features",
        ),
        KeyRank.FIELD,
    ),
}
_IDENTIFY_ROW = re.compile(r"^([0-2][0-9]0):((?:[ \t][0-9A-F]{4}){6,10})$", re.MULTILINE)
_DISK_SIZE = re.compile(r"[0-9.,]{3,9}\sGB")
_IDENTIFY_WORD_COUNT = 256
# Indexes and bits of IDENTIFY DEVICE data, from ACS-4.
_SECTOR_SIZE_WORD, _LOGICAL_SIZE_WORD, _SCT_WORD = 106, 117, 206
_MULTIPLE_LOGICAL_BIT, _LONG_LOGICAL_BIT = 0x2000, 0x1000


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in find_blocks(input_text.lines, _split_line, _KEY_RANKS):
        if "model" in block.values and block.has_any_key(*_DISTINCT_KEYS, "disk size"):
            yield block.to_section()


def _split_line(line: str) -> tuple[str, str] | None:
    # Only this tool puts a space before the colon.
    return split_at_colon(line) if line.partition(":")[0][-1:].isspace() else None


def parse_section(block: Block) -> ParsedReport:
    values = block.values
    interface, features = values.get("interface", ""), values.get("features")
    is_nvme = "NVM" in interface
    rotation = values.get("rotation rate", "")
    report = ImportedReport(
        source=FORMAT.source,
        model=block.get_name("model"),
        firmware=values.get("firmware"),
        protocol="nvme" if is_nvme else "ata",
        transport="nvme" if is_nvme else "sata" if "Serial" in interface else "unknown",
        rotation_rpm=0 if is_nvme or "SSD" in rotation else block.get_rotation_rpm("rotation rate"),
        trim="TRIM" in features if features and not is_nvme else None,
    )
    words = {
        int(row[1]) + index: int(word, 16)
        for row in _IDENTIFY_ROW.finditer(block.get_text())
        for index, word in enumerate(row[2].split())
    }
    if not is_nvme and words.keys() == set(range(_IDENTIFY_WORD_COUNT)):
        report = _add_identify_data(report, words)
    else:
        # The capacity is rounded and there are no sector sizes, so this is not evidence.
        size = _DISK_SIZE.match(values.get("disk size", ""))
        capacity_bytes = parse_capacity_bytes(size[0], 1000) if size else None
        report = replace(report, capacity_bytes=capacity_bytes, from_host=True)
    return ParsedReport(report, values.get("serial number"))


def _add_identify_data(report: ImportedReport, words: dict[int, int]) -> ImportedReport:
    def get_integer(first_index: int, word_count: int) -> int:
        return sum(words[first_index + index] << 16 * index for index in range(word_count))

    # The word is valid if its top two bits are 01.
    size_word = words[_SECTOR_SIZE_WORD] if words[_SECTOR_SIZE_WORD] >> 14 == 1 else 0
    logical_bytes = 2 * get_integer(_LOGICAL_SIZE_WORD, 2) if size_word & _LONG_LOGICAL_BIT else 512
    exponent = size_word & 0xF if size_word & _MULTIPLE_LOGICAL_BIT else 0
    return replace(
        report,
        capacity_bytes=get_ata_capacity_bytes(
            get_integer(60, 2), get_integer(100, 4), logical_bytes
        ),
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=logical_bytes << exponent,
        error_recovery_control=bool(words[_SCT_WORD] & SCT_ERC_BIT),
    )
