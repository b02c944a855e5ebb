"""The topology of docker-compose.yml, run as plain processes."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import yaml

from tests import factories
from tests.paths import ROOT
from tests.postgres import Postgres, create_database
from tests.processes import wait_until
from tests.proxy import PLACEHOLDER, TEMPLATE, Deployment
from tests.servers import Site

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
pytestmark = [pytest.mark.release, pytest.mark.xdist_group("deployment")]


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    directory = tmp_path_factory.mktemp("deployment")
    with (
        Postgres() as postgres,
        Deployment(
            directory,
            postgres.url,
            TRUESECTOR_WRITES_PER_HOUR="40",
            TRUESECTOR_REMOVAL_LOG=str(directory / "removals.ndjson"),
        ) as deployment,
    ):
        yield deployment


def send_request(deployment, path, body=None, **headers):
    method = "GET" if body is None else "POST"
    url = deployment.url + path
    return requests.request(method, url, data=body, headers=headers, verify=deployment.certificate)


def query_replicas(deployment, path):
    headers = {"X-Forwarded-Proto": "https", "Host": "localhost"}
    return [requests.get(site.url + path, headers=headers).json() for site in deployment.sites]


def test_compose_sets_proxy_variables_and_only_known_settings():
    assert set(PLACEHOLDER.findall(TEMPLATE.read_text())) <= set(SERVICES["proxy"]["environment"])
    setting_names = re.findall(r'"([A-Z_]+)"', (ROOT / "app/config/settings.py").read_text())
    assert set(SERVICES["site"]["environment"]) <= set(setting_names)
    assert all("healthcheck" in service for service in SERVICES.values())


def test_http_redirects_to_https_with_hsts_for_this_host_only(deployment):
    response = requests.get(f"http://127.0.0.1:{deployment.http_port}/a?b", allow_redirects=False)
    assert response.headers["Location"] == f"{deployment.url}/a?b"
    assert send_request(deployment, "/").headers["Strict-Transport-Security"] == "max-age=31536000"


def test_pages_are_cached_and_logged_without_an_address(deployment):
    def is_served_from_cache():
        assert send_request(deployment, "/drives/WD20EARS").ok
        return " HIT " in deployment.log.read_text()

    wait_until(is_served_from_cache, "a cache hit")
    assert "127.0.0.1" not in deployment.log.read_text()


def test_cached_fragment_is_not_served_as_page(deployment):
    fragment = send_request(deployment, "/?q=wd20", **{"HX-Request-Type": "partial"}).text
    assert "<html" not in fragment
    assert "<html" in send_request(deployment, "/?q=wd20").text


def test_replicas_give_the_same_answers(deployment):
    search_path, lookup_path = "/api/v1/drives?q=WD30REPL", "/api/v1/drives/WD30REPL"
    query_replicas(deployment, search_path)
    response = send_request(
        deployment, "/api/v1/runs", factories.sign_document(factories.make_report("WDC WD30REPL"))
    )
    assert response.json()["url"].startswith(deployment.url)
    first, second = query_replicas(deployment, lookup_path)
    assert first == second
    assert first["advanced_format"] is True
    wait_until(
        lambda: all("WD30REPL" in str(a) for a in query_replicas(deployment, search_path)), "search"
    )


def test_backup_restores_without_runs_withdrawn_through_any_replica(deployment, tmp_path):
    headers = {"X-Forwarded-Proto": "https", "Host": "localhost"}
    envelopes = [factories.sign_document(factories.make_report("WD40REPL")) for _ in range(3)]
    run_ids = [send_request(deployment, "/api/v1/runs", body).json()["id"] for body in envelopes]
    deployment.sites[0].manage("backup", tmp_path / "backup.gz")
    for site, run_id in zip(deployment.sites, run_ids, strict=False):
        withdrawal = factories.make_withdrawal(run_id)
        assert requests.post(f"{site.url}/api/v1/withdrawals", withdrawal, headers=headers).ok
    drive, _ = query_replicas(deployment, "/api/v1/drives/WD40REPL")

    restored = Site(tmp_path / "restored", create_database(site.environment["DATABASE_URL"]))
    restored.manage("restore", tmp_path / "backup.gz")

    with restored:
        api = f"{restored.url}/api/v1"
        assert [requests.get(f"{api}/runs/{run_id}").ok for run_id in run_ids] == [
            False,
            False,
            True,
        ]
        assert requests.get(f"{api}/drives/WD40REPL").json()["run_count"] == drive["run_count"] == 1


def test_proxy_rejects_large_body_with_api_error(deployment):
    response = send_request(deployment, "/api/v1/runs", b" " * 5_000_000)
    assert (response.status_code, response.json()["code"]) == (413, "too_large")


def test_reads_succeed_when_replica_is_killed(deployment):
    statuses, finished = [], threading.Event()

    def read_until_finished(reader):
        with requests.Session() as session:
            while not finished.is_set():
                # Each URL is new, so that the cache cannot hide a failure.
                url = f"{deployment.url}/api/v1/drives/WD20EARS?n={reader}-{len(statuses)}"
                statuses.append(session.get(url, verify=deployment.certificate).status_code)

    with ThreadPoolExecutor(4) as pool:
        readers = pool.map(read_until_finished, range(4))
        try:
            wait_until(lambda: len(statuses) > 200, "reads")
            deployment.sites[0].kill()
            count_at_kill = len(statuses)
            wait_until(lambda: len(statuses) > count_at_kill + 200, "more reads")
        finally:
            finished.set()
        list(readers)
    deployment.sites[0].start()
    assert set(statuses) == {200}


def test_rate_limit_spans_replicas_and_ignores_forged_address(deployment):
    def send_uploads():
        for index in range(41):
            forged = {"X-Forwarded-For": f"192.0.{index}.1"}
            yield send_request(deployment, "/api/v1/runs", b"{}", **forged).status_code

    hour = time.time() // 3600
    assert 429 in send_uploads() or (time.time() // 3600 != hour and 429 in send_uploads())
