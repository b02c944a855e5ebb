import pytest

from tests.client.program import BUILD_DIRECTORY, run_make
from tests.guest.machine import Guest

# Removes everything that a test may have set up, from the top of the block stack down.
CLEANUP_SCRIPT = """
set +e
kill -9 $(cat /run/pids)
for pid in $(cat /run/pids); do while [ -e /proc/$pid ]; do usleep 20000; done; done
umount /mnt
[ -e /run/undo ] && . /run/undo
[ -e /sys/block/loop0/loop ] && /bin/losetup --detach-all
ls /sys/block/dm-* && dmsetup remove_all
[ -e /sys/block/md0 ] && mdadm --stop /dev/md0
rm -rf /run/pids /run/undo /run/udev /dev/group /etc/zfs /var/lib/zfs
for disk in $large_work $work $spare; do blkdiscard $disk; blockdev --rereadpt $disk; done
true
"""


@pytest.fixture(scope="session")
def running_guest(tmp_path_factory):
    run_make("static")
    with Guest(tmp_path_factory.mktemp("guest"), BUILD_DIRECTORY / "static/truesector") as guest:
        yield guest


@pytest.fixture
def guest(running_guest):
    """The guest, with the SATA disks $large_work, $work and $spare blank. A test writes the ids
    of its background processes to /run/pids, and additional cleanup commands to /run/undo."""
    yield running_guest
    running_guest(CLEANUP_SCRIPT)
