"""hdparm -t. The "cached reads" of -T time the host's memory, and are ignored."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.imported_report import ImportedReport
from app.importers.parsers.workloads import (
    DECIMAL_PATTERN,
    build_workload,
    check_rate,
    parse_decimal,
)

FORMAT = Format(
    "hdparm",
    "hdparm -t",
    anchor=r"Timing\s(?:buffered|O_DIRECT)",
    category="Timings",
    markers=("Timing",),
)

_RESULT = re.compile(
    r"Timing\s++(?:buffered|O_DIRECT)\s++disk\s++reads(?:\s\(offset[^)]{1,24}\))?:\s*+([0-9]{1,9})\s++MB\s++in\s++"
    rf"({DECIMAL_PATTERN})\s++seconds\s++=\s*+({DECIMAL_PATTERN})\s++([Mk])B/sec"
)
# hdparm reads this much at a time, and its "MB" is 2**20 bytes.
_REQUEST_BYTES = 2 * 2**20


def find_sections(input_text: InputText) -> Iterator[Section[re.Match[str]]]:
    return input_text.find_line_sections(_RESULT)


def parse_section(result: re.Match[str]) -> ParsedReport:
    seconds = parse_decimal(result[2])
    bytes_per_second = parse_decimal(result[3]) * (2**20 if result[4] == "M" else 2**10)
    check_rate(bytes_per_second * seconds, int(result[1]) * 2**20, "hdparm")
    workload = build_workload(
        "read",
        "sequential",
        size=_REQUEST_BYTES,
        queue_depth=1,
        iops=bytes_per_second / _REQUEST_BYTES,
        seconds=seconds,
    )
    return ParsedReport(ImportedReport(source=FORMAT.source, workloads=(workload,)))
