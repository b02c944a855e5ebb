"""Detects drives that are probably not the model that they report."""

import re
from collections.abc import Sequence

from app.evidence.counts import (
    TRUSTED_SOURCES,
    EvidenceCount,
    MeasuredCount,
    ReportedCount,
    get_name,
)
from app.evidence.support import count_independent_sources, get_most_common, is_reviewed

# Drives of one model report 7200 or 7242 rpm, for example.
_RPM_TOLERANCE = 0.02
_CAPACITY_TOLERANCE = 0.2
_NO_RPM = -1


def find_outliers(
    reported: Sequence[ReportedCount], measured: Sequence[MeasuredCount]
) -> list[EvidenceCount]:
    """Return the counts of one variant that seem relabelled, or synthesised by a controller."""
    rebranded = set(filter(_has_other_brand_firmware, reported))
    remaining = [count for count in reported if count not in rebranded]
    return [*rebranded, *_find_majority_outliers(remaining, measured)]


def _has_other_brand_firmware(count: ReportedCount) -> bool:
    firmware = count.identity.firmware
    return firmware is not None and get_name(count).firmware_marker not in firmware


def _find_majority_outliers(
    reported: Sequence[ReportedCount], measured: Sequence[MeasuredCount]
) -> list[EvidenceCount]:
    """Return the counts that differ from the majority of `reported`.

    A report is an outlier if it has an unseen firmware version, and another rotation rate or else
    no rate and another sector size. It is also one if it has another firmware format, and differs
    in capacity or in reporting a rate at all. A measurement costs more to produce, so it needs
    both another rate and another firmware format.
    """
    if len(reported) + len(measured) < 2:
        return []
    reviewed = list(filter(is_reviewed, reported))
    peers = reviewed if count_independent_sources(reviewed) > 1 else reported
    majority_rpm = get_most_common(peers, _get_rpm)
    majority = [count for count in peers if _matches_rpm(count, majority_rpm)]
    source_count = count_independent_sources(majority)
    if source_count < 2 or 2 * source_count <= count_independent_sources(peers):
        return []
    capacity_bytes = get_most_common(majority, lambda count: count.identity.capacity_bytes)
    firmwares = {
        count.identity.firmware for count in majority if _matches_capacity(count, capacity_bytes)
    }
    firmware_formats = set(map(_get_firmware_format, firmwares))
    sector_sizes = {None, *(count.identity.physical_sector_bytes for count in majority)}

    def is_outlier(count: EvidenceCount) -> bool:
        has_same_rpm = _matches_rpm(count, majority_rpm)
        if has_same_rpm and _matches_capacity(count, capacity_bytes):
            return False
        firmware, rpm = count.identity.firmware, count.identity.rotation_rpm
        has_other_rpm = not has_same_rpm and rpm is not None and majority_rpm != _NO_RPM
        has_other_format = (
            firmware is not None and _get_firmware_format(firmware) not in firmware_formats
        )
        if isinstance(count, MeasuredCount):
            return has_other_rpm and has_other_format and count.source not in TRUSTED_SOURCES
        has_other_sectors = count.identity.physical_sector_bytes not in sector_sizes
        is_other_hardware = has_other_rpm or (
            rpm is None and not has_same_rpm and has_other_sectors
        )
        return (is_other_hardware and firmware not in firmwares) or has_other_format

    return [*filter(is_outlier, reported), *filter(is_outlier, measured)]


def _get_rpm(count: EvidenceCount) -> int:
    return count.identity.rotation_rpm or _NO_RPM


def _matches_rpm(count: EvidenceCount, rpm: int | None) -> bool:
    return rpm is not None and abs(_get_rpm(count) - rpm) <= _RPM_TOLERANCE * abs(rpm)


def _matches_capacity(count: EvidenceCount, expected_bytes: int | None) -> bool:
    """Return whether the capacity is near `expected_bytes`, or either of them is unknown."""
    capacity_bytes = count.identity.capacity_bytes
    if not capacity_bytes or not expected_bytes:
        return True
    return abs(capacity_bytes - expected_bytes) <= _CAPACITY_TOLERANCE * expected_bytes


def _get_firmware_format(firmware: str | None) -> str:
    """Return the length and punctuation, which a product line keeps: `80.00A80` is `xx.xxxxx`."""
    return re.sub(r"\w", "x", firmware or "")
