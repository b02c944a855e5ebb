"""Write tests reject a drive in each kind of use, set up with real tools, with a cause and hint."""

import pytest

from tests.guest.machine import AS_USER, CREATE_MIRROR, SHORT_RUN

PARTITIONS = "printf ',30M\\n,\\n' | sfdisk $work\n"
MKFS = "mkfs.ext4 -qF -O ^has_journal -N 64"
EXT4 = PARTITIONS + MKFS + " ${work}1\n"
LVM = "lvm vgcreate group $work; lvm lvcreate -Zn -L 32M -n volume group\n"
BTRFS = "mkfs.btrfs -qK --mixed $work $spare\n"
CONFIGFS = """
    /bin/modprobe --all nvmet target_core_file
    mount -t configfs none /sys/kernel/config; cd /sys/kernel/config
"""
ZFS = """
    mkdir -p /run/lock/zfs /var/lib/zfs /var/lock
    zfs-fuse --no-daemon --no-kstat-mount & echo $! > /run/pids
    until zpool list; do sleep 0.1; done
    zpool create -f -m none tank $work
"""
STOP_ZFS = "kill -9 $!; wait $! || true\n"


def make_open_script(path):
    return f"exec 3<>{path}; sleep 600 & echo $! >> /run/pids\n"


def run_write_test(guest, target, flag, prefix="", status=2):
    """Run a write test, and return its stderr and whether the kernel counted a write."""
    read_counter = (
        f"node={target}; read _ _ _ _ _ _ sectors _ < /sys/class/block/${{node#/dev/}}/stat"
    )
    script = f"""
        sync; {read_counter}; echo $sectors; set +e
        {prefix} truesector run {target} {flag} --yes {SHORT_RUN} > /dev/null; status=$?
        {read_counter}; echo $sectors; exit $status
    """
    result = guest(script, status)
    before, after = result.stdout.split()
    return " ".join(result.stderr.split()), after != before


USAGE_CASES = {
    "mounted": (EXT4 + "mount -r ${work}1 /mnt", "$work", "1 is mounted at /mnt", "unmount"),
    "another partition mounted": (EXT4 + "mount -r ${work}1 /mnt", "${work}2", "is mounted", ""),
    "lazily unmounted": (
        EXT4 + "mount -r ${work}1 /mnt; cd /mnt; sleep 600 & echo $! > /run/pids; umount -l /mnt",
        "$work",
        "unmounted lazily",
        "",
    ),
    "mounted in another namespace": (
        EXT4 + "unshare -m sh -ec 'mount -r ${work}1 /mnt; sleep 600 & echo $! > /run/pids'",
        "$work",
        "mounted in a container",
        "",
    ),
    "swap": (
        PARTITIONS + "mkswap ${work}2; swapon ${work}2; echo swapoff ${work}2 > /run/undo",
        "$work",
        "swap space",
        "swapoff",
    ),
    "LVM": (LVM, "$work", "active LVM volume group-volume", "vgchange -an"),
    "md": (
        CREATE_MIRROR + "mdadm --readonly /dev/md0",
        "$work",
        "RAID array /dev/md0",
        "mdadm --stop",
    ),
    "ZFS": (ZFS + "kill -STOP $!", "$work", 'ZFS pool "tank", which is in use', "zpool export"),
    "ZFS, not exported": (ZFS + STOP_ZFS, "$work", "has not been exported", "zpool export"),
    "the second disk of btrfs": (
        BTRFS + "mount -t btrfs -o ro,device=$spare $work /mnt",
        "$spare",
        "in use",
        "With btrfs there are three ways",
    ),
    "behind a loop device": (
        PARTITIONS + "/bin/losetup --find ${work}2",
        "$work",
        "2 is behind the loop device /dev/loop0",
        "losetup -d",
    ),
    "a loop device on a disk": ("/bin/losetup --find $work", "/dev/loop0", "built on", ""),
    "open elsewhere": (
        PARTITIONS + make_open_script("${work}2"),
        "$work",
        "2 is open in s",
        "stop that",
    ),
    "open for pass-through": (
        make_open_script("/dev/$(ls /sys/block/${work#/dev/}/device/scsi_generic)"),
        "$work",
        "pass-through node",
        "",
    ),
    "NVMe open for pass-through": (
        make_open_script("/dev/ng0n1"),
        "$nvme",
        "pass-through node",
        "",
    ),
    "open under an idle volume": (LVM + make_open_script("$work"), "/dev/dm-0", "is open in", ""),
    "mounted through another path": (
        MKFS + " $path_b; mount -r $path_b /mnt",
        "$path_a",
        "its other path /dev/sd",
        "",
    ),
    "mounted in another namespace through another path": (
        MKFS
        + " $path_b; unshare -m sh -ec 'mount -r $path_b /mnt; sleep 600 & echo $! >/run/pids'",
        "$path_a",
        "another path to the same drive is in use",
        "",
    ),
    "exported by the NVMe target": (
        CONFIGFS
        + """
        disk=$PWD/nvmet/subsystems/a/namespaces/1; mkdir -p $disk
        echo $work > $disk/device_path; echo 1 > $disk/enable
        echo "rmdir $disk $PWD/nvmet/subsystems/a; umount $PWD" > /run/undo
        """,
        "$work",
        "is exported to another host",
        "",
    ),
    "exported by the SCSI target": (
        CONFIGFS
        + """
        disk=$PWD/target/core/fileio_0/a; mkdir -p $disk
        echo fd_dev_name=$work > $disk/control; echo $work > $disk/udev_path; echo 1 > $disk/enable
        echo "rmdir $disk ${disk%/a}; umount $PWD" > /run/undo
        """,
        "$work",
        "is exported to another host",
        "",
    ),
    "a Xen guest, with a mock sysfs directory": (
        """
        mount -t tmpfs none /sys/bus; echo umount /sys/bus > /run/undo
        disk=/sys/bus/xen-backend/devices/vbd-1-51712; mkdir -p $disk
        stat -c %t:%T $nvme > $disk/physical_device
        """,
        "$nvme",
        "is attached to a Xen guest",
        "",
    ),
    "the origin of a snapshot": (
        """
        dmsetup create origin --table "0 65536 snapshot-origin $work"
        dmsetup create copy --table "0 65536 snapshot $work $spare N 8"
        """,
        "/dev/dm-0",
        "target type is snapshot-origin",
        "fill a pool or a snapshot",
    ),
    "a plain volume on a thin one": (
        """
        dmsetup create pool --table "0 65536 thin-pool $spare $work 128 0"
        dmsetup message pool 0 create_thin 0
        dmsetup create thin --table "0 131072 thin /dev/dm-0 0"
        dmsetup create plain --table "0 131072 linear /dev/dm-1 0"
        """,
        "/dev/dm-2",
        "/dev/dm-1 may share its space",
        "",
    ),
    "read-only": ("", "$read_only", "it is read-only", "Read tests need no flag"),
    "host-managed zones": ("", "$zoned", "host-managed zones", "Read tests need no flag"),
}


@pytest.mark.parametrize(
    ("setup", "target", "cause", "hint"), USAGE_CASES.values(), ids=USAGE_CASES
)
def test_write_flags_reject_drive_in_use(guest, setup, target, cause, hint):
    guest(setup)
    for flag in ("--destroy", "--rewrite"):
        message, wrote = run_write_test(guest, target, flag)
        assert cause in message
        assert hint in message.split("Nothing was written.")[1]
        assert not wrote


@pytest.mark.parametrize(
    ("setup", "signature"),
    [
        pytest.param(
            CREATE_MIRROR + "mdadm --stop /dev/md0", "linux_raid_member", id="a stopped array"
        ),
        pytest.param(LVM + "lvm vgchange -an", "LVM2_member", id="an inactive volume group"),
        pytest.param(ZFS + "zpool export tank;" + STOP_ZFS, "zfs_member", id="an exported pool"),
        pytest.param(BTRFS, "btrfs_member", id="one disk of an unmounted btrfs"),
    ],
)
def test_inactive_member_allows_rewrite_but_not_destroy(guest, setup, signature):
    guest(setup)
    message, wrote = run_write_test(guest, "$work", "--destroy")
    assert signature in message
    assert "Use --rewrite" in message
    assert not wrote
    message, wrote = run_write_test(guest, "$work", "--rewrite", status=0)
    assert signature in message
    assert wrote


def test_single_device_btrfs_is_shown_and_allows_destroy(guest):
    guest("mkfs.btrfs -qK --mixed -L photos $work")
    message, wrote = run_write_test(guest, "$work", "--destroy", status=0)
    assert 'btrfs "photos"' in message
    assert wrote


def run_interrupted_rewrite(guest, event):
    """Run the shell command `event` while a --rewrite client is stopped, and return stderr."""
    script = f"""
        disk=${{work#/dev/}}; written() {{ awk '{{print $7}}' /sys/block/$disk/stat; }}
        before=$(written)
        truesector run $work --rewrite --yes --exact -t 16M & client=$!; echo $! > /run/pids
        while [ $(written) = $before ]; do usleep 20000; done
        kill -STOP $client; {event}
        kill -CONT $client; wait $client
    """
    return " ".join(guest(script, status=3).stderr.split())


def test_rewrite_stops_when_pass_through_node_is_opened(guest):
    opener = make_open_script("/dev/$(ls /sys/block/$disk/device/scsi_generic)")
    assert "another program opened the drive" in run_interrupted_rewrite(guest, opener)


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [
        pytest.param("unshare -pf --mount-proc", "outside this container", id="in a container"),
        pytest.param(AS_USER, "only root can see", id="a user with access to the disk"),
    ],
)
def test_incomplete_process_search_rejects_drive(guest, prefix, cause):
    guest("chmod 666 $virtio")
    message, wrote = run_write_test(guest, "$virtio", "--destroy", prefix)
    assert cause in message
    assert not wrote


def test_rewrite_requires_io_counters(guest):
    iostats_path = "/sys/block/${raid#/dev/}/queue/iostats"
    guest(f"echo 0 > {iostats_path}")
    message, _ = run_write_test(guest, "$raid", "--rewrite")
    assert "does not count its requests" in message
    guest(f"echo 1 > {iostats_path}")
    assert run_write_test(guest, "$raid", "--rewrite", status=0)[1]


@pytest.mark.parametrize(
    ("setup", "target"),
    [pytest.param(CREATE_MIRROR, "/dev/md0", id="md"), pytest.param(LVM, "/dev/dm-0", id="LVM")],
)
def test_idle_volume_is_tested_as_virtual_drive(guest, setup, target):
    guest(setup)
    report = guest.json(f"truesector run {target} --rewrite --yes {SHORT_RUN}")
    assert report["drive"]["transport"] == "virtual"
    assert report["drive"].get("model") is None


def test_read_test_marks_drive_in_use(guest):
    guest(ZFS)
    report = guest.json(f"truesector run $work {SHORT_RUN}")
    assert report["target"]["in_use"] is True
    assert {item["operation"] for item in report["passes"]} == {"read"}


@pytest.mark.parametrize("flag", ["", "--rewrite"], ids=["reading", "rewriting"])
def test_bad_sector_gives_error_and_no_verdict(guest, flag):
    result = guest(f"truesector run $bad_sector {flag} --yes --exact -l 4K -h 4K -t 9M --json", 3)
    assert "Input/output error" in result.stderr
    assert result.stdout == ""
