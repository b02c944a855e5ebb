"""A private PostgreSQL. `python -m tests.postgres COMMAND...` sets DATABASE_URL for COMMAND."""

import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.processes import find_free_port


def find_program(name):
    debian_paths = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return debian_paths[-1] if debian_paths else name


def create_database(server_url):
    """Create an empty database on the server of `server_url`, and return its URL."""
    name = f"truesector_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


def drop_database(server_url, url):
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


class Postgres:
    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="truesector-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.directory, self.user)
        port, password = find_free_port(), uuid.uuid4().hex
        self.url = f"postgresql://truesector:{password}@127.0.0.1:{port}/postgres"
        self.options = f"-h 127.0.0.1 -p {port} -k {self.directory}"
        (self.directory / "password").write_text(password)
        self.run_program(
            "initdb",
            *("--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", "--username=truesector"),
            *("--auth=scram-sha-256", "--pwfile=password"),
        )
        self.run_pg_ctl("start")
        return self

    def __exit__(self, *_):
        self.run_pg_ctl("stop", "--mode=immediate")
        shutil.rmtree(self.directory)

    def run_program(self, name, *arguments):
        subprocess.run(
            [find_program(name), "-D", self.directory / "data", *arguments],
            user=self.user,
            cwd=self.directory,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def run_pg_ctl(self, *arguments):
        self.run_program("pg_ctl", "--wait", "--log=log", "-o", self.options, *arguments)

    def crash_and_restart(self):
        self.run_pg_ctl("restart", "--mode=immediate")


if __name__ == "__main__":
    with Postgres() as postgres:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": postgres.url}))
