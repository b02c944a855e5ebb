"""The guest's initramfs: the client, storage tools and the kernel's drivers."""

import re
import shutil
import subprocess
from pathlib import Path

from tests.guest import packages

PROGRAMS = [
    *("busybox", "cryptsetup", "dmsetup", "kmod", "lvm", "mdadm", "zfs-fuse", "zpool"),
    *("losetup", "mkfs.btrfs", "mkfs.ext4", "setpriv", "sfdisk"),
    *("make-bcache", "mkfs.xfs", "sg_format", "sg_start"),
]
DRIVERS = [
    *("ahci", "sd_mod", "sg", "virtio_pci", "virtio_scsi", "virtio_blk", "nvme", "xhci_pci"),
    *("usb_storage", "uas", "sdhci_pci", "mmc_block", "crc32c_generic", "loop", "ext4"),
]
# Loaded by the tests that need them, or by the kernel.
OTHER_MODULES = [
    *("scsi_debug", "raid1", "dm_mod", "dm_crypt", "dm_snapshot", "dm_thin_pool", "xts", "ecb"),
    *("btrfs", "fuse", "nvmet", "target_core_file", "bcache", "raid0", "xfs"),
]


def copy_file(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, destination)


def add_program(program, root, tree):
    copy_file(program, tree / "bin" / Path(program).name)
    # ldd fails on a static program, which has no libraries to copy.
    listing = subprocess.run(
        ["ldd", program], capture_output=True, text=True, env=packages.get_library_environment(root)
    ).stdout
    assert "not found" not in listing, listing
    for library in map(Path, re.findall(r"(/.+) \(0x", listing)):
        copy_file(library, tree / "lib" / library.name)


def add_modules(root, tree):
    version = packages.get_kernel_version(root)
    modprobe_command = [
        "modprobe",
        "--dirname",
        root,
        "--set-version",
        version,
        "--config",
        "/dev/null",
    ]
    listing = packages.run_kmod(
        root, *modprobe_command, "--show-depends", "--all", *DRIVERS, *OTHER_MODULES
    )
    files = set(map(Path, re.findall(r"^insmod (.+?) ?$", listing, re.MULTILINE)))
    files.update((root / "lib/modules" / version).glob("modules.builtin*"))
    for file in files:
        # The emulated processor lacks the instructions that the x86 variants need.
        if "/arch/x86/" not in str(file):
            copy_file(file, tree / file.relative_to(root))
    packages.run_kmod(root, "depmod", "--basedir", tree, version)


def build_initramfs(directory, client_binary):
    """Return the paths of the kernel and of an initramfs that holds the client."""
    root = packages.get_package_root()
    tree = directory / "tree"
    for program in [client_binary, *(packages.find_program(root, name) for name in PROGRAMS)]:
        add_program(program, root, tree)
    # glibc loads this library with dlopen() when a thread exits, so ldd does not list it.
    copy_file("/usr/lib/x86_64-linux-gnu/libgcc_s.so.1", tree / "lib/libgcc_s.so.1")
    (tree / "lib64").symlink_to("lib")
    (tree / "bin/modprobe").symlink_to("kmod")
    add_modules(root, tree)
    (tree / "drivers").write_text(" ".join(DRIVERS))
    copy_file(Path(__file__).with_name("init"), tree / "init")

    names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
    initramfs = directory / "initramfs"
    cpio_command = ["cpio", "--create", "--format=newc", "--owner=0:0", "--file", initramfs]
    packages.get_command_output(*cpio_command, input=names, cwd=tree)
    shutil.rmtree(tree)
    return root / "boot" / f"vmlinuz-{packages.get_kernel_version(root)}", initramfs
