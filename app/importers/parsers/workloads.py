"""Build workloads from the rates that benchmarks print."""

import math

from app.errors import InputError
from app.measurements.workloads import Pattern, Workload, WorkloadOperation
from app.strict_json import validate_document

MAX_WORKLOADS = 32
DECIMAL_PATTERN = r"[0-9]{1,12}(?:[.,][0-9]{1,9})?"


def parse_decimal(text: str) -> float:
    """Return the value of `text`, which matched `DECIMAL_PATTERN`."""
    return float(text.replace(",", "."))


def build_workload(
    operation: WorkloadOperation,
    pattern: Pattern,
    *,
    size: int,
    queue_depth: int,
    iops: float,
    seconds: float,
    caveats: tuple[str, ...] = (),
) -> Workload:
    """Return a workload that lasts about `seconds`, and whose rate is exactly `iops`."""
    if not 0 < iops < 1e12:
        raise InputError("impossible_value", "A benchmark's rate is zero or impossibly high.")
    count = max(1, round(iops * seconds))
    fields = {
        "operation": operation,
        "pattern": pattern,
        "size": size,
        "queue_depth": queue_depth,
        "count": count,
        "elapsed_ns": round(count / iops * 1e9),
        "caveats": caveats,
    }
    return validate_document(Workload, fields, "impossible_value", "A benchmark's result")


def check_rate(value: float, expected: float, tool_name: str) -> None:
    """Raise InputError if two figures that a tool derives from one another differ."""
    if not math.isclose(value, expected, rel_tol=0.06, abs_tol=1):
        raise InputError("impossible_value", f"The figures on a line from {tool_name} disagree.")
