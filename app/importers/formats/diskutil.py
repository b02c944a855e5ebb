"""macOS's diskutil info, which has no physical sector size."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport
from app.importers.parsers.devices import get_drive_device, is_partition
from app.importers.parsers.key_value import Block, KeyRank, find_blocks, split_at_colon

FORMAT = Format(
    "diskutil",
    "diskutil info",
    anchor=r"Device\sIdentifier:",
    category="macOS",
    markers=("Media Name", "Block Size"),
)

_KEY_RANKS = {
    "device identifier": KeyRank.HEADING,
    **dict.fromkeys(("device / media name", "device block size", "protocol"), KeyRank.FIELD),
    **dict.fromkeys(("disk size", "total size", "solid state", "virtual"), KeyRank.FIELD),
    "apfs physical store": KeyRank.FIELD,
}
_CAPACITY = re.compile(r"[^(]{1,24}\(([0-9]{1,20})\sBytes\)")
_BYTES = re.compile(r"([0-9]{1,6})\sBytes")


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    described_drives = set()
    for block in find_blocks(input_text.lines, split_at_colon, _KEY_RANKS):
        name = block.values.get("device identifier", "")
        # -all prints each drive, and then its partitions.
        is_repeat = is_partition(name) and get_drive_device(name) in described_drives
        if block.has_any_key("device / media name", "device block size") and not is_repeat:
            described_drives.add(get_drive_device(name))
            yield block.to_section()


def parse_section(block: Block) -> ParsedReport:
    values = block.values
    device_name = values.get("device identifier", "")
    # An APFS container repeats its drive's name, but has its own block size.
    if values.get("virtual") == "Yes" or "apfs physical store" in values:
        return build_host_report(ImportedReport(source=FORMAT.source), bus="disk image")
    # A partition's "media name" is its label.
    is_whole = not is_partition(device_name)
    size_key = "disk size" if "disk size" in values else "total size"
    report = ImportedReport(
        source=FORMAT.source,
        model=re.sub(r"\sMedia$", "", values.get("device / media name", "")) if is_whole else None,
        capacity_bytes=block.get_integer(size_key, _CAPACITY) if is_whole else None,
        logical_sector_bytes=block.get_integer("device block size", _BYTES),
        rotation_rpm=0 if values.get("solid state") == "Yes" else None,
    )
    bus = " ".join(values.get("protocol", "").split())
    return build_host_report(report, device_name=device_name, bus=bus)
