"""flashbench -a, which is recognised but has no figure that the catalogue compares."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.imported_report import ImportedReport

FORMAT = Format(
    "flashbench",
    "flashbench -a",
    anchor=r"align\s[0-9]++\s++pre\s",
    category="Timings",
    markers=("diff",),
)

_ROW = re.compile(r"align\s([0-9]{1,12})\s++pre\s\S++\s++on\s\S++\s++post\s\S++\s++diff\s")
_NOTE = (
    "flashbench times reads across boundaries: the erase block is the smallest alignment before"
    " the diff column drops. These timings are not compared."
)


def find_sections(input_text: InputText) -> Iterator[Section[None]]:
    previous_alignment = 0
    for position, row, _ in input_text.find_line_sections(_ROW):
        # The alignment halves from each row to the next.
        if int(row[1]) >= previous_alignment:
            yield Section(position, None)
        previous_alignment = int(row[1])


def parse_section(_: None) -> ParsedReport:
    return ParsedReport(ImportedReport(source=FORMAT.source, notes=(_NOTE,), from_host=True))
