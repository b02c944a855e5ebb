"""What `bench` measures, and when it doubts a figure, on a virtual clock."""

import pytest

from tests.simdrive.model import MIB
from tests.simdrive.virtual import compute_workload_rates, simulate_run

HARD_DRIVE = {"profile": "mechanical-512n", "capacity_gib": 16}
SSD = {"profile": "ssd-8-channels", "reported_rpm": 0}
SEQUENTIAL_READS = {("read", "sequential", 8), ("read", "sequential", 1)}
RANDOM_READS = {("read", "random", 32), ("read", "random", 1)}
READS = SEQUENTIAL_READS | RANDOM_READS
WRITES = {("write", pattern, depth) for _, pattern, depth in READS}
SYNC_WRITE = ("sync_write", "sequential", 1)


def simulate_bench(drive, access="read", **overrides):
    return simulate_run(method="bench", access=access, **drive | overrides)


def find_workloads_with_caveat(run, caveat):
    return {
        (row["operation"], row["pattern"], row["queue_depth"])
        for row in run.report["tests"]["workloads"]
        if caveat in row.get("caveats", ())
    }


def test_rates_match_the_model_of_an_ssd():
    run = simulate_bench(SSD, "destroy", host_us=0, noise=0)
    rates = compute_workload_rates(run.report)
    assert rates.keys() == READS | WRITES | {SYNC_WRITE}
    access_us = 400 + 4 * 2
    expected_rates = dict.fromkeys([key for key in rates if key[1] == "sequential"], 500) | {
        ("read", "random", 1): 1e6 / access_us,
        ("read", "random", 32): 8e6 / access_us,
        ("write", "random", 1): 1e6 / access_us,
        ("write", "random", 32): 1e6 / access_us,
        SYNC_WRITE: 1e6 / (800 + 8),
    }
    assert rates == pytest.approx(expected_rates, rel=0.02)
    assert run.report["caveats"] == []
    assert "zones" not in run.report["tests"]


def test_latency_includes_the_wait_in_the_queue():
    for row in simulate_bench(SSD).report["tests"]["workloads"]:
        mean_ns = row["queue_depth"] * row["elapsed_ns"] / row["count"]
        assert row["latency_ns"]["p50"] == pytest.approx(mean_ns, rel=0.05)


def test_stable_workloads_end_after_a_second():
    assert 4 < simulate_bench(SSD).seconds < 4.5


@pytest.mark.parametrize("drive", [HARD_DRIVE, {"profile": "hitachi"}], ids=["mechanical", "fixed"])
def test_hard_drive_gains_from_a_queue_within_the_time_limits(drive):
    reads, writes = simulate_bench(drive), simulate_bench(drive, "destroy")
    rates = compute_workload_rates(reads.report)
    assert rates.keys() == READS
    assert 1.7 < rates["read", "random", 32] / rates["read", "random", 1] < 3
    assert reads.written_bytes == 0
    assert reads.seconds < 15
    assert writes.seconds < 30
    assert reads.report["caveats"] == writes.report["caveats"] == []


def test_zones_follow_the_surface():
    run = simulate_bench(
        {"profile": "hitachi"}, inner_rate=0.5, capacity_gib=16, noise=0, host_us=0
    )
    zones = run.report["tests"]["zones"]
    assert zones[0]["offset_bytes"] < 8 * MIB
    assert zones[-1]["offset_bytes"] > 16_000 * MIB
    for zone in zones:
        expected_rate = 120 * (1 - zone["offset_bytes"] / (32 << 30))
        assert zone["count"] / zone["elapsed_ns"] * 1e9 == pytest.approx(expected_rate, rel=0.01)


def test_drive_cache_does_not_speed_up_a_scratch_file():
    cached, uncached = (
        compute_workload_rates(simulate_bench(SSD, "scratch", cache_mib=size_mib, op_us=50).report)
        for size_mib in (256, 0)
    )
    assert cached == pytest.approx(uncached, rel=0.03)


def test_destroy_fills_a_blank_ssd_before_reading_it():
    run = simulate_bench(SSD, "destroy", unwritten=1)
    assert run.report["caveats"] == []
    expected_rates = compute_workload_rates(simulate_bench(SSD, "destroy").report)
    assert compute_workload_rates(run.report) == pytest.approx(expected_rates, rel=0.03)


@pytest.mark.parametrize(
    ("drive", "options", "caveat", "expected"),
    [
        pytest.param(
            SSD, {"unwritten": 1, "host_us": 300}, "unwritten_data", READS, id="blank SSD"
        ),
        pytest.param(
            HARD_DRIVE,
            {"unwritten": 1, "reported_rpm": 7200},
            "unwritten_data",
            READS,
            id="blank hard drive that skips the medium",
        ),
        pytest.param(
            HARD_DRIVE,
            {"is_zero_filled": True, "reported_rpm": 7200},
            "unwritten_data",
            set(),
            id="blank hard drive that reads the medium",
        ),
        pytest.param(SSD, {"size_mib": 200}, "cached_data", READS, id="small target"),
        pytest.param(
            HARD_DRIVE,
            {"access": "scratch"},
            "partial_surface",
            {key for key in READS | WRITES if key[1] == "random"},
            id="scratch file on a hard drive",
        ),
        pytest.param(
            HARD_DRIVE,
            {"access": "destroy", "ignores_flush": 1},
            "ignored_flush",
            WRITES | {SYNC_WRITE},
            id="bridge that drops flushes",
        ),
        pytest.param(
            HARD_DRIVE, {"other_rate": 0.5, "other_us": 9000}, "other_io", READS, id="busy drive"
        ),
        pytest.param(
            SSD, {"other_rate": 0.001, "other_us": 400}, "other_io", set(), id="slight other I/O"
        ),
        pytest.param(
            HARD_DRIVE,
            {"link_limit_bytes_per_second": 150_000_000},
            "link_limited",
            SEQUENTIAL_READS,
            id="link near the drive's rate",
        ),
        pytest.param(
            HARD_DRIVE,
            {"link_limit_bytes_per_second": 300_000_000},
            "link_limited",
            set(),
            id="link far above the drive's rate",
        ),
    ],
)
def test_caveat_marks_only_the_affected_workloads(drive, options, caveat, expected):
    run = simulate_bench(drive, **options)
    assert find_workloads_with_caveat(run, caveat) == expected
    assert (caveat in run.report["caveats"]) == bool(expected)
