"""hdparm -I."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.formats.smartctl_hdparm_blocks import (
    check_complete,
    find_report_blocks,
    is_hdparm_block,
)
from app.importers.imported_report import ImportedReport
from app.importers.parsers.key_value import Block
from app.importers.parsers.values import get_alignment_offset_bytes, get_ata_capacity_bytes

FORMAT = Format(
    "hdparm",
    "hdparm -I",
    anchor="Model Number:",
    category="Linux",
)

_SUPPORTED_SIZES = re.compile(r"\[\s*+Supported:((?:\s++[0-9]{3,5}){1,8})\s*+\]")
_TRIM = re.compile(r"Data\sSet\sManagement\sTRIM\ssupported")


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in input_text.parse_once(find_report_blocks):
        if is_hdparm_block(block):
            yield block.to_section()


def parse_section(block: Block) -> ParsedReport:
    check_complete(block)
    common_bytes = block.get_integer("logical/physical sector size")
    logical_bytes = block.get_integer("logical sector size") or common_bytes
    physical_bytes = block.get_integer("physical sector size") or common_bytes
    lba28_count = block.get_integer("lba user addressable sectors")
    lba48_count = block.get_integer("lba48 user addressable sectors")
    # Old versions print no sector size, but the size in megabytes can confirm that it is 512.
    megabytes = block.get_integer("device size with m = 1000*1000")
    implied_bytes = 512 if megabytes == (lba48_count or lba28_count or 0) * 512 // 10**6 else None
    report = ImportedReport(
        source="hdparm",
        # A complete report without a model is a USB bridge's empty response, with invalid sizes.
        # The empty string prevents the default model from applying.
        model=block.get_name("model number") or ("" if block.has_any_key("ata device") else None),
        firmware=block.values.get("firmware revision"),
        protocol="ata",
        transport="sata" if block.values.get("transport", "").startswith("Serial") else "unknown",
        device_type="optical" if block.has_any_key("atapi device") else "disk",
        capacity_bytes=get_ata_capacity_bytes(
            lba28_count, lba48_count, logical_bytes or implied_bytes
        ),
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=physical_bytes,
        alignment_offset_bytes=get_alignment_offset_bytes(
            block.get_integer("logical sector-0 offset"), physical_bytes
        ),
        rotation_rpm=block.get_rotation_rpm("nominal media rotation rate"),
        trim=True if _TRIM.search(block.get_text()) else None,
        supported_sector_bytes=_parse_supported_sizes(block, logical_bytes),
    )
    return ParsedReport(report, block.values.get("serial number"))


def _parse_supported_sizes(block: Block, logical_bytes: int | None) -> tuple[int, ...]:
    match = _SUPPORTED_SIZES.search(block.values.get("logical sector size", ""))
    sizes = {int(size) for size in match[1].split()} if match else set()
    # Some versions print the drive's values, which count 16-bit words.
    return tuple(sorted(sizes if logical_bytes in sizes else {2 * size for size in sizes}))
