"""CrystalDiskMark from version 3 on, and KDiskMark, which has the same layout."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.errors import InputError
from app.importers.base import Format, InputText, ParsedReport, Position, Section
from app.importers.imported_report import ImportedReport
from app.importers.parsers.workloads import (
    DECIMAL_PATTERN,
    build_workload,
    check_rate,
    parse_decimal,
)
from app.measurements.workloads import Workload

FORMAT = Format(
    "diskmark",
    "CrystalDiskMark or KDiskMark",
    anchor=r"\[Read\]|Sequential\sRead\s",
    category="Timings",
    markers=("MB/s",),
)

# Up to version 6 the operation is in each line. Since then it is in a heading.
_RESULT = re.compile(
    r"(?P<pattern>SEQ|RND|Sequential|Random)\s*+(?P<operation>Read|Write)?\s*+"
    r"(?:(?P<size>[0-9]{1,4})\s?(?P<prefix>[KM])i?B)?\s*+"
    r"(?:\(\s*+(?:QD?=\s*+(?P<depth>[0-9]{1,4}))?,?\s*+(?:T=\s*+(?P<threads>[0-9]{1,3}))?\))?\s*+:\s*+"
    rf"(?P<rate>{DECIMAL_PATTERN})\s++MB/s(?:\s*+\[\s*+(?P<iops>{DECIMAL_PATTERN})\s++IOPS)?"
)
_HEADING = re.compile(r"\[(Read|Write|Mix)\]")
# The default duration of each test. The output has only the rate.
_SECONDS = 5


@dataclass(slots=True)
class _Run:
    line_index: int
    # The key is the operation and the label.
    results: dict[tuple[str, str], re.Match[str]] = field(default_factory=dict)


def find_sections(input_text: InputText) -> Iterator[Section[_Run]]:
    run, heading = None, ""
    for line_index, line in enumerate(input_text.lines):
        if match := _HEADING.match(line):
            heading = match[1]
        elif (match := _RESULT.match(line)) and (operation := match["operation"] or heading):
            key = operation, "".join(line.partition(":")[0].split())
            # A profile may repeat a test within one heading, so only the first test starts a run.
            if run is None or (key == next(iter(run.results)) and len(run.results) > 1):
                if run:
                    yield Section(Position(run.line_index), run)
                run = _Run(line_index)
            run.results.setdefault(key, match)
    if run:
        yield Section(Position(run.line_index), run)


def parse_section(run: _Run) -> ParsedReport:
    # A test that was not run has a rate of 0.
    workloads = tuple(
        _build_workload(operation, result)
        for (operation, _), result in run.results.items()
        if operation != "Mix" and parse_decimal(result["rate"])
    )
    if not workloads:
        message = f"The benchmark at line {run.line_index + 1} has no finished read or write test."
        raise InputError("incomplete_report", message)
    return ParsedReport(ImportedReport(source=FORMAT.source, workloads=workloads))


def _build_workload(operation: str, result: re.Match[str]) -> Workload:
    if result["size"]:
        size = max(int(result["size"]), 1) * (2**10 if result["prefix"] == "K" else 2**20)
    else:  # Versions 4 to 6 queue requests of 128 KiB, and otherwise read 1 MiB at a time.
        size = 2**17 if result["depth"] else 2**20
    iops = parse_decimal(result["rate"]) * 1e6 / size
    if result["iops"]:
        stated_iops = parse_decimal(result["iops"])
        check_rate(stated_iops, iops, "the benchmark")
        # The throughput has more digits, but KDiskMark's "MB" is 1,024,000 bytes.
        if not math.isclose(stated_iops, iops, abs_tol=0.06):
            iops = stated_iops
    return build_workload(
        "read" if operation == "Read" else "write",
        "sequential" if result["pattern"].startswith("S") else "random",
        size=size,
        queue_depth=int(result["depth"] or 1) * int(result["threads"] or 1),
        iops=iops,
        seconds=_SECONDS,
    )
