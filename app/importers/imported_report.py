"""The stored form of an unsigned report or table."""

import hashlib
import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter

from app.measurements.matrix import Pass
from app.measurements.registry import Tests
from app.measurements.schema import SECTOR_BYTES, Caveats
from app.measurements.workloads import WorkloadEntries
from app.naming import get_non_drive_type, parse_name
from app.reports.identity import (
    ADVANCED_FORMAT_BYTES,
    DriveIdentity,
    FormFactor,
    SelfTestMinutes,
    get_drive_identity,
    has_4k_format,
)
from app.reports.report import FORMAT, Drive, LbaFormat, Nvme, Report, Target, Transport, Zoned

DeviceType = Literal["disk", "optical", "controller", "tape", "other"]

# The fields that run ids and unit ids hash. They are fixed, so that a field that is added later
# does not give a file that is already stored a second id.
HASHED_PASS_FIELDS = ("size", "count", "elapsed_ns", "operation", "offset", "step", "latency_ns")
_HASHED_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("source", "model", "firmware", "family", "protocol", "scsi_vendor"), True),
    **dict.fromkeys(("transport", "device_type", "bridged", "capacity_bytes"), True),
    **dict.fromkeys(("logical_sector_bytes", "physical_sector_bytes"), True),
    **dict.fromkeys(("physical_from_kernel", "alignment_offset_bytes", "rotation_rpm"), True),
    **dict.fromkeys(("zoned", "trim", "unit_id", "collected", "synchronous", "notes"), True),
    "lba_formats": {"__all__": {"data_bytes", "metadata_bytes", "relative_performance", "in_use"}},
    "passes": {"__all__": set(HASHED_PASS_FIELDS)},
    "workloads": {
        "__all__": {"size", "count", "elapsed_ns", "operation", "pattern", "queue_depth"}
    },
}
# These describe one owner's system, so they are shown and never stored.
_UNSTORED_FIELDS = {"partitions", "ashift", "presented_sector_bytes", "merged_sources"}


def _get_source_names() -> tuple[str, ...]:
    # Imported here because the registry's modules import this one.
    from app.importers.registry import SOURCE_NAMES

    return SOURCE_NAMES


def _validate_source(source: str) -> str:
    if source not in _get_source_names():
        raise ValueError(f"source must be one of {', '.join(_get_source_names())}")
    return source


_SourceName = Annotated[
    str,
    AfterValidator(_validate_source),
    Field(json_schema_extra=lambda schema: schema.update(enum=list(_get_source_names()))),
]


@dataclass(frozen=True, slots=True)
class Partition:
    """A partition that holds data. `start_bytes` is null if the tool rounded it."""

    number: int
    start_bytes: int | None


# Change a report only with `replace`. It is not frozen, because that makes `__init__` much slower.
@dataclass(slots=True, kw_only=True)
class ImportedReport:
    """The values that a tool printed, which may be wrong. None means not stated.

    It contains no serial number. Each name is printable and at most 128 characters long. If
    `device_type` is "disk", the numbers are valid for `Drive`; otherwise they are unchecked.

    The field names, order and defaults are a storage format: only add fields, with a default.
    """

    source: _SourceName
    # Inner spaces are preserved. For SCSI it is "vendor product".
    model: str | None = None
    firmware: str | None = None
    # smartctl's "Model Family", which may contain "(AF)" or "(SMR)".
    family: str | None = None
    # The command set of the response. A SATA or NVMe drive that responds as "scsi" is behind a
    # translator, which truncates the model to 16 characters and the firmware to 4.
    protocol: Literal["ata", "scsi", "nvme"] | None = None
    scsi_vendor: str | None = None
    transport: Transport = "unknown"
    device_type: DeviceType = "disk"
    # The model and sizes come from a USB bridge, not from the drive.
    bridged: bool = False
    capacity_bytes: int | None = None
    logical_sector_bytes: int | None = None
    physical_sector_bytes: int | None = None
    # `physical_sector_bytes` comes from FreeBSD's kernel, possibly from its quirk table.
    physical_from_kernel: bool = False
    # The offset of the first complete physical sector.
    alignment_offset_bytes: int | None = None
    # 0 for solid state.
    rotation_rpm: int | None = None
    zoned: Zoned | None = None
    # On a hard drive, TRIM support suggests SMR.
    trim: bool | None = None
    lba_formats: tuple[LbaFormat, ...] = ()
    # 32 hex digits, equal for two reports of one physical drive. See `parse_file`.
    unit_id: str = ""
    # The serial number was "--", as in the collections that the seed data is built from.
    collected: bool = False
    passes: tuple[Pass, ...] = ()
    # Each write was flushed, so rotational latency can mask a misalignment penalty.
    synchronous: bool = False
    # Messages for the user. Run ids hash them, so do not reword one that timings can carry.
    notes: tuple[str, ...] = ()
    # The drive supports SCT ERC, also called TLER.
    error_recovery_control: bool | None = None
    # The drive's own estimate.
    extended_self_test_minutes: SelfTestMinutes | None = None
    form_factor: FormFactor | None = None
    # The logical sector sizes that a hard drive can be switched to.
    supported_sector_bytes: tuple[int, ...] = ()
    workloads: WorkloadEntries = ()
    # Why flat `passes` are inconclusive.
    caveats: Caveats = ()
    # The values are the operating system's, or incomplete. They are shown, but are not evidence.
    from_host: bool = False
    # The logical size that another tool in the input saw through the kernel or a bridge.
    presented_sector_bytes: int | None = None
    partitions: tuple[Partition, ...] = ()
    ashift: int | None = None
    # The tools whose output was combined, if there were several parts.
    merged_sources: tuple[str, ...] = ()

    @property
    def has_timings(self) -> bool:
        return bool(self.passes or self.workloads)

    @property
    def is_from_drive(self) -> bool:
        """Whether the drive itself stated the values, rather than the host or an adapter."""
        return not (self.from_host or self.bridged or self.is_translated)

    @property
    def offers_4k(self) -> bool | None:
        if self.supported_sector_bytes:
            return ADVANCED_FORMAT_BYTES in self.supported_sector_bytes
        return has_4k_format(self.lba_formats)

    @property
    def has_drive_model(self) -> bool:
        """Whether `model` can be looked up, even if an adapter has truncated or split it."""
        is_disk = self.device_type == "disk" and self.transport != "virtual"
        return is_disk and self.model is not None and get_non_drive_type(self.model) is None

    @property
    def is_translated(self) -> bool:
        """Whether a SCSI translator responded. It truncates names, and may round sizes."""
        return self.scsi_vendor in ("ATA", "NVMe")

    def serialize(self) -> bytes:
        return _JSON_ADAPTER.dump_json(self, exclude=_UNSTORED_FIELDS, exclude_defaults=True)

    @staticmethod
    def deserialize(payload: bytes) -> ImportedReport:
        return _JSON_ADAPTER.validate_json(payload)

    def get_run_id(self, name_key: str | None, firmware: str | None) -> str:
        """Return a deterministic id, so that a file that is imported twice counts once.

        Reports without timings share an id if they describe one drive, whichever tool printed them.
        """
        if self.unit_id and not self.has_timings:
            hashed_bytes = json.dumps((name_key, firmware, self.unit_id)).encode()
        else:
            hashed_bytes = _JSON_ADAPTER.dump_json(
                self, include=_HASHED_FIELDS, exclude_defaults=True
            )
        return hashlib.sha256(hashed_bytes).hexdigest()[:32]

    def to_report(self) -> Report:
        """Return this report in the signed report's schema. An unstated logical size is 512."""
        if self.device_type != "disk":
            placeholder = Drive(transport="unknown", logical_sector_bytes=SECTOR_BYTES)
            return Report(format=FORMAT, drive=placeholder)
        target = Target(synchronous=self.synchronous or None)
        return Report(
            format=FORMAT,
            drive=self._to_drive(),
            target=target,
            passes=self.passes,
            caveats=self.caveats,
            tests=Tests(workloads=self.workloads),
        )

    def get_identity(self) -> DriveIdentity | None:
        """Return the drive's identity, or None if the report is not evidence for a drive model."""
        if self.device_type != "disk" or self.is_translated or self.from_host:
            return None
        if parse_name(self.model or "", self.capacity_bytes).is_ambiguous and not self.passes:
            return None
        identity = get_drive_identity(self._to_drive())
        if identity is None:
            return None
        # For SAS, smartctl prints the physical size only if it differs from the logical size.
        # Versions that are too old to query it also print no rotation rate.
        is_size_implied = self.transport == "sas" and self.rotation_rpm is not None
        implied_bytes = self.logical_sector_bytes if is_size_implied else None
        return identity._replace(
            logical_sector_bytes=self.logical_sector_bytes,
            physical_sector_bytes=self.physical_sector_bytes or implied_bytes,
            family=self.family,
            offers_4k=self.offers_4k,
            trim=self.trim,
            error_recovery_control=self.error_recovery_control,
            extended_self_test_minutes=self.extended_self_test_minutes,
            form_factor=self.form_factor,
        )

    def _to_drive(self) -> Drive:
        return Drive(
            model=self.model,
            firmware=self.firmware,
            identity_source="bridge" if self.bridged else "drive",
            transport=self.transport,
            logical_sector_bytes=self.logical_sector_bytes or SECTOR_BYTES,
            physical_sector_bytes=self.physical_sector_bytes,
            alignment_offset_bytes=self.alignment_offset_bytes,
            capacity_bytes=self.capacity_bytes,
            rotation_rpm=self.rotation_rpm,
            zoned=self.zoned,
            unit_id=self.unit_id or None,
            nvme=Nvme(lba_formats=self.lba_formats) if self.lba_formats else None,
        )


_JSON_ADAPTER = TypeAdapter(ImportedReport)
