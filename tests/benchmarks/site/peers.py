"""The servers that the site is compared with, on the same data."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from typing import NamedTuple

import requests

from app.config.gateway import CONNECTION_COUNT
from tests.paths import ROOT
from tests.processes import accepts_connections, find_free_port, wait_until


class Server(NamedTuple):
    url: str
    process: subprocess.Popen


@contextmanager
def _run_server(site, arguments, port):
    with (
        site.log.open("a") as log,
        subprocess.Popen(
            [sys.executable, *arguments],
            cwd=ROOT,
            env=site.environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as server,
    ):
        try:
            wait_until(lambda: server.poll() or accepts_connections(port), arguments[1])
            assert server.poll() is None, site.log.read_text()
            # The port opens before the workers have loaded.
            requests.get(f"http://127.0.0.1:{port}/")
            yield Server(f"http://127.0.0.1:{port}", server)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def serve_empty_view(site):
    """Serve the empty view with the site's server and worker count."""
    port = find_free_port()
    # Without the gateway, the site's large thread pool would slow the baseline down.
    options = "--interface=wsgi", "--workers=2", f"--blocking-threads={CONNECTION_COUNT}"
    arguments = "-m", "granian", *options, f"--port={port}", "--log-level=error"
    return _run_server(site, [*arguments, f"{__package__}.empty_view:application"], port)


def serve_rest_framework(site):
    port = find_free_port()
    application = f"{__package__}.rest_framework_view:application"
    return _run_server(site, ["-m", "gunicorn", "-w2", f"-b127.0.0.1:{port}", application], port)


def serve_datasette(site):
    port = find_free_port()
    database = site.data_dir / "truesector.sqlite3"
    return _run_server(site, ["-m", "datasette", "serve", database, f"--port={port}"], port)
