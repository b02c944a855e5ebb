"""CSV output, in chunks, escaped so that a spreadsheet evaluates no cell as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import batched, chain
from operator import attrgetter

from app.assessment.documents import ANSWER_FIELDS, DriveDocument
from app.assessment.warnings import DriveWarning
from app.measurements.base import MetricKey
from app.measurements.matrix import Pass
from app.measurements.series import Series
from app.queries.compare import Comparison
from app.released_names import get_released_name

_ROWS_PER_CHUNK = 500
_UNFORMATTED_TYPES = frozenset({int, float, type(None)})
_FORMULA_PREFIXES = tuple("=+-@\t\r\n＝＋－＠")
_PASS_FIELDS = ("operation", "count", "size", "offset", "step", "elapsed_ns", "tps")
_SERIES_FIELDS = ("variant", "firmware", "method", "synchronous", "submitter_count", "disputed")
_METRIC_FIELDS = (
    *MetricKey._fields,
    "aligned",
    "unit",
    "median",
    "low",
    "high",
    "included_run_count",
)


def export_records(records: Iterable[object], field_names: Sequence[str]) -> Iterator[str]:
    """Return a row for each of `records`, with a column for each of `field_names`."""
    header = [get_released_name(name) for name in field_names]
    return _generate_csv(header, map(attrgetter(*field_names), records))


def export_passes(passes: Iterable[Pass]) -> Iterator[str]:
    return export_records(passes, (*_PASS_FIELDS, "bytes_per_second"))


def export_metrics(series_by_model: Iterable[tuple[str, list[Series]]]) -> Iterator[str]:
    """Return a row for each metric of each series."""
    get_series_cells, get_metric_cells = attrgetter(*_SERIES_FIELDS), attrgetter(*_METRIC_FIELDS)
    rows = (
        (model, *get_series_cells(series), *get_metric_cells(metric))
        for model, model_series in series_by_model
        for series in model_series
        for metric in series.metric_summaries
    )
    header = ("model", *map(get_released_name, (*_SERIES_FIELDS, *_METRIC_FIELDS)))
    return _generate_csv(header, rows)


def export_versions(drives: Iterable[DriveDocument]) -> Iterator[str]:
    """Return a row for each variant and firmware version that a document covers."""
    get_answer_cells = attrgetter(*ANSWER_FIELDS)
    rows = (
        (drive.model, variant.variant, version.firmware, *get_answer_cells(version))
        for drive in drives
        for variant in drive.variants
        for version in variant.firmwares
        if drive.variant in (None, variant.variant) and drive.firmware in (None, version.firmware)
    )
    header = ("model", "variant", "firmware", *map(get_released_name, ANSWER_FIELDS))
    return _generate_csv(header, rows)


def export_comparison(comparison: Comparison) -> Iterator[str]:
    """Return a row for each property and each timing, with a column for each drive."""
    get_timing_cells = attrgetter(*MetricKey._fields, "unit", "differs")
    blanks = [None] * len(MetricKey._fields)
    rows = [
        *((row.name, *blanks, row.differs, *row.values) for row in comparison.properties),
        *((*get_timing_cells(row), *row.medians) for row in comparison.timings),
    ]
    names = [column.name for column in comparison.columns]
    return _generate_csv(("name", *MetricKey._fields[1:], "unit", "differs", *names), rows)


def _generate_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for batch in batched(chain([header], rows), _ROWS_PER_CHUNK, strict=False):
        buffer = io.StringIO()
        csv.writer(buffer).writerows(
            [value if type(value) in _UNFORMATTED_TYPES else _format_cell(value) for value in row]
            for row in batch
        )
        yield buffer.getvalue()


def _format_cell(value: object) -> object:
    if isinstance(value, str):
        return _escape_csv_formula(value)
    if isinstance(value, tuple):
        items = (item.code if isinstance(item, DriveWarning) else str(item) for item in value)
        return _escape_csv_formula(", ".join(dict.fromkeys(items)))
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.isoformat() if isinstance(value, datetime) else value


def _escape_csv_formula(text: str) -> str:
    """Prefix an apostrophe to `text` if a spreadsheet would evaluate it."""
    # In European locales, a semicolon also starts a cell.
    if ";" in text:
        return ";".join(map(_escape_csv_formula, text.split(";")))
    return f"'{text}" if text.lstrip(' "').startswith(_FORMULA_PREFIXES) else text
