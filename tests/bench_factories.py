"""Synthetic reports of `truesector bench`. No value here comes from a real drive."""

from tests import factories

MODEL = "WD80BENCH"
CAPACITY_BYTES = 8_001_563_222_016
MIB = 2**20


def make_workload(operation, pattern, size, queue_depth, iops, seconds=2, **fields):
    """Return a workload at `iops`, with latencies that are consistent with `queue_depth`."""
    mean_ns = queue_depth * 1e9 / iops
    ratios = {"min": 0.2, "p50": 0.9, "p90": 1.6, "p99": 2.4, "max": 3.5}
    count = max(round(iops * seconds), 1)
    return {
        "operation": operation,
        "pattern": pattern,
        "size": size,
        "queue_depth": queue_depth,
        "count": count,
        "elapsed_ns": round(count / iops * 1e9),
        "latency_ns": {name: round(ratio * mean_ns) for name, ratio in ratios.items()},
    } | fields


def make_zones(outer_bytes_per_second, zone_count=16):
    """Return zones whose speed falls to half of `outer_bytes_per_second` at the inner tracks."""
    return [
        {
            "offset_bytes": CAPACITY_BYTES // zone_count * index,
            "size": MIB,
            "count": 32,
            "elapsed_ns": round(
                32 * MIB * 1e9 / outer_bytes_per_second / (1 - 0.75 * index / zone_count) ** 0.5
            ),
        }
        for index in range(zone_count)
    ]


def make_bench_report(
    megabytes_per_second=178, drive_number=0, model=MODEL, *, read_caveats=(), **overrides
):
    """Return a hard drive's read-only report. `read_caveats` apply to its sequential reads."""
    iops = megabytes_per_second * 1e6 / MIB
    workloads = [
        make_workload("read", "sequential", MIB, 8, iops, caveats=list(read_caveats)),
        make_workload("read", "sequential", MIB, 1, 0.99 * iops, caveats=list(read_caveats)),
        make_workload("read", "random", 4096, 32, 190 + 3 * (drive_number % 8)),
        make_workload("read", "random", 4096, 1, 78 + drive_number % 8),
    ]
    fields = {
        "method": "bench",
        "passes": [],
        "caveats": list(read_caveats),
        "target": {"access": "read", "in_use": True, "engine": "io_uring"},
        "tests": {"workloads": workloads, "zones": make_zones(megabytes_per_second * 1e6)},
        "physical_sector_bytes": 4096,
        "rotation_rpm": 7200,
        "capacity_bytes": CAPACITY_BYTES,
        "unit_id": factories.make_unit_id(drive_number),
    }
    return factories.make_report(model, **fields | overrides)
