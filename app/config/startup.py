"""Bring the database up to date, one process at a time."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from app.replication.removals import apply_removal_log
from app.services import update_stored_data

STARTUP_LOCK_ID = int.from_bytes(b"TSECTOR")


@contextmanager
def hold_startup_lock() -> Iterator[None]:
    """Exclude processes that share the data directory, and replicas that share the database."""
    with (settings.DATA_DIR / "startup.lock").open("w") as lock, connection.cursor() as cursor:
        fcntl.flock(lock, fcntl.LOCK_EX)
        is_shared = connection.vendor == "postgresql"
        if is_shared:
            cursor.execute("SELECT pg_advisory_lock(%s)", [STARTUP_LOCK_ID])
        yield
        if is_shared:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [STARTUP_LOCK_ID])


def prepare_database() -> None:
    """Apply migrations, the current rules and the removal log. Needs the startup lock."""
    call_command("migrate", interactive=False, verbosity=0)
    update_stored_data()
    apply_removal_log()
