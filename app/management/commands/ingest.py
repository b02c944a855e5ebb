import json
import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError

from app import seed, services
from app.assessment.claims import get_reported_claim_id
from app.assessment.runs import ParsedRun, parse_imported_run, parse_signed_run
from app.config.startup import hold_startup_lock, prepare_database
from app.errors import InputError
from app.importers import ImportedReport, ImportItem, parse_file
from app.importers.archives import DumpStream, InputFile, batch_files, walk_path, walk_stream
from app.importers.exclusions import get_exclusion_reason
from app.importers.parsers.values import validate_name
from app.measurements.schema import Operation
from app.replication.dump_lines import validate_dump
from app.replication.mirror import load_dump
from app.reports.envelope import SignedRun, SignedWithdrawal
from app.reports.identity import DriveIdentity
from app.reports.report import Drive
from app.services.analysis import analyse_run

_LINES_PER_TRANSACTION = 5000
_TABLES_PER_TRANSACTION = 100
_DRIVE_FIELDS = (
    *("model", "firmware", "capacity_bytes"),
    *("logical_sector_bytes", "physical_sector_bytes", "rotation_rpm"),
)
_CAPABILITY_FIELDS = ("trim", "error_recovery_control", "extended_self_test_minutes", "form_factor")

OutputLine = dict[str, Any]


class Command(BaseCommand):
    help = (
        "Import drive reports, timing tables, signed results or a site's dump. Prints one JSON"
        " line for each drive or file, and exits with 1 if any was rejected."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths",
            nargs="+",
            metavar="PATH",
            help="a file, directory or archive; - is standard input",
        )
        parser.add_argument("--dry-run", action="store_true", help="parse, but store nothing")
        parser.add_argument("--model", help="the drive's model, for files that do not name it")
        parser.add_argument("--reads", action="store_true", help="phybs tables timed reads")

    def handle(
        self, *, paths: list[str], dry_run: bool, model: str | None, reads: bool, **options: Any
    ) -> None:
        try:
            session = _IngestSession(
                validate_name(model, "model"), "read" if reads else "write", dry_run
            )
            if not dry_run:
                with hold_startup_lock():
                    prepare_database()
            line_count, error_count = self._ingest_paths(session, paths)
        except InputError as error:
            raise CommandError(error.message, returncode=2) from None
        except DatabaseError as error:
            raise _build_abort_error(f"the database failed: {error}") from None
        except KeyboardInterrupt:
            raise _build_abort_error("interrupted") from None
        except BrokenPipeError:
            # Python flushes standard output again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise _build_abort_error("the output was closed") from None
        if error_count:
            raise CommandError(
                f'{error_count:,} of {line_count:,} rejected: see the lines with "error".'
            )

    def _ingest_paths(self, session: _IngestSession, paths: list[str]) -> tuple[int, int]:
        lines = (line for path in paths for line in session.ingest_path(path))
        line_count = error_count = 0
        while batch := list(islice(lines, _LINES_PER_TRANSACTION)):
            # Store the reports before printing their lines.
            session.flush_reports()
            self.stdout.write("\n".join(map(json.dumps, batch)))
            self.stdout.flush()
            line_count += len(batch)
            error_count += sum("error" in line for line in batch)
        return line_count, error_count


def _build_abort_error(cause: str) -> CommandError:
    message = f"{cause}. The printed lines are stored, and it is safe to run the command again."
    return CommandError(message, returncode=3)


class _IngestSession:
    """Parses and stores files, and yields an output line for each item."""

    def __init__(self, model: str | None, operation: Operation, dry_run: bool) -> None:
        self._model = model
        self._operation = operation
        self._dry_run = dry_run
        self._unit_key = services.get_unit_id_key()
        self._pending_reports: list[ImportedReport] = []

    def ingest_path(self, path: str) -> Iterator[OutputLine]:
        input_files = walk_stream(path, sys.stdin.buffer) if path == "-" else walk_path(Path(path))
        argument_path, is_empty = str(Path(path)), True
        for input_file, items in self._parse_files(input_files):
            is_empty = False
            location = {"path": input_file.path}
            if input_file.archive:
                location["archive"] = input_file.archive
            is_argument = input_file.path == argument_path and not input_file.archive
            for item in items:
                try:
                    yield location | self._ingest_item(item, is_argument)
                except InputError as error:
                    yield location | _build_error_line(error)
        if is_empty:
            yield {"path": path} | _build_error_line(InputError("empty", "It contains no files."))

    def flush_reports(self) -> None:
        if not self._dry_run:
            services.import_reports(self._pending_reports)
        self._pending_reports = []

    def _parse_files(
        self, input_files: Iterable[InputFile]
    ) -> Iterator[tuple[InputFile, Sequence[ImportItem | DumpStream]]]:
        # Each stage runs on a whole batch, which keeps its code in the CPU's caches.
        for batch in batch_files(input_files):
            yield from [(input_file, self._parse_items(input_file)) for input_file in batch]

    def _parse_items(self, input_file: InputFile) -> Sequence[ImportItem | DumpStream]:
        if not isinstance(input_file.content, bytes):
            return [input_file.content]
        try:
            return parse_file(
                input_file.content,
                model=self._model,
                operation=self._operation,
                unit_key=self._unit_key,
                file_name=input_file.path.rpartition("/")[2],
            )
        except InputError as error:
            return [error]

    def _ingest_item(self, item: ImportItem | DumpStream, is_argument: bool) -> OutputLine:
        match item:
            case ImportedReport():
                return self._ingest_report(item)
            case SignedRun():
                return self._ingest_run(item)
            case SignedWithdrawal():
                if not self._dry_run:
                    services.store_withdrawal(item)
                return {"source": "withdrawal", "id": item.run_id}
            case DumpStream() if is_argument:
                load = validate_dump if self._dry_run else load_dump
                return {"source": "dump", "runs": load(item.lines)}
            case DumpStream():
                # A dump contains trusted keys and moderation, so never load one implicitly.
                raise InputError(
                    "unnamed_dump", "This is a site's dump. Pass its own path to load it."
                )
        return _build_error_line(item)

    def _ingest_report(self, report: ImportedReport) -> OutputLine:
        identity = report.get_identity()
        line = _build_drive_line(report.source, report, identity is not None)
        line |= {name: getattr(report, name) for name in _CAPABILITY_FIELDS}
        line["lba_formats"] = [entry.model_dump() for entry in report.lba_formats]
        line["workloads"] = [workload.model_dump() for workload in report.workloads]
        line["notes"] += report.notes
        if identity is None:
            line["notes"].append(get_exclusion_reason(report))
        elif report.collected and not report.has_timings and _is_in_seed_data(identity):
            # If it were counted again, one report would look like two that agree.
            line["notes"].append("The seed data already includes this report.")
        else:
            self._pending_reports.append(report)
        # Tables are far larger than reports, so use smaller batches to limit memory.
        if report.passes and len(self._pending_reports) >= _TABLES_PER_TRANSACTION:
            self.flush_reports()
        return _add_verdict(line, parse_imported_run(report)) if report.passes else line

    def _ingest_run(self, run: SignedRun) -> OutputLine:
        parsed_run = parse_signed_run(run.report)
        line = _build_drive_line("signed", run.report.drive, parsed_run.identity is not None)
        line["id"] = run.id
        if not self._dry_run:
            services.store_run(run, None)
        return _add_verdict(line, parsed_run)


@cache
def _load_seed_claim_ids() -> set[str]:
    return {get_reported_claim_id(count.identity) for count in seed.load_reported_counts()}


@lru_cache(maxsize=1024)
def _is_in_seed_data(identity: DriveIdentity) -> bool:
    """Compare claim ids, which omit the capabilities that the seed table merges."""
    return get_reported_claim_id(identity) in _load_seed_claim_ids()


def _build_drive_line(source: str, drive: ImportedReport | Drive, catalogued: bool) -> OutputLine:
    fields = {name: getattr(drive, name) for name in _DRIVE_FIELDS}
    return fields | {"verdict": None, "source": source, "catalogued": catalogued, "notes": []}


def _add_verdict(line: OutputLine, parsed_run: ParsedRun) -> OutputLine:
    run = analyse_run(parsed_run)
    if verdict := run.parse_verdict():
        line["verdict"] = verdict.model_dump(exclude_none=True)
    if reason := run.quarantine_reason:
        line["catalogued"] = False
        line["notes"].append(f"Held for a moderator. {reason}")
    return line


def _build_error_line(error: InputError) -> OutputLine:
    return {"error": error.message, "code": error.code}
