"""The validation and anonymization that every parsed report goes through."""

import hmac
import re
from collections import namedtuple
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter

from app.errors import InputError
from app.importers.base import ParsedReport
from app.importers.imported_report import HASHED_PASS_FIELDS, ImportedReport
from app.importers.parsers.values import validate_name
from app.importers.parsers.workloads import MAX_WORKLOADS
from app.measurements.schema import SECTOR_BYTES, Operation
from app.reports.report import Drive
from app.strict_json import validate_document

# Some optical drives report no device type.
_OPTICAL_MODEL = re.compile(r"DVD|\bCD-?(?:ROM|RW)|CDRW|\bBD-?(?:ROM|RE|RW)\b")
# `unit_id` hashes this type's repr, which must not follow changes to the real `Pass`.
_HashedPass = namedtuple("Pass", HASHED_PASS_FIELDS)  # type: ignore[misc]
_NUMBER_FIELDS = (
    *("logical_sector_bytes", "physical_sector_bytes", "alignment_offset_bytes"),
    *("capacity_bytes", "rotation_rpm"),
)
_get_numbers = attrgetter(*_NUMBER_FIELDS)


def validate_report(
    parsed: ParsedReport, default_model: str | None, unit_key: bytes, location: str
) -> ImportedReport:
    """Return the report with validated names and numbers, and with `unit_id` set.

    `location` distinguishes drives of one model whose serial numbers are redacted.
    """
    report = parsed.report
    model = validate_name(default_model if report.model is None else report.model, "model")
    firmware = validate_name(report.firmware, "firmware version")
    if model is None and (report.model is not None or not _has_answer_without_model(report)):
        raise InputError(
            "no_identity",
            f"The {report.source} report has no model. Send all of it, or try smartctl -i.",
        )
    device_type = "optical" if _OPTICAL_MODEL.search(model or "") else report.device_type
    if device_type == "disk":
        _validate_numbers(report.source, _get_numbers(report))
    if len(report.workloads) > MAX_WORKLOADS:
        message = f"One drive has more than the limit of {MAX_WORKLOADS} benchmark results."
        raise InputError("too_large", message)
    unit_values: tuple[object, ...] = (location, firmware, report.physical_sector_bytes)
    if report.passes:
        unit_values = tuple(
            _HashedPass._make(getattr(timed_pass, name) for name in HASHED_PASS_FIELDS)
            for timed_pass in report.passes
        )
    elif parsed.real_serial_number:
        unit_values = (parsed.real_serial_number,)
    fingerprint = ascii(((model or "").upper().split(), unit_values)).encode()
    return replace(
        report,
        model=model,
        firmware=firmware,
        family=validate_name(report.family, "model family"),
        device_type=device_type,
        collected=(parsed.serial_number or "").strip() == "--",
        unit_id=hmac.digest(unit_key, fingerprint, "sha256").hex()[:32],
    )


def complete_report(
    report: ImportedReport, model: str | None, operation: Operation | None, unit_key: bytes
) -> ImportedReport:
    """Return a validated report as if `parse_file` had been given `model` and `operation`."""
    if operation == "read" and report.source == "phybs":
        passes = (entry.model_copy(update={"operation": operation}) for entry in report.passes)
        report = replace(report, passes=tuple(passes))
    elif report.model is not None:
        return report
    return validate_report(ParsedReport(report), model, unit_key, location=":0")


def _has_answer_without_model(report: ImportedReport) -> bool:
    sizes = report.logical_sector_bytes, report.physical_sector_bytes, report.ashift
    return report.has_timings or any(sizes) or bool(report.lba_formats or report.notes)


@lru_cache(maxsize=256)
def _validate_numbers(source: str, numbers: tuple[int | None, ...]) -> None:
    """Raise InputError unless `numbers`, the values of _NUMBER_FIELDS, are valid for `Drive`."""
    fields: dict[str, object] = {"transport": "unknown", "logical_sector_bytes": SECTOR_BYTES}
    fields |= {
        name: value
        for name, value in zip(_NUMBER_FIELDS, numbers, strict=True)
        if value is not None
    }
    validate_document(Drive, fields, "impossible_value", f"The {source} report")
