"""Recognise the model strings of devices that are not physical drives."""

import re
from functools import lru_cache

from app.naming.normalization import normalize_whitespace
from app.naming.system_names import strip_windows_suffix

EXTERNAL_PRODUCT = "an external product"

_PATTERN_BY_TYPE = {
    "an optical drive": (
        r"\b(HD)?DVD|\bCD-? ?(ROM|RW?)\b|\bCDDVD|\bBD-?(RE|RW|ROM)\b|\bBDDVD|\bDRW-\d|^ATAPI "
    ),
    "a virtual disk": (
        r"\bQEMU\b|\bVBOX\b|\bVMWARE|\bVIRTIO|\bVIRTUAL|\bVDISK\b|\bXEN(SRC)?\b|\bBHYVE|\bMSFT\b"
        r"|PERSISTENTDISK|EPHEMERALDISK|^AMAZON E|^NVME CARD(-PD)?$|\bBLOCKVOLUME\b"
        r"|\bI?SCSI (DISK|STORAGE|DEBUG)\b|\bLIO-ORG\b|\bCTLDISK\b|\bLUN\b|^LINUX$|^HARDDISK$"
        r"|^(DGC|3PARDATA|COMPELNT|EQLOGIC|NIMBLE|PURE FLASHARRAY|IBM 2145)\b"
    ),
    "a RAID volume": (
        r"LOGICAL ?(VOLUME|DRIVE|DISK)|\b(HW|MEGA|SERVE)?RAID ?\d*\b|\bPERC\b|\bDELLBOSS\b"
        r"|\bBOSS-[NS]\d|\bMR9\d{3}|\bSMC\d{4}\b|\bARC-1\d{3}|\bASR-?\d{4}|\b9[5-7]\d0S?[EX]?-\d"
        r"|\bASMT ?109|\bVD$|\bSMART ARRAY\b|^HPE? [PEH]\d{3}[A-Z]{0,2}$"
        r"|^INTEL R(S|MS)[23]\w{3,7}$"
    ),
    "a USB bridge or card reader": (
        r"^(JMICRON|ASMT|ASMEDIA|REALTEK|INITIO|SABRENT|TO EXTER|USB ?3\.0)"
        r" (GENERIC|TECH|DISK|RTL9\d{3}\w*( NVME)?|INIC.*|(ASM)?[12]\d{3}\w?|NAL USB 3\.0)$"
        r"|^GENERIC\b.*\b(STORAGE|SD/MMC|EXTERNAL|MASSSTORAGE|READER)|\bCARD ?READER\b"
        r"|^(USB )?MASS STORAGE( DEVICE)?$|\bUSB TO (S?ATA|PCIE|NVME)"
    ),
    EXTERNAL_PRODUCT: (
        r"^((WDC?|SEAGATE|TOSHIBA) )?(MY (PASSPORT|BOOK)|(ELEMENTS|EASYSTORE) [0-9A-F]{4}$"
        r"|EXPANSION|BACKUP\+|BUP |EXTERNAL USB|ONE TOUCH|CANVIO)"
    ),
}
_REGEX_BY_TYPE = {
    device_type: re.compile(pattern) for device_type, pattern in _PATTERN_BY_TYPE.items()
}
_ANY_TYPE = re.compile("|".join(_PATTERN_BY_TYPE.values()))


@lru_cache(maxsize=4096)
def get_non_drive_type(text: str) -> str | None:
    """Return a description such as `a RAID volume`, or None if `text` may name a drive."""
    name = strip_windows_suffix(normalize_whitespace(text.replace("_", " "))).upper()
    if not _ANY_TYPE.search(name):
        return None
    return next(
        device_type for device_type, pattern in _REGEX_BY_TYPE.items() if pattern.search(name)
    )
