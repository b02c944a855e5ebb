"""Device names, which link the output of several tools. They are never stored."""

import re
from collections.abc import Sequence

from app.reports.report import Transport

# Group 1 is an NVMe controller's number, 2 any other drive, and 3 a partition's suffix.
_DEVICE = re.compile(
    r"(?:/dev/)?(?:(?:nvme|nvd|nda|ng)([0-9]{1,3})(?:ns?[0-9]{1,3})?"
    r"|((?:[shv]d|xvd)[a-z]{1,2}|(?:a?da?|mmcblk|mmcsd|vtbd|sg|disk)[0-9]{1,3}))"
    r"([ps]?[0-9]{1,3}[a-h]?)?"
)
_VIRTUAL_DEVICE = re.compile(
    r"(?:/dev/)?(?:(?:loop|z?ram|md|zd|nbd|dm-|vtbd)[0-9]|x?vd[a-z]|mapper/)"
)
_COMMAND = re.compile(
    r"\b(?:smartctl|hdparm|diskinfo|camcontrol|nvme|sg_readcap|sg_format|phybs|fio|flashbench"
    r"|truesector|\w{0,4}SeaChest\w{0,32})\s(.{1,400})|^(/dev/\S{1,32})$"
)
# smartctl's "-d megaraid,7 /dev/sda" names the controller's device, not the drive's.
_CONTROLLER_OPTION = re.compile(r"-d\s*+[\w+]{1,16},[0-9]")
_MAX_COMMAND_DISTANCE = 12


def get_drive_device(name: str) -> str | None:
    """Return one name for a drive and its partitions: "sda" for "/dev/sda1"."""
    match = _DEVICE.fullmatch(name)
    return match and (match[2] or f"nvme{match[1]}")


def is_partition(name: str) -> bool:
    return bool((match := _DEVICE.fullmatch(name)) and match[3])


def get_transport(device_name: str) -> Transport:
    """Return the transport that a device's name implies."""
    if _VIRTUAL_DEVICE.match(device_name):
        return "virtual"
    device = get_drive_device(device_name) or ""
    transports: dict[str, Transport] = {"nvme": "nvme", "ada": "sata", "mmcblk": "mmc"}
    return transports.get(device.rstrip("0123456789"), "unknown")


def find_command_device(lines: Sequence[str], start_index: int, stop_index: int) -> str | None:
    """Return the drive in the last command near the end of `lines[start_index:stop_index]`."""
    for line in reversed(lines[max(start_index, stop_index - _MAX_COMMAND_DISTANCE) : stop_index]):
        if match := _COMMAND.search(line[:500]):
            words = re.split(r"[\s=:]++", match[1] or match[2])
            devices = set(filter(None, map(get_drive_device, words)))
            if devices:
                is_unique = len(devices) == 1 and not _CONTROLLER_OPTION.search(line)
                return devices.pop() if is_unique else None
    return None
