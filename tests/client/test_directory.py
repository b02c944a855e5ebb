"""Directory targets: an unprivileged user tests through a scratch file, which is then freed."""

import contextlib
import ctypes
import os
import shutil
import tempfile

import pytest

from tests.client.disks import (
    MIB,
    add_partition,
    attach_loop_device,
    kill_on_exit,
    mount_new_filesystem,
    mount_temporarily,
    normalize_whitespace,
    read_written_sector_count,
    run_command,
)
from tests.client.program import Client, build_client
from tests.processes import wait_until
from tests.simdrive import SimDrive

pytestmark = pytest.mark.root

NOBODY_UID = 65534
IN_OPEN = 0x20


class UnprivilegedClient(Client):
    def start(self, *arguments, **options):
        return super().start(
            *arguments, user=NOBODY_UID, group=NOBODY_UID, extra_groups=[], **options
        )


@pytest.fixture
def user_client():
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, NOBODY_UID, NOBODY_UID)
        yield UnprivilegedClient(home, shutil.copy(build_client(), home))


@contextlib.contextmanager
def mount_user_filesystem(device, filesystem="ext4", *mkfs_options):
    with mount_new_filesystem(device, filesystem, mkfs_options=mkfs_options) as directory:
        os.chown(directory, NOBODY_UID, NOBODY_UID)
        (directory / "photo").write_text("mine")
        os.sync()
        yield directory


@pytest.fixture
def device():
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as image:
        image.truncate(1024 * MIB)
        with attach_loop_device(image.name) as device:
            yield device


def get_free_bytes(directory):
    return shutil.disk_usage(directory).free


@contextlib.contextmanager
def assert_no_leftovers(directory):
    names, free_bytes = set(directory.iterdir()), get_free_bytes(directory)
    yield
    assert set(directory.iterdir()) == names
    assert (directory / "photo").read_text() == "mine"
    # XFS frees space asynchronously.
    wait_until(
        lambda: get_free_bytes(directory) > free_bytes - MIB,
        "the scratch file's space",
        timeout_s=60,
    )


@pytest.mark.parametrize(
    ("filesystem", "start_sector"),
    [
        ("ext4", 63),
        *(
            pytest.param(*case, marks=pytest.mark.release)
            for case in [("ext4", 2048), ("xfs", 2048), ("xfs", 63)]
        ),
    ],
)
def test_probe_detects_misreporting_drive_without_root(user_client, filesystem, start_sector):
    with SimDrive("wd20ears", size_mib=2048) as drive:
        partition = add_partition(drive.path, 1, start_sector, 2000)
        with (
            mount_user_filesystem(partition, filesystem) as directory,
            assert_no_leftovers(directory),
        ):
            stdout = normalize_whitespace(user_client("probe", directory).stdout)
    report = user_client.json("show", *user_client.list_results())
    verdict = report["verdict"]
    assert verdict["outcome"] == "penalty", verdict
    assert (verdict["unit_bytes"], verdict["aligned_offset_bytes"]) == (4096, 0)
    assert report["target"]["filesystem"] == filesystem
    assert report["target"]["start_bytes"] == start_sector * 512
    assert ("sector 63" in stdout and "is misaligned" in stdout) == (start_sector == 63), stdout


@pytest.mark.release
def test_filesystem_adds_no_penalty(user_client):
    with SimDrive("hitachi", size_mib=2048) as drive:
        partition = add_partition(drive.path, 1, 63, 2000)
        with mount_user_filesystem(partition) as directory:
            assert user_client.json("probe", directory)["verdict"]["outcome"] != "penalty"


def test_offsets_are_correct_in_fragmented_file_behind_loop_offset(user_client):
    with (
        SimDrive("instant", size_mib=512) as drive,
        attach_loop_device(drive.path, "--direct-io=on", "--offset=32256") as offset_device,
        mount_user_filesystem(offset_device) as directory,
    ):
        filler = directory / "filler"
        run_command("fallocate", "--length", get_free_bytes(directory), filler)
        for offset in range(0, filler.stat().st_size, 4 * MIB):
            run_command(
                "fallocate", "--punch-hole", "--offset", offset, "--length", "3900K", filler
            )
        os.sync()
        report = user_client.json("run", directory, "--exact", "-l", "2K", "-h", "2K", "-t", "4M")
        offsets = [
            request.offset % 8192
            for request in drive.read_requests()
            if request[::2] == ("W", 2048)
        ]
    assert offsets[-3 * 2048 :] == [0] * 2048 + [512] * 2048 + [1024] * 2048
    assert report["target"]["start_bytes"] == 32256


def test_xfs_with_4k_sectors_passes_small_writes_through(user_client):
    """mkfs.xfs uses 4096-byte sectors on any drive that reports them."""
    with (
        SimDrive("instant", size_mib=448) as drive,
        mount_user_filesystem(drive.path, "xfs", "-ssize=4096") as directory,
    ):
        user_client("run", directory, "--exact", "-l", "1K", "-h", "1K", "-t", "64K")
        offsets = [
            request.offset % 4096
            for request in drive.read_requests()
            if request[::2] == ("W", 1024)
        ]
    assert offsets == [0] * 64 + [512] * 64


@pytest.mark.parametrize("filesystem", ["ext4", "xfs"])
def test_sigkill_leaves_no_file(user_client, device, filesystem):
    with mount_user_filesystem(device, filesystem) as directory, assert_no_leftovers(directory):
        free_bytes, sector_count = get_free_bytes(directory), read_written_sector_count(device)
        with kill_on_exit(user_client.start("run", directory, "--exact", "-t", "64M")):
            wait_until(
                lambda: read_written_sector_count(device) > sector_count + 8192, "the scratch file"
            )
            assert free_bytes // 2 - MIB <= get_free_bytes(directory) < free_bytes - 32 * MIB


def test_nearly_full_filesystem_is_rejected(user_client, device):
    with mount_user_filesystem(device) as directory:
        run_command(
            "fallocate", "--length", get_free_bytes(directory) - 200 * MIB, directory / "filler"
        )
        with assert_no_leftovers(directory):
            assert "has only 210 MB free" in normalize_whitespace(
                user_client("probe", directory, status=2).stderr
            )


@contextlib.contextmanager
def start_blocked_probe(client, directory):
    """Yield a probe that a full stderr pipe has blocked at its first message, after its checks,
    and a function that unblocks it and returns its stderr."""
    read_fd, write_fd = os.pipe2(os.O_NONBLOCK)
    padding_bytes = os.write(write_fd, bytes(MIB))
    os.set_blocking(read_fd, True)
    os.set_blocking(write_fd, True)
    with (
        os.fdopen(read_fd) as stderr,
        kill_on_exit(client.start("probe", directory, stderr=write_fd)) as process,
    ):
        os.close(write_fd)
        wait_until(client.key.exists, "the client to pass its checks")
        yield process, lambda: normalize_whitespace(stderr.read()[padding_bytes:])


def has_opened(device, client, *arguments):
    """Run the client, and return whether it has opened `device`."""
    libc = ctypes.CDLL(None)
    with os.fdopen(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), os.fsencode(device), IN_OPEN) > 0
        client(*arguments)
        return events.read(4096) is not None


def test_audit_and_list_do_not_open_a_drive_under_test(client, user_client, device):
    with mount_user_filesystem(device) as directory:
        with start_blocked_probe(user_client, directory):
            assert not has_opened(device, client, "list", directory)
            assert not has_opened(device, client, "audit", directory)
            assert '"block_bytes": 4096' in client("audit", directory, "--json").stdout
        assert has_opened(device, client, "audit", directory)
        assert not has_opened(device, client, "list", directory, "--json")


def test_enospc_leaves_no_file(user_client, device):
    with mount_user_filesystem(device) as directory, assert_no_leftovers(directory):
        with start_blocked_probe(user_client, directory) as (process, read_stderr):
            run_command(
                "fallocate", "--length", get_free_bytes(directory) - 20 * MIB, directory / "filler"
            )
            message = read_stderr()
            assert process.wait() == 2
        (directory / "filler").unlink()
    assert "No space left on device" in message


@pytest.mark.parametrize(
    ("filesystem", "options", "cause"),
    [
        pytest.param("xfs", "sync", "commits its journal with every write", id="synchronous"),
        pytest.param("ext4", "data=journal", "through its journal", id="journalled data"),
        pytest.param("ext4", "nobarrier", "never empties the drive's cache", id="no flushes"),
        pytest.param("ext2", "defaults", "it is on ext2", id="any other filesystem"),
        pytest.param("ext4", "ro", "Read-only file system", id="read-only"),
    ],
)
def test_unsupported_filesystem_or_option_is_rejected(client, device, filesystem, options, cause):
    with mount_new_filesystem(device, filesystem, options) as directory:
        assert cause in normalize_whitespace(client("probe", directory, status=2).stderr)
        assert client.json("list", directory)[0]["path"] == device


def test_tmpfs_and_overlay_are_rejected(client):
    with mount_temporarily("-t", "tmpfs", "none") as tmpfs_directory:
        assert "is stored in memory" in normalize_whitespace(
            client("probe", tmpfs_directory, status=2).stderr
        )
        for name in ("a", "b"):
            (tmpfs_directory / name).mkdir()
        with mount_temporarily(
            "-t", "overlay", "-o", f"lowerdir={tmpfs_directory}/a:{tmpfs_directory}/b", "none"
        ) as overlay:
            assert "is a layer over" in normalize_whitespace(
                client("probe", overlay, status=2).stderr
            )


def test_permission_error_has_hint(user_client, device):
    assert "needs root" in normalize_whitespace(user_client("probe", device, status=2).stderr)
    with mount_new_filesystem(device) as directory:
        assert "that you may write to" in normalize_whitespace(
            user_client("probe", directory, status=2).stderr
        )
