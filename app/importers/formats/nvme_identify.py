"""nvme-cli's nvme id-ctrl and id-ns, with or without -H."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.imported_report import ImportedReport
from app.importers.parsers.key_value import Block, KeyRank, find_blocks, split_at_colon
from app.importers.parsers.values import DATASET_MANAGEMENT_BIT, MAX_LBA_FORMATS
from app.reports.report import LbaFormat

FORMAT = Format(
    "nvme-cli",
    "nvme id-ctrl and id-ns",
    anchor=r"NVME\sIdentify|LBA\sFormat\s++0\s:",
    category="Linux",
    markers=("mn ", "lbads", "LBA Format"),
)

_KEY_RANKS = {
    "nvme identify": KeyRank.BANNER,
    **dict.fromkeys(("sn", "mn", "fr", "tnvmcap", "oncs", "nsze", "nlbaf"), KeyRank.FIELD),
    **{f"lbaf {index}": KeyRank.FIELD for index in range(MAX_LBA_FORMATS)},
}
_NUMBER = re.compile(r"(0x[0-9a-f]{1,16}|0|[1-9][0-9,]{0,26})$")
_LBA_FORMAT = re.compile(
    r"(?:ms:|Metadata\sSize:)\s*+(?P<metadata>[0-9]{1,4})\s++"
    r"(?:lbads:\s*+(?P<exponent>[0-9]{1,2})|bytes\s-\sData\sSize:\s++(?P<data>[0-9]{1,6})\s++bytes\s-)"
    r"\s++(?:rp:|Relative\sPerformance:)\s*+(?:0x)?(?P<performance>[0-3])(?!x)"
)


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in find_blocks(input_text.lines, _split_line, _KEY_RANKS):
        if "mn" in block.values or any(key.startswith("lbaf") for key in block.values):
            yield block.to_section()


def _split_line(line: str) -> tuple[str, str] | None:
    pair = split_at_colon(line)
    if pair and pair[0].startswith("nvme identify"):
        return "nvme identify", ""
    return pair and (pair[0].replace("lba format", "lbaf"), pair[1])


def parse_section(block: Block) -> ParsedReport:
    keys = [key for key in block.values if key.startswith("lbaf")]
    formats = [_parse_lba_format(block, key) for key in keys]
    logical_bytes = next((entry.data_bytes for entry in formats if entry.in_use), None)
    namespace_bytes = (_get_number(block, "nsze") or 0) * (logical_bytes or 0)
    commands = _get_number(block, "oncs")
    report = ImportedReport(
        source=FORMAT.source,
        model=block.values.get("mn"),
        firmware=block.values.get("fr"),
        protocol="nvme",
        transport="nvme",
        capacity_bytes=namespace_bytes or _get_number(block, "tnvmcap") or None,
        logical_sector_bytes=logical_bytes,
        rotation_rpm=0,
        trim=None if commands is None else bool(commands & DATASET_MANAGEMENT_BIT),
        # An unused index has a data size of 1.
        lba_formats=tuple(entry for entry in formats if entry.data_bytes > 1)
        if _has_all_formats(block, keys)
        else (),
    )
    return ParsedReport(report, block.values.get("sn"))


def _get_number(block: Block, key: str) -> int | None:
    match = block.match_value(key, _NUMBER)
    return int(match[1].replace(",", ""), 0) if match else None


def _parse_lba_format(block: Block, key: str) -> LbaFormat:
    match = block.require_value(key, _LBA_FORMAT)
    return LbaFormat(
        data_bytes=int(match["data"]) if match["data"] else 2 ** min(int(match["exponent"]), 31),
        metadata_bytes=int(match["metadata"]),
        relative_performance=int(match["performance"]),
        in_use="(in use)" in " ".join(block.values[key].split()),
    )


def _has_all_formats(block: Block, keys: list[str]) -> bool:
    """Return whether no format was filtered out, as by `grep "in use"`."""
    if keys != [f"lbaf {index}" for index in range(len(keys))]:
        return False
    if (last_index := _get_number(block, "nlbaf")) is not None:
        return len(keys) > last_index
    command = block.get_previous_line()
    return len(keys) > 1 or (
        "id-ns" in command and not re.search(r"use|head|512|4096", command.partition("id-ns")[2])
    )
