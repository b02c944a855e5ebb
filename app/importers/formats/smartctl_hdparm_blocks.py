"""Find the blocks of smartctl and hdparm, which use some of the same keys, in one pass."""

import re
from itertools import islice

from app.errors import InputError
from app.importers.base import MAX_SECTIONS, InputText, cache_short_lines
from app.importers.formats.seachest import DISTINCT_KEYS as SEACHEST_KEYS
from app.importers.parsers.key_value import Block, KeyRank, find_blocks, split_at_colon

IDENTITY_KEYS = ("device model", "model number", "product", "scsi device")
SIZE_KEYS = (
    *("sector size", "sector sizes", "logical block size"),
    *("physical sector size", "logical/physical sector size"),
)
NVME_KEYS = (
    "lba sizes",
    "pci vendor/subsystem id",
    "pci vendor id",
    "total nvm capacity",
    "formatted lba size",
)
SCSI_KEYS = ("revision", "logical block size", "physical block size", "transport protocol")
_SMARTCTL_KEYS = (
    *NVME_KEYS,
    *SCSI_KEYS,
    *("serial number", "firmware version", "user capacity", "sector size", "sector sizes"),
    *("rotation rate", "trim command", "zoned device", "sata version is", "form factor"),
    *("device type", "lowest aligned lba", "namespace 1 size/capacity", "namespace 1 size"),
)
_HDPARM_BANNERS = ("ata device", "atapi device")
_HDPARM_KEYS = (
    *("firmware revision", "transport", "nominal media rotation rate"),
    *("lba user addressable sectors", "lba48 user addressable sectors"),
    *("logical/physical sector size", "logical sector size", "physical sector size"),
    *("logical sector-0 offset", "device size with m = 1000*1000"),
)
# A model without any of these may be truncated, or come from an unrelated tool.
_DETAIL_KEYS = (
    *("firmware version", "firmware revision", "user capacity", "scsi device"),
    *("formatted lba size", "logical sector size", *SIZE_KEYS),
)
_KEY_RANKS = {
    **dict.fromkeys(("smartctl", *_HDPARM_BANNERS), KeyRank.BANNER),
    "information section": KeyRank.HEADING,
    **dict.fromkeys(("model family", "vendor"), KeyRank.VENDOR),
    **dict.fromkeys(IDENTITY_KEYS, KeyRank.MODEL),
    **dict.fromkeys((*_SMARTCTL_KEYS, *_HDPARM_KEYS, *SEACHEST_KEYS), KeyRank.FIELD),
    **dict.fromkeys(("data section", "farm log"), KeyRank.END),
}
# Lines that have no fixed key. The name of the matching group is used as the key.
_SPECIAL_LINE = re.compile(
    r"(?P<smartctl>smartctl\s++(?:version\s++|pre-)?[5-9]\.[0-9])"
    r"|=++\s++START\s++OF\s++(?:(?P<information_section>INFORMATION)|(?P<data_section>))"
    r"|(?P<ata_device>(?:CompactFlash\s)?ATA\sdevice(?:,\swith|$))"
    r"|(?P<atapi_device>ATAPI\s[^,]{1,40},\swith)"
    r"|(?P<scsi_device>Device:(?=.{1,48}\sVersion:))"
    r"|(?P<formatted_lba_size>Namespace\s++[0-9]++\s++Formatted\s++LBA\s++Size:)"
    r"|(?P<lba_sizes>Supported\s++LBA\s++Sizes)"
    r"|(?P<farm_log>FARM\sLog\sPage)"
)
_SPECIAL_KEYS = {name.replace("_", " ") for name in _SPECIAL_LINE.groupindex}


@cache_short_lines
def _split_line(line: str) -> tuple[str, str] | None:
    if match := _SPECIAL_LINE.match(line):
        return (match.lastgroup or "").replace("_", " "), line[match.end() :].strip()
    pair = split_at_colon(line)
    return pair if pair and pair[0] in _KEY_RANKS else None


def find_report_blocks(input_text: InputText) -> list[Block]:
    """Return the blocks of both tools, stopping once there are more than the input may have."""
    is_in_farm_log = False

    def split_line(line: str) -> tuple[str, str] | None:
        nonlocal is_in_farm_log
        if (pair := _split_line(line)) is None:
            return None
        if pair[0] in _SPECIAL_KEYS:
            is_in_farm_log = pair[0] == "farm log"
        # Seagate's FARM log in smartctl -x repeats the model, which must not start a new block.
        return None if is_in_farm_log and pair[0] == "model number" else pair

    blocks = find_blocks(input_text.lines, split_line, _KEY_RANKS)
    return list(islice(filter(_is_report, blocks), MAX_SECTIONS + 1))


def is_hdparm_block(block: Block) -> bool:
    return block.has_any_key(*_HDPARM_BANNERS, *_HDPARM_KEYS) and not block.has_any_key(
        "device model", "product", "scsi device", "firmware version"
    )


def check_complete(block: Block) -> None:
    """Raise InputError if `block` ends at the model, which may then be truncated."""
    if block.has_any_key(*IDENTITY_KEYS) and not _has_details(block):
        raise InputError(
            "incomplete_report",
            f"The report at line {block.start_index + 1} has nothing after the model: it is"
            " truncated, or its line breaks were lost.",
        )


def _is_report(block: Block) -> bool:
    if block.has_any_key(*SEACHEST_KEYS) and not block.has_any_key(
        "smartctl", "device model", "ata device"
    ):
        return False
    # Other tools also print "Vendor:" and "Serial Number:".
    return block.has_any_key(
        "smartctl", "information section", "ata device", "lba sizes", *SIZE_KEYS
    ) or (block.has_any_key(*IDENTITY_KEYS) and _has_details(block))


def _has_details(block: Block) -> bool:
    # A bug tracker's form also has "Product:" and "Revision:".
    is_smartctl = block.has_any_key("smartctl", "information section", "device type")
    return (is_smartctl and "revision" in block.values) or block.has_any_key(*_DETAIL_KEYS)
