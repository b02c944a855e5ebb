"""A directory on partitions and volumes is either mapped to drive offsets or rejected."""

import re

import pytest

from tests.guest.machine import AS_USER, CREATE_MIRROR, MIB

PARTITION_AT_SECTOR_63 = "echo 63, | sfdisk $large_work\n"
CREATE_VOLUME_GROUP = PARTITION_AT_SECTOR_63 + "lvm vgcreate group ${large_work}1\n"
CREATE_VOLUME = CREATE_VOLUME_GROUP + "lvm lvcreate -Zn -L 340M -n volume group\n"
START_BYTES = 63 * 512
# luksFormat fills the keyslot area with random data, which is slow under emulation.
SMALL_KEYSLOTS = "--luks2-keyslots-size 256k"


def make_luks_script(device, options=""):
    return f"""
        echo secret > /tmp/key
        cryptsetup luksFormat -q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 \
            --sector-size 512 {options} {device} /tmp/key
        cryptsetup open --key-file /tmp/key {device} top
    """


def make_mount_script(device, size="32M"):
    mkfs_options = "-b 4096 -N 64 -m 0 -O ^has_journal -E nodiscard"
    return f"mkfs.ext4 -qF {mkfs_options} {device} {size}; mount {device} /mnt; chmod 777 /mnt"


def make_table_script(*lines):
    return "printf '%s\\n' {} | dmsetup create top\n".format(
        " ".join(f'"{line}"' for line in lines)
    )


MAPPED_STACKS = {
    "a partition": (PARTITION_AT_SECTOR_63, "${large_work}1", AS_USER, START_BYTES),
    "linear LVM": (CREATE_VOLUME, "/dev/mapper/group-volume", "", START_BYTES + MIB),
    "LUKS2, without root": (
        PARTITION_AT_SECTOR_63 + make_luks_script("${large_work}1"),
        "/dev/mapper/top",
        AS_USER,
        START_BYTES + 16 * MIB,
    ),
    "LUKS1 with an unusual header, on LVM": (
        CREATE_VOLUME + make_luks_script("/dev/mapper/group-volume", "--type luks1 --offset 4104"),
        "/dev/mapper/top",
        "",
        START_BYTES + MIB + 4104 * 512,
    ),
    "segments with different offsets": (
        make_table_script(
            "0 20000 linear $large_work 1000003", "20000 700000 linear $large_work 5"
        ),
        "/dev/mapper/top",
        "",
        1000003 * 512,
    ),
}


@pytest.mark.parametrize(
    ("setup", "device", "prefix", "start"), MAPPED_STACKS.values(), ids=MAPPED_STACKS
)
def test_requests_reach_drive_at_reported_offsets(guest, setup, device, prefix, start):
    guest(setup + make_mount_script(device, "300M"))
    # Not block_rq_issue, which fires again if a busy drive makes the kernel requeue a request.
    event = "/sys/kernel/tracing/events/block/block_rq_complete"
    guest(f": > /sys/kernel/tracing/trace; echo 'nr_sector == 4' > {event}/filter")
    guest(f"echo 1 > {event}/enable")
    report = guest.json(f"{prefix} truesector run /mnt --exact -l 2K -h 2K -t 64K")
    trace = guest(f"echo 0 > {event}/enable; cat /sys/kernel/tracing/trace").stdout

    assert report["drive"]["model"] == "WDC WD10EARS-00Y5B1"
    assert report["target"]["start_bytes"] == start
    offsets = [int(sector) * 512 % 8192 for sector in re.findall(r" WS? \(\) (\d+) \+ 4", trace)]
    assert offsets == [item["offset"] for item in report["passes"] for _ in range(item["count"])]


REJECTED_STACKS = {
    "LVM, without root": (
        CREATE_VOLUME,
        "/dev/mapper/group-volume",
        AS_USER,
        "Run again with sudo",
    ),
    "LUKS with an unusual header, without root": (
        make_luks_script("$large_work", f"--offset 40000 {SMALL_KEYSLOTS}"),
        "/dev/mapper/top",
        AS_USER,
        "Run again with sudo",
    ),
    "LUKS with large sectors": (
        make_luks_script("$large_work", f"--sector-size 4096 {SMALL_KEYSLOTS}"),
        "/dev/mapper/top",
        "",
        "sectors of 4096 bytes",
    ),
    "striping": (
        make_table_script("0 131072 striped 2 128 $large_work 0 $spare 0"),
        "/dev/mapper/top",
        "",
        '"striped"',
    ),
    "a volume on two drives": (
        make_table_script("0 50000 linear $large_work 0", "50000 50000 linear $spare 0"),
        "/dev/mapper/top",
        "",
        "is spread over",
    ),
    "a snapshot": (
        make_table_script("0 131072 snapshot $work $spare N 8"),
        "/dev/mapper/top",
        "",
        '"snapshot"',
    ),
    "a mirror": (
        CREATE_MIRROR,
        "/dev/md0",
        "",
        "a RAID array",
    ),
}


@pytest.mark.parametrize(
    ("setup", "device", "prefix", "cause"), REJECTED_STACKS.values(), ids=REJECTED_STACKS
)
def test_stack_without_linear_mapping_is_rejected(guest, setup, device, prefix, cause):
    guest(setup + make_mount_script(device))
    message = guest(f"{prefix} truesector probe /mnt", status=2).stderr
    assert cause in message
    assert "Nothing was written." in message


def test_list_finds_drive_under_volume_without_root(guest):
    guest(CREATE_VOLUME + make_mount_script("/dev/mapper/group-volume"))
    [entry] = guest.json(f"{AS_USER} truesector list /mnt")
    assert entry["path"] == guest.disks["large_work"]


def test_btrfs_has_specific_hint_and_maps_only_to_single_drive(guest):
    guest("mkfs.btrfs -qK --mixed $work; mount -t btrfs $work /mnt")
    assert "With btrfs there are three ways" in guest("truesector probe /mnt", status=2).stderr
    assert guest.json("truesector list /mnt")[0]["path"] == guest.disks["work"]
    guest("""
        umount /mnt
        mkfs.btrfs -qKf --mixed $work $spare; mount -t btrfs -o device=$spare $work /mnt
    """)
    assert "cannot tell which drive" in guest("truesector list /mnt", status=2).stderr
