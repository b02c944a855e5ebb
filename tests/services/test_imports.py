"""Imports of other_drive programs' output, from the web and from the operator."""

import re

import pytest

from app import models, services
from app.errors import InputError
from app.importers import ImportedReport, parse_file
from app.queries.documents import get_drive_document, get_drive_series
from tests.factories import make_report, sign_document, upload_report
from tests.paths import ROOT

pytestmark = pytest.mark.usefixtures("verify_aggregates")

SMARTCTL = (ROOT / "tests/data/samples/smartctl-ata.txt").read_bytes()
PHYBS = (ROOT / "tests/data/samples/phybs.txt").read_bytes()
SERIAL = re.search(rb"Serial Number: +(\S+)", SMARTCTL)[1]


def test_web_report_is_answered_and_queued():
    [first], [duplicate] = (services.import_file(SMARTCTL, "a network") for _ in range(2))

    assert first == duplicate
    assert (first.answer.basis, first.queued, first.catalogued) == ("reported", True, False)
    run = models.Run.objects.queued().get()
    assert SERIAL not in bytes(run.payload)
    assert not models.Run.objects.public().exists()
    assert not models.Drive.objects.exists()
    assert not models.NetworkAddress.objects.exists()


def test_uncontributed_report_stores_nothing():
    [result] = services.import_file(PHYBS, "a network", model="ST3000XX001", contribute=False)

    assert (result.verdict.outcome, result.answer.basis) == ("penalty", "measured")
    assert not models.Run.objects.exists()
    assert not models.NetworkAddress.objects.exists()


def test_table_without_model_is_analysed_but_not_stored():
    [result] = services.import_file(PHYBS, "a network")

    assert (result.verdict.outcome, result.answer, result.queued) == ("penalty", None, False)


def test_web_table_does_not_change_stored_answer():
    upload_report(make_report("ST3000XX001", None, unit_bytes=None))

    [result] = services.import_file(PHYBS, "a network", model="ST3000XX001")

    assert (result.catalogued, result.queued) == (True, True)
    assert get_drive_document("ST3000XX001").advanced_format is False


def test_signed_result_in_file_is_stored():
    [result] = services.import_file(sign_document(make_report()), "a network")

    assert (result.created, get_drive_document(result.model).run_count) == (True, 1)


def test_file_over_item_limit_is_rejected():
    with pytest.raises(InputError, match="limit of"):
        services.import_file(SMARTCTL * 257, "a network")

    assert not models.Run.objects.exists()


def test_import_counts_each_physical_drive_once():
    other_drive = SMARTCTL.replace(SERIAL, b"ANOTHER1")

    for _ in range(2):
        services.import_reports(parse_file(SMARTCTL + other_drive + SMARTCTL))

    assert models.Drive.objects.get().drive_count == 2


def test_imported_table_has_own_series_and_stays_unconfirmed():
    services.import_reports(parse_file(PHYBS, model="ST3000XX001"))

    assert get_drive_document("ST3000XX001").confidence == "unconfirmed"
    assert [series.method for series in get_drive_series("ST3000XX001")] == ["phybs"]


@pytest.mark.parametrize(
    ("model", "expected_count"),
    [
        pytest.param("WDC WD20EARS-00MVWB0", 0, id="on FreeBSD's list, so perhaps from there"),
        pytest.param("WDC WD30TEST-00ABCD0", 1, id="not on it, so the drive's own"),
    ],
)
def test_physical_size_from_freebsd_quirk_is_ignored(model, expected_count):
    sizes = {"logical_sector_bytes": 512, "physical_sector_bytes": 4096}
    services.import_reports(
        [ImportedReport(source="diskinfo", model=model, physical_from_kernel=True, **sizes)]
    )

    assert (
        get_drive_document(models.Drive.objects.get().key).reporting_drive_count == expected_count
    )


def test_operator_import_replaces_pending_run():
    services.import_file(SMARTCTL, "a network")

    services.import_reports(parse_file(SMARTCTL, unit_key=services.get_unit_id_key()))

    assert (models.Drive.objects.get().drive_count, models.Run.objects.get().state) == (
        1,
        "accepted",
    )


def test_import_updates_equivalent_model():
    upload_report(make_report("SAMSUNG HD909UI", method="identity", passes=[]))

    services.import_reports(parse_file(PHYBS, model="ST9000DL009 HD909UI"))

    assert get_drive_document("HD909UI").unknown_reason == "hinted"
