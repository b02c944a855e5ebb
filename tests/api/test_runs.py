"""Uploading, reading and withdrawing runs, and importing other programs' output."""

import json
import re

import pytest

from app.models import Run
from tests.factories import (
    ingest_report,
    make_report,
    make_withdrawal,
    sign_document,
    upload_report,
)
from tests.paths import ROOT

pytestmark = pytest.mark.django_db

SAMPLES = ROOT / "tests/data/samples"


def post_body(client, path, body, content_type="application/json"):
    return client.generic("POST", f"/api/v1/{path}", body, content_type)


@pytest.mark.parametrize(
    "content_type",
    ["application/json", "application/x-www-form-urlencoded", "multipart/form-data", ""],
)
def test_upload_is_idempotent_with_any_content_type(client, content_type):
    envelope = sign_document(make_report())
    first, repeat = (post_body(client, "runs", envelope, content_type) for _ in range(2))
    assert (first.status_code, repeat.status_code) == (201, 200)
    assert first.json() == repeat.json()
    run_id = first.json()["id"]
    assert first.json()["url"] == f"http://testserver/runs/{run_id}"
    run = client.get(f"/api/v1/runs/{run_id}").json()
    assert (len(run["passes"]), run["verdict"]) == (14, first.json()["verdict"])
    assert client.get(f"/api/v1/runs/{run_id}/envelope").json() == json.loads(envelope)
    assert client.get("/api/v1/drives?q=WD30TEST").json()["results"][0]["misreports"]


def test_implausible_upload_returns_quarantine_reason(client):
    result = post_body(client, "runs", sign_document(make_report(tps=10**6))).json()
    assert result["status"] == "held"
    assert "hard drive" in result["notice"]


def forge_envelope():
    return json.dumps(json.loads(sign_document(make_report())) | {"payload": "e30="})


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        pytest.param(forge_envelope(), 400, "bad_signature", id="altered bytes"),
        pytest.param(
            sign_document(make_report(logical_sector_bytes=-1)),
            400,
            "invalid_report",
            id="impossible",
        ),
        pytest.param(b" " * 2**21, 413, "too_large", id="oversized"),
    ],
)
def test_invalid_upload_stores_nothing(client, body, status, code):
    response = post_body(client, "runs", body)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert not Run.objects.exists()


def test_withdrawal_requires_signer_and_is_permanent(client):
    envelope = sign_document(make_report())
    run_id = post_body(client, "runs", envelope).json()["id"]
    assert client.get("/api/v1/drives").json()["total"] == 1
    assert post_body(client, "withdrawals", make_withdrawal(run_id, "another")).status_code == 403
    assert post_body(client, "withdrawals", make_withdrawal("0" * 32)).status_code == 404
    for _ in range(2):
        assert post_body(client, "withdrawals", make_withdrawal(run_id)).json() == {"id": run_id}
    assert post_body(client, "runs", envelope).status_code == 410
    assert client.get(f"/api/v1/runs/{run_id}").status_code == 404
    assert client.get("/api/v1/drives").json()["total"] == 0


@pytest.mark.parametrize("path", ["runs", "withdrawals", "readings"])
def test_writes_are_rate_limited(client, settings, path):
    settings.WRITES_PER_HOUR = 1
    post_body(client, path, b"{}")
    response = post_body(client, path, b"{}")
    assert (response.status_code, response.json()["code"]) == (429, "rate_limited")


def test_run_pagination_is_stable_during_uploads(client):
    ids = [upload_report(make_report(firmware="a1")).id for _ in range(5)]
    upload_report(make_report(firmware="B2"))
    upload_report(make_report("WD10TEST", "a1"))
    listed_ids, url = [], "/api/v1/runs?drive=wd30test&firmware=a1&limit=2"
    while url:
        page = client.get(url).json()
        listed_ids += [run["id"] for run in page["results"]]
        url = page["next_url"]
        upload_report(make_report(firmware="a1"))
    assert listed_ids == ids[::-1]
    assert client.get("/api/v1/runs?drive=wd30test&firmware=none").json()["results"] == []


def test_run_is_ranked_within_its_model_and_method(client):
    run_id = upload_report(make_report(tps=2500)).id
    assert client.get(f"/api/v1/runs/{run_id}").json()["standing"] is None
    for tps in (1000, 2000, 3000):
        upload_report(make_report(firmware=str(tps), tps=tps), signer=tps)
    upload_report(make_report(tps=10, method="adaptive"))
    upload_report(make_report("WD10TEST", tps=10))
    speed = client.get(f"/api/v1/runs/{run_id}").json()["standing"]["aligned_bytes_per_second"]
    assert (speed["others"], speed["above"], speed["median"]) == (3, 2, 2000 * 4096)


def test_run_is_charted_against_its_variant_in_any_spelling(client):
    for signer in range(3):
        upload_report(make_report("WDC WD30TEST-11OTHER"), signer)
    upload_report(make_report("WDC WD30TEST-00ABCD0"), "first")
    run_id = upload_report(make_report("WD30TEST-00ABCD0"), "second").id
    series = client.get(f"/api/v1/runs/{run_id}").json()["standing"]["series"]
    assert series["variant"] == "WDC WD30TEST-00ABCD0"


@pytest.mark.parametrize(("query", "queued"), [("", True), ("?contribute=false", False)])
def test_imported_report_is_answered_but_not_catalogued(client, query, queued):
    response = post_body(client, f"readings{query}", (SAMPLES / "smartctl-ata.txt").read_bytes())
    [result] = response.json()["results"]
    assert result["answer"]["advanced_format"]
    assert result["queued"] == Run.objects.exists() == queued
    assert b"SECRET" not in response.content
    assert client.get("/api/v1/drives").json()["total"] == 0
    assert client.get("/api/v1/runs").json()["results"] == []


def test_report_through_adapter_gets_catalogue_answer(client):
    ingest_report(make_report("WDC WD30TEST-00ABCD0"))
    text = re.sub(
        r".*(\s# Disk descr)", r"\tATA WDC WD30TEST-00A\1", (SAMPLES / "diskinfo.txt").read_text()
    )
    [result] = post_body(client, "readings", text).json()["results"]
    assert result["answer"]["variant"] == "WDC WD30TEST-00ABCD0"
    assert not result["queued"]


def test_table_of_reads_is_inconclusive(client):
    table = (SAMPLES / "phybs.txt").read_bytes()
    results = [
        post_body(client, f"readings?model=WD10TEST&operation={operation}", table).json()[
            "results"
        ][0]
        for operation in ("write", "read")
    ]
    assert [result["verdict"]["outcome"] for result in results] == ["penalty", "inconclusive"]


def test_import_accepts_signed_result(client):
    [result] = post_body(client, "readings", sign_document(make_report())).json()["results"]
    assert result["id"] == Run.objects.get().id
