"""Generates the seed tables from collected smartctl reports and the kernels' quirk tables."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from statistics import median_high
from urllib.parse import quote

from app.errors import InputError
from app.importers import ImportedReport, parse_file
from app.importers.archives import walk_path
from app.reports.identity import DriveIdentity
from app.seed import DRIVE_COUNT_COLUMN, QUIRK_COLUMNS, QUIRK_TABLES_PATH, REPORTED_PATH

# The collections that `credits.REPORTS` covers. Other directories hold parser test samples.
COLLECTIONS = ("bsdhw-SMART", "linuxhw-EnterpriseDrive")
_MERGED_ESTIMATE_RATIO = 0.1
_REPOSITORY_FILE = re.compile(r"([\w.-]+/[\w.-]+)@(\w+):(.+)")


class SeedInputError(Exception):
    """An input of the seed data is unreadable or incomplete."""


def count_drives_by_identity(reports_path: Path) -> Counter[DriveIdentity]:
    """Count the physical drives in an archive or directory. Duplicate reports count once."""
    identities = {}
    for entry in walk_path(reports_path):
        if isinstance(entry.content, InputError):
            raise SeedInputError(f"{entry.path}: {entry.content}")
        path = PurePosixPath(entry.path)
        if not isinstance(entry.content, bytes) or set(COLLECTIONS).isdisjoint(path.parts):
            continue
        with suppress(InputError):
            for item in parse_file(entry.content, file_name=path.name):
                if isinstance(item, ImportedReport) and (identity := item.get_identity()):
                    # Cheap drives of different brands share serial numbers, so the key has both.
                    identities[item.unit_id, identity.name] = identity
    if not identities:
        raise SeedInputError(f"{reports_path} contains no report in {' or '.join(COLLECTIONS)}.")
    return Counter(_merge_self_test_estimates(identities.values()))


def _merge_self_test_estimates(identities: Iterable[DriveIdentity]) -> Iterator[DriveIdentity]:
    """Replace each estimate that is near the median of otherwise equal drives with that median.

    Drives are calibrated individually, so exact estimates would give most drives their own row.
    """
    estimates = defaultdict(list)
    for identity in identities:
        minutes = identity.extended_self_test_minutes if identity.rotation_rpm != 0 else None
        estimates[identity._replace(extended_self_test_minutes=None)].append(minutes)
    for identity, all_minutes in estimates.items():
        median = median_high([*filter(None, all_minutes)] or [0])
        for minutes in all_minutes:
            is_near = minutes and abs(minutes - median) <= _MERGED_ESTIMATE_RATIO * median
            yield identity._replace(extended_self_test_minutes=median if is_near else minutes)


@contextmanager
def open_table(path: Path) -> Iterator[Iterator[dict[str, str]]]:
    """Provide the rows of a tab-separated file. A missing file or column is a SeedInputError."""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            yield csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    except OSError as error:
        raise SeedInputError(f"Cannot read {path}: {error.strerror}.") from None
    except KeyError as error:
        raise SeedInputError(f"{path} has no column {error}.") from None


def read_columns(path: Path, columns: Sequence[str]) -> list[list[str]]:
    with open_table(path) as rows:
        return [[row[column] for column in columns] for row in rows]


def build_source_url(source: str) -> str:
    """Convert `OWNER/REPOSITORY@COMMIT:PATH` to its GitHub URL. Return other text unchanged."""
    if match := _REPOSITORY_FILE.fullmatch(source):
        return f"https://github.com/{match[1]}/blob/{match[2]}/{quote(match[3])}"
    return source


def write_seed_tables(
    output_directory: Path, drive_counts: Counter[DriveIdentity], quirk_rows: list[list[str]]
) -> None:
    """Write both tables. The same input always gives the same bytes."""
    rows = sorted(
        [*map(_format_cell, identity), str(count)] for identity, count in drive_counts.items()
    )
    output_directory.mkdir(parents=True, exist_ok=True)
    header = (*DriveIdentity._fields, DRIVE_COUNT_COLUMN)
    write_table(output_directory / REPORTED_PATH.name, [header, *rows])
    write_table(output_directory / QUIRK_TABLES_PATH.name, [QUIRK_COLUMNS, *quirk_rows])


def _format_cell(value: object) -> str:
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def write_table(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
