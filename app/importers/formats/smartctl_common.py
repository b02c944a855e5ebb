"""Logic shared by the importers for smartctl's text and JSON output."""

import re
from dataclasses import replace

from app.errors import InputError
from app.importers.imported_report import DeviceType, ImportedReport
from app.importers.parsers.values import validate_name
from app.naming import get_non_drive_type, is_bridge_name
from app.reports.report import Transport

# Text that smartctl prints when it cannot identify a drive, and the cause and remedy.
_CAUSE_BY_MARKER = {
    "Model:": "its line breaks were lost. Paste it again, or send the file",
    "Model Number:": "its line breaks were lost. Paste it again, or send the file",
    "megaraid,N": "the drive is behind a MegaRAID or Dell controller. Add -d megaraid,N",
    "cciss,N": "the drive is behind a Smart Array controller. Add -d cciss,N",
    "3ware,N": "the drive is behind a 3ware controller. Add -d 3ware,N",
    "Unknown USB bridge": "it does not know the USB bridge. Add -d sat",
    "Permission denied": "it was not allowed to open the drive. Run it as root",
    "Error=5": "it was not allowed to open the drive. Run it as an administrator",
    "STANDBY": "the drive was in standby. Run it without -n",
    "No such": "there is no such device. smartctl --scan lists them",
    "open device": "it could not open the device",
    "failed": "the drive did not respond",
}
_DEVICE_TYPES: dict[str, DeviceType] = {
    "disk": "disk",
    "simplified disk": "disk",
    "host managed": "disk",
    "cd/dvd": "optical",
    "optical": "optical",
    "write once": "optical",
    "storage array": "controller",
    "enclosure": "controller",
    "processor": "controller",
    "tape": "tape",
    "medium changer": "tape",
}
_TRANSPORT_BY_VENDOR: dict[str, Transport] = {"ATA": "sata", "NVMe": "nvme"}
# A SAS drive's product is a part number. A USB product's is a phrase, such as "Extreme SSD".
_PHRASE = re.compile(r"[A-Z][a-z]{3}")


def build_no_identity_error(output: str) -> InputError:
    """Return the error for smartctl `output` without a model. It never quotes `output`."""
    default = "its information section is missing or has no model. Run smartctl -i or -x"
    cause = next((cause for marker, cause in _CAUSE_BY_MARKER.items() if marker in output), default)
    return InputError("no_identity", f"smartctl's report has no model: {cause}.")


def add_scsi_identity(
    report: ImportedReport,
    vendor: str | None,
    product: str | None,
    device_type: str | None,
    transport_protocol: str | None,
) -> ImportedReport:
    """Return `report` with the INQUIRY data. `device_type` is the peripheral device type."""
    vendor, product = validate_name(vendor, "vendor"), validate_name(product, "product")
    model = " ".join(filter(None, (vendor, product))) if product else report.model
    is_sas = (transport_protocol or "").startswith("SAS")
    transport = _TRANSPORT_BY_VENDOR.get(vendor or "", "sas" if is_sas else "unknown")
    is_retail_name = bool(_PHRASE.search(product or "")) and not get_non_drive_type(model or "")
    bridged = transport == "unknown" and (
        is_bridge_name(model or "")
        or (is_bridge_name(transport_protocol) if transport_protocol else is_retail_name)
    )
    device_type = (device_type or "disk").lower()
    return replace(
        report,
        model=model,
        protocol="scsi",
        scsi_vendor=vendor,
        transport="usb" if bridged else transport,
        bridged=bridged,
        device_type=next(
            (name for prefix, name in _DEVICE_TYPES.items() if device_type.startswith(prefix)),
            "other",
        ),
        zoned=report.zoned or ("host_managed" if device_type.startswith("host managed") else None),
    )
