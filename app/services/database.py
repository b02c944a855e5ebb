"""The writer lock, and batched reads and writes."""

import fcntl
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from operator import attrgetter
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import DateTimeField, JSONField, Model, QuerySet

ROWS_PER_QUERY = 500
_CHECKPOINT_TIMEOUT_MS = 2000

# A table that grows within a transaction has no statistics, so without these two settings
# PostgreSQL would scan the whole table for every batch.
_ACQUIRE_WRITER_LOCK = (
    "SELECT pg_advisory_xact_lock(1, 0), "
    "set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)"
)


@contextmanager
def write_transaction() -> Iterator[None]:
    """Open a transaction that holds the site's one writer lock until it ends. Calls may nest.

    Every write to the evidence or the derived tables happens inside one. So what a writer reads
    stays valid until it commits, and auto-increment ids become visible in ascending order. Readers
    never take the lock. Verify and analyse input before entering, as all other writers wait.
    """
    with ExitStack() as stack:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            # SQLite's busy handler polls, which can starve a writer. flock() queues them.
            lock_file = stack.enter_context((settings.DATA_DIR / "writers.lock").open("w"))
            fcntl.flock(lock_file, fcntl.LOCK_EX)
        stack.enter_context(transaction.atomic())
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(_ACQUIRE_WRITER_LOCK)
        yield


def truncate_write_ahead_log() -> None:
    """Empty SQLite's write-ahead log, which keeps the old pages of deleted rows.

    It gives up after _CHECKPOINT_TIMEOUT_MS, because writers wait meanwhile and a backup's snapshot
    can block it for minutes. The hourly cleanup then tries again.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        [(timeout_ms,)] = cursor.execute("PRAGMA busy_timeout").fetchall()
        cursor.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_TIMEOUT_MS}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {timeout_ms}")


@contextmanager
def pipeline_writes() -> Iterator[None]:
    """On PostgreSQL, send the enclosed calls of this module's functions in one round trip."""
    is_postgresql = connection.vendor == "postgresql"
    with (
        connection.wrap_database_errors,
        connection.connection.pipeline() if is_postgresql else nullcontext(),
    ):
        yield


def insert_rows[M: Model](rows: Sequence[M]) -> None:
    """Insert `rows`. Unlike `bulk_create`, this does not set auto-increment keys on them."""
    if rows:
        _write_rows(rows, "")


def upsert_rows[M: Model](
    rows: Sequence[M], update_fields: Collection[str] | None = None, unique_field: str | None = None
) -> None:
    """Insert `rows`. Where `unique_field` exists, set `update_fields` instead.

    They default to the primary key and to all other fields.
    """
    if not rows:
        return
    options = rows[0]._meta
    if update_fields is None:
        update_fields = [f.attname for f in options.concrete_fields if not f.primary_key]
    assignments = ", ".join(f'"{name}" = excluded."{name}"' for name in update_fields)
    unique_column = unique_field or options.pk.attname
    _write_rows(rows, f'ON CONFLICT ("{unique_column}") DO UPDATE SET {assignments}')


def _write_rows[M: Model](rows: Sequence[M], conflict_clause: str) -> None:
    """Execute one prepared statement for each row, which is faster than `bulk_create`."""
    options, database = rows[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields = [field for field in options.concrete_fields if field is not options.auto_field]
    columns = [field.attname for field in fields]
    values = [list(row_values) for row_values in map(attrgetter(*columns), rows)]
    for index, field in enumerate(fields):
        if isinstance(field, (DateTimeField, JSONField)):
            for row_values in values:
                row_values[index] = field.get_db_prep_save(row_values[index], database)
    insert_values(type(rows[0]), columns, values, conflict_clause)


def update_rows[M: Model](rows: Sequence[M], fields: Sequence[str]) -> None:
    """Save `fields` of `rows`. The database driver must accept their values without conversion."""
    if not rows:
        return
    options = rows[0]._meta
    assignments = ", ".join(f'"{name}" = %s' for name in fields)
    with connection.cursor() as cursor:
        cursor.executemany(
            f'UPDATE {options.db_table} SET {assignments} WHERE "{options.pk.attname}" = %s',
            list(map(attrgetter(*fields, "pk"), rows)),
        )


def iterate_rows[M: Model](queryset: QuerySet[M]) -> Iterator[M]:
    """Yield the rows in primary key order, with one query per page.

    `QuerySet.iterator` would keep a cursor, and so a snapshot, open until the last row.
    """
    remaining = queryset = queryset.order_by("pk")
    while page := list(remaining[:ROWS_PER_QUERY]):
        yield from page
        if len(page) < ROWS_PER_QUERY:
            return
        remaining = queryset.filter(pk__gt=page[-1].pk)


def insert_values(
    model: type[Model],
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    conflict_clause: str = "",
) -> None:
    """Insert `rows` of values that the database driver accepts without conversion."""
    names, placeholders = '", "'.join(columns), ", ".join(["%s"] * len(columns))
    statement = f'INSERT INTO {model._meta.db_table} ("{names}") VALUES ({placeholders})'
    with connection.cursor() as cursor:
        cursor.executemany(f"{statement} {conflict_clause}", list(rows))
