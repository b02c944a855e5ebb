"""The trust rules, with mistaken and false uploads through the real write path."""

from datetime import timedelta

import pytest
from django.utils import timezone

from app import models, services
from app.assessment import contributions
from app.measurements.base import MetricKey
from app.queries.documents import get_drive_document, get_drive_series, get_run_document
from app.replication.dump import generate_dump
from tests.factories import (
    ingest_report,
    make_identity_report,
    make_no_penalty_report,
    make_passes,
    make_report,
    make_unit_id,
    upload_report,
)

pytestmark = pytest.mark.usefixtures("verify_aggregates")

DRIVE_KEY = "WD30TEST"
ALIGNED_4K = MetricKey("matrix", "write", 4096, 0)


def upload_from_networks(name, network_count, unit_bytes):
    return [
        upload_report(make_report() if unit_bytes else make_no_penalty_report(), f"{name} {number}")
        for number in range(network_count)
    ]


def test_each_drive_counts_once_and_each_network_is_one_submitter():
    for _ in range(3):
        upload_report()
    assert get_drive_document(DRIVE_KEY).measured_drive_count == 1

    for number in range(60):
        upload_report(make_report(unit_id=make_unit_id(number)))

    drive = get_drive_document(DRIVE_KEY)
    assert (drive.measured_drive_count, drive.submitter_count, drive.confidence) == (
        60,
        1,
        "unconfirmed",
    )


def test_ingested_runs_are_one_submitter_whatever_their_keys():
    """A file has no sender's address, and keys are free."""
    for signer in range(3):
        ingest_report(signer=signer)

    drive = get_drive_document(DRIVE_KEY)
    assert (drive.run_count, drive.submitter_count, drive.confidence) == (3, 1, "unconfirmed")


def test_inconclusive_run_does_not_replace_conclusive_run():
    upload_report()
    upload_report(make_report(passes=make_passes(None, operation="read")))

    assert get_drive_document(DRIVE_KEY).basis == "measured"


def test_medians_weight_submitters_equally():
    upload_report(make_report(tps=1000), "one")
    upload_report(make_report(tps=1100), "two")
    for number in range(50):
        upload_report(make_report(tps=9000, unit_id=make_unit_id(number)), "busy")

    [series] = get_drive_series(DRIVE_KEY)
    speed = series.get_metric(ALIGNED_4K)
    assert (speed.median, speed.low, speed.high, series.submitter_count) == (1100, 1000, 9000, 3)


@pytest.mark.parametrize("true_unit_bytes", [4096, None], ids=["Advanced Format", "512n"])
def test_more_networks_do_not_overturn_established_answer(true_unit_bytes):
    upload_from_networks("supporter", 3, true_unit_bytes)

    dissenters = upload_from_networks("dissenter", 40, None if true_unit_bytes else 4096)

    drive = get_drive_document(DRIVE_KEY)
    assert (drive.advanced_format, drive.confidence) == (bool(true_unit_bytes), "established")
    assert (drive.disputed, drive.run_count) == (True, 3)
    assert "Some uploads dispute it" in drive.advice.certainty
    assert all(result.disputed for result in dissenters)
    assert [len(series.points) for series in get_drive_series(DRIVE_KEY)] == [3]


def test_reported_sizes_do_not_override_established_answer():
    upload_from_networks("supporter", 3, None)

    result = upload_report(make_identity_report(firmware="2.0", physical_sector_bytes=4096), "liar")

    assert get_drive_document(DRIVE_KEY).advanced_format is False
    assert get_run_document(result.id).disputed


def test_keys_from_one_network_count_once_after_address_expiry(monkeypatch):
    upload_from_networks("supporter", 3, None)
    for number in range(300):
        upload_report(make_report(unit_id=make_unit_id(number)), number, "203.0.113.0/24")
    for number in range(5):
        upload_report(
            make_report("ST3000XX001", unit_id=make_unit_id(number)), number, "203.0.113.0/24"
        )

    later = timezone.now() + timedelta(days=91)
    monkeypatch.setattr(timezone, "now", lambda: later)
    services.delete_expired_records()
    assert not models.NetworkAddress.objects.exists()
    for number in range(5):
        upload_report(make_report("ST3000XX001"), number, f"a new network for key {number}")

    existing, new_drive = get_drive_document(DRIVE_KEY), get_drive_document("ST3000XX001")
    assert (existing.advanced_format, existing.confidence) == (False, "established")
    assert (new_drive.submitter_count, new_drive.confidence) == (1, "unconfirmed")
    assert new_drive.measured_drive_count == 2


def test_network_contribution_is_bounded(monkeypatch):
    monkeypatch.setattr(contributions, "MAX_GROUPS_PER_NETWORK", 6)
    monkeypatch.setattr(contributions, "MAX_DRIVES_PER_NETWORK", 5)
    results = [upload_report(make_report(firmware=f"{n}.0"), n, "one network") for n in range(8)]
    for number in range(8):
        upload_report(make_report(firmware="0.0", unit_id=make_unit_id(number)), "many drives")

    drive = get_drive_document(DRIVE_KEY)
    assert (len(drive.firmwares), len(get_drive_series(DRIVE_KEY))) == (3, 3)
    assert (drive.run_count, drive.measured_drive_count) == (3 + 5, 3 + 5)
    assert "exceeds a limit" in get_run_document(results[-1].id).reason


def test_addresses_are_not_stored_or_dumped():
    upload_report(network="203.0.113.0/24")
    services.delete_expired_records()

    [address] = models.NetworkAddress.objects.values()
    dumped = b"".join(generate_dump()).decode()
    assert "203.0.113" not in f"{address}{dumped}"
    assert address["digest"] not in dumped
    assert address["network"] in dumped


def make_slow_passes():
    latency = dict.fromkeys(["min", "p50", "p90", "p99", "max"], 10**8)
    return [row | {"latency_ns": latency} for row in make_passes()]


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        pytest.param(make_report(tps=400_000), "than a hard drive can be", id="memory speed"),
        pytest.param(
            make_report("Acme X1 1TB", tps=400_000, rotation_rpm=None),
            "than a SATA drive",
            id="past its interface",
        ),
        pytest.param(
            make_report(tps=400_000, rotation_rpm=None, transport="unknown"),
            "than a hard drive",
            id="a hard drive by its name",
        ),
        pytest.param(
            make_report(passes=make_slow_passes()), "requests add up", id="passes do not add up"
        ),
        pytest.param(make_report(capacity_bytes=2**20), "spans more", id="larger than the drive"),
        pytest.param(
            make_report(logical_sector_bytes=4096, physical_sector_bytes=4096),
            "cannot transfer 1024 bytes",
            id="part of a logical sector",
        ),
    ],
)
def test_implausible_run_is_quarantined_with_reason(document, reason):
    result = upload_report(document)

    assert result.state == get_run_document(result.id).state == "held"
    assert reason in result.reason
    assert result.reason == get_run_document(result.id).reason
    assert models.Run.objects.queued().get().id == result.id
    assert not models.Drive.objects.exists()


def test_fast_ssd_is_accepted():
    fast = make_report("Samsung SSD 999 1TB", tps=150_000, transport="nvme", rotation_rpm=0)

    assert upload_report(fast).state == "accepted"
