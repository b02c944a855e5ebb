"""Parse the output of other tools (smartctl, hdparm, fio, ...) and signed results."""

from app.importers.dispatch import MAX_FILE_BYTES, ImportItem, parse_file
from app.importers.imported_report import ImportedReport
from app.importers.registry import FORMATS, IMPORTERS, SOURCE_NAMES

__all__ = [
    "FORMATS",
    "IMPORTERS",
    "MAX_FILE_BYTES",
    "SOURCE_NAMES",
    "ImportItem",
    "ImportedReport",
    "parse_file",
]
