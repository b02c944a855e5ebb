"""smartctl -i, -a and -x as text, from version 5 on, for ATA, SCSI and NVMe."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.formats.smartctl_common import add_scsi_identity, build_no_identity_error
from app.importers.formats.smartctl_hdparm_blocks import (
    IDENTITY_KEYS,
    NVME_KEYS,
    SCSI_KEYS,
    SIZE_KEYS,
    check_complete,
    find_report_blocks,
    is_hdparm_block,
)
from app.importers.imported_report import ImportedReport
from app.importers.parsers.key_value import Block
from app.importers.parsers.values import (
    DATASET_MANAGEMENT_BIT,
    INTEGER_PATTERN,
    MAX_LBA_FORMATS,
    SCT_ERC_BIT,
    get_alignment_offset_bytes,
    parse_form_factor,
    parse_integer,
    parse_zone_model,
    validate_self_test_minutes,
)
from app.reports.report import LbaFormat

FORMAT = Format(
    "smartctl",
    "smartctl -i",
    anchor="Device Model:|Model Number:|Vendor:|Device: .{1,48} Version:",
    category="Any system",
)

# Require the unit or bracket after the number, so that a truncated number is rejected.
_CAPACITY = re.compile(rf"({INTEGER_PATTERN})\s*+(?:bytes|\[|(?<=^0)$)")
_BYTES = re.compile(rf"({INTEGER_PATTERN})\s++bytes")
_SECTOR_SIZES = re.compile(
    rf"({INTEGER_PATTERN})\s++bytes\s++logical(?:/|,\s++({INTEGER_PATTERN})\s++bytes\s++)physical"
    rf"(?:\s++\(offset\s++({INTEGER_PATTERN})\s++bytes\))?"
)
_VERSION_5_DEVICE = re.compile(r"(\S{1,8})\s++(.{1,24}?)\s++Version:\s*+(.*)")
_LBA_FORMAT = re.compile(
    r"^[0-9]{1,2}[ \t]++([+-])[ \t]++([0-9]{3,6})[ \t]++([0-9]{1,4})[ \t]++([0-3])$", re.MULTILINE
)
_ATA_SELF_TEST_MINUTES = re.compile(
    r"Extended\s++self-test\s++routine\s++recommended\s++polling\s++time:\s*+\(\s*+([0-9]{1,5})\)"
)
_SCSI_SELF_TEST_SECONDS = re.compile(
    r"Long\s++\(extended\)\s++Self[ -][Tt]est\s++duration:\s++([0-9]{1,7})\s++seconds"
)
_ERC_SUPPORTED = re.compile(r"SCT\s++Error\s++Recovery\s++Control(?:\s++supported|:)")
_SCT_CAPABILITIES = re.compile(r"SCT\s++capabilities:\s*+\(0x([0-9a-f]{4})\)")
# Without SCT, the capabilities end with the last polling time and an empty line.
_ERC_UNSUPPORTED = re.compile(
    r"SCT\s(?:Commands|Error\sRecovery\sControl\scommand)\snot\ssupported"
    r"|\n(?<=[a-z]\n)recommended\spolling\stime:[^\n]{1,40}minutes\.\n\n"
)
_NVME_OPTIONAL_COMMANDS = re.compile(r"Optional\s++NVM\s++Commands\s++\(0x([0-9a-f]{4})\)")
_ZONED_CAPABLE = re.compile(r"(?:Host\saware|Device\smanaged)\szoned\sblock\scapable")
# From version 7.2 on, a hard drive's TRIM line is omitted only if it has no TRIM.
_PRINTS_TRIM = re.compile(r"smartctl\s++(?:pre-)?(?:7\.[2-9]|[89]\.)")
_LINE_AFTER_TRIM = re.compile(r"\nDevice\sis:")


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in input_text.parse_once(find_report_blocks):
        if not is_hdparm_block(block):
            yield block.to_section()


def parse_section(block: Block) -> ParsedReport:
    check_complete(block)
    if not block.has_any_key(*IDENTITY_KEYS, *SIZE_KEYS, "lba sizes"):
        raise build_no_identity_error(block.get_text())
    if block.has_any_key("device model"):
        report = _parse_ata(block)
    elif block.has_any_key(*NVME_KEYS) or block.values.keys() >= {
        "model number",
        "firmware version",
    }:
        report = _parse_nvme(block)
    elif block.has_any_key("vendor", "product", "scsi device", *SCSI_KEYS):
        report = _parse_scsi(block)
    else:
        report = _parse_ata(block)
    return ParsedReport(report, block.values.get("serial number"))


def _parse_ata(block: Block) -> ImportedReport:
    logical_bytes = physical_bytes = offset_bytes = None
    sizes = block.match_value("sector sizes", _SECTOR_SIZES) or block.match_value(
        "sector size", _SECTOR_SIZES
    )
    if sizes:
        logical_bytes = parse_integer(sizes[1])
        physical_bytes = parse_integer(sizes[2] or sizes[1])
        offset_bytes = parse_integer(sizes[3] or "0")
    text = block.get_text()
    self_test = _ATA_SELF_TEST_MINUTES.search(text)
    return ImportedReport(
        source="smartctl",
        model=block.get_name("device model"),
        firmware=block.values.get("firmware version"),
        family=block.values.get("model family"),
        protocol="ata",
        transport="sata" if block.has_any_key("sata version is") else "unknown",
        capacity_bytes=block.get_integer("user capacity", _CAPACITY),
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=physical_bytes,
        alignment_offset_bytes=get_alignment_offset_bytes(offset_bytes, physical_bytes),
        rotation_rpm=block.get_rotation_rpm("rotation rate"),
        zoned=parse_zone_model(block.values.get("zoned device")),
        trim=_parse_ata_trim(block, text),
        error_recovery_control=_parse_error_recovery_control(text),
        extended_self_test_minutes=validate_self_test_minutes(self_test and int(self_test[1])),
        form_factor=parse_form_factor(block.values.get("form factor")),
    )


def _parse_ata_trim(block: Block, text: str) -> bool | None:
    if trim := block.values.get("trim command"):
        return trim.startswith("Available")
    return False if _PRINTS_TRIM.match(text) and _LINE_AFTER_TRIM.search(text) else None


def _parse_error_recovery_control(text: str) -> bool | None:
    if capabilities := _SCT_CAPABILITIES.search(text):
        return bool(int(capabilities[1], 16) & SCT_ERC_BIT)
    if _ERC_SUPPORTED.search(text):
        return True
    return False if _ERC_UNSUPPORTED.search(text) else None


def _parse_nvme(block: Block) -> ImportedReport:
    text = block.get_text()
    formats = _LBA_FORMAT.findall(text)[:MAX_LBA_FORMATS]
    commands = _NVME_OPTIONAL_COMMANDS.search(text)
    return ImportedReport(
        source="smartctl",
        model=block.get_name("model number"),
        firmware=block.values.get("firmware version"),
        protocol="nvme",
        transport="nvme",
        capacity_bytes=block.get_integer("namespace 1 size/capacity", _CAPACITY)
        or block.get_integer("namespace 1 size", _CAPACITY)
        or block.get_integer("total nvm capacity", _CAPACITY)
        or None,
        logical_sector_bytes=block.get_integer("formatted lba size")
        or next((int(data) for flag, data, _, _ in formats if flag == "+"), None),
        rotation_rpm=0,
        trim=bool(int(commands[1], 16) & DATASET_MANAGEMENT_BIT) if commands else None,
        lba_formats=tuple(
            LbaFormat(
                data_bytes=int(data),
                metadata_bytes=int(metadata),
                relative_performance=int(performance),
                in_use=support_flag == "+",
            )
            for support_flag, data, metadata, performance in formats
        ),
    )


def _parse_scsi(block: Block) -> ImportedReport:
    values = block.values
    vendor, product, revision = (
        values.get("vendor"),
        block.get_name("product"),
        values.get("revision"),
    )
    if device := block.match_value("scsi device", _VERSION_5_DEVICE):
        vendor, product, revision = device.groups()
    logical_bytes = block.get_integer("logical block size", _BYTES)
    lowest_aligned_lba = block.get_integer("lowest aligned lba")
    text = block.get_text()
    zoned, self_test = _ZONED_CAPABLE.search(text), _SCSI_SELF_TEST_SECONDS.search(text)
    report = ImportedReport(
        source="smartctl",
        firmware=revision,
        capacity_bytes=block.get_integer("user capacity", _CAPACITY),
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=block.get_integer("physical block size", _BYTES),
        alignment_offset_bytes=lowest_aligned_lba
        and logical_bytes
        and lowest_aligned_lba * logical_bytes,
        rotation_rpm=block.get_rotation_rpm("rotation rate"),
        zoned=parse_zone_model(zoned[0] if zoned else values.get("zoned device")),
        extended_self_test_minutes=validate_self_test_minutes(
            self_test and int(self_test[1]) // 60
        ),
        form_factor=parse_form_factor(values.get("form factor")),
    )
    device_type, transport_protocol = values.get("device type"), values.get("transport protocol")
    return add_scsi_identity(report, vendor, product, device_type, transport_protocol)
