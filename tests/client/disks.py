"""Partitions, filesystems and processes on block devices that a test has created."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

from tests.guest import packages

MIB = 1 << 20


def run_command(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout.strip()


def add_partition(device, number, start_sector, size_mib):
    """Add a partition by ioctl, because the kernel may lack partition table parsers."""
    run_command("addpart", device, number, start_sector, size_mib * MIB // 512)
    return f"{device}p{number}"


@contextlib.contextmanager
def mount_temporarily(*arguments):
    """Run `mount` with `arguments` on a temporary directory, and yield that directory."""
    with tempfile.TemporaryDirectory() as mount_point:
        run_command("mount", *arguments, mount_point)
        try:
            yield Path(mount_point)
        finally:
            run_command("umount", mount_point)


def make_filesystem(device, filesystem="ext4", *options):
    name = f"mkfs.{filesystem}"
    if filesystem in ("xfs", "btrfs"):
        root = packages.get_package_root()
        run_command(
            packages.find_program(root, name),
            "-q",
            *options,
            device,
            env=packages.get_library_environment(root),
        )
    else:
        # By default, ext4 initializes its inode tables in the background, during the test.
        run_command(
            name, "-qF", "-E", "lazy_itable_init=0", "-N", "1024", "-b", "4096", *options, device
        )


def mount_new_filesystem(device, filesystem="ext4", options="defaults", mkfs_options=()):
    make_filesystem(device, filesystem, *mkfs_options)
    return mount_temporarily("-o", options, device)


@contextlib.contextmanager
def attach_loop_device(path, *options):
    device = run_command("losetup", "--find", "--show", *options, path)
    try:
        yield device
    finally:
        run_command("losetup", "--detach", device)


@contextlib.contextmanager
def kill_on_exit(process):
    with process:
        try:
            yield process
        finally:
            process.kill()


def read_written_sector_count(device):
    return int(Path(f"/sys/class/block/{Path(device).name}/stat").read_text().split()[6])


def normalize_whitespace(text):
    """Undo line wrapping in `text`."""
    return " ".join(text.split())
