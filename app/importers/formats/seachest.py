"""Seagate's openSeaChest and SeaChest: -i and --showSupportedFormats."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.formats.smartctl_common import add_scsi_identity
from app.importers.imported_report import ImportedReport
from app.importers.parsers.devices import get_drive_device
from app.importers.parsers.key_value import Block, KeyRank, find_blocks, split_at_colon
from app.importers.parsers.values import parse_form_factor

FORMAT = Format(
    "seachest",
    "openSeaChest -i",
    anchor="MaxLBA:",
    category="Any system",
    markers=("(B)", "MaxLBA", "iB):", "(RPM)", "PI-0"),
)

# No other tool prints these.
DISTINCT_KEYS = (
    *("maxlba", "logical sector size (b)", "physical sector size (b)", "rotation rate (rpm)"),
    *("drive capacity (tb/tib)", "drive capacity (gb/gib)"),
)
_KEY_RANKS = {
    "handle": KeyRank.HEADING,
    "vendor id": KeyRank.VENDOR,
    "model number": KeyRank.MODEL,
    **dict.fromkeys(
        (*DISTINCT_KEYS, "serial number", "firmware revision", "form factor"), KeyRank.FIELD
    ),
}
# The fields are the device, model, serial number, firmware (since 2023) and command set.
_HANDLE = re.compile(
    r"(/dev/\w{1,16}|\\?\.?\\?\\?\.?\\?PhysicalDrive[0-9]{1,3})\s-\s(.{1,40}?)\s-\s(.{0,40}?)\s-\s"
    r"(?:.{0,8}\s-\s)?(ATA|SCSI|NVMe)$"
)
_FORMAT_ROW = re.compile(r"^([0-9]{3,4})(?:\s++[YN?]){4}\s", re.MULTILINE)
_SWITCH_FEATURE = re.compile(r"^(?:Fast\sFormat|Set\sSector\sConfiguration)$", re.MULTILINE)


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in find_blocks(input_text.lines, _split_line, _KEY_RANKS):
        if block.has_any_key(*DISTINCT_KEYS, "handle"):
            yield block.to_section()


def _split_line(line: str) -> tuple[str, str] | None:
    return ("handle", line) if _HANDLE.match(line) else split_at_colon(line)


def parse_section(block: Block) -> ParsedReport:
    handle = block.match_value("handle", _HANDLE)
    device, model, serial_number, protocol = handle.groups() if handle else ("", None, None, None)
    text, values = block.get_text(), block.values
    logical_bytes = block.get_integer("logical sector size (b)")
    max_lba = block.get_integer("maxlba")
    is_nvme = protocol == "NVMe" or "NVMe Namespace" in text
    sizes = sorted({int(size) for size in _FORMAT_ROW.findall(text)})
    report = ImportedReport(
        source=FORMAT.source,
        model=block.get_name("model number") or model,
        firmware=values.get("firmware revision"),
        protocol="nvme" if is_nvme else "ata",
        transport="nvme" if is_nvme else "unknown",
        # For NVMe, "MaxLBA" is the namespace size in some versions and one less in others.
        capacity_bytes=(max_lba + 1) * logical_bytes
        if max_lba and logical_bytes and not is_nvme
        else None,
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=block.get_integer("physical sector size (b)"),
        rotation_rpm=0 if is_nvme else block.get_rotation_rpm("rotation rate (rpm)"),
        form_factor=parse_form_factor(values.get("form factor", "").replace('"', " inches")),
        supported_sector_bytes=tuple(
            sizes or ((512, 4096) if _SWITCH_FEATURE.search(text) else ())
        ),
    )
    if "vendor id" in values:
        report = add_scsi_identity(report, values["vendor id"], report.model, None, None)
    return ParsedReport(
        report, values.get("serial number", serial_number), get_drive_device(device)
    )
