"""Warnings about a drive, which every page, document and command shows before anything else."""

from collections.abc import Iterator
from typing import Annotated, Literal

from app.assessment.answers import Answer, describe
from app.assessment.formatting import format_list
from app.attributes import Facts
from app.released_names import document
from app.reports.identity import is_supported_sector_size

WarningCode = Literal[
    "unsupported_sector_size",
    "host_managed",
    "shingled",
    "probably_shingled",
    "firmware_advisory",
    "bridge_sector_size",
    "misaligned_partition",
    "ashift_too_small",
]


@document
class DriveWarning:
    code: Annotated[WarningCode, describe("A stable identifier. More codes may be added.")]
    message: str


def build_warnings(
    facts: Facts, answer: Answer, firmware: str | None = None
) -> tuple[DriveWarning, ...]:
    """Return the warnings for a drive, most severe first.

    If `firmware`, a normalised version, is None, the advisories of all versions are included.
    """
    return (
        *generate_sector_size_warnings(answer.logical_sector_bytes),
        *_generate_shingling_warnings(facts),
        *_generate_firmware_warnings(facts, firmware),
    )


def generate_sector_size_warnings(logical_bytes: int | None) -> Iterator[DriveWarning]:
    if logical_bytes and not is_supported_sector_size(logical_bytes):
        yield DriveWarning(
            "unsupported_sector_size",
            f"Formatted with {logical_bytes}-byte sectors, as storage arrays use. Linux, FreeBSD "
            "and ZFS cannot use it until it is reformatted.",
        )


def generate_zone_warnings(is_host_managed: bool, is_shingled: bool) -> Iterator[DriveWarning]:
    if is_host_managed:
        yield DriveWarning(
            "host_managed",
            "Host-managed SMR: it accepts only sequential writes within each zone. ZFS, RAID and "
            "ordinary filesystems cannot use it at all.",
        )
    elif is_shingled:
        yield DriveWarning(
            "shingled",
            "Shingled (SMR): sustained writes can slow to a few MB/s, and a resilver or RAID "
            "rebuild can take days or fail. Avoid it for ZFS and RAID.",
        )


def _generate_shingling_warnings(facts: Facts) -> Iterator[DriveWarning]:
    yield from generate_zone_warnings(bool(facts.host_managed), bool(facts.shingled))
    if facts.shingled is None and facts.media_type == "hdd" and facts.trim and not facts.hybrid:
        yield DriveWarning(
            "probably_shingled",
            "Probably shingled (SMR): it is a hard drive that supports TRIM. Check the "
            "manufacturer's data sheet before you use it for ZFS or RAID.",
        )


def _generate_firmware_warnings(facts: Facts, firmware: str | None) -> Iterator[DriveWarning]:
    for advisory in facts.firmware_advisories:
        if not advisory.firmwares:
            yield DriveWarning("firmware_advisory", f"Firmware advisory: {advisory.summary}")
        elif firmware is None or firmware in advisory.firmwares:
            versions = firmware or format_list(advisory.firmwares, max_length=None)
            yield DriveWarning("firmware_advisory", f"Firmware {versions}: {advisory.summary}")
