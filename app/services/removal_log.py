"""An append-only file of withdrawals, hidden runs and blocked keys, which outlives a restore.

It is outside the database, because a backup cannot contain what happened after it was made. It
holds digests and public keys, and no text from an upload.
"""

import logging
import os
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.db import transaction
from pydantic import ValidationError

from app.strict_json import FrozenModel

logger = logging.getLogger(__name__)


class Removal(FrozenModel):
    created_at: datetime
    type: Literal["withdrawal", "run", "key"]
    # The SHA-256 of a run's id, or a public key.
    subject: str
    # False if the run is no longer hidden, or the key no longer blocked.
    is_removed: bool = True


def record_removals(removals: Sequence[Removal]) -> None:
    """Append `removals` to the site's log when the current transaction commits."""
    if removals:
        transaction.on_commit(partial(append_removals, removals))


def append_removals(removals: Sequence[Removal]) -> None:
    # The leading newline ends a line that a crash left incomplete. One write, so that the lines
    # of concurrent processes do not interleave.
    lines = "".join(f"\n{removal.model_dump_json()}" for removal in removals)
    with settings.REMOVAL_LOG.open("ab", buffering=0) as log_file:
        log_file.write(lines.encode())
        os.fsync(log_file.fileno())


def load_removals(path: Path) -> list[Removal]:
    """Return the entries of the log at `path`, oldest first. A missing file has none."""
    removals = []
    for line in filter(None, path.read_bytes().splitlines() if path.exists() else ()):
        try:
            removals.append(Removal.model_validate_json(line))
        except ValidationError:
            logger.warning("Skipped an invalid line of %s.", path)
    return sorted(removals, key=lambda removal: removal.created_at)
