"""Windows' Get-PhysicalDisk, Get-Disk and Win32_DiskDrive, as a table or a list."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Position, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport
from app.importers.parsers.columns import MAX_ROW_CHARACTERS, Column, parse_columns, split_row
from app.importers.parsers.key_value import KeyRank, find_blocks
from app.importers.parsers.values import parse_capacity_bytes, parse_sector_bytes

FORMAT = Format(
    "powershell",
    "Get-PhysicalDisk or Get-Disk",
    anchor=r"(?:Number\s++)?Friendly\s?Name\s",
    category="Windows",
    markers=("Friendly", "SerialNumber", "SectorSize", "BytesPerSector"),
)

_NAME_PROPERTIES = ("FriendlyName", "Model", "Caption")
_SECTOR_PROPERTIES = ("LogicalSectorSize", "PhysicalSectorSize", "BytesPerSector")
# Volumes, pools and devices of other classes have a FriendlyName too.
_DISK_PROPERTIES = (*_SECTOR_PROPERTIES, "SerialNumber", "CanPool", "MediaType", "BusType")
_NON_DISK_PROPERTIES = ("IsPrimordial", "ResiliencySettingName", "DriveLetter")
_NON_DISK_COMMAND = re.compile(r"Get-(?:StoragePool|VirtualDisk|StorageTier|Volume)", re.IGNORECASE)
_PROPERTIES = (
    *_NAME_PROPERTIES,
    *_DISK_PROPERTIES,
    *_NON_DISK_PROPERTIES,
    "Size",
    "FirmwareVersion",
)
_KEY_RANKS = {"command": KeyRank.BANNER, **dict.fromkeys(_PROPERTIES, KeyRank.FIELD)}
_LIST_ITEM = re.compile(r"([A-Za-z]{4,32})(?:\s++:|=)\s*+(.*)")
_COMMAND = re.compile(r"PS\s|[A-Z]:\\|Get-[A-Z]")
_OTHER_TOOL_ITEM = re.compile(r"[A-Za-z]{1,16}\s[A-Za-z]{1,16}\s:")
_COLUMN_NAME = re.compile(r"Friendly\sName|Serial\sNumber|Total\sSize|Partition\sStyle|\S++")
_HEADER = re.compile(r"(?=.*\b(?:Friendly\s?Name|Model|Caption)\b)[A-Za-z\s]++")
_PATTERNS = {
    **dict.fromkeys((*_SECTOR_PROPERTIES, "Number"), "[0-9]{1,10}"),
    **dict.fromkeys(("Size", "TotalSize"), r"[0-9][0-9.,]*(?:\s[KMGTP]?B)?|.*(?:\.\.\.|…).*"),
    **dict.fromkeys(("SerialNumber", "DeviceId", "FirmwareVersion", "Usage"), r"\S+"),
    **dict.fromkeys(("HealthStatus", "BusType", "PartitionStyle"), r"\S+"),
    "CanPool": "True|False",
}
# These may contain spaces, which only an aligned table can separate from the name's.
_SINGLE_WORD_PATTERNS = _PATTERNS | dict.fromkeys(("MediaType", "OperationalStatus"), r"\w+")
_TRUNCATED_WORD = re.compile(r"[^\s-]{0,40}(?:\.\.\.|…)$")

type _Properties = dict[str, str]


def find_sections(input_text: InputText) -> Iterator[Section[_Properties]]:
    for block in find_blocks(input_text.lines, _split_line, _KEY_RANKS):
        command = block.values.get("command", "")
        if _is_disk(block.values) and not _NON_DISK_COMMAND.search(command):
            yield Section(Position(block.start_index), block.values)
    yield from _find_table_rows(input_text.lines)


def _split_line(line: str) -> tuple[str, str] | None:
    if _COMMAND.match(line) or _OTHER_TOOL_ITEM.match(line):
        return "command", line
    match = _LIST_ITEM.match(line)
    return (match[1], match[2]) if match else None


def _find_table_rows(lines: list[str]) -> Iterator[Section[_Properties]]:
    columns: list[Column] = []
    command, has_rows = "", False
    for line_index, line in enumerate(lines):
        if not line.strip("- \t") or len(line) > MAX_ROW_CHARACTERS:
            # An empty line ends a table, unless the paste is double-spaced.
            if (
                has_rows
                and line_index + 1 < len(lines)
                and not _is_double_spaced(lines, line_index)
            ):
                columns = []
        elif _COMMAND.match(line):
            command, columns = line, []
        elif _HEADER.fullmatch(line) and not _NON_DISK_COMMAND.search(command):
            columns = [
                column._replace(name="".join(column.name.split()))
                for column in parse_columns(line, _COLUMN_NAME)
            ]
            has_rows = False
        elif columns:
            cells = split_row(line, columns, _PATTERNS) or split_row(
                line, columns, _SINGLE_WORD_PATTERNS
            )
            if cells and _is_disk(cells) and any(character.isdigit() for character in line):
                has_rows = True
                yield Section(Position(line_index), cells)


def _is_double_spaced(lines: list[str], empty_index: int) -> bool:
    return empty_index > 1 and not lines[empty_index - 2] and bool(lines[empty_index + 1])


def _is_disk(properties: _Properties) -> bool:
    def has_any(names: tuple[str, ...]) -> bool:
        return not properties.keys().isdisjoint(names)

    is_described = has_any(_SECTOR_PROPERTIES) or (
        has_any(_NAME_PROPERTIES) and has_any(_DISK_PROPERTIES)
    )
    return is_described and not has_any(_NON_DISK_PROPERTIES)


def parse_section(properties: _Properties) -> ParsedReport:
    logical_bytes, physical_bytes, bytes_per_sector = (
        parse_sector_bytes(properties.get(name)) for name in _SECTOR_PROPERTIES
    )
    model = next(filter(None, map(properties.get, _NAME_PROPERTIES)), "")
    bus = properties.get("BusType", "")
    report = ImportedReport(
        source=FORMAT.source,
        # The name of a storage space is its owner's choice.
        model=None if bus == "Spaces" else _TRUNCATED_WORD.sub("", model[:200]).rstrip("-"),
        capacity_bytes=parse_capacity_bytes(
            properties.get("Size") or properties.get("TotalSize", ""), 1024
        ),
        logical_sector_bytes=logical_bytes or bytes_per_sector,
        physical_sector_bytes=physical_bytes,
        rotation_rpm=0 if properties.get("MediaType") == "SSD" else None,
    )
    # Windows shows an NVMe drive's EUI as its serial number, so it cannot be compared.
    return build_host_report(report, bus=bus)
