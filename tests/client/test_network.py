"""`upload`, `withdraw` and `lookup` against servers that are busy, broken or not TrueSector."""

import json
import re
import shlex

import pytest

from tests.client.mock_server import Response, run_mock_server
from tests.client.results import (
    compute_run_id,
    make_example_report,
    save_result,
    sign_report,
    verify_envelope,
)

RUN_ID = compute_run_id(json.dumps(sign_report(make_example_report())))
DRIVE = {
    "model": "EXAMPLE 1",
    "advanced_format": None,
    "recommended_ashift": 12,
    "advice": {"sentence": "Unknown."},
}
STORED = Response(201, {"id": RUN_ID, "url": "http://site.invalid/runs/0"})


def make_busy_response(status, retry_after):
    return Response(status, {"code": "busy", "message": "Busy."}, [("Retry-After", retry_after)])


@pytest.fixture
def result_path(client):
    return save_result(client, make_example_report())


def test_upload_sends_only_the_envelope(client, result_path):
    with run_mock_server(STORED) as server:
        client.environment["TRUESECTOR_SERVER"] = f"{server.url}/"
        assert client("upload", result_path).stdout == "Uploaded: http://site.invalid/runs/0\n"
    (request,) = server.requests
    assert request.path == "/api/v1/runs"
    assert json.loads(request.body) == json.loads(result_path.read_text())


def test_upload_prints_why_a_run_is_disputed(client, result_path):
    notice = "It would change ashift from 12 to 13. It counts if a moderator approves it."
    body = {"id": RUN_ID, "url": "http://site.invalid/runs/0", "status": "disputed"}
    with run_mock_server(Response(201, body | {"notice": notice})) as server:
        output = client("upload", result_path, "--server", server.url).stdout
    assert notice in " ".join(output.split())


@pytest.mark.parametrize("status", [429, 503])
def test_upload_waits_for_retry_after(client, result_path, status):
    with run_mock_server(make_busy_response(status, 1), STORED) as server:
        process = client("upload", result_path, "--server", server.url)
    first, second = server.requests
    assert second.time_seconds - first.time_seconds >= 1
    assert second.body == first.body
    assert "trying again in 1 s" in process.stderr


@pytest.mark.parametrize(
    ("response", "expected_error"),
    [
        (make_busy_response(429, 3600), "try again in 3600 seconds"),
        (Response(400, {"code": "x", "message": "No\x1b[2J\nway"}), r"says: No\x1b[2J\x0away"),
        (Response(502, b"<h1>Bad gateway"), "(HTTP 502) is not from a working TrueSector server"),
        (Response(200, b"<h1>Hotel Wi-Fi"), "(HTTP 200) is not from a working TrueSector server"),
        (Response(201, b" " * 2**24), "the response is larger than 8 MiB"),
    ],
    ids=["long delay", "control characters", "proxy error", "captive portal", "oversized body"],
)
def test_failed_upload_prints_the_cause(client, result_path, response, expected_error):
    with run_mock_server(response) as server:
        process = client("upload", result_path, "--server", server.url, status=4)
    assert expected_error in process.stderr
    assert process.stdout == ""
    assert len(server.requests) == 1


def test_suggested_command_retries_the_upload(client, result_path):
    special_path = result_path.rename(client.home / "it's $(here).json")
    with run_mock_server(Response(500, b""), STORED) as server:
        process = client("upload", special_path, "--server", server.url, status=4)
        suggested = re.search(r"^  truesector (.*)", process.stderr, re.MULTILINE)[1]
        assert "Uploaded" in client(*shlex.split(suggested)).stdout


def test_suggested_command_includes_the_server_under_sudo(client, result_path):
    with run_mock_server(Response(500, b"")) as server:
        client.environment |= {"TRUESECTOR_SERVER": server.url, "SUDO_USER": "someone"}
        process = client("show", result_path, "--upload", status=4)
    assert f"\n  sudo truesector upload {result_path} --server {server.url}\n" in process.stderr


@pytest.mark.parametrize("command", ["upload", "withdraw"])
def test_busy_server_stops_the_remaining_files(client, result_path, command):
    with run_mock_server(STORED, make_busy_response(429, 3600)) as server:
        process = client(command, *[result_path] * 5, "--server", server.url, status=4)
    assert len(server.requests) == 2
    assert "3 of 5 files untried" in process.stderr


def test_retries_stop_after_five_attempts(client, result_path):
    with run_mock_server(make_busy_response(503, 1)) as server:
        assert (
            "the server is busy"
            in client("upload", result_path, "--server", server.url, status=4).stderr
        )
    assert len(server.requests) == 5


def test_redirect_preserves_the_post_body(client, result_path):
    with run_mock_server(Response(301, b"", [("Location", "/moved")]), STORED) as server:
        client("upload", result_path, "--server", server.url)
    assert (server.requests[1].path, server.requests[1].body) == ("/moved", server.requests[0].body)


def test_invalid_file_does_not_block_other_uploads(client, result_path):
    with run_mock_server(STORED) as server:
        process = client(
            "upload", "missing.json", result_path, "--server", server.url, "--json", status=2
        )
    assert "cannot use missing.json: No such file" in process.stderr
    assert json.loads(process.stdout) == STORED.body


def test_withdrawal_is_signed_and_names_the_run(client, result_path):
    with run_mock_server(Response(200, {"id": RUN_ID})) as server:
        client("withdraw", result_path, "--server", server.url)
    (request,) = server.requests
    payload = verify_envelope(request.body, "application/vnd.truesector.withdrawal+json")
    assert (request.path, json.loads(payload)) == (
        "/api/v1/withdrawals",
        {"format": 1, "run_id": RUN_ID},
    )


@pytest.mark.parametrize(
    ("key", "expected_error"),
    [("ab" * 32, "signed with another key"), ("ab", "is damaged"), (None, "cannot read the key")],
)
def test_withdraw_requires_the_signing_key(client, result_path, key, expected_error):
    if key:
        client.key.write_text(key)
    else:
        client.key.unlink()
    with run_mock_server(STORED) as server:
        assert (
            expected_error
            in client("withdraw", result_path, "--server", server.url, status=2).stderr
        )
    assert server.requests == []
    assert client.key.exists() == bool(key)


def test_lookup_percent_encodes_the_model(client):
    with run_mock_server(Response(200, DRIVE)) as server:
        client("lookup", "A/B ?#%", "--firmware", "1&2", "--server", server.url)
    assert server.requests[0].path == "/api/v1/drives/A%2FB%20%3F%23%25?firmware=1%262"
    assert list(client.home.iterdir()) == []


@pytest.mark.parametrize("command", ["upload", "withdraw"])
@pytest.mark.parametrize("status", [200, 201])
@pytest.mark.parametrize(
    ("run_id", "expected_error"),
    [("0" * 32, f"expected {RUN_ID}"), (7, "not from a working"), (None, "not from a working")],
)
def test_success_requires_the_sent_run_id(
    client, result_path, command, status, run_id, expected_error
):
    with run_mock_server(Response(status, STORED.body | {"id": run_id})) as server:
        process = client(command, result_path, "--server", server.url, status=4)
    assert expected_error in process.stderr
    assert process.stdout == ""


@pytest.mark.parametrize(
    "body",
    [
        {"advanced_format": None},
        {"suggestions": []},
        DRIVE | {"recommended_ashift": 0},
        DRIVE | {"recommended_ashift": 17},
        DRIVE | {"recommended_ashift": "12"},
        DRIVE | {"advanced_format": "yes"},
        DRIVE | {"model": None},
        DRIVE | {"advice": {}},
    ],
)
def test_lookup_rejects_a_malformed_drive_document(client, body):
    with run_mock_server(Response(200, body)) as server:
        process = client("lookup", "EXAMPLE 1", "--server", server.url, status=4)
    assert "not from a working TrueSector server" in process.stderr
    assert process.stdout == ""
