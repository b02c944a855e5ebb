"""Parse the jobs in fio's JSON output, each with the options that applied to it."""

import re
from collections import Counter
from typing import Annotated, NamedTuple

from pydantic import AliasPath, BeforeValidator, Field

from app.importers.formats.fio_workloads import FLUSH_OPTIONS, RATE_OPTIONS, SYNCHRONOUS_ENGINES
from app.importers.parsers.json_documents import JsonDocument
from app.measurements.matrix import MAX_PASSES
from app.measurements.schema import limit_length
from app.strict_json import FrozenModel, validate_document

FINAL_FLUSH_OPTIONS = ("end_fsync", "fsync_on_close")

_ALIASES = {"readwrite": "rw", "blocksize": "bs", "fileoffset": "offset"}
# These options change the size, order or rate of requests from what the other options imply.
_UNSUPPORTED_OPTIONS = ("bsrange", "bssplit", *RATE_OPTIONS, "verify", "rw_sequencer")
_KNOWN_OPTIONS = {
    *("rw", "bs", "offset", "zonemode", "zonesize", "zonerange", "zoneskip", "kb_base", "filename"),
    *("direct", "buffered", "numjobs", "ioengine", "iodepth", "wait_for", "group_reporting"),
    *_UNSUPPORTED_OPTIONS,
    *FLUSH_OPTIONS,
    *FINAL_FLUSH_OPTIONS,
}
_SIZE = re.compile(r"(?:0x([0-9a-f]{1,16})|([0-9]{1,19}))(?:([kmgtp])(i)?)?b?")
_GLOBAL_OPTIONS = re.compile(r'"global options"\s*+:\s*+\{([^{}]*+)')
_OPTION = re.compile(r'"(\w++)"\s*+:\s*+"([^"]*+)"')


class UnusableJobError(Exception):
    """Why a job is skipped. The text follows "job 3" in notes, which run ids hash."""


def _filter_known_options(options: object) -> object:
    if not isinstance(options, dict):
        return options
    renamed = ((_ALIASES.get(name, name), value) for name, value in options.items())
    return {name: value for name, value in renamed if name in _KNOWN_OPTIONS}


_Options = Annotated[
    dict[str, Annotated[str, Field(max_length=4096, coerce_numbers_to_str=True)]],
    BeforeValidator(_filter_known_options),
]
_Total = Annotated[int, Field(ge=0, lt=2**63)]


class _Totals(FrozenModel):
    total_ios: _Total = 0
    short_ios: int = 0
    iops: float = 0
    runtime_ms: _Total = Field(default=0, alias="runtime")
    mean_latency_ns: float = Field(default=0, validation_alias=AliasPath("lat_ns", "mean"))

    @property
    def has_concurrent_requests(self) -> bool:
        """Whether total latency exceeds the runtime, as when group_reporting merges jobs."""
        return self.mean_latency_ns * self.total_ios > 1.1 * (self.runtime_ms + 2) * 10**6


class _Entry(FrozenModel):
    group_id: int = Field(default=0, alias="groupid")
    error: int = 0
    options: _Options = Field(default={}, alias="job options")
    read: _Totals = _Totals()
    write: _Totals = _Totals()


class _Output(FrozenModel):
    options: _Options = Field(default={}, alias="global options")
    jobs: Annotated[tuple[_Entry, ...], limit_length(MAX_PASSES)]


class Job(NamedTuple):
    """An entry of the output's "jobs", and the conditions under which it ran."""

    entry: _Entry
    output_index: int
    options: dict[str, str]  # The global options, overridden by the job's.
    is_exclusive: bool
    conflicting_options: set[str]  # Inherited options on which [global] sections differ.

    @property
    def is_direct(self) -> bool:
        return self.has_any_option("direct") or self.options.get("buffered") == "0"

    @property
    def is_asynchronous(self) -> bool:
        return self.options.get("ioengine", "psync") not in SYNCHRONOUS_ENGINES

    def has_any_option(self, *names: str) -> bool:
        return any(self.options.get(name, "0") not in ("0", "none") for name in names)

    def parse_size(self, name: str, text: str) -> int:
        """Return the value of `text`, which is all or part of the option `name`."""
        match = _SIZE.fullmatch(text.strip().lower())
        if not match:
            raise UnusableJobError(f"has a value for {name} that is not a plain size")
        hexadecimal, decimal, prefix, iec = match.groups()
        # With fio's default kb_base, "k" is 1024 and "ki" is 1000.
        base: int = 1000 if bool(iec) != (self.options.get("kb_base") == "1000") else 1024
        scale: int = base ** (" kmgtp".index(prefix or " "))
        return (int(hexadecimal, 16) if hexadecimal else int(decimal)) * scale

    def parse_option(self, name: str, default: str = "0") -> int:
        return self.parse_size(name, self.options.get(name, default))

    def parse_block_bytes(self, *, is_write: bool) -> int:
        read_size, _, write_size = self.options.get("bs", "4096").partition(",")
        return self.parse_size("bs", (is_write and write_size.partition(",")[0]) or read_size)

    def check_valid(self) -> None:
        """Raise UnusableJobError if the job failed, or its options are unknown."""
        if self.conflicting_options:
            raise UnusableJobError(
                f"takes {min(self.conflicting_options)} from one of several [global] sections,"
                " and the output does not say which: set it in the job"
            )
        if not self.options:
            raise UnusableJobError("lists no options, which old versions of fio leave out")
        if self.entry.error or self.entry.write.short_ios or self.entry.read.short_ios:
            raise UnusableJobError("had an I/O error")

    def check_options_supported(self) -> None:
        if name := next((name for name in _UNSUPPORTED_OPTIONS if name in self.options), None):
            raise UnusableJobError(f"sets {name}")


def parse_jobs(output_index: int, document: JsonDocument) -> list[Job]:
    output = validate_document(_Output, document.members, "unreadable_value", "fio's JSON")
    # Jobs in one group run concurrently. stonewall starts a new group.
    group_sizes = Counter(
        entry.group_id for entry in output.jobs if "wait_for" not in entry.options
    )
    conflicting_options = _find_conflicting_options(document.text)
    return [
        Job(
            entry,
            output_index,
            options=output.options | entry.options,
            is_exclusive=group_sizes[entry.group_id] <= 1
            and not (entry.read.has_concurrent_requests or entry.write.has_concurrent_requests),
            conflicting_options=conflicting_options - entry.options.keys(),
        )
        for entry in output.jobs
    ]


def _find_conflicting_options(text: str) -> set[str]:
    """Return the options that have several values in `text`'s global options.

    fio merges all [global] sections into one object, whose duplicate keys a JSON parser drops.
    """
    section = _GLOBAL_OPTIONS.search(text)
    pairs = {option.groups() for option in _OPTION.finditer(section[1] if section else "")}
    value_counts = Counter(_ALIASES.get(name, name) for name, _ in pairs)
    return {name for name, count in value_counts.items() if count > 1} & _KNOWN_OPTIONS
