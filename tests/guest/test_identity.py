"""Drive identification against real kernel drivers in a QEMU guest."""

import base64
import json

import pytest
import requests

from tests.client.program import Client
from tests.guest.machine import AS_USER, PLANTED_SERIAL, PLANTED_WWN, SHORT_RUN, SIZES


def make_sector_sizes(logical, physical):
    return {"logical_sector_bytes": logical, "physical_sector_bytes": physical}


def select_fields(document, expected):
    """Return the members of `document` that `expected` has, recursively."""
    if isinstance(expected, dict):
        return {name: select_fields(document.get(name), value) for name, value in expected.items()}
    return document


@pytest.fixture(scope="module")
def drives_by_path(running_guest):
    return {entry["path"]: entry["drive"] for entry in running_guest.json("truesector list")}


IDENTITIES = {
    "wd20ears": {
        "model": "WDC WD20EARS-00MVWB0",
        "firmware": "51.0AB51",
        "transport": "sata",
        "rotation_rpm": None,
        "write_cache": True,
        **make_sector_sizes(512, 512),
    },
    "large": {
        "model": "ST4000DM004-2CV104",
        "rotation_rpm": 5425,
        "write_cache": False,
        **make_sector_sizes(512, 4096),
    },
    "sas_4kn": {
        "model": "SEAGATE ST4000NM0095",
        "firmware": "E004",
        "transport": "sas",
        "rotation_rpm": 7200,
        **make_sector_sizes(4096, 4096),
    },
    "nvme": {
        "model": "QEMU NVMe Ctrl",
        "transport": "virtual",
        "rotation_rpm": 0,
        "write_cache": True,
        "nvme": {"preferred_write_bytes": 4096},
        **make_sector_sizes(4096, 4096),
    },
    "zoned": {"zoned": "host_managed"},
    "usb_storage": {
        "model": None,
        "transport": "usb",
        "identity_source": "bridge",
        "bridge": {"driver": "usb-storage", "vendor": "ST310005", "usb_id": "46f4:0001"}
        | make_sector_sizes(512, 512),
        **make_sector_sizes(512, None),
    },
    "uas": {
        "model": None,
        "transport": "usb",
        "identity_source": "bridge",
        "bridge": {"driver": "uas", "product": "Generic", "revision": "0508"}
        | make_sector_sizes(512, 4096),
        **make_sector_sizes(512, None),
    },
    "scsi_debug": {
        "model": "Linux scsi_debug",
        "transport": "virtual",
        "alignment_offset_bytes": 3584,
        **make_sector_sizes(512, 4096),
    },
    "card": {"model": "QEMU!", "transport": "virtual", "rotation_rpm": 0},
    "spare": {"model": "QEMU HARDDISK", "transport": "virtual"},
    "raid": {"model": "DELL PERC H730P", "transport": "virtual"},
    "virtio": {"model": None, "transport": "virtual"},
}


@pytest.mark.parametrize("disk", IDENTITIES)
def test_list_reports_identity(running_guest, drives_by_path, disk):
    expected = IDENTITIES[disk] | {"capacity_bytes": SIZES[disk]}
    assert select_fields(drives_by_path[running_guest.disks[disk]], expected) == expected


def test_list_reports_nvme_lba_formats(running_guest, drives_by_path):
    formats = drives_by_path[running_guest.disks["nvme"]]["nvme"]["lba_formats"]
    assert {item["data_bytes"] for item in formats} == {512, 4096}
    assert [item["data_bytes"] for item in formats if item["in_use"]] == [4096]


def test_sata_identity_does_not_require_root(running_guest, drives_by_path):
    [entry] = running_guest.json(f"{AS_USER} truesector list $wd20ears")
    assert entry["drive"] == drives_by_path[entry["path"]]


@pytest.mark.parametrize(
    ("disk", "aligned"),
    [
        pytest.param("$work", [False, True], id="sector 63 is misaligned"),
        pytest.param("$scsi_debug", [True, False], id="unless the drive states an offset"),
    ],
)
def test_list_reports_partition_alignment(guest, disk, aligned):
    guest(f"printf '63,1000\\n2048,1000\\n' | sfdisk {disk}")
    [entry] = guest.json(f"truesector list {disk}")
    assert [partition["aligned"] for partition in entry["partitions"]] == aligned


def test_list_omits_extended_partition(guest):
    guest("printf '2046,9000,5\\n4096,2048\\n' | sfdisk $work; test -b ${work}1")
    [entry] = guest.json("truesector list $work")
    assert [(item["start_bytes"], item["aligned"]) for item in entry["partitions"]] == [
        (4096 * 512, True)
    ]


def test_identify_is_not_sent_during_a_run(guest):
    """Covers both the running test and a second client process."""
    trace = guest("""
        cd /sys/kernel/tracing; : > trace
        echo "echo 0 > $PWD/events/scsi/enable" > /run/undo
        echo 'opcode == 0xa1' > events/scsi/scsi_dispatch_cmd_start/filter
        echo 1 > events/scsi/scsi_dispatch_cmd_start/enable
        truesector run $uas --exact -t 4M > /dev/null 2> /tmp/stderr & echo $! > /run/pids
        until grep -q 'Nothing will be written' /tmp/stderr; do usleep 20000; done
        kill -STOP $!; echo testing > trace_marker
        truesector list $uas >&2
        kill -CONT $!; wait $!
        grep -o 'raw=a1\\|testing' trace | uniq
    """).stdout.split()
    assert trace == ["raw=a1", "testing"]


def test_identify_is_not_sent_to_usb_drive_in_use(guest):
    def count_identify_commands():
        trace = guest("""
            cd /sys/kernel/tracing; : > trace
            echo "echo 0 > $PWD/events/scsi/enable" > /run/undo
            echo 'opcode == 0xa1' > events/scsi/scsi_dispatch_cmd_start/filter
            echo 1 > events/scsi/scsi_dispatch_cmd_start/enable
            truesector list $uas > /dev/null
            cat trace
        """).stdout
        return trace.count("raw=a1")

    assert count_identify_commands() > 0
    guest("/bin/losetup --find $uas")
    assert count_identify_commands() == 0


def test_unreported_write_cache_is_flushed_before_identify(guest):
    commands = guest("""
        cd /sys/block/${usb_storage#/dev/}; echo 'write through' > queue/write_cache
        dd if=/dev/zero of=$usb_storage count=1
        cd /sys/kernel/tracing; : > trace
        echo "echo 0 > $PWD/events/scsi/enable" > /run/undo
        echo 0 > events/scsi/scsi_dispatch_cmd_start/filter
        echo 1 > events/scsi/scsi_dispatch_cmd_start/enable
        truesector list $usb_storage >&2
        grep -o 'raw=a1\\|raw=35' trace | uniq
    """).stdout.split()
    assert commands == ["raw=35", "raw=a1"]


def test_identity_falls_back_to_udev_without_root(guest):
    guest(r"""
        mkdir -p /run/udev/data
        printf '%s\n' E:ID_BUS=ata 'E:ID_MODEL_ENC=SAMSUNG\x20HD204UI' E:ID_REVISION=1AQ10001 \
            > /run/udev/data/b$(cat /sys/block/${uas#/dev/}/dev)
    """)
    [entry] = guest.json(f"{AS_USER} truesector list $uas")
    expected = {"model": "SAMSUNG HD204UI", "firmware": "1AQ10001", **make_sector_sizes(512, None)}
    assert select_fields(entry["drive"], expected) == expected


@pytest.mark.parametrize(
    ("disk", "flag"),
    [
        *((disk, "--destroy") for disk in ("large", "sas_4kn", "card")),
        *((disk, "--rewrite") for disk in ("sas_4kn", "nvme", "usb_storage", "uas")),
    ],
)
def test_write_run_succeeds_on_each_driver(running_guest, disk, flag):
    report = running_guest.json(f"truesector run ${disk} {flag} --yes --exact -t 128K")
    logical = report["drive"]["logical_sector_bytes"]
    assert {item["operation"] for item in report["passes"]} == {"write"}
    assert min(item["offset"] for item in report["passes"] if item["offset"]) == logical


def test_list_exports_only_identified_physical_drives(guest):
    output = guest("mkdir /tmp/all; truesector list --output /tmp/all 2>&1; ls /tmp/all").stdout
    assert f"{guest.disks['virtio']} is skipped: it is virtual" in output
    assert f"{guest.disks['uas']} is skipped: its model is unknown" in output
    assert "WDC-WD20EARS-00MVWB0" in output
    assert "QEMU-" not in output


def test_result_reaches_its_model_page_with_untruncated_identity(guest, site, tmp_path):
    guest(f"truesector run $wd20ears --destroy --yes {SHORT_RUN} --output /tmp/result.json")
    result_path = tmp_path / "result.json"
    result_path.write_text(guest("cat /tmp/result.json").stdout)
    run_id = Client(tmp_path).json("upload", result_path, "--server", site.url)["id"]
    run = requests.get(f"{site.url}/api/v1/runs/{run_id}", timeout=60).json()
    assert (run["drive"]["model"], run["drive"]["firmware"]) == ("WDC WD20EARS-00MVWB0", "51.0AB51")
    assert f"/runs/{run_id}" in requests.get(f"{site.url}/drives/WD20EARS", timeout=60).text


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(f"run /mnt/plantedpath {SHORT_RUN}", id="a directory test"),
        pytest.param(f"run $wd20ears {SHORT_RUN}", id="a device test"),
        pytest.param("list $wd20ears", id="an identity"),
    ],
)
def test_result_contains_no_personal_data(guest, command):
    pages = guest("cd /sys/block/${wd20ears#/dev/}/device; strings vpd_pg80; cat wwid").stdout
    assert PLANTED_SERIAL in pages
    assert PLANTED_WWN in pages
    envelope = guest(f"""
        hostname plantedhost
        echo planteduser:x:0:0::/tmp/planteduser:/bin/sh > /etc/passwd
        export USER=planteduser LOGNAME=planteduser HOME=/tmp/planteduser
        mkfs.ext4 -qF -O ^has_journal -b 4096 -N 64 -m 0 -K -L plantedlabel $wd20ears 300M
        mount $wd20ears /mnt; mkdir /mnt/plantedpath
        truesector {command} --output /tmp/result.json >&2
        cat /tmp/result.json
    """).stdout
    payload = base64.b64decode(json.loads(envelope)["payload"]).decode()
    assert json.loads(payload)["drive"]["unit_id"]
    for secret in ("planted", PLANTED_WWN, "/dev/", "/mnt"):
        assert secret not in payload.lower()
    assert json.loads(envelope).keys() == {"payloadType", "payload", "signatures"}
