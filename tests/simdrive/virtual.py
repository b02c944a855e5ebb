"""Runs the client's measuring code against a simulated drive, on a virtual clock."""

import json
import subprocess
from typing import NamedTuple

from tests.simdrive.model import MIB, build_program, format_parameters

# In the order of their enums in runner/measure.h and io/device.h.
METHODS = ("exact", "adaptive", "probe", "bench")
ACCESSES = ("read", "scratch", "rewrite", "destroy")


class SimulatedRun(NamedTuple):
    report: dict  # as in docs/formats.md
    written_bytes: int
    seconds: float

    @property
    def verdict(self):
        return self.report["verdict"]

    @property
    def outcome(self):
        return self.verdict["outcome"]

    @property
    def layout(self):
        return get_layout(self.verdict)


def get_layout(verdict):
    """Return (unit_bytes, aligned_offset_bytes) of a JSON verdict, or None without a penalty."""
    if verdict["outcome"] != "penalty":
        return None
    return verdict["unit_bytes"], verdict["aligned_offset_bytes"]


def compute_pass_rates(report):
    """Return requests per second by (size, offset), for the passes of a JSON report."""
    return {
        (row["size"], row["offset"]): row["count"] / row["elapsed_ns"] * 1e9
        for row in report["passes"]
    }


def compute_workload_rates(report):
    """Return requests per second by (operation, pattern, queue_depth), for a `bench` report."""
    return {
        (row["operation"], row["pattern"], row["queue_depth"]): row["count"]
        / row["elapsed_ns"]
        * 1e9
        for row in report["tests"]["workloads"]
    }


def simulate_run(
    profile,
    *,
    method="probe",
    access="destroy",
    tests=("default",),
    size_mib=16384,
    logical=512,
    is_zero_filled=False,
    host_us=30,
    pass_bytes=128 * MIB,
    synchronous=False,
    seed=1,
    reported_rpm=-1,
    link_limit_bytes_per_second=0,
    **overrides,
):
    """Measure the drive `profile`. `seed` seeds both the client and the drive."""
    numbers = [METHODS.index(method), ACCESSES.index(access), size_mib, logical, is_zero_filled]
    numbers += [host_us, pass_bytes, synchronous, seed, reported_rpm, link_limit_bytes_per_second]
    parameters = format_parameters(profile, overrides | {"seed": seed})
    command = [build_program("simdrive/virtual_run"), parameters]
    command += [*(str(int(number)) for number in numbers), *tests]
    return SimulatedRun(**json.loads(subprocess.check_output(command)))


def compute_true_slowdown(profile, *, host_us=30, logical=512, **overrides):
    """Return the sustained time ratio of misaligned to aligned writes, without noise or stalls."""
    parameters = format_parameters(profile, overrides)
    command = [build_program("simdrive/sustained_ratio"), parameters, str(int(host_us))]
    return float(subprocess.check_output(command))
