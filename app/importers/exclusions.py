"""Explain why an imported report is not evidence for any drive model."""

from app.importers.imported_report import DeviceType, ImportedReport
from app.naming import EXTERNAL_PRODUCT, get_non_drive_type, parse_name

_DEVICE_DESCRIPTIONS: dict[DeviceType, str] = {
    "optical": "an optical drive",
    "controller": "a controller or an enclosure",
    "tape": "a tape drive",
    "other": "some other kind of device",
}


def get_exclusion_reason(report: ImportedReport) -> str:
    """Return a message for a report whose `get_identity()` is None."""
    if report.model is None:
        return "The file does not name its drive. Give the model to add it to the catalogue."
    description = _DEVICE_DESCRIPTIONS.get(report.device_type) or get_non_drive_type(report.model)
    if description is None and report.transport == "virtual":
        description = "a virtual disk or a RAID volume"
    if description == EXTERNAL_PRODUCT:
        return (
            "This is an external product, and the drive inside it is unknown."
            " smartctl -i -d sat may reach the drive itself."
        )
    if description:
        return f"This is {description}, so it is not catalogued."
    if report.bridged:
        return (
            "A USB bridge responded instead of the drive, so this is not catalogued."
            " smartctl -i -d sat may reach the drive itself."
        )
    if report.from_host:
        return "This is not the drive's own complete report, so it is not evidence for its model."
    if report.is_translated:
        return (
            "An adapter responded instead of the drive and truncated the model, so this is not"
            " catalogued. smartctl -i with -d sat or -d nvme may reach the drive itself."
        )
    if parse_name(report.model).is_ambiguous:
        return "Many drives share this name and no capacity is stated, so this is not catalogued."
    return "The model is not a usable name, so this is not catalogued."
