"""Windows' fsutil fsinfo sectorinfo and ntfsinfo, which name no model."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport
from app.importers.parsers.key_value import Block, KeyRank, find_blocks, split_at_colon

FORMAT = Format(
    "fsutil",
    "fsutil fsinfo sectorinfo or ntfsinfo",
    anchor=r"LogicalBytesPerSector|Bytes\sPer\sSector",
    category="Windows",
    markers=("BytesPerSector", "Per Physical"),
)

_LOGICAL_KEYS = ("logicalbytespersector", "bytes per sector")
_PHYSICAL_KEYS = (
    "physicalbytespersectorforperformance",
    "physicalbytespersectorforatomicity",
    "bytes per physical sector",
)
_KEY_RANKS = {
    **dict.fromkeys(_LOGICAL_KEYS, KeyRank.HEADING),
    **dict.fromkeys(_PHYSICAL_KEYS, KeyRank.FIELD),
}
_UNSUPPORTED = re.compile(r"<[^0-9]*>$")


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in find_blocks(input_text.lines, split_at_colon, _KEY_RANKS):
        if block.has_any_key("logicalbytespersector", *_PHYSICAL_KEYS):
            yield block.to_section()


def parse_section(block: Block) -> ParsedReport:
    logical_bytes, physical_bytes = (
        next(
            (
                block.get_integer(key)
                for key in keys
                if key in block.values and not _UNSUPPORTED.match(block.values[key])
            ),
            None,
        )
        for keys in (_LOGICAL_KEYS, _PHYSICAL_KEYS)
    )
    report = ImportedReport(
        source=FORMAT.source,
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=physical_bytes,
    )
    return build_host_report(report)
