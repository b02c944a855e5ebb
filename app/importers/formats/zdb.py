"""zdb, zdb -C and zdb -l: each vdev's ashift."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from app.importers.base import Format, InputText, ParsedReport, Position, Section
from app.importers.formats.zpool_status import build_vdev_report
from app.importers.imported_report import ImportedReport
from app.importers.parsers.key_value import KeyRank, find_blocks

FORMAT = Format("zdb", "zdb", anchor=r"vdev_tree:", category="Any system", markers=("ashift",))

_KEY_RANKS = {"type": KeyRank.HEADING, "path": KeyRank.FIELD, "ashift": KeyRank.FIELD}
_LINE = re.compile(r"(type|path)(?::\s++|=)'([^']{1,300})'$|(ashift)(?::\s++|=)(9|1[0-6])$")


class _Vdev(NamedTuple):
    path: str
    ashift: int | None


def find_sections(input_text: InputText) -> Iterator[Section[_Vdev]]:
    blocks = list(find_blocks(input_text.lines, _split_line, _KEY_RANKS))
    ashifts = {int(block.values["ashift"]) for block in blocks if "ashift" in block.values}
    has_paths = any("path" in block.values for block in blocks)
    # A top-level vdev's ashift precedes its children. Without the "type" lines, as after grep,
    # it may also follow a path, so the paths get an ashift only if there is just one.
    ashift = min(ashifts) if len(ashifts) == 1 else None
    seen_vdevs = set()  # zdb -l prints up to four copies of the label.
    for block in blocks if ashifts else ():
        if "ashift" in block.values and ("type" in block.values or not has_paths):
            ashift = int(block.values["ashift"])
        vdev = _Vdev(block.values.get("path", ""), ashift)
        if vdev not in seen_vdevs and block.has_any_key("path" if has_paths else "ashift"):
            seen_vdevs.add(vdev)
            yield Section(Position(block.start_index), vdev)


def _split_line(line: str) -> tuple[str, str] | None:
    match = _LINE.match(line)
    return (match[1] or match[3], match[2] or match[4]) if match else None


def parse_section(vdev: _Vdev) -> ParsedReport:
    return build_vdev_report(ImportedReport(source=FORMAT.source, ashift=vdev.ashift), vdev.path)
