"""The interface between the dispatcher and the format modules."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, Protocol

from app.importers.imported_report import ImportedReport
from app.measurements.schema import Operation
from app.reports.envelope import SignedRun, SignedWithdrawal

MAX_SECTIONS = 1000

_CACHED_LINE_COUNT = 2048
_MAX_CACHED_CHARACTERS = 200
_NONZERO_DIGIT = re.compile(r"[1-9]")


def cache_short_lines[T](function: Callable[[str], T]) -> Callable[[str], T]:
    """Cache a function of one line, in bounded memory. Most lines recur in a tool's reports."""
    cached_function = lru_cache(maxsize=_CACHED_LINE_COUNT)(function)
    return lambda line: (
        cached_function(line) if len(line) <= _MAX_CACHED_CHARACTERS else function(line)
    )


class Format(NamedTuple):
    """What the rest of the site needs to know about an importer."""

    source: str  # The value of `source` in stored runs and in JSON output. Never rename one.
    description: str  # The entry in lists of supported formats.
    # A regular expression for text that the tool prints at the start of a line. Anything before
    # it is a line prefix, such as a log timestamp.
    anchor: str
    # The heading on /check.
    category: Literal["Any system", "Linux", "FreeBSD", "Windows", "macOS", "Timings"]
    # If set, the importer runs only on input that contains one of these, with tabs as spaces.
    # A substring search is far faster than the importer's pass over the lines.
    markers: tuple[str, ...] = ()


@dataclass
class InputText:
    """A file or paste after `decode_lines`."""

    lines: list[str]
    default_operation: Operation = "write"  # For timings that do not state their operation.
    _parser_results: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    def find_line_sections(self, pattern: re.Pattern[str]) -> Iterator[Section[re.Match[str]]]:
        """Yield a section for each line that `pattern` matches."""
        for line_index, match in enumerate(map(pattern.match, self.lines)):
            if match:
                yield Section(Position(line_index), match)

    def parse_once[T](self, parser: Callable[[InputText], T]) -> T:
        """Return `parser(self)`, cached, so that several importers can share one pass."""
        if parser not in self._parser_results:
            self._parser_results[parser] = parser(self)
        result: T = self._parser_results[parser]
        return result


class Position(NamedTuple):
    line_index: int
    column_index: int = 0


class Section[T](NamedTuple):
    """The part of the input that describes one drive, table or envelope."""

    position: Position
    content: T
    # The starts of later parts that `content` includes, so that no other importer parses them.
    merged_positions: tuple[Position, ...] = ()


class ParsedReport(NamedTuple):
    """An unvalidated report. The dispatcher replaces `serial_number` with a hash."""

    report: ImportedReport
    serial_number: str | None = None
    # The result of `get_drive_device`. The default is the device in the command above the output.
    device: str | None = None

    @property
    def real_serial_number(self) -> str | None:
        """The serial number, unless it has been redacted."""
        serial_number = (self.serial_number or "").strip()
        return serial_number if _NONZERO_DIGIT.search(serial_number) else None


class Importer[T](Protocol):
    """A module in `app.importers.formats`. Both functions must run in linear time."""

    @property
    def FORMAT(self) -> Format: ...

    def find_sections(self, input_text: InputText) -> Iterable[Section[T]]:
        """Yield the sections in this format. An InputError rejects the whole input."""

    def parse_section(self, content: T, /) -> ParsedReport | SignedRun | SignedWithdrawal:
        """Parse one section's content. An InputError rejects only that section."""
