"""Moderators' corrections of sourced facts, and lookups and searches by part number or version."""

import io

import pytest
from django.utils.html import escape

from app import models, seed, services
from app.evidence.sourced_facts import SourcedFact
from app.queries.documents import get_drive_document
from app.queries.lookup import UnknownDriveError, look_up_drive
from app.replication.dump import generate_dump
from app.replication.mirror import load_dump
from app.services import moderation
from app.services.sourced_facts import build_correction
from app.web.formatting import build_drive_path
from tests.factories import make_identity_report, upload_report

pytestmark = pytest.mark.usefixtures("verify_aggregates", "bundled_facts")

URL = "https://example.org/data-sheet"
MODEL, SSD = "WD40TEST", "Acme Bolt 1TB"
FORM = {"model": "wd40test", "attribute": "recording_technology", "value": "cmr", "source": URL}
ADD_URL = "/admin/app/sourcedfact/add/"


@pytest.fixture
def bundled_facts(db, small_seed, monkeypatch):
    facts = [
        SourcedFact(MODEL, "recording_technology", "smr", "https://example.com/list"),
        SourcedFact(MODEL, "firmware_advisory", "It hangs.", "https://example.com/list", "A1"),
        SourcedFact(SSD, "part_number", "AB-77E1T0", URL),
        SourcedFact(SSD, "part_number", "AB-SHARED", URL),
        SourcedFact("Acme Bolt 2TB", "part_number", "AB-SHARED", URL),
        SourcedFact("Samsung SSD 850 120GB", "product_line", "850", URL),
        SourcedFact("Samsung SSD 850 EVO 1TB", "product_line", "850 EVO", URL),
    ]
    monkeypatch.setattr(seed, "load_sourced_facts", lambda: facts)
    services.update_stored_data()


def add_correction(**fields):
    return moderation.add_corrections("someone", [build_correction(**FORM | fields)])


def test_correction_is_shown_logged_and_undone(admin_client):
    original = get_drive_document(MODEL)
    assert "Changed 1 of 1 fact" in admin_client.post(ADD_URL, FORM, follow=True).text
    drive = get_drive_document(MODEL)
    assert drive.facts.shingled is False
    assert [entry.url for entry in drive.statements if entry.fact == "shingled"] == [URL]
    log_page = admin_client.get("/admin/app/moderationaction/", {"q": MODEL}).text
    assert "recording_technology correction: none → cmr" in log_page

    moderation.undo_actions("someone", models.ModerationAction.objects.all())
    assert get_drive_document(MODEL) == original


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"value": "pmr"}, "must be one of cmr, smr"),
        ({"source": "javascript:alert(1)"}, "http or https URL"),
        ({"source": ""}, "required"),
        ({"model": "SATA SSD"}, "one drive model"),
        ({"firmware": "A1"}, "only to a firmware advisory"),
        ({"attribute": "capacity_bytes", "value": "4 TB"}, "a number"),
    ],
)
def test_invalid_correction_is_rejected(admin_client, fields, message):
    assert escape(message) in admin_client.post(ADD_URL, FORM | fields).text
    assert not models.ModerationAction.objects.exists()


def test_form_needs_change_permission(client, django_user_model):
    client.force_login(django_user_model.objects.create_user("viewer", is_staff=True))
    assert client.post(ADD_URL, FORM).status_code == 403


def test_retraction_removes_only_its_fact():
    add_correction(attribute="firmware_advisory", firmware="a1", is_retraction=True)
    assert [warning.code for warning in get_drive_document(MODEL).warnings] == ["shingled"]


def test_new_model_exists_until_its_fact_is_removed():
    [entry] = add_correction(model="WD99TEST")
    assert look_up_drive("WDC WD99TEST-00A0").document.facts.shingled is False
    moderation.remove_corrections("someone", [entry.subject])
    assert get_drive_document("WD99TEST") is None


def test_facts_survive_uploads_merges_and_upgrades(monkeypatch):
    add_correction(attribute="product_line", value="Acme Red")
    upload_report(make_identity_report("WDC WD40TEST-00A0"))
    moderation.add_alias("someone", MODEL, "WD20EARS")
    monkeypatch.setattr(seed, "compute_version", lambda: "f" * 64)
    services.update_stored_data()
    assert get_drive_document(MODEL) is None
    assert get_drive_document("WD20EARS").facts.product_line == "Acme Red"


def test_mirror_receives_corrections_and_their_removal():
    without_correction = b"".join(generate_dump())
    add_correction()
    with_correction = b"".join(generate_dump())
    # Without the log and the row, this site is a mirror that has never loaded a dump.
    models.ModerationAction.objects.all().delete()
    models.SourcedFact.objects.filter(is_correction=True).delete()
    for dump, is_shingled in ((with_correction, False), (without_correction, True)):
        models.DataVersion.objects.filter(name=services.upgrade.LOADED_DUMP).delete()
        load_dump(io.BytesIO(dump))
        assert get_drive_document(MODEL).facts.shingled is is_shingled


@pytest.mark.parametrize("text", ["AB-77E1T0", "ab77e1t0", "AB-77E1T0B/AM", "Acme AB-77E1T0BW"])
def test_lookup_accepts_part_number(text):
    result = look_up_drive(text)
    assert (result.model, result.match) == (SSD, "exact")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("AB-SHARED", "ambiguous_name"),
        ("AB-77E1T05", "unknown_drive"),
        pytest.param("Samsung SSD 850", "ambiguous_name", id="truncated to a product line"),
    ],
)
def test_lookup_rejects_name_of_no_single_model(text, code):
    with pytest.raises(UnknownDriveError) as error:
        look_up_drive(text)
    assert error.value.code == code


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WD10EADS", (None, None, None)),
        ("wd10eads-22m2b0", ("WDC WD10EADS-22M2B0", None, False)),
        ("WD10EADS-11P8B1 80.00a80", ("WDC WD10EADS-11P8B1", "80.00A80", False)),
        ("ST2000DL003 CC32", (None, "CC32", True)),
        ("ST2000DL003 CC45", (None, "CC45", False)),
        pytest.param("ST2000DL003 XX99", (None, None, True), id="unknown firmware"),
    ],
)
def test_search_result_keeps_typed_version(client, text, expected):
    [row] = client.get("/api/v1/drives", {"q": text}).json()["results"]
    assert (row["variant"], row["firmware"], row["misreports"]) == expected
    path = build_drive_path(row["variant"] or row["model"], row["firmware"])
    assert f'href="{path}"' in client.get("/", {"q": text}).text
