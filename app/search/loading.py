"""This process's drive index, synchronised with the change log by one query before each use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error

from app.assessment.rows import DRIVE_ROW_JSON
from app.models import Drive, DriveChange
from app.models.sql import Row, fetch_rows
from app.search.index import DriveIndex

# With this many pending changes, the whole index is reloaded.
_MAX_CHANGES = 5000
_SELECT_CHANGES = f"SELECT id, changed_at, drive_key FROM {DriveChange._meta.db_table}"
_CHANGES_SINCE_SQL = f"{_SELECT_CHANGES} WHERE id >= %s ORDER BY id LIMIT {_MAX_CHANGES}"
_LAST_CHANGE_SQL = f"{_SELECT_CHANGES} ORDER BY id DESC LIMIT 1"


class IndexLoader:
    """Relies on the writer lock, under which change ids commit in ascending order."""

    def __init__(self) -> None:
        self.index = DriveIndex()
        self._last_change: Row | None = None

    def apply_changes(self) -> None:
        """Reload each drive that has changed since the previous call."""
        last_change = self._last_change
        changes = fetch_rows(_CHANGES_SINCE_SQL, last_change[0]) if last_change else []
        keys = {drive_key for _, _, drive_key in changes[1:]}
        # If the last applied change is missing, the log was pruned or the database was restored.
        if changes[:1] != [last_change] or len(changes) == _MAX_CHANGES or None in keys:
            self._reload_index()
            return
        if keys:
            for key in keys - self._load_drives(key__in=keys):
                self.index.remove_drive(key)
        self._last_change = changes[-1]

    def _reload_index(self) -> None:
        # The log is read first, so a change that commits during the load is applied again later.
        changes = fetch_rows(_LAST_CHANGE_SQL)
        self.index, self._last_change = DriveIndex(), None
        self._load_drives()
        self._last_change = changes[0] if changes else None

    def _load_drives(self, **filters: object) -> set[str]:
        """Index the drives that match `filters`, and return their keys."""
        keys = set()
        drives = Drive.objects.filter(**filters).values_list(
            "key", "row", "names", "is_reviewed", "is_listed"
        )
        for key, row_json, names, is_reviewed, is_listed in drives.iterator():
            self.index.put_drive(key, DRIVE_ROW_JSON.validate_json(row_json), names)
            self.index.set_visibility(key, is_reviewed=is_reviewed, is_listed=is_listed)
            keys.add(key)
        return keys


_loader = IndexLoader()
_lock = threading.Lock()


@contextmanager
def lock_index() -> Iterator[DriveIndex]:
    """Yield the index with every committed change applied, and block other threads meanwhile."""
    with _lock:
        _loader.apply_changes()
        yield _loader.index


def get_data_version() -> str:
    """Return a string that changes whenever any drive's row, document or series does."""
    return repr(fetch_rows(_LAST_CHANGE_SQL))


def update_index() -> None:
    """Load or update the index before a request needs it. A database error leaves that to one."""
    with suppress(Error), lock_index():
        pass
