"""FreeBSD's diskinfo -v, which prints the kernel's values and no firmware version."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.imported_report import ImportedReport
from app.importers.parsers.devices import get_drive_device
from app.importers.parsers.key_value import Block, KeyRank, find_blocks
from app.importers.parsers.values import parse_zone_model
from app.naming import is_bridge_name
from app.reports.report import Transport

FORMAT = Format(
    "diskinfo",
    "diskinfo -v",
    anchor=r"[0-9]{3,5}\s++# sectorsize",
    category="FreeBSD",
    markers=("sectorsize",),
)

_KEYS = (
    *("mediasize in bytes", "stripesize", "Disk descr.", "Disk ident.", "Attachment"),
    *("TRIM/UNMAP support", "Rotation rate in RPM", "Zone Mode"),
)
_KEY_RANKS = {"sectorsize": KeyRank.HEADING, **dict.fromkeys(_KEYS, KeyRank.FIELD)}
_DEVICE = re.compile(r"(?:/dev/)?([a-z]{2,8})[0-9]{1,4}[a-z0-9]{0,8}")
# These GEOM classes keep the drive's description, but have their own capacity or sector size.
_GEOM_LAYER = re.compile(r"\S+\.(?:nop|eli|bde)|(?:/dev/)?(?:mirror|stripe|concat|raid3?|zvol)/\S+")
_PARTITION = re.compile(r"\S+[0-9][ps][0-9]+[a-h]?|(?:/dev/)?(?:gpt|gptid|ufs|ufsid|label)/\S+")
_TRANSPORTS: dict[str, Transport] = {
    **dict.fromkeys(("ada", "ahcich", "siisch", "mvsch"), "sata"),
    **dict.fromkeys(("nvd", "nda", "nvme"), "nvme"),
    **dict.fromkeys(("mmcsd", "sdda"), "mmc"),
    **dict.fromkeys(("vtbd", "xbd", "md", "blkvsc", "storvsc", "vtscsi", "pvscsi"), "virtual"),
    **dict.fromkeys(("mfid", "aacd"), "virtual"),
    "umass-sim": "usb",
}
# An SD card's description continues with its serial number and date.
_CARD_SERIAL = re.compile(r"\sSN\s[0-9A-F]{8}")
_MAX_SECTOR_BYTES = 16384
_MAX_DEVICE_CHARACTERS = 128
_KERNEL_NOTE = (
    "diskinfo shows the kernel's view: its stripe size may come from FreeBSD's list of 4K drives."
    " camcontrol identify shows what the drive itself says."
)


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in find_blocks(input_text.lines, _split_line, _KEY_RANKS):
        if "sectorsize" in block.values:
            yield block.to_section()


def _split_line(line: str) -> tuple[str, str] | None:
    value, separator, key = line.rpartition("#")
    return (" ".join(key.partition("(")[0].split()), value.strip()) if separator else None


def parse_section(block: Block) -> ParsedReport:
    device = block.get_previous_line()[:_MAX_DEVICE_CHARACTERS]
    driver = match[1] if (match := _DEVICE.fullmatch(device)) else ""
    attachment = block.values.get("Attachment", "").rstrip("0123456789")
    transport = _TRANSPORTS.get(attachment) or _TRANSPORTS.get(driver, "unknown")
    if _GEOM_LAYER.fullmatch(device):
        transport = "virtual"
    logical_bytes, stripe_bytes = block.get_integer("sectorsize"), block.get_integer("stripesize")
    physical_bytes = None
    # On flash and on arrays the stripe is an erase block or a RAID stripe, not a sector.
    if (
        stripe_bytes is not None
        and transport not in ("nvme", "mmc")
        and stripe_bytes <= _MAX_SECTOR_BYTES
    ):
        physical_bytes = stripe_bytes or logical_bytes
    is_from_kernel = physical_bytes not in (None, logical_bytes)
    model = _CARD_SERIAL.split(block.values.get("Disk descr.", ""))[0]
    # The da driver gives the SCSI vendor first, and "ATA" there marks a translator.
    is_translated = model.startswith("ATA ")
    bridged = transport == "usb" or (driver == "da" and not is_translated and is_bridge_name(model))
    trim = block.values.get("TRIM/UNMAP support")
    report = ImportedReport(
        source="diskinfo",
        model=model or None,
        protocol="scsi" if is_translated or driver == "da" else None,
        scsi_vendor="ATA" if is_translated else None,
        transport="sata" if is_translated and transport == "unknown" else transport,
        device_type="optical" if driver == "cd" else "disk",
        bridged=bridged,
        capacity_bytes=None
        if _PARTITION.fullmatch(device)
        else block.get_integer("mediasize in bytes"),
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=physical_bytes,
        physical_from_kernel=is_from_kernel,
        rotation_rpm=0 if transport == "nvme" else block.get_rotation_rpm("Rotation rate in RPM"),
        zoned=parse_zone_model(block.values.get("Zone Mode")),
        trim=trim == "Yes" if trim else None,
        notes=(_KERNEL_NOTE,) if is_from_kernel else (),
    )
    return ParsedReport(report, block.values.get("Disk ident."), get_drive_device(device))
