"""zpool status and zpool list -v: the models in by-id names, and ZFS's notes on block sizes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport
from app.naming import split_by_id_name

FORMAT = Format(
    "zpool",
    "zpool status",
    anchor=r"NAME\s++STATE\s++READ",
    category="Any system",
    markers=("LINE", "DEGRADED", "FAULTED", "AVAIL", "REMOVED", "INUSE"),
)

_STATE = "ONLINE|DEGRADED|FAULTED|OFFLINE|UNAVAIL|REMOVED|AVAIL|INUSE"
_ROW = re.compile(
    rf"(?P<name>[^\s:]\S{{0,200}}+)\s++(?:[0-9.KMGTx%-]{{1,8}}+\s++){{0,9}}(?:{_STATE})\b"
    r"(?:.{0,80}?block\ssize:\s(?P<configured>[0-9]{3,6})B\sconfigured,\s(?P<native>[0-9]{3,6})B)?"
)


def find_sections(input_text: InputText) -> Iterator[Section[re.Match[str]]]:
    for section in input_text.find_line_sections(_ROW):
        row = section.content
        if row["native"] or split_by_id_name(row["name"]):
            yield section


def parse_section(row: re.Match[str]) -> ParsedReport:
    report = ImportedReport(
        source=FORMAT.source,
        physical_sector_bytes=int(row["native"]) if row["native"] else None,
        ashift=int(row["configured"]).bit_length() - 1 if row["configured"] else None,
    )
    return build_vdev_report(report, row["name"])


def build_vdev_report(report: ImportedReport, path: str) -> ParsedReport:
    """Return `report` with what a vdev's `path` implies. Other paths are the owner's labels."""
    if by_id := split_by_id_name(path):
        report = replace(report, model=by_id.model)
        return build_host_report(report, bus=by_id.bus, serial_number=by_id.serial_number)
    return build_host_report(report, device_name=path)
