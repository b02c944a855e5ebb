"""Bindings to bench-client/core, which computes the client's verdicts. The only ctypes code."""

import ctypes
from array import array
from collections.abc import Iterable, Sequence
from ctypes import POINTER, c_char_p, c_double, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from itertools import chain, count, takewhile
from pathlib import Path

from app.measurements.matrix import Pass, Sample
from app.measurements.registry import Tests
from app.reports.report import Findings, Report, Verdict

LIBRARY = Path(__file__).with_name("libtruesector.so")

# These and the structures below mirror core/verdict.h and core/timings.h, which assert their sizes.
_OUTCOMES = ("inconclusive", "penalty", "no_penalty")
_OPERATIONS = {"write": 0, "read": 1}
_NO_LATENCY = (0, 0, 0, 0, 0)
_MAX_TRIED = 32
_MESSAGE_BYTES = 1024


class _Evidence(ctypes.Structure):
    _fields_ = (
        ("passes", c_void_p),
        ("pass_count", c_size_t),
        ("samples", c_void_p),
        ("sample_count", c_size_t),
        ("logical_sector_bytes", c_uint32),
        ("caveats", c_uint32),
        ("synchronous", c_uint32),
    )


class _Verdict(ctypes.Structure):
    _fields_ = (
        ("outcome", c_uint32),
        ("reason", c_uint32),
        ("rule_version", c_uint32),
        ("unit_bytes", c_uint32),
        ("aligned_offset_bytes", c_uint32),
        ("slowdown", c_double),
        ("slowdown_low", c_double),
        ("slowdown_high", c_double),
        ("size_count", c_uint32),
        ("offset_count", c_uint32),
        ("sizes_tried", c_uint32 * _MAX_TRIED),
        ("offsets_tried", c_uint32 * _MAX_TRIED),
    )


@cache
def _load_core() -> ctypes.CDLL:
    core = ctypes.CDLL(str(LIBRARY))
    core.verdict_compute.argtypes = (POINTER(_Evidence), POINTER(_Verdict))
    core.verdict_compute.restype = None
    core.verdict_format_message.argtypes = (POINTER(_Verdict), c_uint32, c_uint32, c_char_p)
    core.verdict_format_message.restype = None
    for function in (core.caveat_get_name, core.reason_get_name, core.reason_get_message):
        function.argtypes = (c_uint32,)
        function.restype = c_char_p
    for function in (core.find_boundary_bytes, core.find_collapse_after_bytes):
        function.argtypes = (c_void_p, c_size_t)
        function.restype = c_uint64
    return core


def _pack_rows(rows: Iterable[tuple[int, ...]]) -> array[int]:
    """Pack `rows` as a C array of structs. Keep the result alive while C holds its address."""
    return array("Q", chain.from_iterable(rows))


@cache
def _get_caveat_flags() -> dict[str, int]:
    names = takewhile(bool, (_load_core().caveat_get_name(1 << bit) for bit in count()))
    return {name.decode(): 1 << bit for bit, name in enumerate(names)}


def _encode_caveats(names: Iterable[str]) -> int:
    """Return the set of `enum caveat` for `names`. CAVEAT_UNKNOWN follows the named flags."""
    flags = _get_caveat_flags()
    return sum({flags.get(name, 1 << len(flags)) for name in names})


def classify_timings(
    passes: Sequence[Pass],
    samples: Sequence[Sample] = (),
    *,
    logical_sector_bytes: int = 512,
    caveats: Iterable[str] = (),
    synchronous: bool = False,
) -> Verdict:
    """Return the verdict for `passes`, in any order and with any missing, and `samples`."""
    pass_rows = _pack_rows(
        (_OPERATIONS[p.operation], p.count, p.size, p.offset, p.step, p.elapsed_ns, *_NO_LATENCY)
        for p in passes
    )
    sample_rows = _pack_rows(
        (s.round, s.count, s.size, s.offset, s.step or 0, s.elapsed_ns) for s in samples
    )
    evidence = _Evidence(
        pass_rows.buffer_info()[0],
        len(passes),
        sample_rows.buffer_info()[0],
        len(samples),
        logical_sector_bytes,
        _encode_caveats(caveats),
        synchronous,
    )
    c_verdict = _Verdict()
    _load_core().verdict_compute(evidence, c_verdict)
    return _convert_verdict(c_verdict)


def _convert_verdict(c_verdict: _Verdict) -> Verdict:
    match _OUTCOMES[c_verdict.outcome]:
        case "penalty":
            return Verdict(
                outcome="penalty",
                unit_bytes=c_verdict.unit_bytes,
                aligned_offset_bytes=c_verdict.aligned_offset_bytes,
                slowdown=c_verdict.slowdown,
                slowdown_low=c_verdict.slowdown_low,
                slowdown_high=c_verdict.slowdown_high,
                rule_version=c_verdict.rule_version,
            )
        case "no_penalty":
            return Verdict(
                outcome="no_penalty",
                sizes_tried=tuple(c_verdict.sizes_tried[: c_verdict.size_count]),
                offsets_tried=tuple(c_verdict.offsets_tried[: c_verdict.offset_count]),
                rule_version=c_verdict.rule_version,
            )
        case _:
            return Verdict(
                outcome="inconclusive",
                reason=_load_core().reason_get_name(c_verdict.reason).decode(),
                message=_load_core().reason_get_message(c_verdict.reason).decode(),
                rule_version=c_verdict.rule_version,
            )


def compute_verdict(report: Report) -> Verdict:
    """Compute the verdict from the timings in `report`, exactly as the client did."""
    return classify_timings(
        report.passes,
        report.samples,
        logical_sector_bytes=report.drive.presented_sector_bytes,
        caveats=report.caveats,
        synchronous=bool(report.target.synchronous),
    )


def format_verdict(
    verdict: Verdict, logical_sector_bytes: int = 0, physical_sector_bytes: int = 0
) -> str:
    """Return the client's message for `verdict`, given the reported sector sizes (0: unknown)."""
    sizes = (verdict.sizes_tried or ())[:_MAX_TRIED]
    offsets = (verdict.offsets_tried or ())[:_MAX_TRIED]
    c_verdict = _Verdict(
        outcome=_OUTCOMES.index(verdict.outcome),
        reason=_get_reason_codes().get(verdict.reason or "", 0),
        unit_bytes=verdict.unit_bytes or 0,
        aligned_offset_bytes=verdict.aligned_offset_bytes or 0,
        slowdown=verdict.slowdown or 0,
        slowdown_low=verdict.slowdown_low or 0,
        slowdown_high=verdict.slowdown_high or 0,
        size_count=len(sizes),
        offset_count=len(offsets),
        sizes_tried=sizes,
        offsets_tried=offsets,
    )
    text = ctypes.create_string_buffer(_MESSAGE_BYTES)
    _load_core().verdict_format_message(
        c_verdict, logical_sector_bytes, physical_sector_bytes, text
    )
    return text.value.decode()


@cache
def _get_reason_codes() -> dict[str, int]:
    names = takewhile(bool, map(_load_core().reason_get_name, count(1)))
    return {name.decode(): number for number, name in enumerate(names, 1)}


def compute_findings(tests: Tests) -> Findings:
    """Compute the findings of the `boundaries` and `sustained` tests."""
    boundaries = _pack_rows(
        (b.boundary_bytes, b.count, b.before_ns, b.across_ns, b.after_ns) for b in tests.boundaries
    )
    intervals = _pack_rows((s.size, s.count, s.elapsed_ns) for s in tests.sustained)
    boundary = _load_core().find_boundary_bytes(boundaries.buffer_info()[0], len(tests.boundaries))
    collapse = _load_core().find_collapse_after_bytes(
        intervals.buffer_info()[0], len(tests.sustained)
    )
    return Findings(boundary_bytes=boundary or None, collapse_after_bytes=collapse or None)


def get_rule_version() -> int:
    """Return the version of the rule that is loaded."""
    return c_uint32.in_dll(_load_core(), "verdict_rule_version").value
