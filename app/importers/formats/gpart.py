"""FreeBSD's gpart show, which names no model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.errors import InputError
from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport, Partition
from app.importers.parsers.devices import is_partition
from app.importers.parsers.partitions import MAX_PARTITIONS, is_data_partition

FORMAT = Format(
    "gpart", "gpart show", anchor=r"=>\s*+[0-9]++\s++[0-9]", category="FreeBSD", markers=("=>",)
)

_HEADER = re.compile(
    r"=>\s*+[0-9]{1,15}\s++(?P<count>[0-9]{1,15})\s++(?P<geom>\S{1,80})\s++(?P<scheme>[A-Z0-9]{3,6})\s++"
    r"\((?P<size>[0-9]{1,4}(?:[.,][0-9])?)(?P<prefix>[KMGTP])B?\)"
)
# The third column is the index or, with -p, the partition's name. Free space has neither.
_ROW = re.compile(
    r"(?P<start>[0-9]{1,15})\s++(?P<count>[0-9]{1,15})\s++"
    r"(?:(?:\S{1,80}[ps])?(?P<index>[0-9]{1,3})|-\sfree\s-)\s++(?P<type>.{1,200})"
)
_SECTOR_SIZES = (512, 2048, 4096, 8192)


@dataclass(slots=True)
class _Table:
    header: re.Match[str]
    rows: list[re.Match[str]] = field(default_factory=list)


def find_sections(input_text: InputText) -> Iterator[Section[_Table]]:
    previous_count = None
    for position, header, _ in input_text.find_line_sections(_HEADER):
        geom = header["geom"]
        # A label inside a slice has relative offsets, and diskid/ repeats the table above it.
        is_repeat = "/" in geom and header["count"] == previous_count
        previous_count = header["count"]
        if header["scheme"] in ("GPT", "MBR") and not (is_partition(geom) or is_repeat):
            table = _Table(header)
            start_index = position.line_index + 1
            for line in filter(
                None, input_text.lines[start_index : start_index + 4 * MAX_PARTITIONS]
            ):
                if not (row := _ROW.match(line)):
                    break
                table.rows.append(row)
            yield Section(position, table)


def parse_section(table: _Table) -> ParsedReport:
    header = table.header
    # The sector size is not printed, but follows from the rounded size and the sector count.
    size_bytes = float(header["size"].replace(",", ".")) * 1024 ** " KMGTP".index(header["prefix"])
    sector_bytes = next(
        (
            size
            for size in _SECTOR_SIZES
            if abs(size * int(header["count"]) - size_bytes) < 0.1 * size_bytes
        ),
        None,
    )
    if sector_bytes is None:
        raise InputError("impossible_value", "gpart's size does not match its count of sectors.")
    partitions = tuple(
        Partition(int(row["index"]), int(row["start"]) * sector_bytes)
        for row in table.rows
        if row["index"] and is_data_partition(int(row["count"]) * sector_bytes, row["type"])
    )
    report = ImportedReport(
        source=FORMAT.source,
        logical_sector_bytes=sector_bytes,
        partitions=partitions[:MAX_PARTITIONS],
    )
    return build_host_report(report, device_name=header["geom"])
