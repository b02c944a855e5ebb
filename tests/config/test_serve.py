"""The `serve` process, and how commands report faults of their environment."""

import contextlib
import resource
import socket
import subprocess

import pytest
import requests

import app
from app.api.downloads import MAX_LIMITED_STREAMS
from tests import factories
from tests.processes import accepts_connections, find_free_port, wait_until
from tests.servers import Site

STALLED_REQUEST = b"POST /api/v1/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\n{"


def test_secret_key_file_is_private(site):
    assert (site.data_dir / "secret-key").stat().st_mode & 0o777 == 0o600


def test_serve_binds_one_loopback_address(site):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", site.port))


def test_unknown_host_header_is_rejected(site):
    for path in ("/", "/api/v1/drives/WD20EARS"):
        assert requests.get(site.url + path, headers={"Host": "evil.example"}).status_code == 400


def test_serve_reports_port_in_use(site):
    process = site.manage("serve", "--port", site.port, check=False)
    assert f"cannot listen on 127.0.0.1 port {site.port}" in process.stderr


def test_stalled_bodies_time_out_without_blocking_other_requests(tmp_path):
    with Site(tmp_path, TRUESECTOR_BODY_TIMEOUT="5") as site, contextlib.ExitStack() as stack:
        address = ("127.0.0.1", site.port)
        sockets = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(200)]
        for stalled_socket in sockets:
            stalled_socket.sendall(STALLED_REQUEST)
        assert requests.get(f"{site.url}/health/ready", timeout=60).status_code == 200
        envelope = factories.sign_document(factories.make_report())
        assert requests.post(f"{site.url}/api/v1/runs", envelope, timeout=60).status_code == 201
        for stalled_socket in sockets:
            # read() returns only when the server closes the connection.
            with stalled_socket.makefile("rb") as response:
                assert response.read().startswith(b"HTTP/1.1 408 ")


def test_streamed_downloads_are_complete_and_release_their_slots(site):
    # More downloads than the two workers have slots for at once.
    for _ in range(2 * MAX_LIMITED_STREAMS + 1):
        response = requests.get(f"{site.url}/api/v1/runs.csv", timeout=60)
        assert (response.status_code, "published" in response.text) == (200, True)


def test_workers_exit_with_server(tmp_path):
    with Site(tmp_path) as site:
        site.process.kill()
        wait_until(lambda: not accepts_connections(site.port), "the port to close", timeout_s=30)


def test_version_option_prints_project_version(tmp_path):
    assert Site(tmp_path).manage("--version").stdout == f"truesector-site {app.__version__}\n"


def test_createsuperuser_works_before_first_serve(tmp_path):
    site = Site(tmp_path, DJANGO_SUPERUSER_PASSWORD="correct horse battery")
    arguments = ("--noinput", "--username=moderator", "--email=moderator@example.org")
    assert "created" in site.manage("createsuperuser", *arguments).stdout


@pytest.mark.parametrize("arguments", [("backup", "out.jsonl.gz"), ("serve",)])
def test_unreachable_database_gives_one_line_error(tmp_path, arguments):
    site = Site(tmp_path, f"postgresql://truesector@127.0.0.1:{find_free_port()}/truesector")
    port_option = ("--port", site.port) if arguments == ("serve",) else ()
    process = site.manage(*arguments, *port_option, check=False)
    [line] = process.stderr.splitlines()
    assert line.startswith("truesector: database error: ")
    assert not list(tmp_path.glob("out*"))


def test_serve_gives_one_line_error_when_writes_fail(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**16, 2**16))

    site = Site(tmp_path)
    command = [*site.program, "serve", "--port", str(site.port)]
    process = subprocess.run(
        command, env=site.environment, capture_output=True, text=True, preexec_fn=limit_file_size
    )
    [line] = process.stderr.splitlines()
    assert line.startswith("truesector: database error: ")
