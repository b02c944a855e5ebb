from ipaddress import ip_network

import pytest

from app.config import cleanup
from app.ratelimit import rates
from app.ratelimit.addresses import get_client_network, warn_of_untrusted_proxy
from app.ratelimit.models import Usage
from tests import factories

PROXY = "10.0.0.1"


@pytest.fixture
def clock(monkeypatch):
    """Freeze the limiter's clock, so that no test spans two windows."""

    class Clock:
        now_s = 1_800_000_100

        def time(self):
            return self.now_s

    monkeypatch.setattr(rates, "time", frozen_clock := Clock())
    return frozen_clock


def post_run(client, **meta):
    body = factories.sign_document(factories.make_report())
    return client.post("/api/v1/runs", body, content_type="application/json", **meta)


@pytest.mark.parametrize(
    ("peer", "forwarded", "network"),
    [
        pytest.param("192.0.2.7", None, "192.0.2.0/24", id="IPv4 is grouped by /24"),
        pytest.param("2001:db8:1:2::3", None, "2001:db8:1::/48", id="IPv6 is grouped by /48"),
        pytest.param("::ffff:192.0.2.7", None, "192.0.2.0/24", id="mapped IPv4 is IPv4"),
        pytest.param("192.0.2.7", "198.51.100.1", "192.0.2.0/24", id="untrusted header is ignored"),
        pytest.param(PROXY, "198.51.100.1", "198.51.100.0/24", id="trusted proxy"),
        pytest.param(
            PROXY, "192.0.2.1, 198.51.100.1", "198.51.100.0/24", id="rightmost entry only"
        ),
        pytest.param(PROXY, "198.51.100.1, 10.0.0.2", "198.51.100.0/24", id="a chain of proxies"),
        pytest.param(PROXY, "unknown", "10.0.0.0/24", id="invalid entry"),
        pytest.param(PROXY, None, "10.0.0.0/24", id="no header"),
    ],
)
def test_get_client_network(rf, settings, peer, forwarded, network):
    settings.TRUSTED_PROXIES = (ip_network("10.0.0.0/28"),)
    headers = {"X-Forwarded-For": forwarded} if forwarded else {}
    assert get_client_network(rf.get("/", REMOTE_ADDR=peer, headers=headers)) == network


@pytest.mark.django_db
def test_rate_limit_rejects_writes_until_next_window(client, settings, clock):
    settings.WRITES_PER_HOUR = 2
    assert [post_run(client).status_code for _ in range(2)] == [201, 201]
    response = post_run(client, HTTP_X_FORWARDED_FOR="192.0.2.1")
    assert (response.status_code, response.json()["code"]) == (429, "rate_limited")
    assert response["Retry-After"] == "3500"
    assert post_run(client, REMOTE_ADDR="192.0.2.1").status_code == 201
    assert client.get("/api/v1/drives/WD30TEST").status_code == 200
    clock.now_s += 3500
    assert post_run(client).status_code == 201


@pytest.mark.django_db
def test_rate_limit_counts_large_body_by_size(client, settings, clock):
    settings.WRITES_PER_HOUR = 5
    client.post("/api/v1/runs", b" " * 300_000, content_type="application/json")
    assert post_run(client).status_code == 429


@pytest.mark.django_db
def test_counters_store_no_address_and_expire(client, clock):
    post_run(client, REMOTE_ADDR="192.0.2.1")
    assert "192.0.2" not in str(list(Usage.objects.values()))
    cleanup.delete_expired_rows()
    assert Usage.objects.count() == 1
    clock.now_s += 3600
    cleanup.delete_expired_rows()
    assert Usage.objects.count() == 0


def test_rate_limit_applies_to_logins(client, admin_user, clock):
    def log_in(password):
        return client.post("/admin/login/", {"username": "admin", "password": password})

    assert {log_in("guess").status_code for _ in range(rates.LOGINS_PER_WINDOW)} == {200}
    assert log_in("password").status_code == 429
    clock.now_s += rates.LOGIN_WINDOW_S
    assert log_in("password").status_code == 302


def test_untrusted_proxy_is_logged_once_without_address(rf, caplog):
    warn_of_untrusted_proxy.cache_clear()
    get_client_network(rf.get("/", REMOTE_ADDR=PROXY))
    assert caplog.messages == []
    for _ in range(2):
        get_client_network(rf.get("/", REMOTE_ADDR=PROXY, HTTP_X_FORWARDED_FOR="192.0.2.1"))
    [message] = caplog.messages
    assert "TRUESECTOR_TRUSTED_PROXIES" in message
    assert PROXY not in message
