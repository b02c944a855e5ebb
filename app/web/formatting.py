"""Formatting of numbers, names and codes. Templates use these functions as filters."""

import re
from datetime import datetime
from functools import lru_cache
from urllib.parse import quote

from markupsafe import Markup, escape

from app import verdict as rule
from app.importers import SOURCE_NAMES, ImportedReport
from app.measurements import base
from app.measurements.schema import Outcome
from app.measurements.series import Series
from app.naming import format_capacity_label
from app.reports.report import Drive, Link, Verdict

MISSING = "–"

_LABELS = {
    "hdd": "Hard drive",
    "ssd": "SSD",
    "sata": "SATA",
    "sas": "SAS",
    "nvme": "NVMe",
    "usb": "USB",
    "mmc": "MMC",
    "pcie": "PCIe",
    "other_io": "Other I/O",
    **{source: source for source in SOURCE_NAMES},
    "freebsd": "FreeBSD",
    "freebsd-ata": "FreeBSD, ATA",
    "freebsd-scsi": "FreeBSD, SCSI",
    "openzfs": "OpenZFS",
    "linux": "Linux",
    "identity": "Identity only",
    "unknown": "Not reported",
    "unmeasured": "No conclusive run",
}


def format_label(value: str | bool | None) -> str:
    """Return the display label of a boolean, or of a code such as `no_penalty`."""
    if value is None:
        return MISSING
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return _LABELS.get(value) or value.replace("_", " ").capitalize()


def format_number(value: float | None) -> str:
    return MISSING if value is None else base.format_number(value)


def format_range(low: str, high: str) -> str:
    """Join two formatted values as a range, or return one if they are equal."""
    return low if low == high else f"{low} to {high}"


def format_size(size_bytes: int | None) -> str:
    return MISSING if size_bytes is None else base.format_size(size_bytes)


def format_capacity(capacity_bytes: int | None) -> str:
    return format_capacity_label(capacity_bytes) if capacity_bytes else MISSING


def format_speed(bytes_per_second: float | None) -> str:
    return MISSING if bytes_per_second is None else base.format_rate(bytes_per_second, "B/s")


def format_ratio(ratio: float | None) -> str:
    return MISSING if ratio is None else f"{ratio:,.1f}×"


def format_metric(value: float | None, unit: str) -> str:
    """Format `value`, given the `unit` of its Ranking."""
    if value is None:
        return MISSING
    return format_ratio(value) if unit == "x" else base.format_rate(value, unit)


def format_duration(seconds: int) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def format_rotation(rpm: int | None) -> str:
    if rpm is None:
        return MISSING
    return f"{rpm:,} rpm" if rpm else "Solid state"


def format_link(link: Link) -> str:
    """Return a phrase such as `SATA, 1.5 Gb/s (supports 6 Gb/s)`."""

    def format_line_rate(bits_per_second: int, lane_count: int | None) -> str:
        lanes = f" ×{lane_count}" if lane_count and lane_count > 1 else ""
        return f"{bits_per_second / 1e9:g} Gb/s{lanes}"

    if not link.bits_per_second:
        return format_label(link.type)
    rate = format_line_rate(link.bits_per_second, link.lanes)
    max_rate = format_line_rate(
        link.max_bits_per_second or link.bits_per_second, link.max_lanes or link.lanes
    )
    phrase = f"{format_label(link.type)}, {rate}" if link.type else rate
    return phrase if rate == max_rate else f"{phrase} (supports {max_rate})"


def format_date(timestamp: datetime | None) -> str:
    return MISSING if timestamp is None else timestamp.date().isoformat()


def shorten_run_id(run_id: str) -> str:
    return run_id[:8]


def get_series_sources(series: Series) -> list[str]:
    return sorted({point.source for point in series.points})


def get_series_outcome(series: Series) -> Outcome:
    """Return the outcome of the runs that the medians include, ignoring inconclusive ones."""
    if series.unit_bytes:
        return "penalty"
    return "no_penalty" if any(p.outcome == "no_penalty" for p in series.points) else "inconclusive"


def add_links(credit: str) -> Markup:
    """Turn each URL in `credit` into a link, keeping the text that its licence requires."""
    return Markup(re.sub(r"https://([^\s,)]+)", r'<a href="\g<0>">\1</a>', str(escape(credit))))


def describe_verdict(verdict: Verdict, drive: Drive | ImportedReport | None) -> str:
    """Return the client's message for `verdict`, given the sector sizes that `drive` reported."""
    if drive is None:
        return rule.format_verdict(verdict)
    return rule.format_verdict(
        verdict, drive.logical_sector_bytes or 0, drive.physical_sector_bytes or 0
    )


@lru_cache(maxsize=4096)
def quote_component(text: str) -> str:
    """Percent-encode a path segment or query value, including any slash in a drive's name."""
    return quote(text, safe="")


def build_drive_path(name: str, firmware: str | None = None) -> str:
    path = f"/drives/{quote_component(name)}"
    return f"{path}?firmware={quote_component(firmware)}" if firmware else path
