"""fio's JSON output: passes of the size and offset matrix, or else ordinary workloads."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, count, groupby, islice

from app.errors import InputError
from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.formats.fio_jobs import FINAL_FLUSH_OPTIONS, Job, UnusableJobError, parse_jobs
from app.importers.formats.fio_workloads import (
    FLUSH_EACH_WRITE_VALUES,
    FLUSH_OPTIONS,
    JobResult,
    JobSettings,
    build_workloads,
)
from app.importers.imported_report import ImportedReport
from app.importers.parsers.devices import get_drive_device
from app.importers.parsers.json_documents import JsonDocument, find_json_documents
from app.measurements.matrix import MAX_PASSES, Pass
from app.measurements.workloads import WorkloadOperation
from app.strict_json import validate_document

FORMAT = Format("fio", "fio's JSON", anchor='"fio version"', category="Timings", markers=("{",))

_MIB = 2**20
# A pass that writes more than any drive caches needs no final flush.
_MAX_CACHE_BYTES = 2**30
_WHOLE_DRIVE = re.compile(r"/dev/(?:[shv]d[a-z]+|nvme\d+n\d+|(?:a?da|nda|nvd|mmcblk|loop)\d+)")


def find_sections(input_text: InputText) -> Iterator[Section[list[JsonDocument]]]:
    """Merge consecutive outputs into one section, because scripts run fio once for each pass."""
    all_documents = input_text.parse_once(find_json_documents)
    for is_fio, group in groupby(all_documents, lambda document: "fio version" in document.members):
        if is_fio:
            documents = list(group)
            first_position, *later_positions = (document.position for document in documents)
            yield Section(first_position, documents, tuple(later_positions))


def parse_section(documents: list[JsonDocument]) -> ParsedReport:
    jobs = list(islice(chain.from_iterable(map(parse_jobs, count(), documents)), MAX_PASSES + 1))
    if len(jobs) > MAX_PASSES:
        raise InputError("too_large", f"There are more than the limit of {MAX_PASSES} fio jobs.")
    passes, pass_errors = _convert_jobs(jobs, _build_pass)
    if passes:
        return _build_matrix_report(passes, pass_errors)
    results, workload_errors = _convert_jobs(jobs, lambda job, _: _list_job_results(job))
    if any(job_results for _, job_results in results):
        return _build_workload_report(results, workload_errors)
    cause = pass_errors[0] if pass_errors else "there are no jobs"
    raise InputError("not_a_pass", f"No fio job is a workload or a pass of the matrix: {cause}.")


def _convert_jobs[T](
    jobs: list[Job], convert_job: Callable[[Job, int], T]
) -> tuple[list[tuple[Job, T]], list[str]]:
    """Return each usable job with `convert_job(job, number)`, and why the others are unusable."""
    converted_jobs, errors = [], []
    for job_number, job in enumerate(jobs, start=1):
        try:
            job.check_valid()
            converted_jobs.append((job, convert_job(job, job_number)))
        except UnusableJobError as error:
            errors.append(f"job {job_number} {error}")
    return converted_jobs, errors


def _build_matrix_report(passes: list[tuple[Job, Pass]], errors: list[str]) -> ParsedReport:
    target = _get_only_target({job.options.get("filename", "") for job, _ in passes})
    notes = _format_notes(errors)
    if not _WHOLE_DRIVE.fullmatch(target):
        notes += ("Offsets count from the start of fio's target, which may not be the drive's.",)
    may_be_cached = any(
        timed_pass.operation == "write"
        and timed_pass.count * timed_pass.size <= _MAX_CACHE_BYTES
        and not job.has_any_option(*FLUSH_OPTIONS, *FINAL_FLUSH_OPTIONS)
        for job, timed_pass in passes
    )
    report = ImportedReport(
        source=FORMAT.source,
        passes=tuple(timed_pass for _, timed_pass in passes),
        synchronous=any(job.has_any_option(*FLUSH_OPTIONS) for job, _ in passes),
        notes=notes,
        caveats=("cached_ground",) if may_be_cached else (),
    )
    return ParsedReport(report, device=get_drive_device(target))


def _build_workload_report(
    results: list[tuple[Job, list[JobResult]]], errors: list[str]
) -> ParsedReport:
    filenames = (job.options.get("filename", "") for job, _ in results)
    # Jobs on files may each have their own.
    target = _get_only_target({name for name in filenames if name.startswith("/dev/")})
    workloads = build_workloads([result for _, job_results in results for result in job_results])
    report = ImportedReport(source=FORMAT.source, workloads=workloads, notes=_format_notes(errors))
    return ParsedReport(report, device=get_drive_device(target))


def _format_notes(errors: list[str]) -> tuple[str, ...]:
    return tuple(f"Left out: {error}." for error in errors)


def _get_only_target(targets: set[str]) -> str:
    if len(targets) > 1:
        raise InputError(
            "not_a_pass", "The fio jobs ran on different files or drives. Send each alone."
        )
    return min(targets, default="")


def _list_job_results(job: Job) -> list[JobResult]:
    options = job.options
    if ":" in options.get("rw", "") or "zonesize" in options:
        raise UnusableJobError("skips between requests")
    job.check_options_supported()
    depth, copy_count = job.parse_option("iodepth", "1"), job.parse_option("numjobs", "1")
    queue_depth = depth if job.is_asynchronous else 1
    # Without group_reporting, each copy of a job has its own entry.
    if job.has_any_option("group_reporting"):
        queue_depth *= copy_count
    is_synchronous = any(options.get(name) in FLUSH_EACH_WRITE_VALUES for name in FLUSH_OPTIONS)
    write_operation: WorkloadOperation = "sync_write" if is_synchronous else "write"
    return [
        JobResult(
            JobSettings(
                group=(job.output_index, job.entry.group_id),
                operation=write_operation if is_write else "read",
                is_random=options.get("rw", "").startswith("rand"),
                size=job.parse_block_bytes(is_write=is_write),
                is_direct=job.is_direct,
            ),
            queue_depth,
            totals.iops or totals.total_ios * 1000 / totals.runtime_ms,
            totals.runtime_ms,
        )
        for is_write, totals in ((False, job.entry.read), (True, job.entry.write))
        if totals.total_ios and totals.runtime_ms
    ]


def _build_pass(job: Job, job_number: int) -> Pass:
    options = job.options
    if not job.is_direct:
        raise UnusableJobError("timed the page cache: it needs direct=1")
    if job.is_asynchronous and options.get("iodepth", "1") != "1":
        raise UnusableJobError("queued its requests: it needs iodepth=1")
    if not job.is_exclusive or options.get("numjobs", "1") != "1":
        raise UnusableJobError("ran beside another: each job needs stonewall and numjobs=1")
    job.check_options_supported()
    operation, _, skip = options.get("rw", "read").partition(":")
    if operation not in ("write", "read"):
        raise UnusableJobError("does not step through the drive with rw=write or rw=read")
    totals = job.entry.write if operation == "write" else job.entry.read
    if not (totals.total_ios and totals.runtime_ms):
        raise UnusableJobError("was too short to time")
    size = job.parse_block_bytes(is_write=operation == "write")
    step = size + job.parse_size("rw", skip or "0")
    is_strided = not skip and options.get("zonemode", "strided") == "strided"
    if job.parse_option("zonesize") == size and is_strided:
        step = max(size, job.parse_option("zonerange")) + job.parse_option("zoneskip")
    if step <= size:
        raise UnusableJobError("leaves no gap between requests, as rw=write:12k does with bs=4k")
    offset = job.parse_option("offset") % (_MIB if _MIB % step else step)
    fields = {"operation": operation, "count": totals.total_ios, "size": size, "offset": offset}
    fields |= {"step": step, "elapsed_ns": totals.runtime_ms * 10**6}
    return validate_document(Pass, fields, "impossible_value", f"fio job {job_number}")
