import pytest
from django.db import OperationalError, connection

from tests import factories

pytestmark = pytest.mark.django_db
LOOKUP = "/api/v1/drives/WD30TEST"


@pytest.mark.parametrize("path", ["/", LOOKUP, "/drives/WD30TEST", "/nowhere", "/admin/login/"])
def test_responses_have_strict_content_security_policy(client, path):
    factories.upload_report()
    policy = client.get(path)["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize("path", ["/", LOOKUP, "/drives/WD30TEST"])
def test_public_responses_are_cacheable_and_revalidated(admin_client, path):
    factories.upload_report()
    response = admin_client.get(path)
    assert "s-maxage=2" in response["Cache-Control"]
    assert not response.cookies
    assert admin_client.get(path, headers={"If-None-Match": response["ETag"]}).status_code == 304


@pytest.mark.parametrize("path", ["/admin/", "/health/ready"])
def test_private_responses_are_not_cacheable(admin_client, path):
    assert "no-store" in admin_client.get(path)["Cache-Control"]


def test_cors_allows_api_but_not_admin(client):
    origin = {"Origin": "https://example.org"}
    assert client.get(LOOKUP, headers=origin)["Access-Control-Allow-Origin"] == "*"
    assert (
        "POST" in client.options("/api/v1/lookups", headers=origin)["Access-Control-Allow-Methods"]
    )
    assert "Access-Control-Allow-Origin" not in client.get("/admin/login/", headers=origin)


@pytest.mark.parametrize("path", ["/drives/a%00b", "/api/v1/drives/a%00b", "/api/v1/drives?q=%00"])
def test_nul_in_url_is_rejected(client, path):
    response = client.get(path)
    assert response.status_code == 400
    assert b"NUL" in response.content


@pytest.mark.parametrize(
    ("meta", "status", "code"),
    [
        pytest.param({"CONTENT_LENGTH": str(10**10)}, 413, "too_large", id="before reading it"),
        pytest.param({"HTTP_TRANSFER_ENCODING": "chunked"}, 411, "length_required", id="chunked"),
    ],
)
def test_unbounded_body_is_rejected(client, meta, status, code):
    response = client.post("/api/v1/runs", b"{}", content_type="application/json", **meta)
    assert (response.status_code, response.json()["code"]) == (status, code)


@pytest.mark.parametrize("path", [LOOKUP, "/drives/WD30TEST", "/health/ready"])
def test_database_error_returns_503_with_retry_after(client, path):
    def raise_error(*_):
        raise OperationalError("the connection is lost")

    with connection.execute_wrapper(raise_error):
        response = client.get(path)
        assert (response.status_code, response["Retry-After"]) == (503, "1")
        assert client.get("/health/live").status_code == 200
