import pytest

from app import seed

ATA, SCSI, ZFS = "freebsd-ata", "freebsd-scsi", "openzfs"


@pytest.mark.parametrize(
    ("raw_name", "transport", "expected"),
    [
        pytest.param("WDC WD20EARS-00MVWB0", "sata", {ATA, SCSI, ZFS}, id="all three tables"),
        pytest.param("WDC WD20EARS-60MVWB0", "sata", {ATA, SCSI}, id="OpenZFS names variants"),
        pytest.param("WDC WD20EADS-00R6B0", "sata", set(), id="no table"),
        pytest.param("wdc wd20ears-00mvwb0", "sata", set(), id="letter case matters"),
        pytest.param(
            "ST1000DM005 HD103SJ", "sata", {ATA, SCSI}, id="broad pattern matches another model"
        ),
        pytest.param("OCZ-VERTEX", "sata", {ZFS}, id="OpenZFS entry matches the full name"),
        pytest.param("OCZ-VERTEX PLUS", "sata", set(), id="OpenZFS entry is not a prefix"),
        pytest.param(
            "SAMSUNG SSD 830 Series", "sata", {ATA, ZFS}, id="SCSI product has 16 characters"
        ),
        pytest.param("Hitachi HTS547550A9E384", "sata", {ATA, SCSI}, id="split by a bridge"),
        pytest.param("Amazon EC2 NVMe Instance Storage", "nvme", {ZFS}, id="NVMe as vendor"),
        pytest.param("Samsung SSD 860 EVO", "nvme", set(), id="ATA entries do not match NVMe"),
        pytest.param("NA SmrtStorSDLKAE9W", "sas", {ZFS}, id="a SAS drive has its own vendor"),
    ],
)
def test_find_entries_matches_tables(raw_name, transport, expected):
    assert {
        entry.table_name
        for entry in seed.load_quirk_tables().find_entries(raw_name, None, transport)
    } == expected


def test_find_entries_checks_firmware_pattern():
    assert seed.load_quirk_tables().find_entries("Generic STORAGE DEVICE", "1206", "usb")
    assert not seed.load_quirk_tables().find_entries("Generic STORAGE DEVICE", "0208", "usb")


def test_prefix_filter_drops_no_matching_entry():
    tables = seed.load_quirk_tables()
    for entry in tables.entries:
        raw_name = entry.pattern.replace("?", "1").replace("*", "")
        expected = tuple(
            other for other in tables.entries if other.matches_drive(raw_name, "", "sata")
        )
        assert tables.find_entries(raw_name) == expected
