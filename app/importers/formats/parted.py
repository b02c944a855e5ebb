"""parted's print and -l, in any language."""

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
from app.importers.parsers.values import parse_capacity_bytes

FORMAT = Format(
    "parted", "parted print", anchor=r"Model:\s.{1,64}\(\w++\)$", category="Linux", markers=("B/",)
)

_SIZE = r"[0-9][0-9.,]{0,19}(?:s|[kKMGTP]?i?B)"
_PATTERN_BY_KEY = {
    "model": re.compile(
        rf"[^:：]{{2,16}}+{COLON_PATTERN}(.{{0,64}}?)\s*+"
        r"\((scsi|ide|nvme|virtblk|xvd|sd/mmc|md|dm|loopback|file|unknown)\)$"
    ),
    "disk": re.compile(rf"{DISK_LABEL_PATTERN}({_SIZE})$"),
    "sizes": re.compile(rf"[^:：]{{1,72}}+{COLON_PATTERN}([0-9]{{3,5}})B/([0-9]{{3,9}})B$"),
}
_KEY_RANKS = {"model": KeyRank.HEADING, "disk": KeyRank.MODEL, "sizes": KeyRank.FIELD}
_PARTITION = re.compile(
    rf"^([0-9]{{1,3}})\s++({_SIZE})\s++{_SIZE}\s++({_SIZE})(.{{0,200}})", re.MULTILINE
)
_EXACT_SIZE = re.compile(r"([0-9]{1,20})(s|B)")
_KILOBYTES = re.compile(r"([0-9]{1,3})[.,]([0-9])kB")


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in find_blocks(input_text.lines, _split_line, _KEY_RANKS):
        if "sizes" in block.values:
            yield block.to_section()


def _split_line(line: str) -> tuple[str, str] | None:
    return next(
        ((key, line) for key, pattern in _PATTERN_BY_KEY.items() if pattern.match(line)), None
    )


def parse_section(block: Block) -> ParsedReport:
    model, disk = (block.match_value(key, _PATTERN_BY_KEY[key]) for key in ("model", "disk"))
    logical_bytes, physical_bytes = map(
        int, block.require_value("sizes", _PATTERN_BY_KEY["sizes"]).groups()
    )

    def parse_size(text: str) -> int | None:
        return _parse_exact_bytes(text, logical_bytes) or parse_capacity_bytes(text, 1000)

    bus = model[2] if model else ""
    report = ImportedReport(
        source=FORMAT.source,
        # For other buses, the name is a driver's or a volume's.
        model=model[1]
        if model and bus in ("scsi", "ide", "nvme") and model[1] != "NVMe Device"
        else None,
        capacity_bytes=parse_size(disk[2]) if disk else None,
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=physical_bytes,
        partitions=tuple(
            Partition(int(row[1]), _parse_exact_bytes(row[2], logical_bytes))
            for row in islice(_PARTITION.finditer(block.get_text()), MAX_PARTITIONS)
            if is_data_partition(parse_size(row[3]), row[4])
        ),
    )
    return build_host_report(report, device_name=disk[1] if disk else "", bus=bus)


def _parse_exact_bytes(text: str, sector_bytes: int) -> int | None:
    """Return the size, or None if it is rounded so far that several sectors are possible."""
    if match := _EXACT_SIZE.fullmatch(text):
        return int(match[1]) * (sector_bytes if match[2] == "s" else 1)
    if (match := _KILOBYTES.fullmatch(text)) and sector_bytes:  # "32.3kB" can only be sector 63.
        return round((int(match[1]) * 1000 + int(match[2]) * 100) / sector_bytes) * sector_bytes
    # 1 MiB, the default start, shares its rounded value only with sector 2049, which no tool uses.
    return 2**20 if text in ("1049kB", "1.00MiB", "1,00MiB") else None
