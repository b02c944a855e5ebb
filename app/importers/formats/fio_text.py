"""fio's normal output, from version 2 on. The command or job file supplies `direct` and `sync`."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.errors import InputError
from app.importers.base import Format, InputText, ParsedReport, Position, Section
from app.importers.formats.fio_workloads import (
    FLUSH_EACH_WRITE_VALUES,
    FLUSH_OPTIONS,
    RATE_OPTIONS,
    SYNCHRONOUS_ENGINES,
    JobResult,
    JobSettings,
    build_workloads,
)
from app.importers.imported_report import ImportedReport
from app.importers.parsers.devices import get_drive_device

FORMAT = Format(
    "fio",
    "fio's text output",
    anchor=r"[\w-]{1,64}:\s\(g=0\):",
    category="Timings",
    markers=("(groupid=",),
)

_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,4})?"
_DEFINITION = re.compile(
    r"(?P<name>.{1,100}?):\s\(g=[0-9]{1,4}\):\srw=(?P<rw>\w{1,16}),\sbs=(?P<sizes>.{1,100}?),\s"
    r"ioengine=(?P<engine>\w{1,32}),\siodepth=(?P<depth>[0-9]{1,5})"
)
_SIZE_RANGE = re.compile(rf"(({_NUMBER})([KM]?)i?B?)-({_NUMBER}[KM]?i?B?)")
_JOB = re.compile(
    r"(?P<name>.{1,100}?):\s\(groupid=(?P<group>[0-9]{1,4}),\sjobs=(?P<jobs>[0-9]{1,4})\):\serr=\s*+(?P<error>-?[0-9]{1,4})"
)
_RATE = re.compile(
    rf"(?P<direction>read|write)\s?:\s(?:io=.{{1,60}}?)?(?i:iops)=\s*+(?P<iops>{_NUMBER})(?P<prefix>[kKM]?)\s*+,"
    r".{0,80}?(?:/|runt=\s*+)(?P<runtime>[0-9]{1,10})msec"
)
_ISSUED = re.compile(
    r"issued\s[^:]{0,8}:\stotal=(?:r=)?([0-9]{1,15})[,/](?:w=)?([0-9]{1,15})(?:,[0-9]++,([0-9]{1,15}))?"
)
_OPTION = re.compile(
    r"(?:^|\s--?)(direct|filename|rw|bs|ioengine|iodepth"
    rf"|{'|'.join(FLUSH_OPTIONS + RATE_OPTIONS)})"
    r"[= ]([\w/.:-]{1,100})"
)
_MAX_LINE_CHARACTERS = 1000
_DIRECT_NOTE = (
    "fio's text output does not say whether it bypassed the page cache. Paste the command or job"
    " file above it, with direct=1, or use --output-format=json."
)


@dataclass(slots=True)
class _Job:
    heading: re.Match[str]
    rates: list[re.Match[str]] = field(default_factory=list)
    issued: re.Match[str] | None = None


@dataclass(slots=True)
class _Output:
    options: set[tuple[str, str]] = field(default_factory=set)
    definitions: dict[str, list[re.Match[str]]] = field(default_factory=dict)
    jobs: list[_Job] = field(default_factory=list)
    line_index: int = 0


def find_sections(input_text: InputText) -> Iterator[Section[_Output]]:
    output = _Output()
    for line_index, line in enumerate(input_text.lines):
        if not line or len(line) > _MAX_LINE_CHARACTERS:
            continue
        definition, options = _DEFINITION.match(line), _OPTION.findall(line)
        if output.jobs and (definition or options):
            yield Section(Position(output.line_index), output)
            output = _Output()
        output.options.update(options)
        if definition:
            output.definitions.setdefault(definition["name"], []).append(definition)
        elif heading := _JOB.match(line):
            output.line_index = output.line_index if output.jobs else line_index
            output.jobs.append(_Job(heading))
        elif output.jobs and (rate := _RATE.match(line)):
            output.jobs[-1].rates.append(rate)
        elif output.jobs and (issued := _ISSUED.match(line)):
            output.jobs[-1].issued = issued
    if output.jobs:
        yield Section(Position(output.line_index), output)


def parse_section(output: _Output) -> ParsedReport:
    values_by_option: dict[str, set[str]] = {}
    for name, value in output.options:
        values_by_option.setdefault(name, set()).add(value)
    is_direct = values_by_option.get("direct") == {"1"}
    # With several jobs, it is unknown which of them an option belongs to.
    is_synchronous = len(output.definitions) <= 1 and any(
        values_by_option.get(name) == {value}
        for name in FLUSH_OPTIONS
        for value in FLUSH_EACH_WRITE_VALUES
    )
    # Definitions of one name are equal if they were printed for copies of one job.
    definitions = {
        name: matches[0]
        for name, matches in output.definitions.items()
        if len({match[0] for match in matches}) == 1
    }
    # A paste may have the command instead of the definitions.
    default_definition = None if output.definitions else _define_from_options(values_by_option)
    is_rate_limited = not values_by_option.keys().isdisjoint(RATE_OPTIONS)
    results = []
    for job in output.jobs:
        definition = definitions.get(job.heading["name"], default_definition)
        for rate in job.rates:
            result = _parse_result(job, rate, definition, is_direct, is_synchronous)
            settings = result.settings._replace(is_rate_limited=is_rate_limited)
            results.append(result._replace(settings=settings))
    if not results:
        raise InputError("incomplete_report", "fio's output has no line of read or write results.")
    filenames = values_by_option.get("filename", set())
    report = ImportedReport(
        source=FORMAT.source,
        workloads=build_workloads(results),
        notes=() if "direct" in values_by_option or is_synchronous else (_DIRECT_NOTE,),
    )
    return ParsedReport(
        report, device=get_drive_device(min(filenames)) if len(filenames) == 1 else None
    )


def _define_from_options(values_by_option: dict[str, set[str]]) -> re.Match[str] | None:
    """Return the definition that fio would print, if the options are those of a single job."""
    defaults = {"bs": {"4k"}, "ioengine": {"psync"}, "iodepth": {"1"}}
    values = [list((defaults | values_by_option).get(name, ())) for name in ("rw", *defaults)]
    if any(len(choices) != 1 for choices in values):
        return None
    (rw,), (size,), (engine,), (depth,) = values
    sizes = "/".join([f"{size}-{size}".upper()] * 2)
    return _DEFINITION.match(f"job: (g=0): rw={rw}, bs={sizes}, ioengine={engine}, iodepth={depth}")


def _parse_result(
    job: _Job,
    rate: re.Match[str],
    definition: re.Match[str] | None,
    is_direct: bool,
    is_synchronous: bool,
) -> JobResult:
    if definition is None:
        raise InputError(
            "incomplete_report",
            "fio's output does not define a job's block size. Paste it from its first line, and"
            " give each job its own name.",
        )
    if int(job.heading["error"]):
        raise InputError("impossible_value", "A fio job stopped with an I/O error.")
    is_write = rate["direction"] == "write"
    size_range = (_SIZE_RANGE.findall(definition["sizes"])[is_write:] or [None])[0]
    if size_range is None or size_range[0] != size_range[3]:
        raise InputError("not_a_pass", "A fio job has no fixed block size, so it is not compared.")
    runtime_ms = max(int(rate["runtime"]), 1)
    iops = float(rate["iops"]) * {"": 1, "M": 1e6}.get(rate["prefix"], 1e3)
    counts = [int(count or 0) for count in job.issued.groups()] if job.issued else [0, 0, 0]
    # The count has more digits than the rate, but old versions include the ramp time in it.
    if math.isclose(counts[is_write] * 1000 / runtime_ms, iops, rel_tol=0.005, abs_tol=1):
        iops = counts[is_write] * 1000 / runtime_ms
    is_synchronous |= counts[2] > 0.9 * counts[1] > 0
    depth = 1 if definition["engine"] in SYNCHRONOUS_ENGINES else int(definition["depth"])
    settings = JobSettings(
        group=(0, int(job.heading["group"])),
        operation="read" if not is_write else "sync_write" if is_synchronous else "write",
        is_random=definition["rw"].startswith("rand"),
        size=round(float(size_range[1]) * 1024 ** " KM".index(size_range[2] or " ")),
        is_direct=is_direct,
    )
    return JobResult(settings, depth * int(job.heading["jobs"]), iops, runtime_ms)
