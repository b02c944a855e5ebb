"""The compiled client, run with a private home directory for its key and results."""

import fcntl
import functools
import json
import os
import subprocess
from pathlib import Path

from tests.paths import ROOT

SOURCE_DIRECTORY = ROOT / "bench-client"
BUILD_DIRECTORY = SOURCE_DIRECTORY / os.environ.get("TRUESECTOR_BUILD", "build")


def run_make(*arguments):
    """Run the client's Makefile, one test process at a time."""
    BUILD_DIRECTORY.mkdir(exist_ok=True)
    with (BUILD_DIRECTORY / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = ["make", "-C", SOURCE_DIRECTORY, f"BUILD={BUILD_DIRECTORY.name}", *arguments]
        process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr


@functools.cache
def build_client():
    run_make("all")
    return BUILD_DIRECTORY / "truesector"


class Client:
    """`client("probe", path)` waits for the exit; `client.start(...)` returns a Popen."""

    def __init__(self, home, binary=None):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.binary = binary or build_client()
        self.key = self.home / "config/truesector/key"
        self.results = self.home / "state/truesector"
        self.environment = {
            "PATH": os.environ["PATH"],
            "LC_ALL": "C.UTF-8",
            "HOME": str(self.home),
            "XDG_CONFIG_HOME": str(self.home / "config"),
            "XDG_STATE_HOME": str(self.home / "state"),
            # Not a URL, so a test that omits --server fails instead of reaching a real server.
            "TRUESECTOR_SERVER": "unset-in-tests",
        }

    def start(self, *arguments, **options):
        defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "encoding": "utf-8",
            "env": self.environment,
            "cwd": self.home,
        }
        return subprocess.Popen([self.binary, *map(str, arguments)], **defaults | options)

    def __call__(self, *arguments, status=0, input=None, **options):
        """Run the client, and assert that it exits with `status`, unless `status` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(input)
            finally:
                process.kill()
        assert status in (None, process.returncode), f"{process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def list_results(self):
        return sorted(self.results.glob("*.json"))
