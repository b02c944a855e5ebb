"""Parse the header and rows of a table of integers, with any separators."""

import csv
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from app.errors import InputError
from app.importers.parsers.values import parse_integer

_WORD = re.compile(r"[a-z]++")
_WIDE_SEPARATOR = re.compile(r"[ ]*+[\t;|][ \t]*+|[ ]{2,}+")
_CELL = re.compile(r"([0-9]{1,3}(?:[,.'_ ][0-9]{2,3})*[,.'_ ][0-9]{3}|[0-9]{1,18})(?:[.,]00?)?")


class Row(NamedTuple):
    line_index: int
    cells: list[int]  # Empty if the line is malformed.

    def get_values(self, columns: Sequence[str]) -> dict[str, int]:
        """Return the cells by column name. Raise InputError unless there is one for each."""
        if len(self.cells) != len(columns):
            raise InputError(
                "unreadable_value",
                f"Line {self.line_index + 1} is not a row of {len(columns)} whole numbers:"
                f" {' '.join(columns)}.",
            )
        return dict(zip(columns, self.cells, strict=True))


def find_words(line: str) -> list[str]:
    """Return the runs of letters in `line`, in lower case."""
    return _WORD.findall(line.lower())


def parse_header(
    line: str, known_columns: Collection[str], required_columns: Collection[str]
) -> tuple[str, ...] | None:
    """Return the known columns in `line`, or None if one is repeated or required but missing."""
    columns = tuple(word for word in find_words(line) if word in known_columns)
    is_header = len(set(columns)) == len(columns) and set(columns).issuperset(required_columns)
    return columns if is_header else None


def parse_cells(text: str, column_count: int) -> list[int]:
    """Return the integers in `text`, or an empty list if it is malformed.

    A space or comma may separate either cells or digit groups, so this picks the split whose
    length is closest to `column_count`.
    """
    text = text.strip(" \t,;|")
    candidates = []
    for cells in (text.split(), _WIDE_SEPARATOR.split(text), next(csv.reader([text]))):
        matches = [_CELL.fullmatch(cell.strip(' "')) for cell in cells]
        if all(matches):
            candidates.append([parse_integer(match[1]) for match in matches if match])
    return min(candidates, key=lambda cells: abs(len(cells) - column_count), default=[])
