"""Loading a server on loopback with wrk, and timing single requests."""

import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

CONNECTIONS = 8
SCRIPT = Path(__file__).with_name("load.lua")


@dataclass
class Load:
    requests: int = 0
    per_second: float = 0
    p99_ms: float = 0


@contextmanager
def generate_load(url, case, connections=CONNECTIONS, gzip=False):
    """Load the server while the block runs, and then fill in the result."""
    result = Load()
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{line}\n" for line in case.lines)
        file.flush()
        options = ["-t1", f"-c{connections}", "-d10m", "--timeout=60s", f"-s{SCRIPT}"]
        options += ["-HAccept-Encoding: gzip"] if gzip else []
        method = "POST" if case.post_to else "GET"
        command = ["wrk", *options, url + (case.post_to or ""), "--", file.name, method]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
            try:
                assert wrk.stdout.readline() == "ready\n"
                _wait_until_sleeping(wrk.pid)
                yield result
            finally:
                wrk.send_signal(signal.SIGINT)
            fields = wrk.stdout.read().splitlines()[-1].split()
    result.requests, duration_us, p99_us, socket_error_count, error_status_count = (
        int(float(field)) for field in fields
    )
    # A fast error response must not count as a fast success.
    unexpected_status_count = (
        error_status_count if case.status < 400 else result.requests - error_status_count
    )
    assert socket_error_count == 0, f"{case.name}: {socket_error_count} socket errors"
    assert unexpected_status_count == 0, f"{case.name}: {unexpected_status_count} wrong statuses"
    result.per_second, result.p99_ms = result.requests * 1e6 / duration_us, p99_us / 1e3


def _wait_until_sleeping(pid):
    """wrk's main thread misses a SIGINT that arrives before it sleeps, and then runs for `-d`."""
    while Path(f"/proc/{pid}/stat").read_text().split()[2] in "RD":
        time.sleep(0.001)


def run_load(url, case, seconds, **options):
    with generate_load(url, case, **options) as result:
        time.sleep(seconds)
    return result


def time_request(url, body=None, status=200):
    """Return the seconds that one request takes, to the last byte."""
    started = time.perf_counter()
    headers = {"Accept-Encoding": "identity", "Content-Type": "application/x-www-form-urlencoded"}
    method = "POST" if body else "GET"
    with requests.request(method, url, data=body, headers=headers, stream=True) as response:
        assert response.status_code == status, f"{url}: {response.status_code} {response.text:.200}"
        assert sum(map(len, response.iter_content(1 << 16)))
    return time.perf_counter() - started
