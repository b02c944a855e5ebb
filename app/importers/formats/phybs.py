"""phybs's table: count size offset step msec tps kBps. Run ids hash the notes: keep their text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from app.errors import InputError
from app.importers.base import Format, InputText, ParsedReport, Position, Section
from app.importers.imported_report import ImportedReport
from app.importers.parsers.devices import get_drive_device
from app.importers.parsers.table import Row, find_words, parse_cells, parse_header
from app.measurements.matrix import MAX_PASSES, Pass
from app.measurements.schema import SECTOR_BYTES, Operation
from app.strict_json import validate_document

FORMAT = Format("phybs", "a phybs table", anchor=r"count\s++size\s++offset", category="Timings")
MAX_ROWS = 20_000

_COLUMNS = ("count", "size", "offset", "step", "msec", "tps", "kbps")
_MIN_ROW_CHARACTERS = 20
_MAX_ROW_CHARACTERS = 200
_NUMERIC_PREFIX = re.compile(r'"?[0-9][0-9 \t,.;|\'"_]*+')
_LONG_NUMERIC_ROW = re.compile(rf'\n"?[0-9][0-9 \t,.;|\'"_]{{{_MIN_ROW_CHARACTERS - 2}}}')
_NUMERIC_CELL = re.compile(r'(?<![^ \t,;|"])[0-9][0-9.\']*+(?![^ \t,;|"])')
_COMMAND = re.compile(r"(?:phybs|truesector run)((?:\s++[^\s|>;]++){1,12})")
# The TrueSector client appends these to the header.
_FLAG_BY_HEADER_SUFFIX = {"(reads)": "r", "(synchronous)": "s"}
# Not an option: it marks a phybs command without -w. Only the first versions then wrote.
_NO_WRITE_FLAG = "?"
_RATE_TOLERANCE = 0.03

_CACHED_NOTE = (
    "Without -w phybs only reads, and with -r it caches each block before it writes it. Equal"
    " timings then prove nothing: run phybs -w."
)
_OVERFLOW_NOTE = (
    "The tps column has overflowed, as it does in early versions of phybs."
    " It was recomputed from count and msec."
)


@dataclass(slots=True)
class _Table:
    start_index: int
    columns: tuple[str, ...] = _COLUMNS
    flags: str = ""  # phybs's one-letter options, from the command line or the header.
    rows: list[Row] = field(default_factory=list)
    default_operation: Operation = "write"

    def is_restarted_by(self, cells: list[int]) -> bool:
        """Return whether `cells` repeats the first pass, as a second headerless table does."""
        return len(self.rows) > 1 and self.rows[0].cells[:4] == cells[:4] != self.rows[-1].cells[:4]


def find_sections(input_text: InputText) -> Iterator[Section[_Table]]:
    # A table has a header or a long numeric row. This test is faster than a pass over the lines.
    if "msec" not in input_text.text.lower() and not _LONG_NUMERIC_ROW.search(
        f"\n{input_text.text}"
    ):
        return
    for table in _find_tables(input_text.lines):
        table.default_operation = input_text.default_operation
        yield Section(Position(table.start_index), table)


def _find_tables(lines: Sequence[str]) -> Iterator[_Table]:
    table = None
    is_in_table, flags = False, ""
    row_count = 0
    for line_index, line in enumerate(lines):
        if not line or len(line) > _MAX_ROW_CHARACTERS:
            continue
        numeric_prefix = _NUMERIC_PREFIX.match(line)
        if not numeric_prefix and is_in_table and table and _is_missing_first_cell(line):
            table.rows.append(Row(line_index, []))
        if not numeric_prefix:
            if "phybs" in line or "truesector" in line:
                flags = _parse_command_flags(line)
            if "msec" in line.lower() and (columns := parse_header(line, _COLUMNS, _COLUMNS[:5])):
                if table:
                    yield table
                header_flags = "".join(
                    flag for suffix, flag in _FLAG_BY_HEADER_SUFFIX.items() if suffix in line
                )
                table = _Table(line_index, columns, header_flags or flags)
                is_in_table = True
            elif is_in_table and find_words(line):
                is_in_table = False
            continue
        if not is_in_table and len(numeric_prefix[0]) < _MIN_ROW_CHARACTERS:
            continue
        row_count += 1
        if row_count > MAX_ROWS:
            raise InputError(
                "too_large", f"There are more than the limit of {MAX_ROWS:,} table rows."
            )
        cells = parse_cells(numeric_prefix[0], len(table.columns if table else _COLUMNS))
        # In a table, keep a malformed numeric line as a row, so that the table is rejected.
        is_row = is_in_table and max(len(cells), len(_NUMERIC_CELL.findall(line))) >= 4
        if not (is_row or _is_plausible_pass(cells)):
            continue
        if table is None:
            table = _Table(line_index, flags=flags)
        elif table.is_restarted_by(cells):
            yield table
            table = _Table(line_index, table.columns, flags)
        table.rows.append(Row(line_index, cells))
        is_in_table = True
        if len(table.rows) > MAX_PASSES:
            raise InputError("too_large", f"A table has more than the limit of {MAX_PASSES} rows.")
    if table:
        yield table


def _is_missing_first_cell(line: str) -> bool:
    """Return whether a line that starts with text is a malformed row rather than a comment."""
    return len(_NUMERIC_CELL.findall(line)) >= 5 and len(find_words(line)) <= 2


def _parse_command_flags(line: str) -> str:
    command = _COMMAND.search(line)
    words = command[1].split() if command else []
    flags = "".join(word for word in words if word[0] == "-" and word[1:2] != "-")
    is_phybs_command = bool(command) and "phybs" in line and any(map(get_drive_device, words))
    return flags + _NO_WRITE_FLAG if is_phybs_command and "w" not in flags else flags


def _is_plausible_pass(cells: list[int]) -> bool:
    """Return whether `cells`, found without a header, has the shape of a phybs row."""
    if len(cells) != len(_COLUMNS):
        return False
    size, offset, step = cells[1:4]
    return 0 < size <= step and not any(value % SECTOR_BYTES for value in (size, offset, step))


def parse_section(table: _Table) -> ParsedReport:
    operation = table.default_operation
    notes = []
    rows = table.rows
    # phybs prints four columns before a pass and the rest after it.
    if rows and len(rows[-1].cells) == 4:
        *rows, unfinished_row = rows
        notes.append(
            f"Line {unfinished_row.line_index + 1} was left out: that pass did not finish."
        )
    if not rows:
        raise InputError(
            "incomplete_report", f"The table at line {table.start_index + 1} has no finished pass."
        )
    if "r" in table.flags and "w" not in table.flags and operation == "write":
        operation = "read"
        notes.append("The table's heading, or the command above it, says that it timed reads.")
    may_be_cached = operation == "write" and not {"r", _NO_WRITE_FLAG}.isdisjoint(table.flags)
    if may_be_cached:
        notes.append(_CACHED_NOTE)
    passes = []
    for row in rows:
        timed_pass, note = _parse_row(row, table.columns, operation)
        passes.append(timed_pass)
        if note and note not in notes:
            notes.append(note)
    return ParsedReport(
        ImportedReport(
            source="phybs",
            passes=tuple(passes),
            synchronous="s" in table.flags,
            notes=tuple(notes),
            caveats=("cached_ground",) if may_be_cached else (),
        )
    )


def _parse_row(row: Row, columns: tuple[str, ...], operation: Operation) -> tuple[Pass, str | None]:
    subject = f"Line {row.line_index + 1}"
    cells = row.get_values(columns)
    count, msec = cells["count"], cells["msec"]
    if not msec:
        raise InputError("impossible_value", f"{subject} took 0 msec, which is too short to time.")
    fields = {**cells, "operation": operation, "elapsed_ns": msec * 10**6}
    timed_pass = validate_document(Pass, fields, "impossible_value", subject)

    tps, kbps = cells.get("tps"), cells.get("kbps")
    if tps is None or _is_rate_consistent(tps, count, msec):
        return timed_pass, None
    is_kbps_consistent = kbps is not None and _is_rate_consistent(
        kbps, count * timed_pass.size / 1024, msec
    )
    # Early versions computed count * 1000000 in 32 bits. On 32-bit systems, kBps became 0.
    if _is_rate_consistent(tps, count * 10**6 % 2**32 / 10**6, msec) and (
        is_kbps_consistent or not kbps
    ):
        return timed_pass, _OVERFLOW_NOTE
    if is_kbps_consistent:
        return timed_pass, "The tps column does not follow from count and msec, and was recomputed."
    raise InputError(
        "impossible_value",
        f"{subject} is inconsistent: neither tps nor kBps matches its count, size and msec.",
    )


def _is_rate_consistent(rate: int, amount: float, msec: int) -> bool:
    """Return whether `rate` is `amount` per second, allowing for rounding of it and `msec`."""
    min_rate = amount * 1000 / (msec + 1) * (1 - _RATE_TOLERANCE) - 1
    return min_rate <= rate <= amount * 1000 / (msec - 0.5) * (1 + _RATE_TOLERANCE) + 1
