import secrets

import pytest

from tests.servers import Site


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://user:hunter2@localhost/drives"),
        ("TRUESECTOR_DEBUG", "false"),
        ("TRUESECTOR_SECRET_KEY", "hunter2"),
        ("TRUESECTOR_URL", "drives.example.org"),
        ("TRUESECTOR_TRUSTED_PROXIES", "my-proxy"),
        ("TRUESECTOR_WRITES_PER_HOUR", "0"),
        ("TRUESECTOR_REMOVAL_LOG", "missing/removals.ndjson"),
        ("TRUESECTOR_DATA_DIR", "/dev/null/data"),
    ],
)
def test_invalid_setting_is_named_in_error(tmp_path, name, value):
    process = Site(tmp_path, **{name: value}).manage("check", check=False)
    assert process.returncode == 1
    assert name in process.stderr
    assert "Traceback" not in process.stderr
    assert "hunter2" not in process.stderr


def test_production_settings_pass_deployment_check(tmp_path):
    variables = {"TRUESECTOR_SECRET_KEY": secrets.token_hex(32)}
    site = Site(tmp_path, TRUESECTOR_URL="https://drives.example.org", **variables)
    assert "no issues (2 silenced)" in site.manage("check", "--deploy").stdout


def test_migrations_match_the_models(tmp_path):
    assert "No changes" in Site(tmp_path).manage("makemigrations", "--check", "--dry-run").stdout
