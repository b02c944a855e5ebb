import gzip
import json

import pytest
import requests

from tests import factories
from tests.postgres import Postgres, create_database
from tests.servers import Site

PATHS = ["drives/WD30TEST", "drives/WD20EARS", "runs?drive=WD30TEST", "drives?q=wd30"]


def fetch_answers(site):
    responses = [requests.get(f"{site.url}/api/v1/{path}") for path in PATHS]
    assert all(response.ok for response in responses)
    return [response.text.replace(site.url, "") for response in responses]


def read_header_and_sorted_lines(backup):
    """Return a backup's content without `removal_log`, which is a path in its own site."""
    header_json, *lines = gzip.decompress(backup.read_bytes()).splitlines()
    header = json.loads(header_json)
    assert header.pop("removal_log") == str(backup.with_name("removals.ndjson"))
    return header, sorted(lines)


def post_body(site, route, body):
    return requests.post(f"{site.url}/api/v1/{route}", body)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A running SQLite site with runs, a withdrawal and a moderator, and its backup."""
    with Site(tmp_path_factory.mktemp("original"), DJANGO_SUPERUSER_PASSWORD="secret") as site:
        site.manage("createsuperuser", "--no-input", "--username=moderator", "--email=")
        bodies = [factories.sign_document(factories.make_report(), signer) for signer in "abc"]
        ids = [post_body(site, "runs", body).json()["id"] for body in bodies]
        assert post_body(site, "withdrawals", factories.make_withdrawal(ids[0], "a")).ok
        site.withdrawn, site.backup = bodies[0], site.data_dir / "backup.gz"
        site.manage("backup", site.backup)
        yield site


@pytest.mark.release
def test_backup_round_trips_through_postgresql(original, tmp_path):
    backup = original.backup
    assert backup.stat().st_mode & 0o777 == 0o600
    expected = read_header_and_sorted_lines(backup)
    with Postgres() as postgres:
        targets = [postgres.url, create_database(postgres.url), None]
        for index, database_url in enumerate(targets):
            site = Site(tmp_path / str(index), database_url)
            site.manage("restore", backup)
            backup = site.data_dir / "backup.gz"
            site.manage("backup", backup)
            assert read_header_and_sorted_lines(backup) == expected
            with site:
                assert fetch_answers(site) == fetch_answers(original)
                assert post_body(site, "runs", original.withdrawn).status_code == 410
                assert (
                    post_body(
                        site, "runs", factories.sign_document(factories.make_report())
                    ).status_code
                    == 201
                )


def test_backup_and_restore_do_not_overwrite(original):
    before = original.backup.read_bytes()
    assert "not empty" in original.manage("restore", original.backup, check=False).stderr
    assert "exists already" in original.manage("backup", original.backup, check=False).stderr
    assert original.backup.read_bytes() == before


def test_truncated_backup_restores_nothing(original, tmp_path):
    truncated = tmp_path / "cut.gz"
    truncated.write_bytes(original.backup.read_bytes()[:100_000])
    site = Site(tmp_path)
    assert "ended before" in site.manage("restore", truncated, check=False).stderr
    assert "Restored" in site.manage("restore", original.backup).stdout


def test_backup_rejects_empty_database(tmp_path):
    process = Site(tmp_path).manage("backup", tmp_path / "backup.gz", check=False)
    assert "the database is empty" in process.stderr
    assert not (tmp_path / "backup.gz").exists()
