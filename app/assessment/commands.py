"""The commands that apply an answer. They contain placeholders, and never a drive's own text."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from app.assessment.answers import Answer
from app.assessment.warnings import WarningCode
from app.attributes import Facts
from app.reports.identity import ADVANCED_FORMAT_BYTES

_ERASES_DRIVE = "Erases everything on the drive."
_ERASES_PARTITION = "Erases everything on the partition."
# Unlike /dev/sdX, a name in /dev/disk/by-id denotes the same drive after a reboot.
_DEVICE_ID_BY_INTERFACE = {
    "nvme": "nvme-MODEL_SERIAL",
    "sas": "wwn-WWN",
    "usb": "usb-MODEL_SERIAL",
    "mmc": "mmc-MODEL_SERIAL",
}
_FREEBSD_DEVICE_BY_INTERFACE = {"nvme": "ndaX", "sas": "daX", "usb": "daX", "mmc": "mmcsdX"}
# The tool, purpose and options of each command that takes a partition. A Linux page has 4096 bytes,
# which is also the largest sector that cryptsetup accepts.
_PARTITION_COMMANDS = (
    (
        "cryptsetup",
        "Encrypt the partition in 4096-byte sectors",
        "luksFormat --type luks2 --sector-size 4096",
    ),
    ("pvcreate", "Make the partition an aligned LVM volume", "--dataalignment 1m"),
    ("mkfs.ext4", "Create an ext4 filesystem with 4096-byte blocks", "-b 4096"),
    ("mkfs.xfs", "Create an XFS filesystem with 4096-byte sectors", "-s size=4096"),
)


@dataclass(frozen=True, slots=True)
class AdviceCommand:
    tool: str
    purpose: str
    command: str
    warning: str | None  # Set for every command that erases data.


def build_commands(
    facts: Facts, answer: Answer, warning_codes: Collection[WarningCode]
) -> Iterator[AdviceCommand]:
    """Yield the commands that suit the drive, omitting those that would fail or do harm."""
    device = f"/dev/disk/by-id/{_DEVICE_ID_BY_INTERFACE.get(facts.interface, 'ata-MODEL_SERIAL')}"
    logical_bytes = answer.logical_sector_bytes or 0
    if "unsupported_sector_size" in warning_codes:
        if facts.interface == "sas":
            size_bytes = get_reformat_size(logical_bytes)
            purpose = f"Reformat with {size_bytes}-byte sectors, which can take hours"
            command = f"sg_format --format --size={size_bytes} {device}"
            yield AdviceCommand("sg_format", purpose, command, _ERASES_DRIVE)
        return
    if "host_managed" in warning_codes:
        return

    suits_zfs = "shingled" not in warning_codes
    if suits_zfs:
        command = f"zpool create -o ashift={answer.recommended_ashift} POOL {device}"
        yield AdviceCommand("zpool", "Create a ZFS pool", command, _ERASES_DRIVE)
    command = f"parted --align optimal {device} mklabel gpt mkpart data 1MiB 100%"
    yield AdviceCommand("parted", "Create one aligned partition on Linux", command, _ERASES_DRIVE)
    disk = _FREEBSD_DEVICE_BY_INTERFACE.get(facts.interface, "adaX")
    partition_type = "freebsd-zfs" if suits_zfs else "freebsd-ufs"
    command = f"gpart create -s gpt {disk} && gpart add -t {partition_type} -a 1m {disk}"
    yield AdviceCommand("gpart", "Create one aligned partition on FreeBSD", command, _ERASES_DRIVE)
    for tool, purpose, options in _PARTITION_COMMANDS:
        yield AdviceCommand(tool, purpose, f"{tool} {options} {device}-part1", _ERASES_PARTITION)
    if logical_bytes == 512 and _rates_4k_format_faster(facts):
        purpose = "Before any of the above, switch to 4096-byte sectors, which it rates as faster"
        command = f"nvme format --block-size=4096 {device}"
        yield AdviceCommand("nvme", purpose, command, _ERASES_DRIVE)


def get_reformat_size(logical_bytes: int) -> int:
    """Return the supported sector size in bytes that replaces an unsupported `logical_bytes`."""
    return ADVANCED_FORMAT_BYTES if logical_bytes > ADVANCED_FORMAT_BYTES else 512


def _rates_4k_format_faster(facts: Facts) -> bool:
    """Compare the formats without metadata. A lower `relative_performance` is faster."""
    # nvme-cli selects the first format of the requested size.
    rating_by_size = {
        entry.data_bytes: entry.relative_performance
        for entry in reversed(facts.lba_formats)
        if not entry.metadata_bytes
    }
    large_rating, small_rating = rating_by_size.get(ADVANCED_FORMAT_BYTES), rating_by_size.get(512)
    return large_rating is not None and small_rating is not None and large_rating < small_rating
