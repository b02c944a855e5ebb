"""Split the rows of a table with aligned columns, such as lsblk's and PowerShell's."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

MAX_ROW_CHARACTERS = 600

# A number and its unit are one token.
_TOKEN = re.compile(r"[0-9][0-9.,]*+\s[KMGTP]?B(?!\S)|\S++")
_WIDE_SEPARATOR = re.compile(r"\s{2,}+|\t")


class Column(NamedTuple):
    name: str
    start: int
    end: int


def parse_columns(header: str, name_pattern: re.Pattern[str] = _TOKEN) -> list[Column]:
    return [Column(match[0], *match.span()) for match in name_pattern.finditer(header)]


def split_row(
    row: str, columns: Sequence[Column], patterns: Mapping[str, str]
) -> dict[str, str] | None:
    """Return the non-empty cells by column name, or None if `row` does not fit the columns.

    A cell must match the entry of `patterns` for its column, if there is one. A paste may have
    lost its alignment, so the row is also split at wide gaps, and then at every space.
    """
    if len(row) > MAX_ROW_CHARACTERS:
        return None
    for cells in _list_splits(row, columns, patterns):
        if cells and all(
            re.fullmatch(patterns[name], text) for name, text in cells.items() if name in patterns
        ):
            return cells
    return None


def _list_splits(
    row: str, columns: Sequence[Column], patterns: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    """Yield the cells of each possible split. A short row costs little, however wide the header."""
    yield _split_by_position(row, columns)
    yield _name_cells(_WIDE_SEPARATOR.split(row), columns)
    tokens = _TOKEN.findall(row)
    if len(tokens) >= len(columns) - 1:
        # Give each column one token, and the rest to the only column of free text.
        text_indexes = [i for i, column in enumerate(columns) if column.name not in patterns]
        if len(text_indexes) == 1:
            start = text_indexes[0]
            stop = len(tokens) - (len(columns) - start - 1)
            text = " ".join(tokens[start:stop])
            yield _name_cells([*tokens[:start], text, *tokens[stop:]], columns)


def _name_cells(values: Sequence[str], columns: Sequence[Column]) -> dict[str, str]:
    if len(values) != len(columns):
        return {}
    return {column.name: text for column, text in zip(columns, values, strict=True) if text}


def _split_by_position(row: str, columns: Sequence[Column]) -> dict[str, str]:
    """Return the cells, or none if one is not aligned with its header."""
    cells: dict[str, str] = {}
    next_index = cell_start = 0
    for token in _TOKEN.finditer(row):
        start, end = token.span()
        if next_index and (next_index == len(columns) or end < columns[next_index].start):
            cells[columns[next_index - 1].name] = row[cell_start:end]
            continue
        index = bisect_left(columns, start, lo=next_index, key=attrgetter("end"))
        while index < len(columns) and not _is_aligned(start, end, columns[index]):
            if columns[index].start >= end:
                return {}
            index += 1
        if index == len(columns):
            return {}
        cells[columns[index].name] = token[0]
        next_index, cell_start = index + 1, start
    return cells


def _is_aligned(start: int, end: int, column: Column) -> bool:
    """Return whether a token is left-aligned, right-aligned or centred, as lsblk's MAJ:MIN is."""
    return start == column.start or end == column.end or column.start < start < end < column.end
