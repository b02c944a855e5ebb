"""Databases, backups and dumps of earlier releases open without loss."""

import gzip
import hashlib
import json
import shutil
import sqlite3
from base64 import b64decode
from contextlib import closing

import pytest
import requests

from app.replication.removals import apply_removal_log
from tests.client.program import Client
from tests.paths import ROOT
from tests.postgres import Postgres
from tests.servers import Site

RELEASED_DIRECTORY = ROOT / "tests/data/released"
RELEASES = sorted(path for path in RELEASED_DIRECTORY.iterdir() if path.is_dir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def decompress_file(path, output_directory):
    output_path = output_directory / path.stem
    output_path.write_bytes(gzip.decompress(path.read_bytes()))
    return output_path


def assert_release_is_served(site, release):
    api = f"{site.url}/api/v1"
    expected = json.loads((release / "expected.json").read_text())
    for run_id, digest in expected["runs"].items():
        payload = b64decode(requests.get(f"{api}/runs/{run_id}/envelope").json()["payload"])
        assert hashlib.sha256(payload).hexdigest() == digest
        assert requests.get(f"{site.url}/runs/{run_id}").status_code == 200
    for model, answer in expected["drives"].items():
        assert answer.items() <= requests.get(f"{api}/drives/{model}").json().items()
    for model, facts in expected.get("facts", {}).items():
        assert facts.items() <= requests.get(f"{api}/drives/{model}").json()["facts"].items()
    for run_id in expected.get("dismissed_runs", ()):
        assert requests.get(f"{api}/runs/{run_id}").json()["dismissed"]
    assert requests.get(f"{api}/runs/{expected['hidden_run']}").status_code == 404
    replay = requests.post(f"{api}/runs", (release / "withdrawn.json").read_bytes())
    assert replay.status_code == 410
    site.manage("rebuild", "--check")


def test_released_database_and_key_still_work(release, tmp_path):
    client, result = Client(tmp_path / "client"), release / "result.json"
    client.key.parent.mkdir(parents=True)
    shutil.copyfile(release / "key", client.key)
    client.key.chmod(0o600)
    assert client.json("show", result)["verdict"]["unit_bytes"] == 4096

    decompress_file(release / "truesector.sqlite3.gz", tmp_path)
    with Site(tmp_path) as site:
        assert_release_is_served(site, release)
        response = client.json("upload", result, "--server", site.url)
        assert response["verdict"]["unit_bytes"] == 4096
        for saved_result in release.glob("*result.json"):
            url = client.json("upload", saved_result, "--server", site.url)["url"]
            assert requests.get(url).ok
            client("withdraw", saved_result, "--server", site.url)
            assert not requests.get(url).ok


@pytest.mark.release
def test_released_backup_restores_to_postgresql(release, tmp_path):
    with Postgres() as postgres:
        site = Site(tmp_path, postgres.url)
        site.manage("restore", release / "backup.jsonl.gz")
        with site:
            assert_release_is_served(site, release)


@pytest.mark.release
def test_released_dump_creates_mirror(release, tmp_path):
    site = Site(tmp_path)
    site.manage("ingest", decompress_file(release / "dump.ndjson.gz", tmp_path))
    with site:
        assert_release_is_served(site, release)


@pytest.mark.release
def test_released_backup_restores_to_migrated_sqlite_database(release, tmp_path):
    site = Site(tmp_path)
    site.manage("migrate")
    site.manage("restore", release / "backup.jsonl.gz")
    with site:
        assert_release_is_served(site, release)


@pytest.mark.release
def test_unmigrated_database_can_be_backed_up_and_its_log_undone(release, tmp_path):
    decompress_file(release / "truesector.sqlite3.gz", tmp_path)
    Site(tmp_path).manage("backup", tmp_path / "backup.gz")
    site = Site(tmp_path / "restored")
    site.manage("restore", tmp_path / "backup.gz")

    undo_all = "undo_actions('someone', ModerationAction.objects.all())"
    site.manage("shell", "-c", f"from app.services.moderation import undo_actions; {undo_all}")

    with closing(sqlite3.connect(site.data_dir / "truesector.sqlite3")) as database:
        assert database.execute("SELECT * FROM app_run WHERE state = 'hidden'").fetchall() == []
        assert database.execute("SELECT * FROM app_alias").fetchall() == []
        trust_levels = database.execute("SELECT DISTINCT trust_level FROM app_submitter")
        assert trust_levels.fetchall() == [("ordinary",)]


@pytest.mark.django_db
@pytest.mark.parametrize("log_path", sorted(RELEASED_DIRECTORY.glob("*/removals.ndjson")))
def test_released_removal_log_is_applied(log_path, client, settings):
    settings.REMOVAL_LOG = log_path
    apply_removal_log()
    envelope = log_path.with_name("withdrawn.json").read_bytes()
    assert client.post("/api/v1/runs", envelope, "application/json").status_code == 410
