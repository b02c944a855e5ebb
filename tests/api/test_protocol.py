"""Behaviour common to all routes: the error schema, HEAD, ETags, CORS and query counts."""

import pytest
from django.test import Client

from tests.factories import ingest_report, make_report, upload_report

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("request_line", "status", "code"),
    [
        ("GET /api/", 404, "not_found"),
        ("POST /api/v2/runs", 404, "not_found"),
        ("GET /api/v1/runs/nothing", 404, "unknown_run"),
        ("GET /api/v1/runs/nothing/envelope", 404, "unknown_run"),
        ("GET /api/v1/runs.csv?drive=nothing", 404, "unknown_drive"),
        ("GET /api/v1/runs?firmware=1.0", 404, "unknown_drive"),
        ("DELETE /api/v1/runs", 405, "wrong_method"),
        ("GET /api/v1/withdrawals", 405, "wrong_method"),
        ("POST /api/v1/openapi.json", 405, "wrong_method"),
        ("GET /api/v1/drives?limit=0", 400, "bad_parameter"),
        ("GET /api/v1/drives?cursor=zz", 400, "bad_parameter"),
        ("GET /api/v1/compare", 400, "bad_parameter"),
        ("GET /api/v1/proposals/linux.c", 400, "bad_parameter"),
        pytest.param(f"GET /api/v1/compare?{'drive=A&' * 7}", 400, "bad_parameter", id="7 drives"),
        pytest.param(f"GET /api/v1/drives?{'q=&' * 2000}", 400, "bad_parameter", id="2000 fields"),
        ("GET /api/v1/drives/a%00b", 400, "bad_address"),
        ("POST /api/v1/lookups", 400, "bad_request"),
    ],
)
def test_errors_share_one_schema(request_line, status, code):
    response = Client(enforce_csrf_checks=True).generic(*request_line.split())
    error = response.json()
    assert (response.status_code, error["code"]) == (status, code)
    assert error.keys() - {"suggestions"} == {"code", "message"}
    assert response["Access-Control-Allow-Origin"] == "*"


def test_head_is_served_as_get(client):
    ingest_report()
    path = "/api/v1/drives/WD30TEST"
    response = client.head(path)
    assert (response.status_code, response["Content-Type"]) == (200, "application/json")


@pytest.mark.parametrize("path", ["drives/WD30TEST", "drives", "findings.atom"])
def test_etag_is_valid_until_response_changes(client, path):
    ingest_report()
    headers = {"If-None-Match": client.get(f"/api/v1/{path}")["ETag"]}
    assert client.get(f"/api/v1/{path}", headers=headers).status_code == 304
    upload_report(signer="second")
    assert client.get(f"/api/v1/{path}", headers=headers).status_code == 200


def test_etag_of_empty_feed_is_stable(client):
    headers = {"If-None-Match": client.get("/api/v1/findings.atom")["ETag"]}
    assert client.get("/api/v1/findings.atom", headers=headers).status_code == 304


def test_next_url_keeps_the_query(client):
    for size in range(10, 15):
        ingest_report(
            make_report(f"WD{size}TEST", unit_bytes=4096 if size != 12 else None, tps=100 * size)
        )
    models, url = [], "/api/v1/rankings?by=speed&misreports=true&brand=Western+Digital&limit=1"
    while url:
        page = client.get(url).json()
        models += [row["model"] for row in page["results"]]
        url = page["next_url"]
    assert models == ["WD14TEST", "WD13TEST", "WD11TEST", "WD10TEST"]


@pytest.mark.parametrize(
    ("path", "query_count"),
    [
        ("drives/WD10TEST", 1),
        ("drives/WDC WD10TEST-00A?firmware=1", 1),
        ("drives?q=test", 1),
        ("drives?kind=hdd&sort=-speed", 1),
        ("drives.csv", 6),
        ("misreporting", 1),
        ("wanted", 1),
        ("rankings", 1),
        ("summary", 2),
        ("findings.atom", 2),
        ("proposals", 3),
        ("matrix?drive=WD10TEST", 2),
        ("compare?drive=WD10TEST&drive=WD20TEST", 4),
        ("runs", 1),
        ("runs.csv?drive=WD10TEST", 7),
        ("runs/{run}", 3),
    ],
)
def test_route_has_constant_query_count(client, django_assert_num_queries, path, query_count):
    runs = [
        ingest_report(make_report(f"WDC WD{n}0TEST-00A", str(f)), f)
        for n in (1, 2, 3)
        for f in range(3)
    ]
    client.get("/api/v1/drives")
    with django_assert_num_queries(query_count):
        response = client.get(f"/api/v1/{path.format(run=runs[0].id)}")
        assert response.getvalue()
    assert response.status_code == 200
