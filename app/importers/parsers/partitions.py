"""Patterns and rules that the importers for partitioning tools share."""

import re

MAX_PARTITIONS = 128
COLON_PATTERN = r"\s*+[:：]\s*+"
# "Disk /dev/sda: " in any language. Group 1 is the device.
DISK_LABEL_PATTERN = rf"[^/]{{0,24}}(/dev/[^\s:：]{{1,80}}+)[^:：0-9]{{0,12}}{COLON_PATTERN}"

# Boot code, such as freebsd-boot at sector 34, is smaller than this and is rarely written.
_MIN_DATA_BYTES = 2 * 2**20
# An extended partition only contains others, and Microsoft's reserved partition is empty.
_TYPE_WITHOUT_DATA = re.compile(
    r"extended|erweitert|[ée]tendu|extendid|estes[ao]|estendid|\bebr\b|ms-reserved|msftres|bios_grub"
    r"|microsoft\s++r[ée]serv|reserv\w*+\s++\w*+\s*+microsoft",
    re.IGNORECASE,
)


def is_data_partition(size_bytes: float | None, description: str) -> bool:
    """Return whether a partition of this size, with this type and flags, stores files."""
    is_large = size_bytes is None or size_bytes >= _MIN_DATA_BYTES
    return is_large and not _TYPE_WITHOUT_DATA.search(description)
