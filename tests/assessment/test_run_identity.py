from dataclasses import replace

import pytest

from app.importers import ImportedReport
from app.reports.identity import DriveIdentity, get_drive_identity
from app.reports.report import Bridge, Drive, LbaFormat

MODEL = "WD77TEST"
VARIANT = "WDC WD77TEST-00AAA0"


@pytest.mark.parametrize(("rotation_rpm", "physical_bytes"), [(15000, 512), (None, None)])
def test_sas_physical_size_defaults_to_logical_if_rotation_rate_is_reported(
    rotation_rpm, physical_bytes
):
    report = ImportedReport(
        source="smartctl", model=MODEL, transport="sas", logical_sector_bytes=512
    )
    identity = replace(report, rotation_rpm=rotation_rpm).get_identity()
    assert identity.physical_sector_bytes == physical_bytes


def test_generic_name_requires_capacity():
    assert ImportedReport(source="smartctl", model="Netac NVMe SSD").get_identity() is None
    assert ImportedReport(source="smartctl", model="Netac NVMe SSD 128GB").get_identity()


DRIVE = Drive(model=VARIANT, transport="usb", logical_sector_bytes=512, physical_sector_bytes=4096)


@pytest.mark.parametrize(
    "changes",
    [
        {"transport": "virtual"},
        {"identity_source": "bridge"},
        {"model": None},
        {"model": "---"},
        {"model": "QEMU HARDDISK"},
    ],
    ids=str,
)
def test_signed_report_without_drive_model_has_no_identity(changes):
    assert get_drive_identity(DRIVE.model_copy(update=changes)) is None


def test_identity_omits_sector_sizes_from_bridge():
    bridged = DRIVE.model_copy(update={"bridge": Bridge(physical_sector_bytes=512)})
    assert get_drive_identity(bridged).physical_sector_bytes == 4096
    assert get_drive_identity(
        DRIVE.model_copy(update={"identity_source": "typed"})
    ) == DriveIdentity(VARIANT)


IMPORTED_REPORT = ImportedReport(source="smartctl", model=VARIANT, logical_sector_bytes=512)


@pytest.mark.parametrize(
    "changes",
    [
        {"bridged": True},
        {"scsi_vendor": "ATA"},
        {"device_type": "optical"},
        {"model": "Raid VD"},
        {"model": "SATA SSD"},
    ],
    ids=str,
)
def test_imported_report_without_drive_model_has_no_identity(changes):
    assert IMPORTED_REPORT.get_identity()
    assert replace(IMPORTED_REPORT, **changes).get_identity() is None


@pytest.mark.parametrize(("metadata_bytes", "expected"), [(0, True), (8, False)])
def test_offers_4k_requires_lba_format_without_metadata(metadata_bytes, expected):
    formats = (LbaFormat(data_bytes=4096, metadata_bytes=metadata_bytes),)
    assert replace(IMPORTED_REPORT, lba_formats=formats).get_identity().offers_4k is expected
