"""Block stacks for the audit, with the findings that each must give.

They are built on $large_work, whose model has 4096-byte sectors and reports 512, so the tools
accept every bad choice. A finding is written as "code device inactive_path", without "/dev/".
"""

from typing import NamedTuple

VOLUME = "/dev/mapper/group-volume"
TOP = "/dev/mapper/top"
FIRST, SECOND = "${large_work}1", "${large_work}2"
# luksFormat fills the key slots with random data, which is slow under emulation.
LUKS_OPTIONS = "-q --pbkdf pbkdf2 --pbkdf-force-iterations 1000 --key-file /tmp/key"
SMALL_KEYSLOTS = "--luks2-keyslots-size 256k"
STOP_ARRAY = "mdadm --stop /dev/md0\n"
DEACTIVATE_GROUP = "lvm vgchange -an\n"
CLOSE_LUKS = "cryptsetup close top\n"
START_ZFS = """
    /bin/modprobe fuse; mkdir -p /run/lock/zfs /var/lib/zfs /var/lock
    zfs-fuse --no-daemon --no-kstat-mount & echo $! > /run/pids
    until zpool list; do sleep 0.1; done
"""
STOP_BCACHE = """
    echo 1 > /sys/block/bcache0/bcache/stop
    while ls -d /sys/class/block/sd*/bcache; do usleep 20000; done
"""


class Stack(NamedTuple):
    setup: str
    findings: set[str]
    deactivation: str = ""
    inactive_findings: set[str] | None = None  # None if they equal `findings`


def make_partitions(*start_sectors, label="dos", size="80M", disk="$large_work"):
    rows = "".join(f"{start},{size}\\n" for start in start_sectors)
    return f"printf 'label: {label}\\n{rows}' | sfdisk -q {disk}\n"


def make_ext4(device, block_bytes=4096):
    return f"mkfs.ext4 -qF -b {block_bytes} -N 64 -O ^has_journal -E nodiscard {device} 4M\n"


def make_xfs(device, sector_bytes):
    """The variables permit a filesystem under 300 MiB, whose log is quicker to write."""
    variables = "TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1"
    return f"{variables} mkfs.xfs -qfK -d size=20m -s size={sector_bytes} {device}\n"


def make_array(*members, level=1, options=""):
    return (
        f"mdadm --create /dev/md0 --run --assume-clean --level={level} {options}"
        f" -n {len(members)} {' '.join(members)}\n"
    )


def make_volume(*devices, pv_options="", lv_options=""):
    return f"""
        lvm pvcreate {pv_options} {" ".join(devices)}; lvm vgcreate group {" ".join(devices)}
        lvm lvcreate -Zn -L 16M {lv_options} -n volume group
    """


def make_luks(device, options, is_open=True):
    script = f"echo secret > /tmp/key; cryptsetup luksFormat {LUKS_OPTIONS} {options} {device}\n"
    return script + is_open * f"cryptsetup open --key-file /tmp/key {device} top\n"


def make_luks2(device, sector_bytes, options=""):
    return make_luks(device, f"--sector-size {sector_bytes} {SMALL_KEYSLOTS} {options}")


def make_bcache(device, options=""):
    return f"""
        /bin/modprobe bcache; make-bcache -B {options} {device}
        echo {device} > /sys/fs/bcache/register
        echo '[ -e /sys/block/bcache0 ] && {{ {STOP_BCACHE} }}' > /run/undo
    """


def make_pool(vdevs, ashift):
    return START_ZFS + f"zpool create -f -m /mnt -o ashift={ashift} tank {vdevs}\n"


def make_table(*lines):
    rows = " ".join(f'"{line}"' for line in lines)
    return f"printf '%s\\n' {rows} | dmsetup create top\n"


ALIGNED = make_partitions(2048)
AT_SECTOR_63 = make_partitions(63)
TWO_ALIGNED = make_partitions(2048, 206848)
SECTOR_4099 = "--dataalignmentoffset 3s"
EXPORT_POOL = "zpool export tank\n"
SMALL_ENCRYPTION_SECTOR = "encryption_sector_too_small disk1"

# These cover each decoder and each rule once.
REPRESENTATIVE_STACKS = {
    "MBR at sector 63": Stack(AT_SECTOR_63 + make_ext4(FIRST), {"misaligned_partition disk1"}),
    "a BIOS boot partition at sector 34": Stack(
        "printf 'label: gpt\\nfirst-lba: 34\\n34,4M,21686148-6449-6E6F-744E-656564454649\\n"
        "16384,8M\\n' | sfdisk -q $large_work\n" + make_ext4(SECOND),
        set(),
    ),
    "XFS with 512-byte sectors": Stack(make_xfs("$large_work", 512), {"block_size_too_small disk"}),
    "ext4 with 1 KiB blocks on LVM at sector 4099": Stack(
        ALIGNED + make_volume(FIRST, pv_options=SECTOR_4099) + make_ext4(VOLUME, 1024),
        {"misaligned_volume disk1", "block_size_too_small mapper/group-volume"},
        DEACTIVATE_GROUP,
        {"misaligned_volume disk1", "block_size_too_small disk1 group-volume"},
    ),
    "LUKS1 at an odd offset on a mirror at an odd offset": Stack(
        TWO_ALIGNED
        + make_array(FIRST, SECOND, options="--data-offset=1025K")
        + make_luks("/dev/md0", "--type luks1 --key-size 256 --align-payload 2057"),
        {
            *("misaligned_volume disk1", "misaligned_volume disk2", "misaligned_volume md0"),
            "encryption_sector_too_small md0",
        },
        CLOSE_LUKS + STOP_ARRAY,
        {
            f"{code} {member}{path}"
            for member in ("disk1", "disk2")
            for code, path in [
                ("misaligned_volume", ""),
                ("misaligned_volume", " raid1"),
                ("encryption_sector_too_small", " raid1"),
                ("unchecked", " raid1/luks"),
            ]
        },
    ),
    "LUKS2 with 4096-byte sectors": Stack(
        ALIGNED + make_luks2(FIRST, 4096) + make_ext4(TOP),
        set(),
        CLOSE_LUKS,
        {"unchecked disk1 luks"},
    ),
    "bcache at an odd offset": Stack(
        ALIGNED + make_bcache(FIRST, "--data-offset 17"), {"misaligned_volume disk1"}, STOP_BCACHE
    ),
    "a ZFS mirror with ashift 9": Stack(
        TWO_ALIGNED + make_pool(f"mirror {FIRST} {SECOND}", 9),
        {"ashift_too_small disk1", "ashift_too_small disk2"},
        EXPORT_POOL,
    ),
}

OTHER_STACKS = {
    "a blank drive": Stack("", set()),
    "MBR": Stack(ALIGNED + make_ext4(FIRST), set()),
    "GPT": Stack(make_partitions(2048, label="gpt") + make_ext4(FIRST), set()),
    "GPT with one odd start": Stack(
        make_partitions(2048, 206849, label="gpt"), {"misaligned_partition disk2"}
    ),
    "an aligned logical partition in an odd extended one": Stack(
        "printf '63,80M,E\\n2048,8M\\n' | sfdisk -q $large_work\n", set()
    ),
    "an odd logical partition": Stack(
        "printf '2048,80M,E\\n4159,8M\\n' | sfdisk -q $large_work\n", {"misaligned_partition disk5"}
    ),
    "ext4 with 1 KiB blocks": Stack(make_ext4("$large_work", 1024), {"block_size_too_small disk"}),
    "ext4 with 2 KiB blocks, mounted": Stack(
        ALIGNED + make_ext4(FIRST, 2048) + f"mount {FIRST} /mnt\n",
        {"block_size_too_small disk1"},
        "umount /mnt",
    ),
    "XFS": Stack(ALIGNED + make_xfs(FIRST, 4096), set()),
    "btrfs": Stack(ALIGNED + f"mkfs.btrfs -qK --mixed {FIRST}\n", set()),
    "btrfs with one odd member": Stack(
        make_partitions(2048, 206849)
        + f"mkfs.btrfs -qK --mixed {FIRST} {SECOND}\n"
        + f"mount -t btrfs -o device={SECOND} {FIRST} /mnt",
        {"misaligned_partition disk2"},
        "umount /mnt",
    ),
    "a mirror": Stack(
        TWO_ALIGNED + make_array(FIRST, SECOND) + make_ext4("/dev/md0"), set(), STOP_ARRAY
    ),
    "a version 0.90 mirror with one odd member": Stack(
        make_partitions(63, 206848) + make_array(FIRST, SECOND, options="--metadata=0.90"),
        {"misaligned_partition disk1"},
        STOP_ARRAY,
    ),
    "ext4 with 1 KiB blocks on a version 1.0 mirror": Stack(
        TWO_ALIGNED
        + make_array(FIRST, SECOND, options="--metadata=1.0")
        + make_ext4("/dev/md0", 1024),
        {"block_size_too_small md0"},
        STOP_ARRAY,
        {"block_size_too_small disk1 raid1", "block_size_too_small disk2 raid1"},
    ),
    "a version 1.1 stripe": Stack(
        TWO_ALIGNED + make_array(FIRST, SECOND, level=0, options="--metadata=1.1"),
        set(),
        STOP_ARRAY,
        {"unchecked disk1 raid0", "unchecked disk2 raid0"},
    ),
    "an odd partition on a mirror": Stack(
        TWO_ALIGNED + make_array(FIRST, SECOND) + make_partitions(63, size="8M", disk="/dev/md0"),
        {"misaligned_partition md0p1"},
        STOP_ARRAY,
        {"misaligned_partition disk1 raid1/part1", "misaligned_partition disk2 raid1/part1"},
    ),
    "LVM": Stack(ALIGNED + make_volume(FIRST) + make_ext4(VOLUME), set(), DEACTIVATE_GROUP),
    "LVM on a partition at sector 63": Stack(
        AT_SECTOR_63 + make_volume(FIRST), {"misaligned_partition disk1"}, DEACTIVATE_GROUP
    ),
    "LVM that makes up for sector 63": Stack(
        AT_SECTOR_63
        + make_volume(FIRST, pv_options="--dataalignmentoffset 1s")
        + make_ext4(VOLUME),
        set(),
        DEACTIVATE_GROUP,
    ),
    "a physical volume at sector 4099, in no group": Stack(
        ALIGNED + f"lvm pvcreate {SECTOR_4099} {FIRST}", {"misaligned_volume disk1"}
    ),
    "striped LVM with one odd member": Stack(
        make_partitions(2048, 206849) + make_volume(FIRST, SECOND, lv_options="-i 2"),
        {"misaligned_partition disk2"},
        DEACTIVATE_GROUP,
        {
            "misaligned_partition disk2",
            "unchecked disk1 group-volume",
            "unchecked disk2 group-volume",
        },
    ),
    "a partly active group with hyphens in its names": Stack(
        ALIGNED
        + make_volume(FIRST)
        + "lvm lvcreate -Zn -L 8M -n volume-2 group\n"
        + make_ext4(f"{VOLUME}--2", 1024),
        {"block_size_too_small mapper/group-volume--2"},
        "lvm lvchange -an group/volume-2",
        {"block_size_too_small disk1 group-volume--2"},
    ),
    "an LVM snapshot": Stack(
        ALIGNED
        + make_volume(FIRST)
        + make_ext4(VOLUME)
        + "lvm lvcreate -s -L 4M -n old group/volume",
        set(),
        DEACTIVATE_GROUP,
        {"unchecked disk1 group-old"},
    ),
    "a virtual machine's odd partition in LVM": Stack(
        ALIGNED + make_volume(FIRST) + f"echo 63,8M | sfdisk -q --no-tell-kernel {VOLUME}",
        {"misaligned_partition mapper/group-volume part1"},
        DEACTIVATE_GROUP,
        {"misaligned_partition disk1 group-volume/part1"},
    ),
    "LUKS1": Stack(
        ALIGNED + make_luks(FIRST, "--type luks1 --key-size 256") + make_ext4(TOP),
        {SMALL_ENCRYPTION_SECTOR},
        CLOSE_LUKS,
        {SMALL_ENCRYPTION_SECTOR, "unchecked disk1 luks"},
    ),
    "ext4 with 1 KiB blocks on LUKS2 with 512-byte sectors": Stack(
        ALIGNED + make_luks2(FIRST, 512) + make_ext4(TOP, 1024),
        {SMALL_ENCRYPTION_SECTOR, "block_size_too_small mapper/top"},
        CLOSE_LUKS,
        {SMALL_ENCRYPTION_SECTOR, "unchecked disk1 luks"},
    ),
    "ext4 on LVM on LUKS2 on a mirror": Stack(
        TWO_ALIGNED
        + make_array(FIRST, SECOND)
        + make_luks2("/dev/md0", 4096)
        + make_volume(TOP)
        + make_ext4(VOLUME),
        set(),
        DEACTIVATE_GROUP + CLOSE_LUKS + STOP_ARRAY,
        {"unchecked disk1 raid1/luks", "unchecked disk2 raid1/luks"},
    ),
    "ext4 with 1 KiB blocks on LVM on a mirror with one odd member": Stack(
        make_partitions(63, 206848)
        + make_array(FIRST, SECOND)
        + make_volume("/dev/md0")
        + make_ext4(VOLUME, 1024),
        {"misaligned_partition disk1", "block_size_too_small mapper/group-volume"},
        DEACTIVATE_GROUP + STOP_ARRAY,
        {
            "misaligned_partition disk1",
            "block_size_too_small disk1 raid1/group-volume",
            "block_size_too_small disk2 raid1/group-volume",
        },
    ),
    "a table whose second segment is odd": Stack(
        make_table("0 8192 linear $large_work 2048", "8192 8192 linear $large_work 20001"),
        {"misaligned_volume disk"},
    ),
    "a table of odd segments that continue each other": Stack(
        make_table("0 8191 linear $large_work 2048", "8191 8193 linear $large_work 18431"), set()
    ),
    "a suspended volume": Stack(
        make_table("0 8192 linear $large_work 2048") + "dmsetup suspend top",
        {"unchecked mapper/top"},
        "dmsetup resume top",
        set(),
    ),
    "ext4 on bcache": Stack(
        ALIGNED + make_bcache(FIRST) + make_ext4("/dev/bcache0"), set(), STOP_BCACHE
    ),
    "ZFS with ashift 12": Stack(ALIGNED + make_pool(FIRST, 12), set(), EXPORT_POOL),
    "ZFS with ashift 12 at sector 63": Stack(
        AT_SECTOR_63 + make_pool(FIRST, 12), {"misaligned_partition disk1"}, EXPORT_POOL
    ),
    "a destroyed pool": Stack(
        ALIGNED + make_pool(FIRST, 9), {"ashift_too_small disk1"}, "zpool destroy tank", set()
    ),
    "ext4 over the labels of a pool": Stack(
        ALIGNED + make_pool(FIRST, 9) + EXPORT_POOL + make_ext4(FIRST), set()
    ),
    "damaged LVM metadata": Stack(
        ALIGNED
        + make_volume(FIRST)
        + DEACTIVATE_GROUP
        + f"yes | dd of={FIRST} bs=512 seek=9 count=64 conv=fsync",
        {"unchecked disk1"},
    ),
}
