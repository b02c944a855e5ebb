"""The report of docs/formats.md as immutable models with bounded fields.

Only impossible values are rejected here. An implausible report is stored and quarantined.
Field names are the keys of signed payloads, and must never change.
"""

from datetime import MAXYEAR, MINYEAR, UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Field,
    StrictBool,
    model_validator,
)

from app.errors import InputError, check_size_limit
from app.measurements.matrix import MAX_PASSES, MAX_SAMPLES, Pass, Sample
from app.measurements.registry import Tests
from app.measurements.schema import (
    GIB,
    SECTOR_BYTES,
    Caveats,
    DriveBytes,
    Outcome,
    SparseModel,
    UInt16,
    limit_length,
)
from app.strict_json import FrozenModel, parse_json_object, validate_document

FORMAT = 1
MAX_REPORT_BYTES = 768 * 1024
MAX_NAME_CHARACTERS = 128

Method = Literal["exact", "adaptive", "probe", "bench", "identity"]
Transport = Literal["sata", "sas", "nvme", "usb", "mmc", "virtual", "unknown"]
Zoned = Literal["drive_managed", "host_aware", "host_managed"]


def _strip_or_none(text: str) -> str | None:
    return text.strip() or None


def _reject_number(timestamp: object) -> object:
    if isinstance(timestamp, (int, float)):
        raise ValueError("expected an RFC 3339 timestamp, such as 2027-01-04T18:30:00Z")
    return timestamp


def _convert_to_utc(timestamp: datetime) -> datetime:
    if not MINYEAR < timestamp.year < MAXYEAR:
        raise ValueError("the year is out of range")
    return timestamp.astimezone(UTC)


Text = Annotated[str, Field(strict=True, max_length=MAX_NAME_CHARACTERS)]
Name = Annotated[Text, AfterValidator(_strip_or_none)]
Timestamp = Annotated[
    AwareDatetime, BeforeValidator(_reject_number), AfterValidator(_convert_to_utc)
]
LogicalBytes = Annotated[int, Field(strict=True, ge=SECTOR_BYTES, le=2**16)]
# Some drives and bridges report absurd sizes, which a valid report must be able to record.
PhysicalBytes = Annotated[int, Field(strict=True, ge=SECTOR_BYTES, le=GIB)]
ReportedBytes = Annotated[int, Field(strict=True, ge=0, lt=2**32)]


class Kernel(FrozenModel):
    logical_sector_bytes: ReportedBytes | None = None
    physical_sector_bytes: ReportedBytes | None = None
    # Linux reports -1 when it cannot align a stacked device.
    alignment_offset_bytes: Annotated[int, Field(strict=True, ge=-1, lt=2**32)] | None = None
    minimum_io_bytes: ReportedBytes | None = None
    optimal_io_bytes: ReportedBytes | None = None


class Bridge(FrozenModel):
    usb_id: Annotated[Text, Field(pattern=r"^[0-9a-fA-F]{4}:[0-9a-fA-F]{4}$")] | None = None
    driver: Name | None = None
    vendor: Name | None = None
    product: Name | None = None
    revision: Name | None = None
    logical_sector_bytes: ReportedBytes | None = None
    physical_sector_bytes: ReportedBytes | None = None


class LbaFormat(SparseModel):
    data_bytes: ReportedBytes
    metadata_bytes: UInt16 = 0
    relative_performance: UInt16 | None = None
    in_use: StrictBool = False


class Nvme(SparseModel):
    lba_formats: Annotated[tuple[LbaFormat, ...], limit_length(64)] = ()
    preferred_write_bytes: ReportedBytes | None = None
    preferred_alignment_bytes: ReportedBytes | None = None


class Link(SparseModel):
    """The negotiated and the maximum line rate of one lane, and the number of lanes."""

    type: Name | None = None
    bits_per_second: DriveBytes | None = None
    max_bits_per_second: DriveBytes | None = None
    lanes: UInt16 | None = None
    max_lanes: UInt16 | None = None


class Drive(SparseModel):
    model: Name | None = None
    firmware: Name | None = None
    identity_source: Literal["drive", "typed", "bridge"] = "drive"
    transport: Transport
    logical_sector_bytes: LogicalBytes
    physical_sector_bytes: PhysicalBytes | None = None
    alignment_offset_bytes: Annotated[int, Field(strict=True, ge=0, le=GIB)] | None = None
    capacity_bytes: DriveBytes | None = None
    write_cache: StrictBool | None = None
    rotation_rpm: UInt16 | None = None
    zoned: Zoned | None = None
    unit_id: Annotated[Text, Field(pattern=r"^[0-9a-f]{32}$")] | None = None
    kernel: Kernel | None = None
    bridge: Bridge | None = None
    nvme: Nvme | None = None
    link: Link | None = None

    @property
    def presented_sector_bytes(self) -> int:
        """The logical sector size of the timed requests. A bridge can present a larger one."""
        kernel_bytes = self.kernel.logical_sector_bytes if self.kernel else None
        return max(self.logical_sector_bytes, kernel_bytes or 0)

    @model_validator(mode="after")
    def _check_sector_sizes(self) -> Self:
        if (self.physical_sector_bytes or 0) % self.logical_sector_bytes:
            raise ValueError("physical_sector_bytes is not a multiple of logical_sector_bytes")
        if self.logical_sector_bytes % 8:
            raise ValueError("logical_sector_bytes is not a multiple of 8")
        return self


class Client(FrozenModel):
    version: Name | None = None
    system: Name | None = None
    system_version: Name | None = None


class Target(FrozenModel):
    access: Literal["read", "scratch", "rewrite", "destroy"] | None = None
    in_use: StrictBool | None = None
    synchronous: StrictBool | None = None
    filesystem: Name | None = None
    start_bytes: DriveBytes | None = None
    engine: Name | None = None


class Report(SparseModel):
    """One run. The client's `verdict` and `findings` are untrusted, and so ignored."""

    format: Annotated[int, Field(strict=True, ge=FORMAT, le=FORMAT)]
    drive: Drive
    method: Method = "exact"
    measured_at: Timestamp | None = None
    client: Client = Client()
    target: Target = Target()
    passes: Annotated[tuple[Pass, ...], limit_length(MAX_PASSES)] = ()
    samples: Annotated[tuple[Sample, ...], limit_length(MAX_SAMPLES)] = ()
    caveats: Caveats = ()
    tests: Tests = Tests()


class Verdict(FrozenModel):
    """The result of the verdict rule on a run's passes and samples."""

    outcome: Outcome
    unit_bytes: int | None = None
    aligned_offset_bytes: int | None = None
    slowdown: float | None = None
    slowdown_low: float | None = None
    slowdown_high: float | None = None
    sizes_tried: tuple[int, ...] | None = None
    offsets_tried: tuple[int, ...] | None = None
    reason: str | None = None
    message: str | None = None
    rule_version: int | None = None


class Findings(FrozenModel):
    """What the additional tests detected."""

    boundary_bytes: int | None = None
    collapse_after_bytes: int | None = None


def parse_report(payload: bytes) -> Report:
    """Parse and validate `payload`. Raises InputError."""
    check_size_limit("The report", len(payload), MAX_REPORT_BYTES)
    document = parse_json_object(payload, "The report")
    format_version = document.get("format")
    if isinstance(format_version, int) and format_version > FORMAT:
        raise InputError(
            "unsupported_format",
            f"The report has a newer format than this server supports (format {FORMAT}).",
        )
    return validate_document(Report, document, "invalid_report", "The report")
