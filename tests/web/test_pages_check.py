"""The /check page."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from app import models, services
from app.web.check import EXAMPLE_TEXT
from tests import factories
from tests.browser.markup import Page
from tests.paths import ROOT

pytestmark = pytest.mark.django_db

SAMPLES = ROOT / "tests/data/samples"
SMARTCTL, PHYBS, DISKINFO = (
    (SAMPLES / name).read_text() for name in ("smartctl-ata.txt", "phybs.txt", "diskinfo.txt")
)


def make_upload(content):
    return SimpleUploadedFile("report", content)


@pytest.mark.parametrize("name", sorted({path.name for path in SAMPLES.iterdir()} - {"README.md"}))
def test_pasted_and_uploaded_input_give_same_answer(client, name):
    text = (SAMPLES / name).read_text()
    pasted = client.post("/check", {"text": text.replace("\n", "\r\n"), "operation": "write"})
    dropped = client.post(
        "/check", {"file": make_upload(text.encode("utf-16")), "operation": "write"}
    )
    answers = [Page(response).text.split("Nothing was stored")[0] for response in (pasted, dropped)]
    assert "Results for your report" in answers[0]
    assert answers[0] == answers[1]
    assert "SECRET" not in pasted.text
    assert not models.Run.objects.exists()


def test_contributed_report_is_queued_for_moderation(client):
    response = client.post("/check", {"text": SMARTCTL, "contribute": "on"})
    text = Page(response).text
    assert "is Advanced Format" in text
    assert "waiting for a moderator" in text
    assert response["Cache-Control"] == "private"
    assert models.Run.objects.get().state == "pending"
    assert client.get("/drives/ST18000NM000J").status_code == 404


def test_report_of_512_bytes_is_answered_from_catalogue(client, small_seed):
    services.update_stored_data()
    report = "Device Model: WDC WD20EARS-00MVWB0\nSector Size: 512 bytes logical/physical\n"
    page = Page(client.post("/check", {"text": report}))
    assert "Misreports" in page.text
    assert "/drives/WDC%20WD20EARS-00MVWB0" in page.links


def test_each_pasted_drive_is_answered(client):
    text = Page(client.post("/check", {"text": f"{SMARTCTL}\n{DISKINFO}"})).text
    assert text.count("Use ashift=12") == 2


def test_truncated_name_is_looked_up_but_not_counted(client, small_seed):
    services.update_stored_data()
    truncated = DISKINFO.replace("WDC WD80EFZX-68UW8N0", "ATA WDC WD20EARS-00M").replace(
        "ada2", "da2"
    )
    text = Page(client.post("/check", {"text": truncated, "contribute": "on"})).text
    assert "An adapter responded" in text
    assert "is Advanced Format" in text
    assert not models.Run.objects.filter(state="pending").exists()


def test_virtual_disk_is_not_catalogued(client):
    virtual = SMARTCTL.replace("ST18000NM000J-2TV103", "QEMU HARDDISK")
    text = Page(client.post("/check", {"text": virtual, "contribute": "on"})).text
    assert "This is a virtual disk" in text
    assert "Use ashift" not in text
    assert not models.Run.objects.exists()


def test_phybs_table_requires_operation(client):
    prompt = Page(client.post("/check", {"file": make_upload(PHYBS.encode()), "contribute": "on"}))
    assert "Did this phybs table time writes?" in prompt.text
    assert "Penalty" not in prompt.text
    assert "Inconclusive" in Page(client.post("/check", {"text": PHYBS, "operation": "read"})).text


def test_duplicate_signed_results_are_listed(client):
    envelope = factories.sign_document(factories.make_report()).decode()
    text = Page(client.post("/check", {"text": f"{envelope}\n{envelope}"})).text
    assert "Stored. " in text
    assert "Already stored. " in text


def test_signed_result_redirects_and_withdrawal_deletes_it(client):
    redirect = client.post(
        "/check", {"file": make_upload(factories.sign_document(factories.make_report()))}
    )
    assert redirect.status_code == 303
    assert "Penalty at 4 KiB" in Page(client.get(redirect.url)).text
    withdrawal = factories.make_withdrawal(redirect.url.removeprefix("/runs/"))
    assert "Withdrawn." in Page(client.post("/check", {"file": make_upload(withdrawal)})).text
    assert client.get(redirect.url).status_code == 404


@pytest.mark.parametrize(
    ("form_data", "expected_text"),
    [
        pytest.param(lambda: {"text": " \n"}, "Paste a report", id="nothing"),
        pytest.param(lambda: {"file": make_upload(b"")}, "file is empty", id="an empty file"),
        pytest.param(lambda: {"reports": "e30:altered"}, "expired", id="altered reports"),
        pytest.param(
            lambda: {
                "text": factories.sign_document(factories.make_report())
                .decode()
                .replace("eyJ", "eyK", 1)
            },
            "signature",
            id="an altered result",
        ),
    ],
)
def test_invalid_input_shows_error_and_stores_nothing(client, form_data, expected_text):
    assert (
        expected_text in Page(client.post("/check", form_data() | {"contribute": "on"}), 400).text
    )
    assert not models.Run.objects.exists()


def test_cross_site_post_is_forbidden(client):
    form_data = {"text": SMARTCTL, "contribute": "on"}
    assert (
        client.post("/check", form_data, headers={"Sec-Fetch-Site": "cross-site"}).status_code
        == 403
    )
    assert not models.Run.objects.exists()


def get_hidden_fields(page):
    inputs = (attributes for tag, attributes in page.tags if tag == "input")
    return {field["name"]: field["value"] for field in inputs if field["type"] == "hidden"}


def test_page_asks_for_missing_model_and_stores_same_run_as_api(client):
    form_data = {"text": PHYBS, "operation": "write", "contribute": "on"}
    unnamed = Page(client.post("/check", form_data))
    assert "Which model is the drive?" in unnamed.text
    assert not models.Run.objects.exists()
    form_data = get_hidden_fields(unnamed) | {"model": "WD30TEST", "contribute": "on"}
    named = Page(client.post("/check", form_data))
    assert "WD30TEST is Advanced Format" in named.text
    assert len(named.charts) == 1
    services.import_file(PHYBS.encode(), "a network", model="WD30TEST")
    assert models.Run.objects.count() == 1


@pytest.mark.parametrize(
    ("operation", "expected"), [("write", "Penalty"), ("read", "Inconclusive")]
)
def test_table_is_linked_to_drive_above_it_without_echoing_input(client, operation, expected):
    response = client.post("/check", {"file": make_upload(f"{SMARTCTL}\n{PHYBS}".encode())})
    assert "SECRET" not in response.text
    form_data = get_hidden_fields(Page(response)) | {"operation": operation}
    page = Page(client.post("/check", form_data))
    assert expected in page.text
    assert "ST18000NM000J" in page.text
    assert "unnamed" not in page.text


def test_rejected_text_is_not_echoed(client):
    response = client.post("/check", {"text": "Serial Number: SECRET1"})
    assert response.status_code == 400
    assert "SECRET" not in response.text


def test_text_and_file_are_read_together(client):
    form_data = {"text": "not a report", "file": make_upload(SMARTCTL.encode("utf-16"))}
    assert "is Advanced Format" in Page(client.post("/check", form_data)).text


def test_example_text_is_accepted(client):
    assert "WD20EARS" in Page(client.post("/check", {"text": EXAMPLE_TEXT})).text
