"""Only --destroy changes data on a drive. Guards that need real drivers are in tests/guest."""

import os
import random
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.client.disks import (
    MIB,
    add_partition,
    attach_loop_device,
    kill_on_exit,
    make_filesystem,
    mount_new_filesystem,
    normalize_whitespace,
    read_written_sector_count,
    run_command,
)
from tests.processes import wait_until
from tests.simdrive import SimDrive

pytestmark = pytest.mark.root

SHORT_RUN = ("--exact", "-t", "256K")
# Over 20,000 requests, each of which takes 1 ms on `slow_drive`.
LONG_RUN = ("--exact", "-t", "4M")
ALL_TESTS = ("-t", "256K", "--timeout", "1", "--tests", "all", "--sustained", "64M")


@pytest.fixture
def drive():
    with SimDrive("instant", size_mib=64, filled=True) as drive:
        yield drive


@pytest.fixture
def slow_drive():
    with SimDrive("instant", size_mib=24, filled=True, op_us=1000) as drive:
        yield drive


def list_writes(drive):
    return [request for request in drive.read_requests() if request.kind == "W"]


def start_until_first_write(client, drive, *options):
    before = read_written_sector_count(drive.path)
    process = client.start("run", drive.path, "--yes", *options)
    wait_until(
        lambda: read_written_sector_count(drive.path) > before or process.poll() is not None,
        "writes",
    )
    assert process.poll() is None, process.communicate()
    return kill_on_exit(process)


def start_until_prompt(client, path):
    process = client.start("run", path, "--destroy", *SHORT_RUN, stdin=subprocess.PIPE)
    prompt = ""
    while not prompt.endswith("to go on: "):
        character = process.stderr.read(1)
        assert character, prompt
        prompt += character
    return kill_on_exit(process)


def confirm_prompt(process, drive):
    _, stderr = process.communicate(drive.path + "\n")
    return process.returncode, normalize_whitespace(stderr)


@pytest.mark.parametrize(
    "command", [("probe", "--timeout", "1"), ("run", *SHORT_RUN)], ids=["probe", "exact"]
)
@pytest.mark.parametrize("flags", [(), ("--rewrite", "--yes")], ids=["no flag", "rewrite"])
def test_read_and_rewrite_leave_drive_unchanged(client, drive, command, flags):
    before = drive.compute_digest()
    client(*command, drive.path, *flags)
    assert drive.compute_digest() == before
    assert bool(list_writes(drive)) == bool(flags)


def test_rewrite_with_all_tests_leaves_drive_unchanged(client, drive):
    before = drive.compute_digest()
    client("run", drive.path, "--rewrite", "--yes", *ALL_TESTS)
    assert drive.compute_digest() == before
    assert any(request.size > 64 * 1024 for request in list_writes(drive))


def test_sigkill_during_rewrite_leaves_drive_unchanged(client, slow_drive):
    before = slow_drive.compute_digest()
    rng = random.Random(1)
    for _ in range(50):
        options = rng.choice([LONG_RUN, ()])
        with start_until_first_write(client, slow_drive, "--rewrite", *options) as process:
            time.sleep(rng.uniform(0, 0.2))
        assert process.returncode == -signal.SIGKILL
        assert slow_drive.compute_digest() == before


@pytest.mark.parametrize("flag", ["--destroy", "--rewrite"])
@pytest.mark.parametrize("start_sector", [None, 63, 20480], ids=["whole", "at 63", "at 10 MiB"])
def test_writes_skip_first_and_last_mib(client, drive, flag, start_sector):
    target, start, size = drive.path, 0, 64 * MIB
    if start_sector:
        target = add_partition(drive.path, 1, start_sector, 40)
        start, size = start_sector * 512, 40 * MIB
    # Each pass spans 32 MiB, so together they wrap around the whole test area.
    client("run", target, flag, "--yes", "--exact", "-l", "16K", "-h", "16K", "-t", "8M")
    write_requests = list_writes(drive)
    assert min(request.offset for request in write_requests) in range(
        start + MIB, start + 2 * MIB + 16384
    )
    assert max(request.offset + request.size for request in write_requests) <= start + size - MIB
    assert {request.offset % 65536 for request in write_requests} == {
        0,
        512,
        1024,
        2048,
        4096,
        8192,
    }


def create_duplicate_node(drive):
    node = drive.image.with_name("node")
    os.mknod(node, 0o60600, Path(drive.path).stat().st_rdev)
    return node


@pytest.mark.parametrize("flags", [0, os.O_SYNC], ids=["buffered", "synchronous"])
def test_rewrite_stops_when_counters_show_external_write(client, slow_drive, flags):
    """inotify misses an open through a duplicate device node, such as a container has."""
    external_data = b"extern" * 1024
    with start_until_first_write(client, slow_drive, "--rewrite", *LONG_RUN) as process:
        other = os.open(create_duplicate_node(slow_drive), os.O_WRONLY | flags)
        try:
            os.pwrite(other, external_data, 0)
            _, stderr = process.communicate()
        finally:
            os.close(other)
    assert process.returncode == 3
    assert "something else wrote" in normalize_whitespace(stderr)
    assert slow_drive.image.read_bytes().startswith(external_data)


@pytest.mark.parametrize("access_path", ["path", "partition"])
def test_rewrite_stops_when_opened_for_writing(client, slow_drive, access_path):
    slow_drive.partition = add_partition(slow_drive.path, 1, 2048, 20)
    with (
        start_until_first_write(client, slow_drive, "--rewrite", *LONG_RUN) as process,
        Path(getattr(slow_drive, access_path)).open("r+b"),
    ):
        _, stderr = process.communicate()
    assert process.returncode == 3
    assert "another program opened the drive" in normalize_whitespace(stderr)


def test_rewrite_stops_after_writer_has_closed(client, slow_drive):
    with start_until_first_write(client, slow_drive, "--rewrite", *LONG_RUN) as process:
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        Path(slow_drive.path).open("r+b").close()
        process.send_signal(signal.SIGCONT)
        assert "another program opened the drive" in normalize_whitespace(process.communicate()[1])


def test_rewrite_continues_when_opened_read_only(client, slow_drive):
    with start_until_first_write(client, slow_drive, "--rewrite", *LONG_RUN) as process:
        with Path(slow_drive.path).open("rb"):
            expected_write_count = len(list_writes(slow_drive)) + 100
            wait_until(
                lambda: (
                    len(list_writes(slow_drive)) > expected_write_count
                    or process.poll() is not None
                ),
                "writes",
            )
        assert process.poll() is None, process.communicate()


def test_drive_is_claimed_during_prompt(client, drive):
    partition = add_partition(drive.path, 1, 2048, 32)
    with start_until_prompt(client, drive.path):
        with pytest.raises(OSError, match="busy"):
            os.open(partition, os.O_RDONLY | os.O_EXCL)
        assert "is open in truesector" in normalize_whitespace(
            client("probe", drive.path, "--rewrite", "--yes", status=2).stderr
        )


def test_open_during_prompt_is_rejected(client, drive):
    with start_until_prompt(client, drive.path) as process, Path(drive.path).open("r+b"):
        status, message = confirm_prompt(process, drive)
    assert status == 2
    assert f"(process {os.getpid()})" in message
    assert not list_writes(drive)


def test_closed_writer_during_prompt_is_rejected(client, drive):
    with start_until_prompt(client, drive.path) as process:
        Path(drive.path).open("r+b").close()
        status, message = confirm_prompt(process, drive)
    assert status == 2
    assert "has opened it for writing since" in message
    assert not list_writes(drive)


def test_write_during_prompt_is_rejected(client, drive):
    with start_until_prompt(client, drive.path) as process:
        run_command("dd", f"of={drive.path}", "status=none", input="new")
        status, message = confirm_prompt(process, drive)
    assert status == 2
    assert "has written to it since" in message
    assert [request.offset for request in list_writes(drive)] == [0]


def test_resize_during_prompt_is_rejected(client, tmp_path):
    image = tmp_path / "image"
    image.write_bytes(bytes(16 * MIB))
    with attach_loop_device(image) as device, start_until_prompt(client, device) as process:
        os.truncate(image, 32 * MIB)
        run_command("losetup", "--set-capacity", device)
        assert "has changed" in process.communicate(device + "\n")[1]
    assert not any(image.read_bytes())


def test_symlink_retargeted_during_prompt_is_not_followed(client, drive, tmp_path):
    link = tmp_path / "ata-EXAMPLE"
    link.symlink_to(drive.path)
    with SimDrive("instant", size_mib=16) as other, start_until_prompt(client, link) as process:
        link.unlink()
        link.symlink_to(other.path)
        assert confirm_prompt(process, drive)[0] == 0
        assert list_writes(drive)
        assert not list_writes(other)


def get_rejection_message(client, target):
    """Assert that --destroy and --rewrite fail with the same message, and return it."""
    [message] = {
        normalize_whitespace(client("probe", target, flag, "--yes", status=2).stderr)
        for flag in ("--destroy", "--rewrite")
    }
    assert "Nothing was written." in message
    return message


def get_destroy_rejection_message(client, drive, target):
    """Assert that --destroy fails and --rewrite succeeds, and return the failure's message."""
    before = drive.compute_digest()
    message = normalize_whitespace(client("probe", target, "--destroy", "--yes", status=2).stderr)
    client("run", target, "--rewrite", "--yes", *SHORT_RUN)
    assert drive.compute_digest() == before
    return message


def test_destroy_rejects_partition_inside_whole_drive_filesystem(client, drive):
    make_filesystem(drive.path)
    stale_partition = add_partition(drive.path, 1, 2048, 32)
    assert f"{drive.path} as a whole holds ext4" in get_destroy_rejection_message(
        client, drive, stale_partition
    )


def test_destroy_changes_only_named_partition(client, drive):
    run_command(
        "sfdisk", "--quiet", "--label=gpt", "--no-tell-kernel", drive.path, input=",20M\n,20M\n"
    )
    run_command("partx", "--update", drive.path)
    make_filesystem(f"{drive.path}p2", "ext4", "-L", "photos")
    before = drive.image.read_bytes()
    prompt = client("run", drive.path, "--rewrite", *SHORT_RUN, input="no\n", status=2).stderr
    assert "gpt" in prompt
    assert 'ext4 "photos"' in prompt
    client("run", f"{drive.path}p1", "--destroy", "--yes", *SHORT_RUN)
    after = drive.image.read_bytes()
    changed_mib_indexes = {
        index
        for index in range(64)
        if before[index * MIB : (index + 1) * MIB] != after[index * MIB : (index + 1) * MIB]
    }
    assert changed_mib_indexes
    assert changed_mib_indexes <= set(range(2, 20))


def test_cluster_filesystem_is_rejected(client, drive):
    with drive.image.open("r+b") as image:
        image.seek(64 * 1024)
        # A GFS2 superblock's magic number, and its two format numbers.
        image.write(struct.pack(">I20xII", 0x01161970, 1802, 1900))
    assert "a cluster filesystem (gfs2)" in get_rejection_message(client, drive.path)


def test_mount_point_in_message_is_sanitized(client, drive, tmp_path):
    mount_point = tmp_path / "my photos\x1b[2J"
    mount_point.mkdir()
    with mount_new_filesystem(drive.path) as directory:
        assert f"is mounted at {directory}." in get_rejection_message(client, drive.path)
    run_command("mount", drive.path, mount_point)
    try:
        assert r"my photos\x1b[2J." in get_rejection_message(client, drive.path)
    finally:
        run_command("umount", mount_point)


OPENER_SCRIPTS = {
    "a reader": "f = open(path, 'rb')",
    "a mapping whose descriptor is closed": """
f = open(path, 'r+b'); m = mmap.mmap(f.fileno(), 4096); os.closerange(3, 100)""",
    "a thread that outlives the main thread": """
import ctypes, threading, time
f = open(path, 'r+b')
def wait_for_main_thread_exit():
    while os.listdir('/proc/self/fd'): time.sleep(0.01)
    print(flush=True); input()
threading.Thread(target=wait_for_main_thread_exit).start()
ctypes.CDLL(None).pthread_exit(0)""",
    "a deleted node of another name, in another mount namespace": """
os.system(f'mount -t tmpfs none {directory}')
os.mknod(f'{directory}/disk', 0o60600, os.stat(path).st_rdev)
f = open(f'{directory}/disk', 'r+b'); os.unlink(f'{directory}/disk')""",
}


@pytest.mark.parametrize("opener_script", OPENER_SCRIPTS.values(), ids=OPENER_SCRIPTS)
def test_open_partition_is_rejected(client, drive, tmp_path, opener_script):
    partition = add_partition(drive.path, 1, 2048, 32)
    prologue = "import mmap, os, sys; _, path, directory = sys.argv"
    script = f"{prologue}\n{opener_script}\nprint(flush=True); input()"
    command = ["unshare", "--mount", sys.executable, "-c", script, partition, tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with kill_on_exit(subprocess.Popen(command, **pipes)) as opener:
        assert opener.stdout.readline()
        message = get_rejection_message(client, drive.path)
    assert f"{partition} is open in" in message
    assert f"(process {opener.pid})" in message
    assert not list_writes(drive)


def test_loop_device_on_deleted_node_is_detected(client, drive):
    node = create_duplicate_node(drive)
    with attach_loop_device(node) as device:
        node.unlink()
        assert f"is behind the loop device {device}." in get_rejection_message(client, drive.path)


def test_loop_device_with_busy_backing_file_is_rejected(client, tmp_path):
    image = tmp_path / "image"
    image.write_bytes(bytes(16 * MIB))
    with attach_loop_device(image) as device:
        with attach_loop_device(image) as second_loop:
            assert f"is behind the loop device {second_loop}." in get_rejection_message(
                client, device
            )
        with image.open("r+b"):
            assert f"the file behind {device} is open in" in get_rejection_message(client, device)
    assert not any(image.read_bytes())


@pytest.mark.parametrize(
    ("create_path", "cause"),
    [
        pytest.param(lambda path: None, "No such file", id="missing path"),
        pytest.param(lambda path: path.write_text("mine"), "a regular file", id="a file"),
        pytest.param(os.mkfifo, "not a disk or a directory", id="a pipe"),
        pytest.param(os.mkdir, "without the flag", id="a directory"),
    ],
)
def test_non_disk_target_is_rejected(client, tmp_path, create_path, cause):
    create_path(tmp_path / "target")
    assert cause in get_rejection_message(client, tmp_path / "target")


def test_tiny_partition_is_rejected(client, drive):
    assert "too small" in get_rejection_message(client, add_partition(drive.path, 1, 63, 3))
