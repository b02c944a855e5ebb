"""Writes from another site's page are refused, and every stored item counts as one write."""

import json
from types import SimpleNamespace

import pytest

from app import models
from app.ratelimit import rates
from tests.factories import make_report, make_withdrawal, sign_document, upload_report
from tests.paths import ROOT

pytestmark = pytest.mark.django_db

SMARTCTL = (ROOT / "tests/data/samples/smartctl-ata.txt").read_bytes()
CROSS_SITE_HEADERS = [
    {"Sec-Fetch-Site": "cross-site", "Origin": "https://other.example"},
    {"Sec-Fetch-Site": "same-site", "Origin": "https://other.testserver"},
    {"Origin": "http://other.example"},
    {"Origin": "null"},
]


def post_text(client, path, body, headers=None):
    return client.post(path, body, content_type="text/plain", headers=headers)


@pytest.mark.parametrize("headers", CROSS_SITE_HEADERS)
def test_cross_site_write_is_refused_on_every_route(client, headers):
    run_id, envelope = upload_report().id, sign_document(make_report())
    requests = [
        ("/api/v1/runs", envelope),
        ("/api/v1/withdrawals", make_withdrawal(run_id)),
        ("/api/v1/readings", SMARTCTL),
        ("/api/v1/readings?contribute=false", envelope),
        ("/api/v1/readings?contribute=false", make_withdrawal(run_id)),
    ]
    routes = client.get("/api/v1/openapi.json").json()["paths"]
    post_paths = {path for path, methods in routes.items() if "post" in methods}
    assert post_paths - {path for path, _ in requests} == {"/api/v1/lookups"}

    for path, body in requests:
        response = post_text(client, path, body, headers)
        assert (path, response.status_code, response.json()["code"]) == (path, 403, "cross_site")
    form = {"text": SMARTCTL.decode(), "contribute": "on"}
    assert client.post("/check", form, headers=headers).status_code == 403
    assert models.Run.objects.get().id == run_id


def test_cross_site_reads_are_allowed(client):
    headers = CROSS_SITE_HEADERS[0]
    batch = json.dumps({"drives": [{"model": "WD30TEST"}]})

    responses = [
        client.post("/api/v1/lookups", batch, content_type="application/json", headers=headers),
        post_text(client, "/api/v1/readings?contribute=false", SMARTCTL, headers),
    ]

    assert [(r.status_code, r["Access-Control-Allow-Origin"]) for r in responses] == [
        (200, "*")
    ] * 2
    assert not models.Run.objects.exists()


@pytest.mark.parametrize(
    "headers", [{}, {"Origin": "http://testserver"}, {"Sec-Fetch-Site": "same-origin"}]
)
def test_client_and_same_origin_page_can_write(client, headers):
    response = post_text(client, "/api/v1/runs", sign_document(make_report()), headers)

    assert response.status_code == 201


def test_each_envelope_counts_against_the_rate_limit(client, settings, monkeypatch):
    monkeypatch.setattr(rates, "time", SimpleNamespace(time=lambda: 10**9))
    settings.WRITES_PER_HOUR = 10

    def post_envelopes(count):
        body = b"\n".join(sign_document(make_report()) for _ in range(count))
        return post_text(client, "/api/v1/readings", body).status_code

    assert [post_envelopes(6), post_envelopes(4), post_envelopes(2)] == [200, 200, 429]
    assert models.Run.objects.count() == 10
