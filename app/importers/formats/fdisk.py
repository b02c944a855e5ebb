"""fdisk -l in any language: lines are recognised by their shape, not by their words."""

import re
from collections.abc import Iterator
from itertools import islice

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport, Partition
from app.importers.parsers.key_value import Block, KeyRank, find_blocks
from app.importers.parsers.partitions import (
    COLON_PATTERN,
    DISK_LABEL_PATTERN,
    MAX_PARTITIONS,
    is_data_partition,
)

FORMAT = Format(
    "fdisk",
    "fdisk -l",
    anchor=r"Disk\s/dev/\S{1,64}\s[^,]{1,12},",
    category="Linux",
    markers=("/dev/", "logical/physical)"),
)

_UNIT = r"[^\s0-9/,]{2,10}+"
_PATTERN_BY_KEY = {
    "disk": re.compile(
        rf"{DISK_LABEL_PATTERN}[0-9.,]{{1,8}}\s*+{_UNIT}\s*+"
        r"[,，、]\s*+([0-9]{4,20})\s*+[^\s0-9]"
    ),
    "units": re.compile(r"[^0-9]{1,40}([0-9]{1,6})\s*+[*×x]\s*+([0-9]{3,5})\s*+=\s*+[0-9]"),
    # The line of I/O sizes has the same shape, but a second slash in its label.
    "sizes": re.compile(
        rf"[^/:：]{{1,48}}/[^/:：]{{1,24}}{COLON_PATTERN}([0-9]{{3,5}})\s++{_UNIT}\s*+/\s*+([0-9]{{3,9}})\s++\S"
    ),
    "offset": re.compile(r"Alignment\soffset:\s++([0-9]{1,6})\sbytes"),
}
_MODEL = re.compile(rf"[^:：]{{1,32}}+{COLON_PATTERN}(.{{0,64}})$")
_KEY_RANKS = {
    "disk": KeyRank.HEADING,
    "model": KeyRank.MODEL,
    **dict.fromkeys(("units", "sizes", "offset"), KeyRank.FIELD),
}
# The columns are the start, the end, and the count of sectors or, formerly, of 1 KiB blocks.
_PARTITION = re.compile(
    r"^(/dev/\S{1,90}+)\s++(?:\*\s++)?([0-9]{1,15})\s++([0-9]{1,15})\s++[0-9]++(.{0,200})",
    re.MULTILINE,
)
_PARTITION_SUFFIX = re.compile(r"(?:p|-part)?([0-9]{1,3})")
_EXTENDED_TYPE_ID = re.compile(r"\+?\s++(?:\S*[^\s0-9]\s++)?(?:5|f|85|ee)\s++[^\s0-9]")


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    previous_key = ""

    def split_line(line: str) -> tuple[str, str] | None:
        nonlocal previous_key
        key = next((key for key, pattern in _PATTERN_BY_KEY.items() if pattern.match(line)), "")
        # Only the model is printed between the first line and the units.
        is_model = previous_key == "disk" or line.startswith("Disk model")
        previous_key = key = key or ("model" if is_model and _is_model_line(line) else "")
        return (key, line) if key else None

    for block in find_blocks(input_text.lines, split_line, _KEY_RANKS):
        is_english = block.values.get("sizes", "").startswith("Sector")
        if is_english or ("disk" in block.values and block.has_any_key("model", "units", "sizes")):
            yield block.to_section()


def _is_model_line(line: str) -> bool:
    return bool(
        _MODEL.match(line)
        and re.match(r"[^:：]{0,32}(?i:mod[eè]l|модел|型|모델|malli|típus)", line)
    )


def parse_section(block: Block) -> ParsedReport:
    disk, units, sizes, offset = (block.match_value(*item) for item in _PATTERN_BY_KEY.items())
    model = block.match_value("model", _MODEL)
    report = ImportedReport(
        source=FORMAT.source,
        model=model[1] if model else None,
        capacity_bytes=int(disk[2]) if disk else None,
        logical_sector_bytes=int(sizes[1]) if sizes else int(units[2]) if units else None,
        physical_sector_bytes=int(sizes[2]) if sizes else None,
        alignment_offset_bytes=int(offset[1]) if offset else None,
        partitions=tuple(_parse_partitions(block, disk[1], int(units[1]), int(units[2])))
        if disk and units
        else (),
    )
    return build_host_report(report, device_name=disk[1] if disk else "")


def _parse_partitions(
    block: Block, device_name: str, sectors_per_unit: int, sector_bytes: int
) -> Iterator[Partition]:
    for row in islice(_PARTITION.finditer(block.get_text()), MAX_PARTITIONS):
        if not (suffix := _PARTITION_SUFFIX.fullmatch(row[1].removeprefix(device_name))):
            continue
        number, start, end = int(suffix[1]), int(row[2]), int(row[3])
        size_bytes = (end - start + 1) * sectors_per_unit * sector_bytes
        if is_data_partition(size_bytes, row[4]) and not _EXTENDED_TYPE_ID.match(row[4]):
            # A start in cylinders is rounded.
            yield Partition(number, start * sector_bytes if sectors_per_unit == 1 else None)
