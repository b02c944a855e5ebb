"""The list of importers. Dispatch and the lists of supported formats derive from it."""

from typing import Any

from app.importers import model_names
from app.importers.base import Importer
from app.importers.formats import (
    camcontrol,
    crystaldiskinfo,
    diskinfo,
    diskinfo_timing,
    diskmark,
    diskutil,
    envelope,
    fdisk,
    fio,
    fio_text,
    flashbench,
    fsutil,
    gpart,
    hdparm,
    hdparm_timing,
    kernel_log,
    lsblk,
    nvme_identify,
    nvme_list,
    parted,
    phybs,
    powershell,
    seachest,
    sg_readcap,
    smartctl_json,
    smartctl_text,
    zdb,
    zpool_status,
)

# If two importers find a section at the same position, the earlier one parses it.
IMPORTERS: tuple[Importer[Any], ...] = (
    smartctl_text,
    smartctl_json,
    seachest,
    zpool_status,
    zdb,
    kernel_log,
    hdparm,
    lsblk,
    fdisk,
    parted,
    nvme_list,
    nvme_identify,
    sg_readcap,
    diskinfo,
    camcontrol,
    gpart,
    powershell,
    fsutil,
    crystaldiskinfo,
    diskutil,
    phybs,
    fio,
    fio_text,
    diskmark,
    hdparm_timing,
    diskinfo_timing,
    flashbench,
    envelope,
)

FORMATS = (*(importer.FORMAT for importer in IMPORTERS), model_names.FORMAT)

# The valid values of `ImportedReport.source`.
SOURCE_NAMES = tuple(dict.fromkeys(entry.source for entry in FORMATS if entry != envelope.FORMAT))
