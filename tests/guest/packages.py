"""The distribution's kernel and storage tools, unpacked in the user's cache directory. Installing
them would rebuild the host's initramfs, and could start services that scan its disks."""

import fcntl
import functools
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

CACHE_DIRECTORY = (
    Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "truesector-tests"
)
KERNEL_PACKAGES = ["linux-image-amd64", "linux-image-generic"]  # Debian's, Ubuntu's
TOOL_PACKAGES = [
    *("btrfs-progs", "busybox-static", "cryptsetup-bin", "dmsetup", "kmod", "lvm2", "mdadm"),
    *("bcache-tools", "sg3-utils", "xfsprogs", "zfs-fuse"),
]


def get_command_output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def download_packages(directory):
    """Download into `directory`, with private package lists: updating the host's needs root."""
    (directory / "lists/partial").mkdir(parents=True)
    settings = [
        f"Dir::State::Lists={directory}/lists",
        f"Dir::Cache={directory}",
        "Acquire::Retries=3",
    ]

    def run_apt(program, *arguments):
        options = [f"--option={setting}" for setting in settings]
        return get_command_output(
            program, *options, *arguments, cwd=directory, env=os.environ | {"LC_ALL": "C"}
        )

    run_apt("apt-get", "update")
    dependencies = run_apt("apt-cache", "depends", "--recurse", "--important", *KERNEL_PACKAGES)
    kernel_packages = re.findall(
        r"^linux-(?:image|modules|modules-extra)-\d\S*", dependencies, re.MULTILINE
    )
    simulation = run_apt(
        "apt-get", "install", "--simulate", "--no-install-recommends", *TOOL_PACKAGES
    )
    missing_packages = re.findall(r"^Inst (\S+)", simulation, re.MULTILINE)
    signed_packages = [name for name in kernel_packages if "unsigned" not in name]
    run_apt("apt-get", "download", *{*signed_packages, *TOOL_PACKAGES, *missing_packages})
    return directory.glob("*.deb")


@functools.cache
def get_package_root():
    """Return the directory of the unpacked packages, downloading them on first use."""
    root = CACHE_DIRECTORY / f"{zlib.crc32(' '.join(TOOL_PACKAGES).encode()):08x}"
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    with (CACHE_DIRECTORY / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            with tempfile.TemporaryDirectory(dir=CACHE_DIRECTORY) as work_directory:
                staging_root = Path(work_directory) / "root"
                for package in download_packages(Path(work_directory)):
                    get_command_output("dpkg-deb", "--extract", package, staging_root)
                if not (staging_root / "lib/modules").exists():
                    (staging_root / "lib").mkdir(exist_ok=True)
                    (staging_root / "lib/modules").symlink_to("../usr/lib/modules")
                run_kmod(
                    staging_root,
                    "depmod",
                    "--basedir",
                    staging_root,
                    get_kernel_version(staging_root),
                )
                staging_root.rename(root)
    return root


def get_kernel_version(root):
    return next((root / "lib/modules").iterdir()).name


def find_program(root, name):
    """Return the path of the program `name` under `root`, or else on the host."""
    directories = [
        f"{prefix}/{path}"
        for prefix in (root, "")
        for path in ("usr/sbin", "usr/bin", "sbin", "bin")
    ]
    return shutil.which(name, path=":".join(directories))


def get_library_environment(root):
    """Return an environment in which programs find the libraries under `root`."""
    directories = [f"{root}/{lib}/x86_64-linux-gnu" for lib in ("lib", "usr/lib")]
    return {"LD_LIBRARY_PATH": ":".join(directories)}


def run_kmod(root, *command):
    """Run kmod as `command[0]`, which selects depmod or modprobe."""
    return get_command_output(
        *command, executable=find_program(root, "kmod"), env=get_library_environment(root)
    )
