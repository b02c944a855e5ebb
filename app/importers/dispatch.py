"""Split an input into sections, and parse each with its importer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from app.errors import InputError, check_size_limit
from app.importers import model_names, unrecognised
from app.importers.base import (
    MAX_SECTIONS,
    Importer,
    InputText,
    ParsedReport,
    Position,
    Section,
    cache_short_lines,
)
from app.importers.imported_report import ImportedReport
from app.importers.line_prefixes import strip_line_prefixes
from app.importers.merging import merge_reports
from app.importers.parsers.devices import find_command_device
from app.importers.registry import IMPORTERS
from app.importers.text_cleanup import decode_lines
from app.importers.validation import validate_report
from app.measurements.schema import Operation
from app.reports.envelope import SignedRun, SignedWithdrawal

MAX_FILE_BYTES = 8 * 1024 * 1024

_MARKERS_BY_IMPORTER: dict[Importer[Any], tuple[str, ...]] = {
    importer: importer.FORMAT.markers for importer in (*IMPORTERS, unrecognised)
}
_MARKERS = {marker for markers in _MARKERS_BY_IMPORTER.values() for marker in markers}

type ImportItem = ImportedReport | SignedRun | SignedWithdrawal | InputError
type _Part = ParsedReport | SignedRun | SignedWithdrawal | InputError


def parse_file(
    data: bytes,
    *,
    model: str | None = None,
    operation: Operation = "write",
    unit_key: bytes = b"",
    file_name: str = "",
    resolve_models: model_names.ModelResolver | None = None,
) -> list[ImportItem]:
    """Parse a file or paste, and return one item for each drive, table or envelope, in order.

    A section that cannot be parsed is returned as an `InputError`, so that one failed drive does
    not invalidate the others. Raises `InputError` if no section can be parsed.

    `model` applies to reports without a model, and `operation` to tables that state none.
    `unit_key` is the HMAC key for `unit_id`: pass a secret if the reports will be stored.
    If a serial number is redacted, `unit_id` uses `file_name` (without its directory) instead.
    With `resolve_models`, an input in which no tool names a drive is searched for known models.
    """
    check_size_limit("The file", len(data), MAX_FILE_BYTES)
    lines = decode_lines(data)

    def parse_lines(lines: list[str]) -> list[ImportItem]:
        items: list[ImportItem] = []
        for index, part in _parse_parts(InputText(lines, operation), data):
            try:
                items.append(
                    validate_report(part, model, unit_key, f"{file_name}:{index}")
                    if isinstance(part, ParsedReport)
                    else part
                )
            except InputError as error:
                items.append(_copy_error(error))
        if isinstance(items[0], InputError) and all(isinstance(item, InputError) for item in items):
            raise items[0]
        return items

    def find_named_drives() -> list[ImportItem]:
        models = model_names.find_models(lines, resolve_models) if resolve_models else []
        source = model_names.FORMAT.source
        return [ImportedReport(source=source, model=name, from_host=True) for name in models]

    try:
        items = _retry_without_prefixes(parse_lines, lines)
    except InputError as error:
        if error.code == "unrecognised" and (items := find_named_drives()):
            return items
        raise
    if all(isinstance(item, ImportedReport) and item.model is None for item in items):
        items += find_named_drives()
    return items


def _retry_without_prefixes(
    parse_lines: Callable[[list[str]], list[ImportItem]], lines: list[str]
) -> list[ImportItem]:
    try:
        items = parse_lines(lines)
    except InputError as error:
        if error.code == "too_large" or (stripped_lines := strip_line_prefixes(lines)) is None:
            raise
        return parse_lines(stripped_lines)
    # Formats that are recognised in any language can match in part despite a prefix.
    may_be_partial = any(
        isinstance(item, ImportedReport) and (item.from_host or item.workloads) for item in items
    )
    if may_be_partial and (stripped_lines := strip_line_prefixes(lines)):
        with suppress(InputError):
            return parse_lines(stripped_lines)
    return items


def _copy_error(error: InputError) -> InputError:
    """Return `error` without its traceback, whose frames reference the input text."""
    return InputError(error.code, error.message)


def _parse_parts(input_text: InputText, data: bytes) -> list[tuple[int, _Part]]:
    """Return the parsed sections with their indexes, after merging those of one drive."""
    sections = _find_sections(input_text)
    if not sections:
        raise unrecognised.diagnose_input(data, input_text)
    parts: list[_Part] = []
    previous_line_index = 0
    for section, importer in sections:
        line_index = section.position.line_index
        try:
            part = importer.parse_section(section.content)
            if isinstance(part, ParsedReport) and part.device is None:
                device = find_command_device(input_text.lines, previous_line_index, line_index)
                part = part._replace(device=device)
            parts.append(part)
        except InputError as error:
            parts.append(_copy_error(error))
        previous_line_index = line_index
    reports = {index: part for index, part in enumerate(parts) if isinstance(part, ParsedReport)}
    others = {index: part for index, part in enumerate(parts) if index not in reports}
    # Listings include loop devices and volumes, which matter only if there is nothing else.
    drives = {index: part for index, part in reports.items() if not _is_unnamed_volume(part.report)}
    return sorted((others | merge_reports(drives or reports)).items())


def _is_unnamed_volume(report: ImportedReport) -> bool:
    return report.from_host and report.transport == "virtual" and report.model is None


@cache_short_lines
def _find_markers(line: str) -> Sequence[str]:
    text = line.replace("\t", " ")
    return [marker for marker in _MARKERS if marker in text]


def _select_importers(input_text: InputText) -> list[Importer[Any]]:
    """Return the importers that have no markers, or a marker that occurs in `input_text`."""
    found_markers = set(chain.from_iterable(map(_find_markers, input_text.lines)))
    return [
        importer
        for importer, markers in _MARKERS_BY_IMPORTER.items()
        if not markers or not found_markers.isdisjoint(markers)
    ]


def _find_sections(input_text: InputText) -> list[tuple[Section[Any], Importer[Any]]]:
    """Return every section with the first importer that finds it, sorted by position."""
    sections: list[tuple[Section[Any], Importer[Any]]] = []
    claimed_positions: set[Position] = set()
    for importer in _select_importers(input_text):
        for section in importer.find_sections(input_text):
            if section.position in claimed_positions:
                continue
            claimed_positions.update((section.position, *section.merged_positions))
            sections.append((section, importer))
            if len(sections) > MAX_SECTIONS:
                message = f"The file has more than the limit of {MAX_SECTIONS:,} reports."
                raise InputError("too_large", message)
    return sorted(sections, key=lambda pair: pair[0].position)
