"""Loads the seed data in app/data."""

import csv
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

from pydantic import TypeAdapter

from app.evidence.counts import ReportedCount
from app.evidence.published_results import PublishedResult, PublishedResults
from app.evidence.quirk_tables import QuirkEntry, QuirkTableName, QuirkTables
from app.evidence.sourced_facts import FactAttribute, SourcedFact
from app.reports.identity import DriveIdentity

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
REPORTED_PATH = DATA_DIRECTORY / "reported.tsv"
PUBLISHED_RESULTS_PATH = DATA_DIRECTORY / "published_results.tsv"
QUIRK_TABLES_PATH = DATA_DIRECTORY / "lists.tsv"
FACTS_PATH = DATA_DIRECTORY / "facts.tsv"
FACT_COLUMNS = ("model", "attribute", "value", "source", "firmware")
# The other columns of REPORTED_PATH are the fields of DriveIdentity.
DRIVE_COUNT_COLUMN = "units"
# In the order of QuirkEntry's fields.
QUIRK_COLUMNS = (
    "list",
    "vendor_pattern",
    "model_pattern",
    "firmware_pattern",
    "claimed_sector_size",
)


@dataclass(frozen=True, slots=True)
class PublishedTable:
    """A phybs table of write passes that a third party measured and published."""

    name: str  # A stable identifier, such as `WD20EARS-early`.
    model: str | None  # None if the author did not name the drive.
    description: str
    text: str


def _read_rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter="\t")


def load_reported_counts() -> Iterator[ReportedCount]:
    """Yield each identity in the collected smartctl reports, with its number of drives."""
    parse_identity = TypeAdapter(DriveIdentity).validate_python
    for row in _read_rows(REPORTED_PATH):
        drive_count = int(row.pop(DRIVE_COUNT_COLUMN))
        identity = parse_identity({column: cell for column, cell in row.items() if cell})
        yield ReportedCount(identity, "published", drive_count)


def load_sourced_facts() -> Iterator[SourcedFact]:
    for model, attribute, value, source, firmware in map(dict.values, _read_rows(FACTS_PATH)):
        yield SourcedFact(model, cast("FactAttribute", attribute), value, source, firmware)


@cache
def load_quirk_tables() -> QuirkTables:
    rows = map(dict.values, _read_rows(QUIRK_TABLES_PATH))
    return QuirkTables(
        QuirkEntry(cast("QuirkTableName", table_name), vendor, model, firmware, int(sector_bytes))
        for table_name, vendor, model, firmware, sector_bytes in rows
    )


@cache
def load_published_results() -> PublishedResults:
    parse_result = TypeAdapter(PublishedResult).validate_python
    return PublishedResults(
        parse_result({column: cell or None for column, cell in row.items()})
        for row in _read_rows(PUBLISHED_RESULTS_PATH)
    )


def load_published_tables() -> list[PublishedTable]:
    """Return Dag-Erling Smørgrav's tables, which must be shown with `credits.PUBLISHED`."""
    return [
        PublishedTable(
            name=row["table"],
            model=row["model"] or None,
            description=row["description"],
            text=(DATA_DIRECTORY / "published" / f"{row['table']}.txt").read_text(),
        )
        for row in _read_rows(DATA_DIRECTORY / "published.tsv")
    ]


def compute_version() -> str:
    """Return the SHA-256 digest of all seed data files."""
    digest = hashlib.sha256()
    for path in sorted([*DATA_DIRECTORY.glob("*.tsv"), *DATA_DIRECTORY.glob("published/*.txt")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()
