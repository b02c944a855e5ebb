"""FreeBSD's camcontrol identify."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.imported_report import ImportedReport
from app.importers.parsers.key_value import Block, KeyRank, find_blocks
from app.importers.parsers.values import (
    INTEGER_PATTERN,
    get_alignment_offset_bytes,
    get_ata_capacity_bytes,
    parse_integer,
    parse_zone_model,
)

FORMAT = Format(
    "camcontrol",
    "camcontrol identify",
    anchor=r"device model\s",
    category="FreeBSD",
    markers=("model", "offset"),
)

_KEYS = (
    *("firmware revision", "serial number", "sector size", "LBA supported", "LBA48 supported"),
    *("media RPM", "Zoned-Device Commands", "Data Set Management (DSM/TRIM)"),
)
_KEY_RANKS = {
    "protocol": KeyRank.HEADING,
    "device model": KeyRank.MODEL,
    **dict.fromkeys(_KEYS, KeyRank.FIELD),
}
_KEY_VALUE = re.compile(
    "(" + "|".join(r"\s++".join(map(re.escape, key.split())) for key in _KEY_RANKS) + r")\s++(.*)"
)
_SECTOR_SIZES = re.compile(
    rf"logical\s++({INTEGER_PATTERN}),\s++physical\s++({INTEGER_PATTERN}),\s++offset\s++({INTEGER_PATTERN})"
)
_SECTOR_COUNT = re.compile(rf"({INTEGER_PATTERN})\s++sectors")


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in find_blocks(input_text.lines, _split_line, _KEY_RANKS):
        if "sector size" in block.values or block.values.keys() >= {
            "device model",
            "firmware revision",
        }:
            yield block.to_section()


def _split_line(line: str) -> tuple[str, str] | None:
    match = _KEY_VALUE.match(line)
    return (" ".join(match[1].split()), match[2]) if match else None


def parse_section(block: Block) -> ParsedReport:
    sizes = block.match_value("sector size", _SECTOR_SIZES)
    logical_bytes, physical_bytes, offset_bytes = (
        map(parse_integer, sizes.groups()) if sizes else (None, None, None)
    )
    trim = block.values.get("Data Set Management (DSM/TRIM)")
    report = ImportedReport(
        source="camcontrol",
        model=block.get_name("device model"),
        firmware=block.values.get("firmware revision"),
        protocol="ata",
        transport="sata" if "SATA" in block.values.get("protocol", "") else "unknown",
        capacity_bytes=get_ata_capacity_bytes(
            block.get_integer("LBA supported", _SECTOR_COUNT),
            block.get_integer("LBA48 supported", _SECTOR_COUNT),
            logical_bytes,
        ),
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=physical_bytes,
        alignment_offset_bytes=get_alignment_offset_bytes(offset_bytes, physical_bytes),
        rotation_rpm=block.get_rotation_rpm("media RPM"),
        zoned=parse_zone_model(block.values.get("Zoned-Device Commands")),
        trim=trim.startswith("yes") if trim else None,
    )
    return ParsedReport(report, block.values.get("serial number"))
