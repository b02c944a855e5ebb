"""The answer for one pasted drive: its own format and layout, with its model's other facts."""

from dataclasses import replace

from app.assessment.advice import build_advice
from app.assessment.documents import DriveDocument
from app.assessment.pasted_warnings import generate_system_warnings
from app.assessment.recommendation import compute_unconfirmed_ashift, get_sector_format
from app.assessment.warnings import (
    DriveWarning,
    build_warnings,
    generate_sector_size_warnings,
    generate_zone_warnings,
)
from app.attributes import Facts
from app.importers import ImportedReport
from app.measurements.schema import SECTOR_BYTES
from app.naming import normalize_firmware
from app.reports.identity import (
    ADVANCED_FORMAT_BYTES,
    is_supported_sector_size,
    is_valid_physical_size,
)


def describe_pasted_drive(report: ImportedReport, model: DriveDocument) -> DriveDocument:
    """Return the document of `model` for the drive in `report`, with all of its warnings."""
    drive = replace(_apply_sector_sizes(report, model), facts=_apply_facts(report, model.facts))
    warnings = (
        *build_warnings(drive.facts, drive, normalize_firmware(report.firmware)),
        *generate_system_warnings(report, drive),
    )
    advice = build_advice(drive.facts, drive, drive.variant, drive.firmware, warnings)
    return replace(drive, warnings=warnings, advice=advice)


def build_warnings_without_model(report: ImportedReport) -> tuple[DriveWarning, ...]:
    """Return the warnings that `report` justifies by itself."""
    if report.device_type != "disk":
        return ()
    return (
        *generate_sector_size_warnings(report.logical_sector_bytes),
        *generate_zone_warnings(report.zoned == "host_managed", report.zoned is not None),
        *generate_system_warnings(report, None),
    )


def get_stated_physical_bytes(report: ImportedReport) -> int:
    """Return the physical sector size in `report`, or 0 if it is absent or invalid."""
    size_bytes = report.physical_sector_bytes or 0
    return size_bytes if is_valid_physical_size(size_bytes) else 0


def _apply_facts(report: ImportedReport, facts: Facts) -> Facts:
    """Replace the facts that vary between drives of one model with the pasted drive's."""
    values = {
        "offers_4k": report.offers_4k,
        "lba_formats": report.lba_formats or None,
        "trim": report.trim if report.is_from_drive else None,
        "error_recovery_control": report.error_recovery_control,
    }
    changes: dict[str, object] = {
        name: value for name, value in values.items() if value is not None
    }
    if report.zoned:
        changes |= {"shingled": True, "host_managed": report.zoned == "host_managed"}
        changes["shingled_basis"] = facts.shingled_basis if facts.shingled else "reported"
    return replace(facts, **changes)


def _is_logical_size_from_bridge(report: ImportedReport, model: DriveDocument) -> bool:
    """Return whether the logical size in `report` is probably not the drive's."""
    if report.is_from_drive or report.logical_sector_bytes in (None, model.logical_sector_bytes):
        return False
    # A SATA or SAS link passes the size on, and most NVMe drives can be reformatted.
    may_be_usb = report.transport == "unknown" and model.facts.interface == "sata"
    is_supported = is_supported_sector_size(report.logical_sector_bytes or SECTOR_BYTES)
    has_4k_drives = model.facts.offers_4k or any(
        answer.sector_format == "4Kn" for answer in (model, *model.variants, *model.firmwares)
    )
    return report.bridged or (may_be_usb and is_supported and not has_4k_drives)


def _apply_sector_sizes(report: ImportedReport, model: DriveDocument) -> DriveDocument:
    logical_bytes = report.logical_sector_bytes
    if logical_bytes is None or report.bridged or _is_logical_size_from_bridge(report, model):
        return model
    stated_bytes = get_stated_physical_bytes(report)
    # A kernel's physical size may come from an adapter, so it only fills a gap in the catalogue.
    if not report.is_from_drive and model.physical_sector_bytes:
        stated_bytes = 0
    model_bytes = model.physical_sector_bytes or 0
    if model.facts.media_type == "ssd":
        # An SSD's "physical" size is only what it reports, which depends on its format.
        if stated_bytes or logical_bytes != model.logical_sector_bytes:
            model_bytes = 0
    elif not model_bytes and max(stated_bytes, logical_bytes) < ADVANCED_FORMAT_BYTES:
        return replace(model, logical_sector_bytes=logical_bytes)  # 512/512 may be a misreport.
    physical_bytes = max(logical_bytes, stated_bytes, model_bytes)
    if (logical_bytes, physical_bytes) == (model.logical_sector_bytes, model.physical_sector_bytes):
        return model
    is_advanced = physical_bytes >= ADVANCED_FORMAT_BYTES
    drive = replace(
        model,
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=physical_bytes,
        advanced_format=is_advanced,
        sector_format=get_sector_format(is_advanced, logical_bytes),
        unknown_reason=None,
        recommended_ashift=max(
            model.recommended_ashift, compute_unconfirmed_ashift(physical_bytes)
        ),
    )
    if max(stated_bytes, logical_bytes) < physical_bytes:
        return drive
    # This drive shows its real size, even if others of its model do not.
    misreports = None if model.misreports is None and not report.is_from_drive else False
    return replace(drive, misreports=misreports, misreporting_drive_count=0)
