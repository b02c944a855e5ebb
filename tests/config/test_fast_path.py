"""FastPathMiddleware returns the same responses as the normal request path."""

import gzip

import pytest
from django.db import OperationalError, connection
from django.test import Client

from tests.factories import ingest_report, make_report

pytestmark = pytest.mark.django_db

HOST = {"Host": "localhost:8000"}
LOOKUP_PATH = "/api/v1/drives/WD30TEST"


@pytest.fixture
def warm_client(settings):
    """A client whose middleware has stored the headers for HOST, with HTTPS."""
    settings.SECURE_SSL_REDIRECT, settings.SECURE_HSTS_SECONDS = True, 60
    ingest_report(make_report("WDC WD30TEST-00ABCD0", "1.0"))
    client = Client(headers=HOST)
    client.get(LOOKUP_PATH, secure=True, headers={"Accept-Encoding": "gzip"})
    client.get("/api/v1/drives/unknown", secure=True)
    return client


def get_status_headers_and_body(response):
    headers, body = dict(response.headers), response.content
    if headers.get("Content-Encoding") == "gzip":
        # Django pads compressed responses to a random length.
        assert int(headers.pop("Content-Length")) == len(body)
        body = gzip.decompress(body)
    return response.status_code, headers, body


@pytest.mark.parametrize(
    ("name", "options", "status", "is_fast"),
    [
        pytest.param("wd30test", {}, 200, True, id="model"),
        pytest.param("WDC WD30TEST-00ABCD0?firmware=1%2E0", {}, 200, True, id="firmware"),
        pytest.param("WDC WD30TEST-00A", {}, 200, True, id="truncated variant"),
        pytest.param("WD30TEST", {"headers": {"Accept-Encoding": "gzip"}}, 200, True, id="gzip"),
        pytest.param("WD30TEST", {"headers": {"Origin": "https://a.test"}}, 200, True, id="CORS"),
        pytest.param("WD30TEST", {"headers": {"If-None-Match": "*"}}, 304, False, id="conditional"),
        pytest.param("WD30TEST", {"headers": {"Host": "a.test"}}, 400, False, id="disallowed host"),
        pytest.param("WD30TEST", {"headers": {"Host": "localhost"}}, 200, False, id="other origin"),
        pytest.param("WD30TEST", {"secure": False}, 301, False, id="plain HTTP"),
        pytest.param("WD30TEST", {"method": "HEAD"}, 200, False, id="HEAD"),
        pytest.param("WD30TEST", {"method": "DELETE"}, 405, False, id="wrong method"),
        pytest.param("WD30TETS", {}, 404, True, id="unknown drive"),
        pytest.param("WD30TEST" + " " * 200 + "-00", {}, 404, True, id="overlong name"),
        pytest.param("WD30TEST?capacity_bytes=-1", {}, 400, False, id="invalid parameter"),
        pytest.param("WD30TEST?" + "a&" * 2000, {}, 400, False, id="too many parameters"),
        pytest.param("WD30TEST%00", {}, 400, False, id="NUL in path"),
        pytest.param("WD30TEST?firmware=%00", {}, 400, False, id="NUL in query"),
    ],
)
def test_response_equals_normal_path(warm_client, name, options, status, is_fast):
    options = {"method": "GET", "path": f"/api/v1/drives/{name}", "secure": True} | options
    expected, actual = (client.generic(**options) for client in (Client(headers=HOST), warm_client))
    assert get_status_headers_and_body(actual) == get_status_headers_and_body(expected)
    assert actual.status_code == status
    assert (status in (200, 404) and actual.wsgi_request.resolver_match is None) == is_fast


@pytest.mark.parametrize(
    ("path", "headers", "status", "is_fast"),
    [
        ("/api/v1/drives?q=wd30&limit=1", {}, 200, True),
        ("/api/v1/drives?kind=hdd&kind=ssd&unknown=1", {"Accept-Encoding": "gzip"}, 200, True),
        ("/api/v1/drives?kind=", {}, 400, False),
        ("/api/v1/drives?kind", {}, 400, False),
        ("/api/v1/drives?kind=tape", {}, 400, False),
        ("/drives/WD30TEST?firmware=1.0", {"Accept-Encoding": "gzip"}, 200, True),
        ("/drives/WD30TETS", {}, 404, True),
        ("/compare?drive=WD30TEST", {}, 200, True),
        ("/compare?drive=WD30TEST&q=wd", {"HX-Request-Type": "partial"}, 200, True),
        ("/compare?drive=WD30TETS", {}, 404, True),
    ],
)
def test_other_routes_equal_normal_path(warm_client, path, headers, status, is_fast):
    expected, actual = (warm_client.get(path, secure=True, headers=headers) for _ in range(2))
    assert get_status_headers_and_body(actual) == get_status_headers_and_body(expected)
    assert actual.status_code == status
    assert expected.wsgi_request.resolver_match is not None
    assert (actual.wsgi_request.resolver_match is None) == is_fast


def test_lookup_takes_one_query_and_is_current(warm_client, django_assert_num_queries):
    ingest_report(make_report("WDC WD30TEST-00ABCD0", "2.0"))
    with django_assert_num_queries(1):
        assert warm_client.get(LOOKUP_PATH, secure=True).json()["run_count"] == 2


def test_database_error_returns_503(warm_client):
    def raise_database_error(*arguments):
        raise OperationalError("connection lost")

    with connection.execute_wrapper(raise_database_error):
        response = warm_client.get(LOOKUP_PATH, secure=True)
    assert (response.status_code, response.json()["code"]) == (503, "unavailable")
