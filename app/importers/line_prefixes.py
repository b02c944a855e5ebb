"""Strip a prefix that every line has: a line number, log timestamp, file name or initials."""

import re
from collections.abc import Iterator
from itertools import islice

from app.importers.registry import IMPORTERS

# A prefix cannot contain quotes or braces, because smartctl's JSON can embed its text output.
_PREFIX_BEFORE_ANCHOR = re.compile(
    r'([^"{]{0,79}?[^"{\w])(?:' + "|".join(importer.FORMAT.anchor for importer in IMPORTERS) + ")"
)
_PREFIX_TOKEN = re.compile(r"([0-9]+)|(\s+)|.")
_MIN_PREFIXED_LINES = 3
_MAX_ANCHORS = 256


def strip_line_prefixes(lines: list[str]) -> list[str] | None:
    """Return `lines` without their prefixes, or None if there are no prefixes."""
    patterns = sorted(set(_find_prefix_patterns(lines)), key=len, reverse=True)
    if not patterns:
        return None
    prefix = re.compile(rf"^(?:{'|'.join(patterns)})\s*+")
    return [prefix.sub("", line) for line in lines]


def _find_prefix_patterns(lines: list[str]) -> Iterator[str]:
    lines = list(filter(None, lines))
    matches = enumerate(map(_PREFIX_BEFORE_ANCHOR.match, lines))
    prefixes = ((index, match[1]) for index, match in matches if match)
    for index, prefix in islice(prefixes, _MAX_ANCHORS):
        pattern = _PREFIX_TOKEN.sub(_convert_token_to_pattern, prefix.rstrip())
        # A sentence or command that only mentions an anchor is not repeated on the lines around it.
        nearby_lines = lines[max(index - _MIN_PREFIXED_LINES + 1, 0) : index + _MIN_PREFIXED_LINES]
        if sum(bool(re.match(pattern, line)) for line in nearby_lines) >= _MIN_PREFIXED_LINES:
            yield pattern


def _convert_token_to_pattern(token: re.Match[str]) -> str:
    """Return a pattern for `token` that lets numbers and padding vary between lines."""
    return "[0-9]++" if token[1] else r"\s*+" if token[2] else re.escape(token[0])
