"""The examples in docs/api.md and the OpenAPI document, checked against a real server."""

import json
import re
import shutil
import subprocess
import sys
from html import unescape

import pytest
import requests

from app.api.lookups import MAX_BATCH_BYTES, MAX_BATCH_SIZE
from tests import factories
from tests.paths import ROOT
from tests.processes import wait_until

MANUAL = (ROOT / "docs/api.md").read_text()
EXAMPLES = re.findall(r"```sh\n(.*?)```\n```(\w+)\n(.*?)```", MANUAL, re.DOTALL)
DEFAULT_URL = "http://127.0.0.1:8000"


def is_excerpt(expected, actual):
    """Return whether `expected` is `actual` with some fields, items and suffixes omitted."""
    if isinstance(expected, dict):
        return all(
            name in actual and is_excerpt(value, actual[name]) for name, value in expected.items()
        )
    if isinstance(expected, list):
        remaining = iter(actual)
        return all(any(is_excerpt(item, other) for other in remaining) for item in expected)
    if isinstance(expected, str) and expected.endswith("…"):
        return actual.startswith(expected[:-1])
    return expected == actual


def test_every_code_block_is_a_tested_example():
    assert 4 * len(EXAMPLES) == MANUAL.count("```")


@pytest.mark.parametrize(
    ("command", "language", "expected"),
    EXAMPLES,
    ids=[re.search(r"/api/v1/([^'\s]+)", command)[1] for command, _, _ in EXAMPLES],
)
def test_example_output_matches_manual(site, tmp_path, command, language, expected):
    result = factories.sign_document(factories.make_report("WDC WD30DOCS-00ABCD0"))
    (tmp_path / "result.json").write_bytes(result)
    if "withdrawal.json" in command:
        run_id = requests.post(f"{site.url}/api/v1/runs", result).json()["id"]
        (tmp_path / "withdrawal.json").write_bytes(factories.make_withdrawal(run_id))
    shutil.copy(ROOT / "tests/data/samples/smartctl-ata.txt", tmp_path / "smartctl.txt")
    script = command.replace(DEFAULT_URL, site.url)
    output = subprocess.check_output(["sh", "-c", script], cwd=tmp_path, text=True)
    parse = json.loads if language == "json" else str.splitlines
    assert is_excerpt(parse(expected.replace(DEFAULT_URL, site.url)), parse(output)), output


def test_reference_has_every_route_and_valid_links(site):
    html = requests.get(f"{site.url}/api/v1/docs").text
    paths = requests.get(f"{site.url}/api/v1/openapi.json").json()["paths"]
    assert set(re.findall(r"<code>(/api/[^<]+)</code></h3>", html)) == set(paths)
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(re.findall(r' id="([^"]+)"', html))
    examples = re.findall(r'href="([^"]+)"[^>]*>Try it', html)
    assert "/api/v1/drives/WD20EARS" in examples
    for path in examples:
        assert requests.get(site.url + unescape(path)).status_code == 200, path


def test_reference_has_working_batch_example_and_limits(site):
    html = requests.get(f"{site.url}/api/v1/docs").text
    [command] = re.findall(r"<pre><code>(curl .*?)</code>", html, re.DOTALL)
    results = json.loads(subprocess.check_output(["sh", "-c", unescape(command)]))["results"]
    assert [result["model"] for result in results] == ["WD40EFAX", "ST2000DL003"]
    limits = f"at most {MAX_BATCH_SIZE} drives, in a body of at most {MAX_BATCH_BYTES // 1024} KiB"
    assert limits in html
    assert limits in MANUAL


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_abandoned_download_releases_its_slot(site, method):
    def start_download():
        with requests.request(method, f"{site.url}/api/v1/dump.ndjson", stream=True) as response:
            return response.ok

    # More downloads than the workers have slots in total.
    for _ in range(8):
        wait_until(start_download, "a download slot")


@pytest.mark.release
def test_responses_conform_to_openapi_document(site, tmp_path):
    upload_response = requests.post(
        f"{site.url}/api/v1/runs",
        factories.sign_document(factories.make_report("WDC WD30FUZZ-00ABCD0")),
    )
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        [parameters]
        "path.run_id" = "{upload_response.json()["id"]}"

        # A schema cannot express a valid signature, or the output format of a program.
        [[operations]]
        include-name-regex = "POST /api/v1/(runs|withdrawals|readings)"
        checks.positive_data_acceptance.expected-statuses = ["2xx", "400"]
        """
    )
    options = ["--checks=all", "--max-examples=20", "--seed=1", "--suppress-health-check=all"]
    command = ["-m", "schemathesis.cli", "run", f"{site.url}/api/v1/openapi.json", *options]
    process = subprocess.run(
        [sys.executable, *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    assert "passed" in process.stdout
