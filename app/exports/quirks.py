"""Proposed quirk entries as C initializers for the FreeBSD and OpenZFS tables."""

import re
import textwrap
from collections.abc import Iterable

from app.evidence import credits
from app.evidence.quirk_tables import QuirkTableName
from app.queries.proposed_quirks import ProposedQuirk

_TABLE_LOCATIONS = {
    "freebsd-ata": "ada_quirk_table in FreeBSD's sys/cam/ata/ata_da.c",
    "freebsd-scsi": "da_quirk_table in FreeBSD's sys/cam/scsi/scsi_da.c",
    "openzfs": "vdev_disk_database in OpenZFS's cmd/zpool/os/linux/zpool_vdev_os.c",
}
_QUIRK_FLAGS = {"freebsd-ata": "ADA_Q_4K", "freebsd-scsi": "DA_Q_4K"}
# Includes every character that could end a comment, continue a line or start a trigraph.
_UNSAFE_IN_COMMENT = re.compile(r"[^A-Za-z0-9 .,:;()+_-]")


def format_quirk_entries(table_name: QuirkTableName, quirks: Iterable[ProposedQuirk]) -> str:
    """Return the initializers of those `quirks` that are for `table_name`, after a header."""
    header = (
        f"Entries proposed by TrueSector for {_TABLE_LOCATIONS[table_name]}. Each model has "
        "4096-byte sectors, and some of its drives report 512. Data: CC BY 4.0. "
        f"{credits.REPORTS.text}"
    )
    header = textwrap.fill(header, 80, initial_indent=" * ", subsequent_indent=" * ")
    entries = (_format_entry(quirk) for quirk in quirks if quirk.entry.table_name == table_name)
    return f"/*\n{header}\n */\n{''.join(entries)}"


def _format_entry(quirk: ProposedQuirk) -> str:
    entry, comment = quirk.entry, _format_evidence_comment(quirk)
    if entry.table_name == "openzfs":
        inquiry = _quote_c_string(f"{entry.vendor_pattern:8}{entry.model_pattern:16}")
        return f"\t{comment}\n\t{{{inquiry}, {entry.sector_bytes}}},\n"
    patterns = entry.vendor_pattern, entry.model_pattern, entry.firmware_pattern
    return (
        f"\t{{\n\t\t{comment}\n"
        f"\t\t{{ T_DIRECT, SIP_MEDIA_FIXED, {', '.join(map(_quote_c_string, patterns))} }},\n"
        f"\t\t/*quirks*/{_QUIRK_FLAGS[entry.table_name]}\n\t}},\n"
    )


def _format_evidence_comment(quirk: ProposedQuirk) -> str:
    basis = "measured" if quirk.basis == "measured" else "other drives report 4096"
    counts = f"{quirk.misreporting_drive_count} of {quirk.reporting_drive_count} drives report 512"
    return f"/* {_UNSAFE_IN_COMMENT.sub('_', f'{quirk.model}: {basis}; {counts}')} */"


def _quote_c_string(text: str) -> str:
    escaped = (
        chr(byte) if 0x20 <= byte < 0x7F and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(escaped)}"'
