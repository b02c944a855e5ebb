"""The identity of a drive: its name, firmware and geometry, whichever source stated them."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from app.naming import normalize_firmware, parse_name
from app.reports.report import Drive, LbaFormat, Transport

ADVANCED_FORMAT_BYTES = 4096
MAX_VALID_SECTOR_BYTES = 16384
MAX_SELF_TEST_MINUTES = 65_535

FormFactor = Literal[
    "5.25-inch",
    "3.5-inch",
    "2.5-inch",
    "1.8-inch",
    "under 1.8-inch",
    "mSATA",
    "M.2",
    "MicroSSD",
    "CFast",
]
SelfTestMinutes = Annotated[int, Field(ge=1, le=MAX_SELF_TEST_MINUTES)]

# Data bytes, metadata bytes and relative performance, which may be empty: "4096+8:1".
_ENCODED_LBA_FORMAT = r"([0-9]{1,9})\+([0-9]{1,4}):([0-9]{0,4})"
_EncodedLbaFormats = Annotated[str, Field(pattern=rf"^(?:{_ENCODED_LBA_FORMAT}(?: |$)){{0,64}}$")]


class DriveIdentity(NamedTuple):
    """What one drive reports about itself. None means that the value is not reported.

    It is stored as a JSON array: add fields at the end, with a default.
    """

    name: str  # The full model string, which determines the variant.
    firmware: str | None = None
    logical_sector_bytes: int | None = None
    physical_sector_bytes: int | None = None
    rotation_rpm: int | None = None
    capacity_bytes: int | None = None
    transport: Transport = "unknown"
    zoned: bool = False  # The drive declares that it is shingled.
    offers_4k: bool | None = None  # An NVMe drive has an LBA format with 4096-byte sectors.
    family: str | None = None  # smartctl's "Model Family".
    trim: bool | None = None
    error_recovery_control: bool | None = None  # SCT ERC, also called TLER.
    extended_self_test_minutes: SelfTestMinutes | None = None
    form_factor: FormFactor | None = None
    # A string is hashable, and is unchanged by JSON and TSV. See `decode_lba_formats`.
    encoded_lba_formats: _EncodedLbaFormats = ""
    host_managed: bool = False


def get_drive_identity(drive: Drive) -> DriveIdentity | None:
    """Return the identity in a report's `drive` object, or None if it names no drive model."""
    if drive.model is None or drive.transport == "virtual" or drive.identity_source == "bridge":
        return None
    name = parse_name(drive.model)
    if name.non_drive_type or not name.key:
        return None
    firmware = normalize_firmware(drive.firmware)
    if drive.identity_source == "typed":
        # A bridge or controller hid the drive, and supplied the sector sizes and rotation rate.
        return DriveIdentity(name.raw, firmware, capacity_bytes=drive.capacity_bytes)
    lba_formats = drive.nvme.lba_formats if drive.nvme else ()
    return DriveIdentity(
        name.raw,
        firmware,
        drive.logical_sector_bytes,
        drive.physical_sector_bytes,
        drive.rotation_rpm,
        drive.capacity_bytes,
        drive.transport,
        zoned=drive.zoned is not None,
        offers_4k=has_4k_format(lba_formats),
        encoded_lba_formats=encode_lba_formats(lba_formats),
        host_managed=drive.zoned == "host_managed",
    )


def encode_lba_formats(lba_formats: tuple[LbaFormat, ...]) -> str:
    """Return the value of `encoded_lba_formats`: empty if any format is out of NVMe's range."""
    entries = [
        f"{entry.data_bytes}+{entry.metadata_bytes}:"
        f"{'' if entry.relative_performance is None else entry.relative_performance}"
        for entry in lba_formats
    ]
    is_valid = all(re.fullmatch(_ENCODED_LBA_FORMAT, entry) for entry in entries)
    return " ".join(entries) if is_valid else ""


def decode_lba_formats(text: str) -> list[tuple[int, int, int | None]]:
    """Return the data bytes, metadata bytes and relative performance of each format in `text`."""
    return [
        (int(data), int(metadata), int(performance) if performance else None)
        for data, metadata, performance in re.findall(_ENCODED_LBA_FORMAT, text)
    ]


def has_4k_format(lba_formats: tuple[LbaFormat, ...]) -> bool | None:
    """Return whether a format has 4096-byte sectors, or None if `lba_formats` is empty."""
    # A format with metadata needs a controller that supports it, so it does not count.
    sector_sizes = [entry.data_bytes for entry in lba_formats if not entry.metadata_bytes]
    return ADVANCED_FORMAT_BYTES in sector_sizes if lba_formats else None


def is_valid_physical_size(physical_bytes: int) -> bool:
    """Return False for a size such as 33,553,920 bytes, which some drives and bridges report."""
    return physical_bytes <= MAX_VALID_SECTOR_BYTES and physical_bytes.bit_count() == 1


def is_supported_sector_size(logical_bytes: int) -> bool:
    """Return False for a size such as 520 or 4224 bytes, which includes a storage array's data."""
    return logical_bytes.bit_count() == 1
