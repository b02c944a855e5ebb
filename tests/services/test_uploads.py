"""Storing a signed result."""

import pytest
from django.db import connection

from app import models, services
from app.assessment.rows import DRIVE_ROW_JSON
from app.errors import InputError
from app.measurements.base import MetricKey
from app.measurements.series import MAX_POINTS
from app.queries.documents import (
    get_drive_document,
    get_drive_series,
    get_run_document,
    get_run_envelope,
)
from app.replication.dump import generate_dump
from app.reports.envelope import verify_run
from app.services.drive_builder import DerivedRows
from tests.factories import (
    ingest_report,
    make_identity_report,
    make_passes,
    make_report,
    make_unit_id,
    make_withdrawal,
    sign_document,
    upload_report,
)

pytestmark = pytest.mark.usefixtures("verify_aggregates")

DRIVE_KEY = "WD30TEST"
ALIGNED_4K = MetricKey("matrix", "write", 4096, 0)


def test_upload_creates_drive_with_answer_and_series():
    result = upload_report(make_report())

    assert (result.created, result.model, result.verdict.unit_bytes) == (True, DRIVE_KEY, 4096)
    drive = get_drive_document(DRIVE_KEY)
    assert (drive.advanced_format, drive.misreports, drive.basis) == (True, True, "measured")
    assert drive.confidence == "unconfirmed"
    assert [(entry.firmware, entry.advanced_format) for entry in drive.firmwares] == [("1.0", True)]
    [series] = get_drive_series(DRIVE_KEY)
    aligned = {(entry.size, entry.offset) for entry in series.metric_summaries if entry.aligned}
    assert (len(series.metric_summaries), aligned) == (14, {(4096, 0), (8192, 0), (8192, 4096)})
    assert drive.performance.aligned_bytes_per_second == pytest.approx(1500 * 4096)
    assert (
        DRIVE_ROW_JSON.validate_json(models.Drive.objects.get().row).last_new_result_at
        == get_run_document(result.id).received_at
    )


def test_upload_keeps_signed_bytes_and_ignores_client_verdict():
    envelope = sign_document(make_report(unit_bytes=None) | {"verdict": {"outcome": "penalty"}})

    result = services.upload_run(envelope, "a network")

    assert get_run_document(result.id).verdict.outcome == "no_penalty"
    assert get_run_envelope(result.id) == verify_run(envelope).envelope


def test_duplicate_upload_returns_same_result_and_stores_nothing():
    document = make_report()
    first, duplicate = upload_report(document), upload_report(document, network="elsewhere")

    assert (duplicate.created, duplicate.id, duplicate.model) == (False, first.id, first.model)
    assert get_drive_document(DRIVE_KEY).run_count == models.NetworkAddress.objects.count() == 1


@pytest.mark.parametrize(
    "drive",
    [
        pytest.param({"transport": "virtual"}, id="a virtual device"),
        pytest.param({"model": None}, id="a drive without a name"),
        pytest.param({"identity_source": "bridge"}, id="a bridge's identity"),
        pytest.param({"model": "DELL PERC H710"}, id="a RAID volume"),
        pytest.param({"model": "\ufdfa" * 128}, id="a name whose normalised key is too long"),
    ],
)
def test_run_without_drive_model_gets_page_but_no_drive(drive):
    result = upload_report(make_report(**drive))

    run = get_run_document(result.id)
    assert (run.model, run.verdict.outcome, len(run.series.metric_summaries)) == (
        None,
        "penalty",
        14,
    )
    assert "no drive model" in result.reason
    assert not models.Drive.objects.exists()


def test_identity_upload_counts_as_report_without_verdict():
    result = upload_report(make_identity_report(physical_sector_bytes=4096))

    drive = get_drive_document(DRIVE_KEY)
    assert (result.verdict, drive.basis, drive.sector_format) == (None, "reported", "512e")
    assert get_drive_series(DRIVE_KEY) == []


def test_variants_and_firmwares_have_separate_answers():
    upload_report(make_report("WDC WD30TEST-11A0", "A"), "one")
    ingest_report(make_report("WDC WD30TEST-00B0", "B", unit_bytes=None), "two")

    drive = get_drive_document(DRIVE_KEY)
    assert drive.advanced_format is None
    assert drive.select_variant("WD30TEST11A0").advanced_format is True
    assert drive.select_firmware("B").advanced_format is False
    assert drive.select_variant("WD30TEST11A0").select_firmware("B") is None
    assert [entry.firmware for entry in get_drive_series(DRIVE_KEY, firmware="B")] == ["B"]


def test_dual_name_affects_equivalent_model_until_withdrawn():
    upload_report(make_identity_report("SAMSUNG HD909UI"), "one")
    dual = ingest_report(make_report("ST9000DL009 HD909UI"), "two")
    assert get_drive_document("HD909UI").unknown_reason == "hinted"
    assert services.rebuild_all_drives(check=True) == []

    services.withdraw_run(make_withdrawal(dual.id, "two"))

    assert get_drive_document("HD909UI").advanced_format is False


def test_new_model_inherits_from_existing_equivalent_model():
    ingest_report(make_report("ST9000DL009 HD909UI"), "two")
    upload_report(make_identity_report("SAMSUNG HD909UI"), "one")

    assert get_drive_document("HD909UI").unknown_reason == "hinted"


def test_series_separate_methods_and_operations():
    upload_report(make_report(tps=1000))
    upload_report(make_report(tps=3000, method="adaptive"))
    upload_report(make_report(tps=50, target={"synchronous": True}))
    upload_report(make_report(passes=make_passes(None, operation="read")))

    assert {
        (entry.method, entry.operation, entry.synchronous): getattr(
            entry.get_metric(ALIGNED_4K), "median", 0
        )
        for entry in get_drive_series(DRIVE_KEY)
    } == {
        ("exact", "write", False): 1000,
        ("adaptive", "write", False): 3000,
        ("exact", "write", True): 50,
        ("exact", "read", False): 0,
    }


def test_additional_tests_are_stored_as_metrics():
    second_ns = 10**9
    batch = {"size": 2**17, "count": 1024, "elapsed_ns": second_ns}
    boundary_timings = {"before_ns": 10**6, "across_ns": 3 * 10**6, "after_ns": 10**6}
    tests = {
        "sequential": [batch | {"operation": "read"}],
        "seek": [{"pattern": "full_stroke", "count": 50, "elapsed_ns": second_ns}],
        "sync_write": [{"size": 4096, "count": 100, "elapsed_ns": second_ns}],
        "boundaries": [boundary_timings | {"boundary_bytes": 2**22, "count": 9}],
        "sustained": [batch, batch | {"elapsed_ns": 8 * second_ns}],
    }
    upload_report(make_report(tests=tests))

    [series] = get_drive_series(DRIVE_KEY)
    assert [
        (metric.test, metric.size, metric.median)
        for metric in series.metric_summaries
        if metric.test != "matrix"
    ] == [
        ("seek", 0, 20),
        ("sequential", 2**17, pytest.approx(2**27, rel=1e-4)),
        ("sustained", 2**27, pytest.approx(2**27, rel=1e-4)),
        ("sustained", 2**28, pytest.approx(2**24, rel=1e-4)),
        ("sync_write", 4096, 10),
    ]


def test_failed_upload_rolls_back(monkeypatch):
    def fail_after_saving(rows, changed, save=DerivedRows.save):
        save(rows, changed)
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(DerivedRows, "save", fail_after_saving)
        with pytest.raises(OSError):  # noqa: PT011
            upload_report()

    for table in (models.Run, models.Drive, models.Submitter, models.NetworkAddress):
        assert not table.objects.exists()


def test_upload_query_count_is_constant(
    django_assert_num_queries,
):
    # A savepoint and its release, two reads and five writes. PostgreSQL adds the writer lock.
    query_count = 2 + 2 + 5 + (connection.vendor == "postgresql")
    upload_report()
    with django_assert_num_queries(query_count):
        upload_report()
    for number in range(2 * MAX_POINTS):
        upload_report(make_report(unit_id=make_unit_id(number)), number)

    with django_assert_num_queries(query_count):
        upload_report()

    [series] = get_drive_series(DRIVE_KEY)
    assert (len(series.points), series.run_count) == (MAX_POINTS, 2 * MAX_POINTS + 3)


def test_withdrawal_deletes_run_and_rejects_replay():
    document = make_report()
    result = upload_report(document)

    assert services.withdraw_run(make_withdrawal(result.id)) == services.withdraw_run(
        make_withdrawal(result.id)
    )

    with pytest.raises(InputError, match="was withdrawn"):
        upload_report(document)
    for table in (
        models.Run,
        models.Drive,
        models.Series,
        models.NetworkContribution,
        models.Submitter,
    ):
        assert not table.objects.exists()
    assert result.id.encode() not in b"".join(generate_dump())


def test_withdrawal_of_latest_run_restores_previous_answer():
    upload_report(make_report(unit_bytes=None))
    latest = upload_report(make_report())
    assert get_drive_document(DRIVE_KEY).advanced_format is True

    services.withdraw_run(make_withdrawal(latest.id))

    assert get_drive_document(DRIVE_KEY).advanced_format is False


@pytest.mark.parametrize(
    ("run_id", "signer", "code"),
    [
        pytest.param(None, "someone else", "wrong_key", id="another key"),
        pytest.param("0" * 32, "anyone", "unknown_run", id="an unknown run"),
    ],
)
def test_withdrawal_rejects_wrong_key_and_unknown_run(run_id, signer, code):
    result = upload_report()

    with pytest.raises(InputError) as raised:
        services.withdraw_run(make_withdrawal(run_id or result.id, signer))

    assert raised.value.code == code
    assert get_run_document(result.id)
    assert not models.Tombstone.objects.exists()
