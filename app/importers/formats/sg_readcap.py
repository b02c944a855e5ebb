"""sg3_utils' sg_readcap, and the same lines from sg_format. A translator may have responded."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport
from app.importers.parsers.key_value import Block, KeyRank, find_blocks

FORMAT = Format(
    "sg_readcap",
    "sg_readcap",
    anchor=r"Read\sCapacity\s",
    category="Linux",
    markers=("length=", "size="),
)

_KEY_RANKS = {
    "heading": KeyRank.HEADING,
    **dict.fromkeys(("count", "length", "exponent", "lowest"), KeyRank.FIELD),
}
_LINE = re.compile(
    r"Read\sCapacity\s(?:\(1[06]\)\s)?results(?P<heading>)"
    r"|(?:Last\s.{1,80},\s)?Number\sof\s(?:logical\s)?blocks=(?P<count>[0-9]++)$"
    r"|Logical\sblock\s(?:length|size)=(?P<length>.*)"
    r"|Logical\sblocks\sper\sphysical\sblock\sexponent=(?P<exponent>.*)"
    r"|Lowest\saligned\s[^=]{1,24}=(?P<lowest>.*)"
)
_BYTES = re.compile(r"([0-9]{3,5})\sbytes")
_EXPONENT = re.compile(r"(1[0-5]|[0-9])\b")


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in find_blocks(input_text.lines, _split_line, _KEY_RANKS):
        if "length" in block.values:
            yield block.to_section()


def _split_line(line: str) -> tuple[str, str] | None:
    match = _LINE.match(line)
    return (match.lastgroup, match[match.lastgroup]) if match and match.lastgroup else None


def parse_section(block: Block) -> ParsedReport:
    logical_bytes = int(block.require_value("length", _BYTES)[1])
    exponent = block.get_integer("exponent", _EXPONENT)
    report = ImportedReport(
        source=FORMAT.source,
        capacity_bytes=(block.get_integer("count") or 0) * logical_bytes or None,
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=None if exponent is None else logical_bytes << exponent,
        alignment_offset_bytes=(block.get_integer("lowest") or 0) * logical_bytes or None,
    )
    return build_host_report(report)
