"""The site as its users run it: a real `manage.py serve` on a free loopback port."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import requests

from tests.paths import ROOT
from tests.postgres import create_database, drop_database
from tests.processes import find_free_port, wait_until

CHECKOUT_PROGRAM = [sys.executable, ROOT / "manage.py"]
DATABASE_FILE = "truesector.sqlite3"
SEED_SCRIPT = """
from django.core.management import call_command
from django.db import connection
from app.config.startup import prepare_database
prepare_database()
connection.close()
call_command("collectstatic", interactive=False)
"""


@contextlib.contextmanager
def create_temporary_database():
    """Yield the URL of an empty PostgreSQL database, or None when the tests run on SQLite."""
    server_url = os.environ.get("DATABASE_URL")
    if not server_url:
        yield None
        return
    url = create_database(server_url)
    try:
        yield url
    finally:
        drop_database(server_url, url)


class Site:
    """`with Site(directory) as site:` serves at `site.url`; `site.manage()` works at any time."""

    def __init__(self, data_dir, database_url=None, *, program=None, **variables):
        self.data_dir = Path(data_dir)
        self.data_dir.mkdir(parents=True, exist_ok=True)
        self.log = self.data_dir / "server.log"
        self.program = program or CHECKOUT_PROGRAM
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        site_prefixes = ("TRUESECTOR_", "DJANGO_", "DATABASE_URL")
        self.environment = {
            **{
                name: value
                for name, value in os.environ.items()
                if not name.startswith(site_prefixes)
            },
            "TRUESECTOR_DATA_DIR": str(self.data_dir),
            "DATABASE_URL": database_url or "",
            **variables,
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def manage(self, *arguments, check=True):
        command = [*self.program, *map(str, arguments)]
        process = subprocess.run(
            command, env=self.environment, cwd=self.data_dir, capture_output=True, text=True
        )
        assert not check or process.returncode == 0, process.stdout + process.stderr
        return process

    def copy_seeded_database(self):
        """Copy in a SQLite database that is seeded once for all test processes of a run."""
        template = Site(Path(os.environ["TEST_RUN_DIRECTORY"]) / "seeded-site")
        with (template.data_dir / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (template.data_dir / "static/staticfiles.json").exists():
                template.manage("shell", "--command", SEED_SCRIPT)
        shutil.copy(template.data_dir / DATABASE_FILE, self.data_dir)
        shutil.copytree(template.data_dir / "static", self.data_dir / "static", dirs_exist_ok=True)

    def launch(self):
        """Start `serve` without waiting for it. In a test run, a new site skips the seeding."""
        is_new = not (self.environment["DATABASE_URL"] or (self.data_dir / DATABASE_FILE).exists())
        if is_new and self.program == CHECKOUT_PROGRAM and "TEST_RUN_DIRECTORY" in os.environ:
            self.copy_seeded_database()
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self.program, "serve", "--port", str(self.port)],
                env=self.environment,
                cwd=self.data_dir,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def start(self):
        self.launch()
        try:
            wait_until(self.is_ready, "the site")
        except BaseException:
            self.kill()
            raise

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            status = requests.get(f"{self.url}/health/ready", timeout=60).status_code
        except requests.ConnectionError:
            return False
        assert status != 500, self.log.read_text()
        return status == 200

    def kill(self):
        """`kill -9` the server and its workers."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
