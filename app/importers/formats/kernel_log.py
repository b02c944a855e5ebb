"""The messages with which Linux and FreeBSD attach a drive, from dmesg or a system log."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.importers.base import Format, InputText, ParsedReport, Position, Section
from app.importers.host_report import build_host_report
from app.importers.imported_report import ImportedReport
from app.importers.parsers.values import parse_zone_model

# The patterns are searched for within a line, so a log's prefix needs no anchor.
FORMAT = Format(
    "kernel",
    "a kernel log (dmesg)",
    anchor="(?!)",
    category="Any system",
    markers=("Direct-Access", "[sd", "nsupported sector", ": ATA-", ": <", "MB ("),
)

_ADDRESS = r"(?P<key>[0-9]{1,4}:[0-9]{1,3}:[0-9]{1,4}:[0-9]{1,4}):\s++"
_LINUX_DISK = rf"\bsd\s{_ADDRESS}\[(?P<device>sd[a-z]{{1,3}})\]\s++"
_FREEBSD_DISK = r"\b(?P<key>(?P<device>(?:ada|da|nda)[0-9]{1,3})):\s++"
# Each named group other than `key`, which identifies the drive, is one of its values.
_MESSAGES = tuple(
    map(
        re.compile,
        (
            rf"\bscsi\s{_ADDRESS}Direct-Access(?P<zbc>-ZBC)?\s++(?P<model>\S.{{0,32}}?)"
            r"(?:\s++\S{1,4}\s{1,4}|\s{5,}+)PQ:",
            rf"{_LINUX_DISK}(?P<count>[0-9]{{1,15}})\s(?P<logical>[0-9]{{3,5}})-byte\s(?:logical|hardware)",
            rf"{_LINUX_DISK}(?P<physical>[0-9]{{3,9}})-byte\sphysical",
            rf"{_LINUX_DISK}Unsupported\ssector\ssize\s(?P<unsupported>[0-9]{{3,5}})",
            # A paste may have lost the address.
            r"\b(?P<key>(?P<device>sd[a-z]{1,3}))\]?\s?:?\s[Uu]nsupported\ssector\ssize\s"
            r"(?P<unsupported>[0-9]{3,5})",
            rf"{_LINUX_DISK}(?P<zoned>(?:Host|Drive)-(?:managed|aware))",
            r"\b(?P<key>ata[0-9]{1,3}\.[0-9]{2}):\sATA-[0-9]{1,2}:\s(?P<model>[^,]{1,40}),\s++"
            r"(?P<firmware>[^,]{1,8}),",
            rf"{_FREEBSD_DISK}<(?P<model>[^>]{{1,48}})\s(?P<firmware>[^\s>]{{1,8}})>",
            rf"{_FREEBSD_DISK}[0-9]{{1,9}}MB\s\((?P<count>[0-9]{{1,15}})\s(?P<logical>[0-9]{{3,5}})\sbyte",
        ),
    )
)
_USB_HOST = re.compile(
    r"\bscsi\s?(?:host)?([0-9]{1,4})\s?:\s(?:usb-storage|uas)|\b(da[0-9]{1,3})\sat\sumass"
)
_DRIVE_MESSAGE = re.compile(r"\b(?:scsi|sd[\sa-z]|ata[0-9]|[an]?da[0-9])")
_MAX_LINE_CHARACTERS = 300
_INQUIRY_PRODUCT_CHARACTERS = 16


@dataclass(slots=True)
class _Drive:
    line_index: int
    key: str
    values: dict[str, str] = field(default_factory=dict)


def find_sections(input_text: InputText) -> Iterator[Section[_Drive]]:
    # A log repeats a drive's messages whenever it is attached.
    seen_values = set()
    for drive in _merge_ata_names(_find_drives(input_text.lines)):
        values = frozenset(drive.values.items() if "device" in drive.values else [drive.key])
        if values not in seen_values:
            seen_values.add(values)
            yield Section(Position(drive.line_index), drive)


def _find_drives(lines: list[str]) -> list[_Drive]:
    drives: list[_Drive] = []
    drive_by_key: dict[str, _Drive] = {}
    usb_hosts = set()
    for line_index, line in enumerate(lines):
        if len(line) > _MAX_LINE_CHARACTERS or not _DRIVE_MESSAGE.search(line):
            continue
        if usb_host := _USB_HOST.search(line):
            usb_hosts.add(usb_host[1] or usb_host[2])
        if match := next(filter(None, (message.search(line) for message in _MESSAGES)), None):
            values = {name: text for name, text in match.groupdict().items() if text}
            key = values.pop("key")
            if key not in drive_by_key or "model" in values:
                drive_by_key[key] = _Drive(line_index, key)
                drives.append(drive_by_key[key])
            if key.partition(":")[0] in usb_hosts:
                values["bus"] = "usb"
            drive_by_key[key].values |= values
    return drives


def _merge_ata_names(drives: list[_Drive]) -> list[_Drive]:
    """Give each SCSI disk the full name that libata logged, and drop libata's entry."""
    ata_drives_by_product: defaultdict[str, deque[_Drive]] = defaultdict(deque)
    merged_line_indexes = set()
    for drive in drives:
        model = " ".join(drive.values.get("model", "").split())
        if drive.key.startswith("ata"):
            drive.values["bus"] = "sata"
            product = drive.values["model"][:_INQUIRY_PRODUCT_CHARACTERS]
            ata_drives_by_product[" ".join(["ATA", *product.split()])].append(drive)
        elif ata_drives := ata_drives_by_product.get(model):
            ata_drive = ata_drives.popleft()
            drive.values |= ata_drive.values
            merged_line_indexes.add(ata_drive.line_index)
    return [drive for drive in drives if drive.line_index not in merged_line_indexes]


def parse_section(drive: _Drive) -> ParsedReport:
    values = drive.values
    # After "Unsupported sector size", Linux logs a disk of zero 512-byte blocks.
    logical_bytes = int(values.get("unsupported") or values.get("logical") or 0) or None
    physical_bytes = None if "unsupported" in values else int(values.get("physical", 0)) or None
    report = ImportedReport(
        source=FORMAT.source,
        model=values.get("model"),
        firmware=values.get("firmware") if not drive.key.startswith("da") else None,
        capacity_bytes=int(values.get("count", 0)) * (logical_bytes or 0) or None,
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=physical_bytes,
        zoned="host_managed" if "zbc" in values else parse_zone_model(values.get("zoned")),
    )
    return build_host_report(
        report, device_name=values.get("device", ""), bus=values.get("bus", "")
    )
