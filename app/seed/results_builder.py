"""Generates the table of published results from a collection of third parties' benchmarks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from app.assessment.rows import DriveRow
from app.evidence.published_results import PublishedResult, is_same_capacity
from app.measurements.base import round_metric
from app.measurements.workloads import describe_workload, find_metric_name
from app.naming import parse_name
from app.naming.brands import find_brand
from app.seed.builder import build_source_url, open_table

# Capacities, and words for the interface or market, which do not distinguish product lines.
_FILLER = re.compile(
    r"\b(\d[\d.]* ?[GT]B?|SSD|HDD|NVME|SATA|PCIE|M\.2|SERIES|DC|D3|SSDNOW|WDC?)\b|[-_,]"
)
_MODEL_NUMBER = re.compile(r"(?=\S*\d)[A-Z][\w-]{6,}", re.IGNORECASE)
# Their sources truncate these names, so each stands for several models.
_TRUNCATED_NAMES = {"Samsung SSD 860", "Samsung SSD 870", "TOSHIBA MG07ACA1"}
# A drive without power-loss protection can only reach these rates by ignoring flushes.
_SUSPECT_SYNC_WRITES = {"Kingston v300 120GB", "Samsung SSD 950 PRO 512GB NVMe"}
# What each author's method adds to the `tool` column.
_CONDITIONS_BY_AUTHOR = {
    "iocost-benchmark contributors": "8 jobs on a 16 GiB file",
    "Sébastien Han and commenters": "instructions turn the write cache off",
    "louwrentius": "raw device",
    "Sören Metje": "1 GiB file",
    "BU-DiSC": "4 GiB files on a nearly full drive",
}


class Target(NamedTuple):
    """The fields of a PublishedResult that say which models it applies to."""

    model: str | None
    brand: str | None = None
    product_line: str | None = None
    capacity_bytes: int | None = None


class NameResolver:
    """Resolves a source's name of a drive by exact matches only."""

    def __init__(self, drives: Iterable[DriveRow]) -> None:
        self._drive_by_key = {parse_name(drive.model).key: drive for drive in drives}
        self._drives_by_line = defaultdict(list)
        for drive in self._drive_by_key.values():
            if drive.brand and drive.product_line:
                self._drives_by_line[drive.brand, _get_words(drive.product_line)].append(drive)

    def resolve_name(self, name: str, capacity_bytes: int | None) -> Target | None:
        """Return the model whose number is in `name`, or the product line that is all of `name`."""

        def has_capacity(drive: DriveRow) -> bool:
            return not capacity_bytes or is_same_capacity(drive.capacity_bytes or 0, capacity_bytes)

        if name in _TRUNCATED_NAMES:
            return None
        if brand_match := find_brand(name.upper().replace("_", " ")):
            brand, start, end = brand_match
            drives = self._drives_by_line.get((brand, _get_words(name[:start] + name[end:])), [])
            if drive := next(filter(has_capacity, drives), None):
                return Target(None, brand, drive.product_line, capacity_bytes)
        for text in (name, *filter(_MODEL_NUMBER.fullmatch, name.split())):
            parsed = parse_name(text)
            drive = self._drive_by_key.get(parsed.key)
            if drive and not parsed.is_generic and has_capacity(drive):
                return Target(drive.model)
        return None


def _get_words(text: str) -> frozenset[str]:
    """Return the words that identify a product line. `860PRO` is two words."""
    return frozenset(re.sub(r"(?<=\d)(?=PRO|EVO|DCT)", " ", _FILLER.sub(" ", text.upper())).split())


def build_published_results(path: Path, drives: Iterable[DriveRow]) -> list[PublishedResult]:
    """Return the results in `path` that apply to `drives`, with repeated runs as their median."""
    groups = defaultdict(list)
    with open_table(path) as rows:
        for result in _convert_rows(rows, NameResolver(drives)):
            groups[replace(result, value=0, url="")].append(result)
    return [
        replace(runs[0], value=round_metric(median(r.value for r in runs)), run_count=len(runs))
        for runs in groups.values()
    ]


def _convert_rows(
    rows: Iterable[dict[str, str]], resolver: NameResolver
) -> Iterator[PublishedResult]:
    for row in rows:
        name, tool = row["drive"], row["tool"]
        pattern, _, operation = row["workload"].partition("_")
        if pattern == "sync":
            operation = "sync_write"
            pattern = next((word for word in ("sequential", "random") if word in tool), "")
        size, depth, year, capacity_bytes = (
            int(row[column]) if row[column] else None
            for column in ("block_bytes", "queue_depth", "year", "capacity_bytes")
        )
        is_throughput = row["workload"].startswith("sequential")
        value = _get_value(row, size, is_throughput)
        # This tool's random writes vary 19-fold between its versions, on the same drive.
        is_unreliable = "iocost" in tool and row["workload"] == "random_write"
        if row["host_limit"] or is_unreliable or value is None:
            continue
        if (target := resolver.resolve_name(name, capacity_bytes)) is None:
            continue
        conditions = [tool, _CONDITIONS_BY_AUTHOR.get(row["author"])]
        metric = find_metric_name((operation, pattern, size, depth))
        if operation == "sync_write" and name in _SUSPECT_SYNC_WRITES:
            conditions.append("far above similar drives, so flushes may have been ignored")
            metric = None
        yield PublishedResult(
            drive=name,
            metric=metric,
            workload=describe_workload(operation, pattern, size, depth),
            value=value,
            unit="B/s" if is_throughput else "IOPS",
            run_count=1,
            conditions=", ".join(filter(None, conditions)),
            author=row["author"],
            year=year,
            url=build_source_url(row["source"]),
            **target._asdict(),
        )


def _get_value(row: dict[str, str], size: int | None, is_throughput: bool) -> float | None:
    """Return bytes per second if `is_throughput`, or else IOPS, from whichever the row states."""
    iops, bytes_per_second = (float(row[name] or 0) for name in ("iops", "bytes_per_second"))
    if is_throughput:
        return bytes_per_second or None
    return iops or (bytes_per_second / size if size else 0) or None
