import pytest

from app.errors import InputError
from app.importers import parse_file
from tests.importers.samples import (
    SAMPLES,
    edit_sample,
    get_drive_fields,
    get_parse_error,
    parse_single_item,
)

EXPECTED_FIELDS = {
    "smartctl-ata.txt": ("ST18000NM000J-2TV103", "SN02", 18000207937536, 512, 4096, 7200),
    "smartctl-ata-5.38.txt": ("WDC WD5000AAKS-00YGA0", "12.01C02", 500107862016, None, None, None),
    "smartctl-scsi-5.38.txt": ("SEAGATE ST3146855SS", "0002", None, None, None, None),
    "smartctl-sas.txt": ("HGST HUH721010AL5200", "A384", 10000831348736, 512, 4096, 7200),
    "smartctl-nvme.txt": ("WD_BLACK SN850X 2000GB", "620331WD", 2000398934016, 512, None, 0),
    "smartctl-ata.json": ("WDC WD40EFAX-68JH4N1", "83.00A83", 4000787030016, 512, 4096, 5400),
    "smartctl-sas.json": ("TOSHIBA MG07SCA14TA", "0102", 14000519643136, 4096, None, 7200),
    "smartctl-nvme.json": ("KINGSTON SKC3000S1024G", "EIFK31.6", 1024209543168, 4096, None, 0),
    "hdparm.txt": ("TOSHIBA DT01ACA300", "MX6OABB0", 3000592982016, 512, 4096, 7200),
    "diskinfo.txt": ("WDC WD80EFZX-68UW8N0", None, 8001563222016, 512, 4096, 5400),
    "camcontrol.txt": ("ST8000DM004-2CX188", "0001", 8001563222016, 512, 4096, 5425),
}
ATA, SAS, NVME = "smartctl-ata.txt", "smartctl-sas.txt", "smartctl-nvme.txt"
BANNER = SAMPLES[ATA].partition("===")[0]
NO_SAS = ("Transport protocol:   SAS (SPL-3)\n", "")
HDPARM_SIZES = SAMPLES["hdparm.txt"].partition("168\n")[2].partition("\tdevice size")[0]


@pytest.mark.parametrize("name", EXPECTED_FIELDS)
def test_sample_is_parsed_without_serial_number(name):
    report = parse_single_item(SAMPLES[name])
    assert get_drive_fields(report) == EXPECTED_FIELDS[name]
    assert "SECRET" not in repr(report)
    assert "deadbeef" not in repr(report)


# fmt: off
FIELD_CASES = {
    "smartctl alignment offset": (
        (ATA, "bytes physical", "bytes physical (offset 512 bytes)"),
        {"alignment_offset_bytes": 3584}),
    "camcontrol alignment offset": (
        ("camcontrol.txt", "offset 0", "offset 512"), {"alignment_offset_bytes": 3584}),
    "SCSI lowest aligned LBA": (
        (SAS, "LU is fully provisioned", "Lowest aligned LBA:   7"),
        {"alignment_offset_bytes": 3584, "transport": "sas"}),
    "combined logical/physical size": (
        (ATA, "Sizes:     512 bytes logical, 4096 bytes ", "Size:      4096 bytes logical/"),
        {"logical_sector_bytes": 4096, "physical_sector_bytes": 4096}),
    "unknown rotation rate is None": (
        (ATA, "7200 rpm", "Unknown (0x0002)"), {"rotation_rpm": None}),
    "solid state is 0 rpm": ((ATA, "7200 rpm", "Solid State Device"), {"rotation_rpm": 0}),
    "camcontrol's non-rotating is 0 rpm": (
        ("camcontrol.txt", "5425", "non-rotating"), {"rotation_rpm": 0}),
    "missing firmware is None": (
        (ATA, "Version: SN02", "Version: [No Information Found]"), {"firmware": None}),
    "doubled spaces in a model are kept": (
        (ATA, "ST18000NM000J-2TV103", "WDC  WUH721818ALE604"), {"model": "WDC  WUH721818ALE604"}),
    "TRIM and zones in text": (
        (ATA, "Form Factor:      3.5 inches",
         "TRIM Command:     Available\nZoned Device:     Device managed zones"),
        {"trim": True, "zoned": "drive_managed"}),
    "TRIM and zones in JSON": (
        ("smartctl-ata.json",),
        {"trim": True, "zoned": "drive_managed", "family": "Western Digital Red (SMR)"}),
    "host-managed zones are a SCSI device type": (
        (SAS, "          disk", "          host managed zoned block device"),
        {"zoned": "host_managed", "device_type": "disk"}),
    "namespace size overrides total capacity": (
        (NVME, "Size/Capacity:          2,000,398,934,016", "Size:          1,000,204,886,016"),
        {"capacity_bytes": 1000204886016}),
    "another namespace gives the sector size but not the capacity": (
        (NVME, "Namespace 1 Size/Capacity:          2", "Namespace 2 Size/Capacity:          1",
         "Namespace 1", "Namespace 2"),
        {"capacity_bytes": 2000398934016, "logical_sector_bytes": 512}),
    "vendor ATA is a translator": (
        (SAS, "HGST", "ATA", *NO_SAS), {"scsi_vendor": "ATA", "transport": "sata"}),
    "USB bridge name": (
        (SAS, "HGST", "JMicron", *NO_SAS), {"bridged": True, "transport": "usb"}),
    "USB bridge with a split model": (
        (SAS, "HGST", "WDC WD20", "HUH721010AL5200", "EARS-00MVWB0", *NO_SAS),
        {"bridged": True, "has_drive_model": True}),
    "hdparm key in a smartctl report": (
        ("smartctl-ata-5.38.txt", "is:   8", "is:   8\nPhysical Sector size: 512 bytes"),
        {"source": "smartctl", "model": "WDC WD5000AAKS-00YGA0"}),
    "optical drive sizes are not validated": (
        (SAS, "          disk", "          CD/DVD", "512 bytes", "1347175507 bytes"),
        {"device_type": "optical", "logical_sector_bytes": 1347175507, "has_drive_model": False}),
    "a controller": (
        (SAS, "          disk", "          storage array"), {"device_type": "controller"}),
    "hdparm on a DVD drive": (
        ("hdparm.txt", "ATA device, with non-", "ATAPI CD-ROM, with "), {"device_type": "optical"}),
    "hdparm counts 4096-byte sectors as such": (
        ("hdparm.txt", "   512 bytes", "  4096 bytes", "5860533168", "732566646"),
        {"capacity_bytes": 3000592982016}),
    "old hdparm gives a capacity and no sector size": (
        ("hdparm.txt", HDPARM_SIZES, ""),
        {"capacity_bytes": 3000592982016, "logical_sector_bytes": None}),
    "saturated 28-bit sector count is ignored": (
        ("camcontrol.txt", "LBA48 supported       15628053168 sectors\n", ""),
        {"capacity_bytes": None}),
    "diskinfo's stripe is marked as the kernel's": (
        ("diskinfo.txt",), {"physical_from_kernel": True, "transport": "sata"}),
    "no stripe means that the sizes are equal": (
        ("diskinfo.txt", "4096  ", "0  "),
        {"physical_sector_bytes": 512, "physical_from_kernel": False}),
    "SD card erase block size and serial number are dropped": (
        ("diskinfo.txt", "ada2", "/dev/mmcsd0", "ahcich2", "", "4096  ", "4194304",
         "WDC WD80EFZX-68UW8N0", "SDHC SC32G 8.0 SN 0BADCAFE MFG 01/2021 by 3 SD"),
        {"model": "SDHC SC32G 8.0", "physical_sector_bytes": None, "transport": "mmc"}),
    "gnop's 4096-byte sectors are not the drive's": (
        ("diskinfo.txt", "ada2", "/dev/ada2.nop"), {"transport": "virtual"}),
    "partition size is not the capacity": (
        ("diskinfo.txt", "ada2", "ada2p1"), {"capacity_bytes": None, "transport": "sata"}),
    "family that contains a key's word": (
        (ATA, "Exos X18", "Serial ATA (old firmware)"),
        {"family": "Seagate Serial ATA (old firmware)"}),
    "diskinfo behind umass is bridged": (
        ("diskinfo.txt", "ahcich2", "umass-sim0"), {"bridged": True}),
}
# fmt: on


@pytest.mark.parametrize(("edit", "expected"), FIELD_CASES.values(), ids=FIELD_CASES)
def test_parsed_fields(edit, expected):
    report = parse_single_item(edit_sample(*edit))
    assert {name: getattr(report, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("name", "in_use"), [("smartctl-nvme.txt", 512), ("smartctl-nvme.json", 4096)]
)
def test_nvme_lba_formats_are_parsed(name, in_use):
    formats = parse_single_item(SAMPLES[name]).lba_formats
    assert [(lba_format.data_bytes, lba_format.relative_performance) for lba_format in formats] == [
        (512, 2),
        (4096, 1),
    ]
    assert [lba_format.data_bytes for lba_format in formats if lba_format.in_use] == [in_use]


# fmt: off
ERROR_CASES = {
    "nothing": (" \n", "empty", "nothing to read"),
    "a screenshot": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not_text", "an image"),
    "prose": ("Vendor: a shop\nSerial Number: SECRET1\n", "unrecognised", "smartctl -i"),
    "hdparm -i": (" Model=X, FwRev=1, SerialNo=SECRET1", "unrecognised", "capital I"),
    "a drive behind MegaRAID": (
        BANNER + "Smartctl open device: /dev/SECRET1 failed: try '-d megaraid,N'",
        "no_identity", "Add -d megaraid,N"),
    "an unknown bridge": (BANNER + "/dev/sdb: Unknown USB bridge", "no_identity", "-d sat"),
    "JSON of a failure": (
        '{"smartctl": {"messages": [{"string": "SECRET1 failed: Permission denied"}]}}',
        "no_identity", "as root"),
    "a report on one line": (SAMPLES[ATA].replace("\n", " "), "no_identity", "line breaks"),
    "wrapped model": (
        SAMPLES[ATA].replace("ST18000NM000J-2TV103", "TOSHIBA\nDT01ACA100"), "unreadable_value",
        "wrapped"),
    "truncated model": (
        SAMPLES[ATA].partition("000J")[0], "incomplete_report", "truncated"),
    "truncated capacity": (
        SAMPLES[ATA].partition(",937")[0], "unreadable_value", "Line 10"),
    "truncated sector sizes": (
        SAMPLES[ATA].partition("96 bytes")[0], "unreadable_value", "sector sizes"),
    "model and serial number on one line": (
        edit_sample(ATA, "103\nSerial", "103 Serial"), "unreadable_value", "line breaks"),
    "a control character in a model": (
        edit_sample(ATA, "ST18", "ST\a18"), "invalid_text", "control"),
    "a lone surrogate in JSON": (
        edit_sample("smartctl-ata.json", "WD40", r"\ud800"), "invalid_text", "model"),
    "a physical size below the logical": (
        edit_sample(ATA, "512 bytes logical", "8192 bytes logical"),
        "impossible_value", "multiple"),
    "a size as text in JSON": (
        edit_sample("smartctl-ata.json", ": 4096", ': "SECRET1"'),
        "unreadable_value", "physical_block"),
    "truncated JSON": (SAMPLES["smartctl-ata.json"][:330], "invalid_json", "truncated"),
    "JSON from another tool": ('{"SECRET1": []}', "unrecognised", "not in a supported format"),
}
# fmt: on


@pytest.mark.parametrize(("text", "code", "cause"), ERROR_CASES.values(), ids=ERROR_CASES)
def test_error_states_cause_without_quoting_input(text, code, cause):
    error = get_parse_error(text)
    assert error.code == code
    assert cause in error.message
    assert "SECRET" not in error.message


@pytest.mark.parametrize("first", EXPECTED_FIELDS)
def test_any_two_reports_can_be_concatenated(first):
    for second in EXPECTED_FIELDS:
        items = parse_file((SAMPLES[first] + SAMPLES[second]).encode())
        assert [get_drive_fields(item) for item in items] == [
            EXPECTED_FIELDS[first],
            EXPECTED_FIELDS[second],
        ]


def test_filtered_reports_do_not_share_fields():
    first, second = parse_file(
        b"Device Model: ONE\nFirmware Version: 1\n"
        b"Model Family: Twos\nDevice Model: TWO\nSector Size: 512 bytes logical/physical\n"
    )
    assert (first.model, first.family, first.logical_sector_bytes) == ("ONE", None, None)
    assert (second.model, second.family, second.firmware) == ("TWO", "Twos", None)


def test_filtered_hdparm_output_is_parsed():
    report = parse_single_item("Model Number: ONE\nLogical/Physical Sector size: 512 bytes\n")
    assert get_drive_fields(report) == ("ONE", None, None, 512, 512, None)


def test_failed_drive_does_not_affect_other_sections():
    failed_report = BANNER + "Read Device Identity failed: Input/output error\n"
    items = parse_file((SAMPLES[ATA] + failed_report + SAMPLES[SAS]).encode())
    assert [isinstance(item, InputError) for item in items] == [False, True, False]


def test_default_model_applies_only_without_reported_model():
    without_model = edit_sample("diskinfo.txt", "\tWDC WD80EFZX-68UW8N0\t# Disk descr.\n", "")
    assert parse_single_item(without_model, model="WD80EFZX").model == "WD80EFZX"
    assert parse_single_item(SAMPLES[ATA], model="WD80EFZX").model == "ST18000NM000J-2TV103"


def test_default_model_does_not_apply_to_empty_bridge_response():
    empty = "ATA device, with non-removable media\n\tLogical/Physical Sector size: 512 bytes\n"
    assert get_parse_error(empty, model="WD20EARS").code == "no_identity"


def test_unit_id_depends_on_serial_number_or_file_name():
    def get_unit_id(serial, **options):
        return parse_single_item(edit_sample(ATA, "ZR5SECRET1", serial), **options).unit_id

    assert get_unit_id("A1", file_name="monday") == get_unit_id("A1", file_name="friday")
    assert get_unit_id("A1") != get_unit_id("A2")
    assert get_unit_id("A1", unit_key=b"one site") != get_unit_id("A1", unit_key=b"another")
    assert get_unit_id("--", file_name="one") == get_unit_id("XXXX", file_name="one")
    assert get_unit_id("--", file_name="one") != get_unit_id("--", file_name="two")
