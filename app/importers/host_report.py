"""Build the report of a tool that shows the operating system's view of a drive."""

from dataclasses import replace

from app.importers.base import ParsedReport
from app.importers.imported_report import ImportedReport
from app.importers.parsers.devices import get_drive_device, get_transport
from app.naming import is_bridge_name, strip_windows_suffix
from app.reports.report import Transport

_TRANSPORT_BY_BUS: dict[str, Transport] = {
    **dict.fromkeys(("sata", "ata"), "sata"),
    **dict.fromkeys(("nvme", "pci-express", "apple fabric"), "nvme"),
    **dict.fromkeys(("mmc", "sd", "sd/mmc", "secure digital"), "mmc"),
    **dict.fromkeys(("virtio", "virtblk", "xvd", "iscsi", "spaces", "disk image"), "virtual"),
    **dict.fromkeys(("file backed virtual", "file", "loopback", "dm", "md"), "virtual"),
    "sas": "sas",
    "usb": "usb",
}


def build_host_report(
    report: ImportedReport,
    *,
    device_name: str = "",
    bus: str = "",
    serial_number: str | None = None,
) -> ParsedReport:
    """Return `report` marked `from_host`, with the transport that `bus` or a name implies."""
    model = " ".join((report.model or "").split())
    transport = _TRANSPORT_BY_BUS.get(bus.lower()) or get_transport(device_name)
    if transport == "unknown" and model.startswith("ATA "):
        transport = "sata"
    elif transport == "unknown" and is_bridge_name(model):
        transport = "usb"
    report = replace(
        report,
        model=strip_windows_suffix(model).removeprefix("ATA ") or None,
        transport=transport,
        bridged=transport == "usb",
        rotation_rpm=0 if transport == "nvme" else report.rotation_rpm,
        from_host=True,
    )
    return ParsedReport(report, serial_number, get_drive_device(device_name))
