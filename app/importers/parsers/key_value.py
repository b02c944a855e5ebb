"""Split key-value lines into one block for each drive."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from app.errors import InputError
from app.importers.base import Position, Section
from app.importers.parsers.values import INTEGER_PATTERN, parse_integer

_LEADING_INTEGER = re.compile(rf"({INTEGER_PATTERN})(?: *+$|[ \t]++[^0-9 \t])")
_SOLID_STATE = re.compile(r"solid\s++state|non-rotating|0$", re.IGNORECASE)
_RPM = re.compile(rf"({INTEGER_PATTERN})(?:\s*+rpm)?$", re.IGNORECASE)
_NAME_CONTINUATION = re.compile(r"-?[A-Za-z0-9][\w ./+-]{0,39}")
_MIN_RPM = 1025  # ATA and SCSI reserve lower values.
_MAX_KEY_CHARACTERS = 60

type LineSplitter = Callable[[str], tuple[str, str] | None]


class KeyRank(IntEnum):
    """The order of keys in a report. A key with a lower rank than the last starts a new block."""

    BANNER = 0
    HEADING = 1
    VENDOR = 2
    MODEL = 3
    FIELD = 4
    END = 5  # Later FIELD keys are ignored, until a new block starts.


@dataclass(slots=True)
class Block:
    """The keys and values of one drive, from `lines[start_index:stop_index]`."""

    lines: Sequence[str]
    start_index: int
    stop_index: int
    last_rank: KeyRank
    values: dict[str, str] = field(default_factory=dict)
    line_index_by_key: dict[str, int] = field(default_factory=dict)

    def has_any_key(self, *keys: str) -> bool:
        return not self.values.keys().isdisjoint(keys)

    def get_text(self) -> str:
        return "\n".join(self.lines[self.start_index : self.stop_index])

    def to_section(self) -> Section[Block]:
        return Section(Position(self.start_index), self)

    def match_value(self, key: str, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Return None if `key` is absent. Raise InputError if its value does not match."""
        if key not in self.values:
            return None
        if match := pattern.match(self.values[key]):
            return match
        line_number = self.line_index_by_key[key] + 1
        raise InputError(
            "unreadable_value",
            f'Line {line_number}: the value of "{key}" is truncated or malformed.',
        )

    def require_value(self, key: str, pattern: re.Pattern[str]) -> re.Match[str]:
        """Return `match_value(key, pattern)` for a key that is present."""
        if (match := self.match_value(key, pattern)) is None:
            raise KeyError(key)
        return match

    def get_name(self, key: str) -> str | None:
        """Return the value of `key`. Raise InputError if it continues on the next line."""
        if key not in self.values:
            return None
        index = self.line_index_by_key[key]
        next_index = min((i for i in self.line_index_by_key.values() if i > index), default=index)
        lines_between = list(filter(None, self.lines[index + 1 : min(next_index, index + 8)]))
        if lines_between and _NAME_CONTINUATION.fullmatch(lines_between[0]):
            raise InputError(
                "unreadable_value",
                f'Line {index + 1}: the value of "{key}" is wrapped onto the next line.',
            )
        return self.values[key]

    def get_previous_line(self) -> str:
        """Return the non-empty line just before the block, such as a command or a device name."""
        previous_lines = self.lines[max(self.start_index - 2, 0) : self.start_index]
        return next(filter(None, reversed(previous_lines)), "")

    def get_integer(self, key: str, pattern: re.Pattern[str] = _LEADING_INTEGER) -> int | None:
        """Return the integer in group 1 of `match_value(key, pattern)`, or None."""
        match = self.match_value(key, pattern)
        return parse_integer(match[1]) if match else None

    def get_rotation_rpm(self, key: str) -> int | None:
        """Return the rate, 0 for solid state, or None: tools spell "unknown" in many ways."""
        value = self.values.get(key, "")
        if _SOLID_STATE.match(value):
            return 0
        match = _RPM.match(value)
        rpm = parse_integer(match[1]) if match else 0
        return rpm if rpm >= _MIN_RPM else None


def split_at_colon(line: str) -> tuple[str, str] | None:
    """Split "Some Key: value". The key is returned in lower case, with single spaces."""
    key, colon, value = line.partition(":")
    if not colon or len(key) > _MAX_KEY_CHARACTERS:
        return None
    return " ".join(key.lower().split()), value.strip()


def find_blocks(
    lines: Sequence[str], split_line: LineSplitter, key_ranks: Mapping[str, KeyRank]
) -> Iterator[Block]:
    """Yield a block for each drive. Keys that are not in `key_ranks` are ignored.

    A repeated key also starts a new block. No key is required, since users filter with grep.
    """
    block = None
    for line_index, line in enumerate(lines):
        pair = split_line(line) if line else None
        if pair is None or (rank := key_ranks.get(pair[0])) is None:
            continue
        key, value = pair
        if block and block.last_rank is KeyRank.END and rank > KeyRank.MODEL:
            continue
        if block is None or key in block.values or rank < block.last_rank:
            if block:
                block.stop_index = line_index
                yield block
            block = Block(lines, line_index, len(lines), rank)
        block.last_rank = rank
        block.values[key] = value
        block.line_index_by_key[key] = line_index
    if block:
        yield block
