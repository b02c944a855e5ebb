"""smartctl --json."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, Field, StrictBool

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.formats.smartctl_common import add_scsi_identity, build_no_identity_error
from app.importers.imported_report import ImportedReport
from app.importers.parsers.json_documents import JsonDocument, find_json_sections
from app.importers.parsers.values import (
    MAX_LBA_FORMATS,
    parse_form_factor,
    parse_zone_model,
    validate_self_test_minutes,
)
from app.measurements.schema import limit_length
from app.reports.report import LbaFormat
from app.strict_json import FrozenModel, validate_document

FORMAT = Format(
    "smartctl",
    "smartctl --json",
    anchor='"json_format_version"',
    category="Any system",
    markers=("{",),
)


def _define_field(*paths: str) -> Any:
    """Return an optional field at any of the dotted `paths`, which vary between versions."""
    choices = (AliasPath(*path.split(".")) for path in paths)
    return Field(default=None, validation_alias=AliasChoices(*choices))


class _LbaFormat(LbaFormat):
    in_use: StrictBool = Field(default=False, validation_alias="formatted")


class _Namespace(FrozenModel):
    id: int | None = None
    size_bytes: int | None = _define_field("size.bytes")
    formatted_lba_size: int | None = None
    # An index that the drive does not use is null.
    lba_formats: Annotated[tuple[_LbaFormat | None, ...], limit_length(MAX_LBA_FORMATS)] = ()


class _Message(FrozenModel):
    string: str = ""


class _Output(FrozenModel):
    protocol: str | None = _define_field("device.protocol")
    messages: Annotated[tuple[_Message, ...], Field(fail_fast=True)] | None = _define_field(
        "smartctl.messages"
    )
    model_name: str | None = _define_field("model_name", "scsi_model_name")
    model_family: str | None = None
    serial_number: str | None = None
    firmware: str | None = _define_field("firmware_version", "scsi_revision", "revision")
    vendor: str | None = _define_field("scsi_vendor", "vendor")
    product: str | None = _define_field("scsi_product", "product")
    device_type: str | None = _define_field("device_type.name")
    transport_protocol: str | None = _define_field("scsi_transport_protocol.name")
    sata_version: str | None = _define_field("sata_version.string")
    capacity_bytes: int | None = _define_field("user_capacity.bytes")
    logical_block_size: int | None = None
    physical_block_size: int | None = None
    rotation_rate: int | None = None
    trim: StrictBool | None = _define_field(
        "trim.supported", "nvme_optional_nvm_commands.dataset_management"
    )
    error_recovery_control: StrictBool | None = _define_field(
        "ata_sct_capabilities.error_recovery_control_supported"
    )
    self_test_minutes: int | None = _define_field(
        "ata_smart_data.self_test.polling_minutes.extended"
    )
    scsi_extended_self_test_seconds: int = 0
    form_factor_name: str | None = _define_field("form_factor.name")
    zoned: str | None = _define_field("zoned_device.capabilities")
    nvme_total_capacity: int | None = None
    nvme_namespaces: Annotated[tuple[_Namespace, ...], limit_length(1024)] = ()


def find_sections(input_text: InputText) -> Iterator[Section[JsonDocument]]:
    return find_json_sections(input_text, "json_format_version", "smartctl", "model_name")


def parse_section(document: JsonDocument) -> ParsedReport:
    output = validate_document(_Output, document.members, "unreadable_value", "smartctl's JSON")
    if not (output.model_name or output.product):
        raise build_no_identity_error(" ".join(message.string for message in output.messages or ()))
    if output.protocol == "NVMe" or any(name.startswith("nvme_") for name in document.members):
        return ParsedReport(_build_nvme_report(output), output.serial_number)
    # For SCSI the zone model is in a key's name, such as "scsi_host_aware_zoned_block_capable".
    zoned_key = next((key for key in document.members if key.endswith("capable")), None)
    # The object for SCT is omitted if the drive has none.
    lacks_sct = (
        output.self_test_minutes is not None and "ata_sct_capabilities" not in document.members
    )
    report = ImportedReport(
        source="smartctl",
        model=output.model_name,
        firmware=output.firmware,
        family=output.model_family,
        protocol="ata",
        transport="sata" if output.sata_version else "unknown",
        capacity_bytes=output.capacity_bytes,
        logical_sector_bytes=output.logical_block_size,
        physical_sector_bytes=output.physical_block_size,
        rotation_rpm=output.rotation_rate,
        zoned=parse_zone_model(output.zoned or zoned_key),
        trim=output.trim,
        error_recovery_control=False if lacks_sct else output.error_recovery_control,
        extended_self_test_minutes=validate_self_test_minutes(
            output.self_test_minutes or output.scsi_extended_self_test_seconds // 60
        ),
        form_factor=parse_form_factor(output.form_factor_name),
    )
    if output.protocol == "SCSI" or (output.product and output.protocol != "ATA"):
        report = add_scsi_identity(
            report, output.vendor, output.product, output.device_type, output.transport_protocol
        )
    return ParsedReport(report, output.serial_number)


def _build_nvme_report(output: _Output) -> ImportedReport:
    namespace = next(iter(output.nvme_namespaces), _Namespace())
    namespace_bytes = namespace.size_bytes if namespace.id in (1, None) else None
    return ImportedReport(
        source="smartctl",
        model=output.model_name,
        firmware=output.firmware,
        protocol="nvme",
        transport="nvme",
        capacity_bytes=namespace_bytes or output.nvme_total_capacity or output.capacity_bytes,
        logical_sector_bytes=namespace.formatted_lba_size or output.logical_block_size,
        rotation_rpm=0,
        trim=output.trim,
        lba_formats=tuple(LbaFormat(**dict(entry)) for entry in namespace.lba_formats if entry),
    )
