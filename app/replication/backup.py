"""Write and restore a whole database as JSON lines, on SQLite or PostgreSQL.

The first line lists the applied migrations, so that a later version can recreate that schema, fill
it and then migrate it. Each table follows as a line with its name and columns, and a line per row.
Django's dumpdata records no schema version and takes no consistent snapshot.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched, groupby, product
from pathlib import Path
from typing import Any, TextIO

from django.apps.registry import Apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import BooleanField, CharField, IntegerField, Model, TextField

from app.replication.removals import merge_removal_logs
from app.services.database import ROWS_PER_QUERY, insert_values

FORMAT = 1
# Rate counters and login sessions are short-lived.
EXCLUDED_TABLES = ("limits.Usage", "sessions.Session")
# `migrate` fills these, so their rows do not show that a database is in use.
PREPOPULATED_TABLES = (
    "auth.Group_permissions",
    "auth.Group",
    "auth.Permission",
    "contenttypes.ContentType",
)

# An app label and a migration name.
type MigrationKey = tuple[str, str]


class BackupError(Exception):
    pass


def _load_schema(executor: MigrationExecutor, migrations: list[MigrationKey]) -> Apps:
    """Return the historical models as of `migrations`."""
    if unknown := set(migrations) - set(executor.loader.graph.nodes):
        raise BackupError(f"a later version made it (migration {min(unknown)[1]}); upgrade first")
    return executor.loader.project_state(migrations).apps


def _get_tables(schema: Apps) -> list[type[Model]]:
    return [
        model
        for model in schema.get_models(include_auto_created=True)
        if not model._meta.proxy and model._meta.label not in EXCLUDED_TABLES
    ]


def _encode_value(value: object) -> str:
    """Encode a value that JSON has no type for, in the form that `Field.to_python` parses."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


@contextmanager
def _open_snapshot() -> Iterator[None]:
    # On SQLite, `atomic` begins an immediate transaction, which would block uploads.
    is_postgresql = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        cursor.execute(
            "BEGIN ISOLATION LEVEL REPEATABLE READ" if is_postgresql else "BEGIN DEFERRED"
        )
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def write_backup(output: TextIO) -> int:
    """Write one snapshot of the database to `output`, and return its number of rows."""
    encode = json.JSONEncoder(default=_encode_value, separators=(",", ":")).encode
    row_count = 0
    with _open_snapshot():
        executor = MigrationExecutor(connection)
        migrations = sorted(executor.loader.applied_migrations)
        if not migrations:
            raise BackupError("the database is empty; check DATABASE_URL and TRUESECTOR_DATA_DIR")
        removal_log = settings.REMOVAL_LOG.absolute()
        header = {"truesector_backup": FORMAT, "migrations": migrations, "removal_log": removal_log}
        print(encode(header), file=output)
        for model in _get_tables(_load_schema(executor, migrations)):
            columns = [field.attname for field in model._meta.concrete_fields]
            print(encode({"table": model._meta.label, "columns": columns}), file=output)
            for row in model._base_manager.values_list(*columns).iterator(ROWS_PER_QUERY):
                print(encode(row), file=output)
                row_count += 1
    return row_count


def _insert_rows(model: type[Model], columns: list[str], rows: Iterator[list[Any]]) -> int:
    # `bulk_create` would set `auto_now` fields to the time of the restore.
    database = connections[DEFAULT_DB_ALIAS]
    field_by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [field_by_name[name] for name in columns]
    # JSON has the types of the other fields, and converting them would take most of the time.
    encoded_fields = [
        (index, field)
        for index, field in enumerate(fields)
        if not isinstance(field, CharField | TextField | IntegerField | BooleanField)
    ]
    row_count = 0
    for batch in batched(rows, ROWS_PER_QUERY, strict=False):
        if any(len(row) != len(fields) for row in batch):
            raise BackupError(f"a row of {model._meta.label} does not have {len(fields)} columns")
        for row, (index, field) in product(batch, encoded_fields):
            row[index] = field.get_db_prep_save(field.to_python(row[index]), database)
        insert_values(model, [str(field.column) for field in fields], batch)
        row_count += len(batch)
    return row_count


def _create_schema(migrations: list[MigrationKey]) -> Apps:
    """Migrate an empty database, forwards or backwards, to `migrations`. Return their models."""
    executor = MigrationExecutor(connection)
    schema = _load_schema(executor, migrations)
    if any(
        model._meta.label not in PREPOPULATED_TABLES and model._base_manager.exists()
        for model in _get_tables(_load_schema(executor, list(executor.loader.applied_migrations)))
    ):
        raise BackupError("the database is not empty; name a new one, and restore before `serve`")
    # The last migration of each app: an earlier target would unapply the ones after it.
    targets = list(dict(sorted(migrations)).items())
    # Django rejects a plan that has both directions.
    if backward_plan := [step for step in executor.migration_plan(targets) if step[1]]:
        executor.migrate(targets, backward_plan)
    MigrationExecutor(connection).migrate(targets)
    return schema


def restore_backup(lines: Iterable[str], removal_logs: Iterable[Path] = ()) -> int:
    """Insert a backup into an empty database atomically, and return its number of rows.

    The database then has the backup's schema, so the caller must call `prepare_database`. That
    also applies `removal_logs`, and the log of the site that made the backup if it is present.
    """
    records: Iterator[Any] = map(json.loads, lines)
    header = next(records, None)
    if not isinstance(header, dict) or header.get("truesector_backup") != FORMAT:
        raise BackupError("it is not a TrueSector backup")
    schema = _create_schema([(app_label, name) for app_label, name in header["migrations"]])
    merge_removal_logs([*removal_logs, Path(header.get("removal_log", settings.REMOVAL_LOG))])

    row_count = 0
    with transaction.atomic(), connection.cursor() as cursor:
        for label in PREPOPULATED_TABLES:
            schema.get_model(label)._base_manager.all().delete()
        for is_row, group in groupby(records, key=lambda record: isinstance(record, list)):
            if not is_row:
                # All but the last of consecutive table lines are empty tables.
                *_, table = group
            else:
                row_count += _insert_rows(schema.get_model(table["table"]), table["columns"], group)
        for statement in connection.ops.sequence_reset_sql(no_style(), _get_tables(schema)):
            cursor.execute(statement)
    return row_count
