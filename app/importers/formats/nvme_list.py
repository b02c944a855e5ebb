"""nvme-cli's nvme list."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport
from app.importers.parsers.values import parse_capacity_bytes

FORMAT = Format(
    "nvme-cli", "nvme list", anchor=r"Node\s++(?:Generic|SN)\s", category="Linux", markers=("nvme",)
)

_SIZE = r"[0-9.,]{1,8}\s++[kKMGTP]?B"
_ROW = re.compile(
    r"(?P<device>(?:/dev/)?nvme[0-9]{1,3}n[0-9]{1,3})(?:\s++(?:/dev/)?ng[0-9n]{3,8})?(?P<gap>\s++)"
    rf"(?P<names>\S.{{0,100}}?)\s++(?:0x[0-9a-f]{{1,8}}|[0-9]{{1,4}})\s++{_SIZE}\s++/\s++"
    rf"(?P<capacity>{_SIZE})\s++(?P<sector>[0-9]{{1,4}})\s++(?P<kibi>Ki)?B\s++\+\s++[0-9]{{1,3}}\s++B"
    r"(?:\s++(?P<firmware>\S{1,8}))?"
)
_SERIAL_CHARACTERS = 20


def find_sections(input_text: InputText) -> Iterator[Section[re.Match[str]]]:
    return input_text.find_line_sections(_ROW)


def parse_section(row: re.Match[str]) -> ParsedReport:
    serial_number, model = _split_names(row["names"], len(row["gap"]))
    report = ImportedReport(
        source=FORMAT.source,
        model=model,
        firmware=row["firmware"],
        capacity_bytes=parse_capacity_bytes(row["capacity"], 1000),
        logical_sector_bytes=int(row["sector"]) * (1024 if row["kibi"] else 1),
    )
    return build_host_report(report, device_name=row["device"], serial_number=serial_number)


def _split_names(names: str, gap_characters: int) -> tuple[str | None, str]:
    """Return the serial number, which may have been erased or contain spaces, and the model."""
    if gap_characters > _SERIAL_CHARACTERS + 10:
        return None, names
    if names[_SERIAL_CHARACTERS - 1 : _SERIAL_CHARACTERS + 1] == "  ":
        return names[:_SERIAL_CHARACTERS], names[_SERIAL_CHARACTERS:]
    serial_number, *words = names.split()
    return serial_number, " ".join(words)
