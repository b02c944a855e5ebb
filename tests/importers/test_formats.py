"""The values that the importers of listings, layouts and benchmarks read."""

import json

import pytest

from app.importers import parse_file
from app.verdict import compute_verdict
from tests.importers.samples import SAMPLES, edit_sample, get_parse_error, parse_single_item

# The model, the logical and physical size, and whether the report is evidence for the model.
EXPECTED_DRIVES = {
    "crystaldiskinfo.txt": ("WDC WD20EFRX-68EUZN0", 512, 4096, True),
    "diskutil.txt": ("CT500MX500SSD1", 512, None, False),
    "fdisk.txt": ("WDC WD10EZEX-08W", 512, 4096, False),
    "fsutil.txt": (None, 512, 4096, False),
    "gpart.txt": (None, 512, None, False),
    "kernel-freebsd.txt": ("TOSHIBA DT01ACA300", 512, None, False),
    "kernel-linux.txt": ("WDC WD30EFRX-68EUZN0", 512, 4096, False),
    "lsblk.txt": ("Samsung SSD 860 EVO 1TB", 512, 512, False),
    "nvme-id-ctrl.txt": ("WDC WDS100T2B0C-00PXH0", None, None, True),
    "nvme-id-ns.txt": (None, 512, None, False),
    "nvme-list.txt": ("Samsung SSD 970 EVO Plus 500GB", 512, None, False),
    "parted.txt": ("ST4000VN008-2DR1", 512, 4096, False),
    "powershell-list.txt": ("ST1000DM010-2EP102", 512, 4096, False),
    "powershell-table.txt": ("Samsung SSD 850 EVO 500GB", None, None, False),
    "seachest.txt": ("ST18000NM000J-2TV103", 512, 4096, True),
    "sg_readcap.txt": (None, 512, 4096, False),
    "zdb.txt": ("Samsung SSD 980 1TB", None, None, False),
    "zpool.txt": ("ST10000VN0004-1ZD101", None, 4096, False),
}


@pytest.mark.parametrize("name", EXPECTED_DRIVES)
def test_drive_fields(name):
    report = parse_single_item(SAMPLES[name])
    sizes = report.logical_sector_bytes, report.physical_sector_bytes
    assert (report.model, *sizes, report.get_identity() is not None) == EXPECTED_DRIVES[name]


@pytest.mark.parametrize("name", SAMPLES)
def test_report_has_no_private_text(name):
    assert "SECRET" not in repr(parse_single_item(SAMPLES[name]))


FRENCH_FDISK = """\
Disque /dev/sdb : 1,82 TiB, 2000398934016 octets, 3907029168 secteurs
Modèle de disque : WDC WD20EZRZ-00Z
Unités : secteur de 1 × 512 = 512 octets
Taille de secteur (logique / physique) : 512 octets / 4096 octets
taille d'E/S (minimale / optimale) : 4096 octets / 4096 octets
/dev/sdb1            63 3907024064 3907024002 1,8T 83 Linux
"""
CYLINDER_FDISK = """\
Disk /dev/sda: 500.1 GB, 500107862016 bytes
Units = cylinders of 16065 * 512 = 8225280 bytes
/dev/sda1   *           1       60801   488384001   83  Linux
"""


@pytest.mark.parametrize(
    ("text", "expected_sectors"),
    [
        pytest.param(SAMPLES["fdisk.txt"], {1: 63, 5: 2099200}, id="no extended partition"),
        pytest.param(FRENCH_FDISK, {1: 63}, id="French"),
        pytest.param(CYLINDER_FDISK, {1: None}, id="cylinders are rounded"),
        pytest.param(SAMPLES["parted.txt"], {1: 34, 2: None}, id="gigabytes are rounded"),
        pytest.param(SAMPLES["gpart.txt"], {2: 162, 3: 8390656}, id="no boot code"),
    ],
)
def test_partition_starts(text, expected_sectors):
    starts = {entry.number: entry.start_bytes for entry in parse_single_item(text).partitions}
    assert starts == {number: start and start * 512 for number, start in expected_sectors.items()}


def test_zdb_gives_each_disk_the_ashift_of_its_vdev():
    text = (
        "type: 'mirror'\nashift: 9\ntype: 'disk'\npath: '/dev/ada0p2'\n"
        "type: 'disk'\npath: '/dev/ada1p2'\ntype: 'disk'\npath: '/dev/ada2'\nashift: 12\n"
    )
    assert [report.ashift for report in parse_file(text.encode())] == [9, 9, 12]


@pytest.mark.parametrize(
    "text",
    [
        'NAME="sda" MODEL="WDC WD20EFRX-68EUZN0" LOG-SEC="512" PHY-SEC="4096"',
        '{"blockdevices": [{"name": "sda", "model": "WDC_WD20EFRX-68EUZN0", "phy-sec": 4096}]}',
        "NAME MAJ:MIN MOUNTPOINT MODEL                PHY-SEC\n"
        "sda    8:0              WDC WD20EFRX-68EUZN0    4096",
    ],
)
def test_lsblk_output_modes(text):
    report = parse_single_item(text)
    assert (report.model, report.physical_sector_bytes) == ("WDC WD20EFRX-68EUZN0", 4096)


@pytest.mark.parametrize(
    "name",
    [
        "ata-Samsung_SSD_860_EVO_1TB_S3SECRET1-part1",
        "nvme-Samsung_SSD_860_EVO_1TB_S3SECRET1_1",
        "nvme-Samsung_SSD_860_EVO_1TB_0025_38B5_71B0_1234.",
        "usb-Samsung_SSD_860_EVO_1TB_S3SECRET1-0:0",
        "ata-Samsung_SSD_860_EVO_1TB",
    ],
)
def test_by_id_name_loses_its_serial_number(name):
    assert parse_single_item(f"{name} ONLINE 0 0 0").model == "Samsung SSD 860 EVO 1TB"


def test_diskutil_lists_a_drive_once_despite_its_partitions():
    partition = edit_sample("diskutil.txt", "disk2", "disk2s1", "CT500MX500SSD1", "SECRET")
    assert parse_single_item(SAMPLES["diskutil.txt"] + 2 * partition).model == "CT500MX500SSD1"


@pytest.mark.parametrize("prefix", ["sd 1:0:0:0: [sdb] U", "sdb : u"])
def test_kernel_log_of_unsupported_sector_size(prefix):
    assert parse_single_item(f"{prefix}nsupported sector size 520.").logical_sector_bytes == 520


def test_storage_pool_is_not_a_drive():
    text = "PS C:\\> Get-StoragePool | fl\nFriendlyName : SECRET\nLogicalSectorSize : 4096\n"
    assert get_parse_error(text).code == "unrecognised"


def test_filtered_lba_formats_are_not_taken_for_all():
    report = parse_single_item("lbaf  0 : ms:0   lbads:9  rp:0x2 (in use)")
    assert (report.logical_sector_bytes, report.offers_4k) == (512, None)


@pytest.mark.parametrize("sizes", ["512 4096", "2048 256"])
def test_hdparm_supported_sizes_in_bytes_or_words(sizes):
    text = f"Logical  Sector size: 512 bytes [ Supported: {sizes} ]\nPhysical Sector size: 4096"
    assert parse_single_item(text).supported_sector_bytes == (512, 4096)


def test_retail_name_from_scsi_inquiry_is_a_bridge():
    report = parse_single_item(
        "Vendor: SanDisk\nProduct: Extreme SSD\nLogical block size: 512 bytes"
    )
    assert report.bridged
    assert report.get_identity() is None


def test_smartctl_capabilities():
    report = parse_single_item(
        SAMPLES["smartctl-ata.txt"].partition("=== START OF READ")[0]
        + "Extended self-test routine\nrecommended polling time: \t (1567) minutes.\n"
        + "SCT capabilities: \t (0x70bd)\tSCT Status supported.\n"
    )
    identity = report.get_identity()
    assert (identity.trim, identity.error_recovery_control) == (False, True)
    assert (identity.extended_self_test_minutes, identity.form_factor) == (1567, "3.5-inch")


def test_smartctl_json_may_have_gaps_in_lba_formats():
    document = json.loads(SAMPLES["smartctl-nvme.json"])
    formats = [{"formatted": True, "data_bytes": 512}, None, {"data_bytes": 4096}]
    document["nvme_namespaces"][0]["lba_formats"] = formats
    report = parse_single_item(json.dumps(document))
    assert [entry.data_bytes for entry in report.lba_formats] == [512, 4096]


def test_sas_zone_model():
    text = SAMPLES["smartctl-sas.txt"].replace("Serial", "Host aware zoned block capable\nSerial")
    document = json.loads(SAMPLES["smartctl-sas.json"])
    document["scsi_device_managed_zoned_block_capable"] = True
    assert parse_single_item(text).zoned == "host_aware"
    assert parse_single_item(json.dumps(document)).zoned == "drive_managed"


FIO_COMMAND = "$ fio --name=a --direct=1 --filename=/dev/sda\n"
FIO_2 = """\
a: (g=0): rw=write, bs=4K-4K/4K-4K/4K-4K, ioengine=sync, iodepth=16
a: (groupid=0, jobs=1): err= 0: pid=1: Mon Jan  4 10:00:00 2027
  write: io=23437KB, bw=400KB/s, iops=100, runt= 60000msec
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SAMPLES["hdparm-timing.txt"], ("read", "sequential", 2**21, 1, 74.95, ())),
        (SAMPLES["diskinfo-timing.txt"], ("sync_write", "random", 4096, 1, 8000, ())),
        (SAMPLES["crystaldiskmark.txt"], ("write", "random", 4096, 1, 20000, ())),
        (
            "Sequential Read (Q= 32,T= 1) : 131.072 MB/s",
            ("read", "sequential", 2**17, 32, 1000, ()),
        ),
        (SAMPLES["fio.txt"], ("read", "random", 4096, 32, 50012.3, ("cached_data",))),
        (FIO_COMMAND + SAMPLES["fio.txt"], ("read", "random", 4096, 32, 50012.3, ())),
        ("$ fio --sync=1\n" + FIO_2, ("sync_write", "sequential", 4096, 1, 100, ())),
        (
            "$ fio -direct=1 -rate_iops=100\n" + FIO_2,
            ("write", "sequential", 4096, 1, 100, ("rate_limited",)),
        ),
        (
            "$ fio --rw=randwrite --bs=8k --direct=1\n" + FIO_2.partition("\n")[2],
            ("write", "random", 8192, 1, 100, ()),
        ),
    ],
    ids=[
        *("hdparm", "diskinfo", "CDM 8", "CDM 6", "fio", "fio with its command", "fio 2"),
        *("fio with a rate limit", "fio without its definition"),
    ],
)
def test_last_workload(text, expected):
    entry = parse_single_item(text).workloads[-1]
    parameters = entry.operation, entry.pattern, entry.size, entry.queue_depth
    assert (*parameters, round(entry.tps, 2), entry.caveats) == expected


def test_ordinary_fio_jobs_are_workloads():
    report = parse_single_item(edit_sample("fio.json", "write:12k", "randwrite"))
    assert {(entry.operation, entry.pattern) for entry in report.workloads} == {("write", "random")}
    assert not report.passes


@pytest.mark.parametrize(("group_reporting", "expected"), [("", 4), ("1", 4), ("0", 1)])
def test_fio_entry_includes_copies_only_with_group_reporting(group_reporting, expected):
    options = {"rw": "randread", "numjobs": "4", "group_reporting": group_reporting}
    job = {"job options": options, "read": {"total_ios": 1000, "runtime": 10000}}
    report = parse_single_item(json.dumps({"fio version": "fio-3.33", "jobs": [job]}))
    assert report.workloads[0].queue_depth == expected


FLAT_TABLE = "count size offset step msec\n" + "".join(
    f"32768 4096 {offset} 16384 10000\n" for offset in range(0, 4096, 512)
)


@pytest.mark.parametrize(
    ("options", "expected"), [("-w", "no_penalty"), ("", "inconclusive"), ("-rw", "inconclusive")]
)
def test_flat_phybs_table_needs_plain_writes(options, expected):
    report = parse_single_item(f"# phybs {options} /dev/ada1\n{FLAT_TABLE}")
    assert compute_verdict(report.to_report()).outcome == expected


@pytest.mark.parametrize(("end_fsync", "expected"), [("1", "no_penalty"), ("0", "inconclusive")])
def test_flat_short_fio_jobs_need_final_flush(end_fsync, expected):
    options = {"direct": "1", "rw": "write:12k", "bs": "4k", "end_fsync": end_fsync}
    totals = {"total_ios": 32768, "runtime": 10000}
    jobs = [
        {"groupid": offset, "job options": options | {"offset": str(offset)}, "write": totals}
        for offset in range(0, 4096, 512)
    ]
    report = parse_single_item(json.dumps({"fio version": "fio-3.33", "jobs": jobs}))
    assert compute_verdict(report.to_report()).outcome == expected
