"""Loading the seed data, and updating stored data after an upgrade."""

import hashlib
import itertools
import secrets
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from app import models, services
from app.importers import parse_file
from app.queries.documents import get_drive_document, get_drive_series, get_run_document
from app.services import analysis, moderation, upgrade
from tests.factories import get_key_id, make_identity_report, make_report, upload_report
from tests.paths import ROOT

pytestmark = pytest.mark.usefixtures("verify_aggregates")


def test_seed_load_creates_published_and_reported_drives(django_assert_num_queries):
    services.update_stored_data()

    measured_drives = models.Drive.objects.filter(run_count__gt=0)
    assert set(measured_drives.filter(advanced_format=True).values_list("model", flat=True)) == {
        *("WD10EARS", "WD20EARS", "HD204UI", "ST2000DL003"),
    }
    assert measured_drives.count() == 7
    assert get_drive_document("ST2000DL003").select_firmware("CC32").misreports is True
    assert get_drive_document("ST2000DL003").select_firmware("CC45").misreports is False
    assert get_drive_document("WD10EADS").select_variant("WD10EADS11P8B1").advanced_format is True
    assert get_drive_document("WD10EADS").select_variant("WD10EADS00L5B1").advanced_format is False
    [series] = get_drive_series("HD204UI")
    run = get_run_document(series.points[0].id)
    assert (run.source, run.key, run.firmware, run.drive) == ("published", None, None, None)
    with django_assert_num_queries(1):
        services.update_stored_data()


def test_new_seed_data_preserves_uploads_and_moderation(small_seed):
    services.update_stored_data()
    result = upload_report(
        make_report("WDC WD10EADS-11P8B1", "01.00A01", capacity_bytes=1000204886016)
    )
    run = get_run_document(result.id)
    hidden_id = models.Run.objects.get(drive_key="HD204UI").id
    moderation.moderate_runs("someone", "hide", [hidden_id])

    small_seed[:] = [count for count in small_seed if "WD10EADS" not in count.identity.name]
    services.update_stored_data()

    drive = get_drive_document("WD10EADS")
    assert (drive.facts.drive_count, drive.basis) == (1, "measured")
    assert (get_run_document(result.id).passes, get_run_document(hidden_id)) == (run.passes, None)


def test_new_analysis_version_reanalyses_and_rebuilds(small_seed, monkeypatch):
    services.update_stored_data()
    with monkeypatch.context() as old_rules:
        old_rules.setattr(analysis, "find_quarantine_reason", lambda report: None)
        implausible = upload_report(make_report(tps=400_000))
    upload_report(make_report("WDC WD20EARS-00MVWB0"))
    expected = get_drive_document("WD20EARS")
    models.Drive.objects.update(document="{}", aggregate="an old layout")
    models.Run.objects.update(features="an old layout")
    models.SeedReport.objects.update(name_key="OLD", drive_key="OLD")
    monkeypatch.setattr(upgrade, "ANALYSIS_VERSION", upgrade.ANALYSIS_VERSION + 1)

    changes = services.update_stored_data()

    assert [change.id for change in changes if change.values_by_field] == [implausible.id]
    assert get_drive_document("WD20EARS") == expected
    assert get_drive_document("WD30TEST") is None


# When this digest changes, increment ANALYSIS_VERSION and record both new values here.
GOLDEN_VERSION_AND_DIGEST = (12, "5de5468c0d97024b")


def test_analysis_version_changes_with_stored_output(db, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: datetime(2026, 1, 1, tzinfo=UTC))
    network_ids = map(str, itertools.count())
    monkeypatch.setattr(secrets, "token_hex", lambda _: next(network_ids))
    batch = {"size": 2**17, "count": 1024, "elapsed_ns": 10**9}
    reports = [
        *(make_report(tps=1000 + 100 * index) for index in range(3)),
        make_report(unit_bytes=None),
        make_report(tps=400_000),
        make_report("WDC WD30TEST-11B0", "2.0", tests={"sustained": [batch, batch]}),
        make_report("ST9000DL009 HD909UI", unit_bytes=8192),
        make_identity_report("SAMSUNG HD909UI"),
        make_identity_report("WDC WD20EARS-00MVWB0"),
        make_identity_report("Samsung SSD 860 EVO 500GB", rotation_rpm=0),
    ]
    for index, document in enumerate(reports):
        # The factory's version differs on every call, which would change the run id.
        upload_report(document | {"client": {"version": "1.0.0"}}, index)
    moderation.moderate_keys("someone", "trust", [get_key_id(6)])
    for name in ("smartctl-ata.txt", "smartctl-nvme.txt", "phybs.txt"):
        sample = (ROOT / "tests/data/samples" / name).read_bytes()
        services.import_reports(parse_file(sample, model="ST8000XX008", unit_key=b"fixed"))

    stored_rows = [
        *models.Run.objects.order_by("sequence").values_list("state", *analysis.ANALYSIS_FIELDS),
        *models.Drive.objects.values_list(),
        *models.Series.objects.values_list(),
        *models.NetworkContribution.objects.values_list(),
    ]
    digest = hashlib.sha256(repr(sorted(map(repr, stored_rows))).encode()).hexdigest()[:16]
    assert (upgrade.ANALYSIS_VERSION, digest) == GOLDEN_VERSION_AND_DIGEST
