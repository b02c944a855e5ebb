"""Every measurement has limits that real drives stay within, and that invented timings exceed."""

import json

import pytest

from app.assessment.run_metrics import extract_standard_metrics
from app.measurements.registry import STANDARD_METRICS
from app.measurements.registry import Tests as AdditionalTests
from app.reports.plausibility import find_quarantine_reason
from app.reports.report import parse_report
from tests import factories
from tests.bench_factories import CAPACITY_BYTES, MIB, make_workload, make_zones
from tests.simdrive.virtual import simulate_run

HDD = {"model": "WD80TEST", "rotation_rpm": 5400, "capacity_bytes": CAPACITY_BYTES}
FAST_HDD = HDD | {"rotation_rpm": 15_000, "transport": "sas"}
UNREPORTED_RPM = HDD | {"model": "WDC WD10EARS-00Y5B1", "rotation_rpm": None}
SATA_SSD = {"model": "TESTSSD 480", "rotation_rpm": 0}
NVME = SATA_SSD | {"transport": "nvme"}


def make_random_read(queue_depth, iops, **fields):
    return {"workloads": [make_workload("read", "random", 4096, queue_depth, iops, **fields)]}


def make_seek(pattern, seek_ms):
    return {"seek": [{"pattern": pattern, "count": 100, "elapsed_ns": round(seek_ms * 1e8)}]}


def make_latency(request_ns):
    return dict.fromkeys(("min", "p50", "p90", "p99", "max"), request_ns)


def get_quarantine_reason(drive, tests):
    report = factories.make_report(**drive, passes=[], tests=tests)
    return find_quarantine_reason(parse_report(json.dumps(report).encode()))


@pytest.mark.parametrize(
    ("drive", "tests"),
    [
        pytest.param(NVME, make_random_read(32, 1_200_000), id="1.2 million IOPS at depth 32"),
        pytest.param(NVME, make_random_read(1, 150_000), id="Optane at depth 1"),
        pytest.param(SATA_SSD, make_random_read(32, 100_000), id="SATA SSD at depth 32"),
        pytest.param(FAST_HDD, make_random_read(32, 1500), id="short-stroked 15,000 rpm"),
        pytest.param(
            HDD, make_random_read(1, 9000, caveats=["unwritten_data"]), id="blank SMR drive"
        ),
        pytest.param(HDD, make_seek("full_stroke", 25), id="full stroke"),
        pytest.param(FAST_HDD, make_seek("quarter_stroke", 4), id="quarter stroke at 15,000 rpm"),
        pytest.param(HDD, make_seek("short_forward", 0.2), id="short seek in the read-ahead"),
        pytest.param(SATA_SSD, make_seek("full_stroke", 0.05), id="SSD seek"),
        pytest.param(HDD, {"zones": make_zones(290e6)}, id="zones"),
    ],
)
def test_real_speed_is_accepted(drive, tests):
    assert get_quarantine_reason(drive, tests) is None


@pytest.mark.parametrize("profile", ["wd20ears", "mechanical-merging", "mechanical-512n"])
def test_client_report_of_simulated_hard_drive_is_accepted(profile):
    tests = ("sequential", "seek", "sync_write", "boundaries")
    report = simulate_run(profile, tests=tests).report
    assert report["tests"].keys() >= {*tests}
    report["drive"] = factories.make_report(rotation_rpm=7200)["drive"]
    assert find_quarantine_reason(parse_report(json.dumps(report).encode())) is None


@pytest.mark.parametrize("profile", ["wd20ears", "mechanical-512n"])
def test_client_benchmark_of_simulated_hard_drive_is_accepted_and_complete(profile):
    document = simulate_run(profile, method="bench").report
    document["drive"] = factories.make_report(rotation_rpm=7200)["drive"]
    report = parse_report(json.dumps(document).encode())
    assert find_quarantine_reason(report) is None
    values = extract_standard_metrics(report.tests, report.caveats)
    assert {name: value.caveats for name, value in values.items()} == dict.fromkeys(
        STANDARD_METRICS, ()
    )


INSTANT = {"size": 4096, "count": 10**6, "elapsed_ns": 1}
INSTANT_ENTRY_BY_FIELD = {
    "sequential": INSTANT | {"operation": "read"},
    "seek": INSTANT | {"pattern": "short_forward"},
    "sync_write": INSTANT,
    "boundaries": {
        "boundary_bytes": MIB,
        "count": 9,
        "before_ns": 1,
        "across_ns": 9,
        "after_ns": 1,
    },
    "sustained": INSTANT,
    "workloads": INSTANT | {"operation": "read", "pattern": "random", "queue_depth": 2**16},
    "zones": INSTANT | {"offset_bytes": 0},
}


@pytest.mark.parametrize("drive", [HDD, NVME], ids=["hard drive", "NVMe"])
@pytest.mark.parametrize("field_name", AdditionalTests.model_fields)
def test_every_measurement_rejects_requests_that_take_no_time(field_name, drive):
    assert "faster than" in get_quarantine_reason(
        drive, {field_name: [INSTANT_ENTRY_BY_FIELD[field_name]]}
    )


@pytest.mark.parametrize(
    ("drive", "tests", "expected"),
    [
        (NVME, make_random_read(1, 1_200_000), "at queue depth 1 is faster"),
        (SATA_SSD, make_random_read(32, 1_200_000), "faster than a SATA drive"),
        (HDD, make_random_read(1, 2000), "rotation rate allows"),
        (HDD, make_random_read(32, 9000), "rotation rate allows"),
        (HDD, make_random_read(1, 900_000, caveats=["other_io"]), "faster than a hard drive"),
        (NVME, make_random_read(32, 500_000, latency_ns=make_latency(10**6)), "add up to"),
        (HDD, make_seek("full_stroke", 0.5), "rotational latency of 5.56 ms"),
        (HDD, make_seek("quarter_stroke", 3), "rotational latency"),
        (UNREPORTED_RPM, make_seek("half_stroke", 0.5), "rotational latency"),
        (HDD | {"rotation_rpm": 65_000}, make_seek("full_stroke", 0.5), "rotational latency"),
        (HDD | {"capacity_bytes": 10**12}, {"zones": make_zones(150e6)}, "beyond the drive"),
        (
            HDD,
            {"sync_write": [INSTANT | {"elapsed_ns": 10**11, "latency_ns": make_latency(10**7)}]},
            "add up to",
        ),
    ],
)
def test_impossible_timing_is_quarantined(drive, tests, expected):
    assert expected in get_quarantine_reason(drive, tests)
