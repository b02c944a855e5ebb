"""Runs literal SQL, for frequent queries that the ORM takes longer to compile than to run."""

from collections.abc import Collection
from typing import Any

from django.db import connection

type Row = tuple[Any, ...]


def fetch_rows(sql: str, *parameters: Any) -> list[Row]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def fetch_rows_by_key(sql: str, keys: Collection[str]) -> dict[str, Row]:
    """Run `sql` with `(key), (key), ...` for its `{}`. Index rows by their first column."""
    rows = fetch_rows(sql.format(",".join(["(%s)"] * len(keys))), *keys) if keys else []
    return {row[0]: row[1:] for row in rows}
