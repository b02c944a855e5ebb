"""lsblk with a MODEL, LOG-SEC or PHY-SEC column: as a table, --pairs or --json."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from app.errors import InputError
from app.importers.base import Format, InputText, ParsedReport, Position, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport
from app.importers.parsers.columns import MAX_ROW_CHARACTERS, Column, parse_columns, split_row
from app.importers.parsers.devices import get_drive_device, is_partition
from app.importers.parsers.json_documents import find_json_sections
from app.importers.parsers.values import parse_capacity_bytes, parse_sector_bytes, parse_zone_model

FORMAT = Format(
    "lsblk",
    "lsblk",
    anchor=r"NAME\s[A-Z:%\s-]{0,200}(?:MODEL|-SEC)",
    category="Linux",
    markers=("{", "MODEL", "-SEC", "_SEC"),
)

_NAME_COLUMNS = ("NAME", "KNAME", "PATH")
_DATA_COLUMNS = ("MODEL", "LOG-SEC", "PHY-SEC")
_PATTERNS = {
    **dict.fromkeys((*_NAME_COLUMNS, "SERIAL", "REV", "WWN", "HCTL", "MAJ:MIN", "VENDOR"), r"\S+"),
    **dict.fromkeys(("LOG-SEC", "PHY-SEC", "MIN-IO", "OPT-IO", "ALIGNMENT"), r"-?[0-9]{1,10}"),
    **dict.fromkeys(("ROTA", "RM", "RO", "HOTPLUG"), "[01]"),
    **dict.fromkeys(("TYPE", "TRAN", "ZONED", "STATE"), "[a-z][a-z0-9-]*"),
    **dict.fromkeys(("SIZE", "DISC-GRAN", "DISC-MAX"), r"[0-9][0-9.,]*[BKMGTP]?"),
}
# A bridge's vendor field may contain a space.
_ALIGNED_PATTERNS = {name: pattern for name, pattern in _PATTERNS.items() if name != "VENDOR"}
_HEADER = re.compile(r"[A-Z][A-Z:%\s-]{4,400}")
_PAIR = re.compile(r'\b([A-Z_-]{2,16})="([^"]{0,200})"')
# A prompt, a key, or a line that does not start with a Linux device name.
_OTHER_OUTPUT = re.compile(r"[$#:](?:\s|$)|^[A-Z\[]|^a?da[0-9]")


class _Row(NamedTuple):
    line_index: int
    cells: dict[str, str] | None  # None if the row does not fit the header.


def find_sections(input_text: InputText) -> Iterator[Section[_Row]]:
    for position, document, _ in find_json_sections(input_text, "blockdevices"):
        devices = document.members["blockdevices"]
        for index, device in enumerate(devices if isinstance(devices, list) else ()):
            members = device.items() if isinstance(device, dict) else ()
            cells = {
                key.upper(): str(value) for key, value in members if isinstance(value, str | int)
            }
            if _is_drive(cells):
                row_position = Position(position.line_index, position.column_index + index)
                yield Section(row_position, _Row(position.line_index, cells), (position,))
    for row in _find_rows(input_text.lines):
        if row.cells is None or _is_drive(row.cells):
            yield Section(Position(row.line_index), row)


def _find_rows(lines: list[str]) -> Iterator[_Row]:
    columns: list[Column] = []
    for line_index, line in enumerate(lines):
        if not line or len(line) > MAX_ROW_CHARACTERS:
            continue
        if _PAIR.match(line):
            yield _Row(
                line_index, {key.replace("_", "-"): text for key, text in _PAIR.findall(line)}
            )
        elif _HEADER.fullmatch(line):
            names = line.split()
            is_lsblk = any(name in names for name in _DATA_COLUMNS) and any(
                name in names for name in (*_NAME_COLUMNS, "LOG-SEC", "PHY-SEC")
            )
            columns = parse_columns(line) if is_lsblk else []
        elif columns:
            cells = split_row(line, columns, _ALIGNED_PATTERNS) or split_row(
                line, columns, _PATTERNS
            )
            first_word = line.split()[0] if line.strip() else ""
            if cells:
                yield _Row(line_index, cells)
            if _OTHER_OUTPUT.search(line) and not (cells and _is_drive(cells)):
                columns = []
            elif not cells and get_drive_device(first_word) and not is_partition(first_word):
                yield _Row(line_index, None)


def _get_device_name(cells: dict[str, str]) -> str:
    return next((cells[column] for column in _NAME_COLUMNS if column in cells), "")


def _is_drive(cells: dict[str, str]) -> bool:
    name = _get_device_name(cells)
    if name:
        is_whole_drive = bool(get_drive_device(name)) and not is_partition(name)
    else:
        is_whole_drive = "MODEL" in cells and ("LOG-SEC" in cells or "PHY-SEC" in cells)
    has_data = any(cells.get(column) for column in _DATA_COLUMNS)
    return is_whole_drive and has_data and cells.get("TYPE", "disk") == "disk"


def parse_section(row: _Row) -> ParsedReport:
    cells = row.cells
    if cells is None:
        raise InputError(
            "unrecognised", f"Line {row.line_index + 1} does not fit lsblk's columns. Add --pairs."
        )
    vendor, model = cells.get("VENDOR", "").strip(), cells.get("MODEL", "").replace("_", " ")
    report = ImportedReport(
        source=FORMAT.source,
        # udev may replace a bridge's truncated product with the drive's full name.
        model=f"{vendor} {model}"
        if len(model.strip()) in range(1, 17) and not model.startswith(vendor)
        else model,
        capacity_bytes=parse_capacity_bytes(cells.get("SIZE", ""), 1024),
        logical_sector_bytes=parse_sector_bytes(cells.get("LOG-SEC")),
        physical_sector_bytes=parse_sector_bytes(cells.get("PHY-SEC")),
        rotation_rpm=0 if cells.get("ROTA") in ("0", "False") else None,
        zoned=parse_zone_model(cells.get("ZONED")),
    )
    return build_host_report(
        report,
        device_name=_get_device_name(cells),
        bus=cells.get("TRAN", ""),
        serial_number=cells.get("SERIAL"),
    )
