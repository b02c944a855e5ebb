"""Resolve name keys to drive keys through the aliases that moderators created."""

from collections.abc import Iterable, Mapping
from itertools import batched

from app.errors import InputError
from app.models import Alias, Run, SeedReport
from app.services.database import ROWS_PER_QUERY


def load_alias_map() -> dict[str, str]:
    """Return the drive key of every alias, by the alias's key."""
    return dict(Alias.objects.values_list("key", "drive_key"))


def resolve_alias(name_key: str | None) -> str | None:
    """Return the drive key of the alias `name_key`, or `name_key` if there is no such alias."""
    drive_keys = Alias.objects.filter(key=name_key).values_list("drive_key", flat=True)
    return next(iter(drive_keys), name_key)


def assign_drive_key(run: Run, drive_key_by_alias: Mapping[str, str]) -> None:
    """Set `run.drive_key` to the alias target of `run.name_key`, or else to `run.name_key`."""
    run.drive_key = run.name_key and drive_key_by_alias.get(run.name_key, run.name_key)


def resolve_alias_chains() -> None:
    """Set each `Alias.drive_key` to the end of its chain. Raise InputError if there is a cycle."""
    alias_by_key = Alias.objects.in_bulk()
    for alias in alias_by_key.values():
        drive_key, visited_keys = alias.target_key, {alias.key}
        while drive_key in alias_by_key:
            if drive_key in visited_keys:
                raise InputError(
                    "circular_merge", f"The aliases of {alias.name} would form a cycle."
                )
            visited_keys.add(drive_key)
            drive_key = alias_by_key[drive_key].target_key
        if drive_key != alias.drive_key:
            alias.drive_key = drive_key
            alias.save(update_fields=["drive_key"])


def reassign_drive_keys(drive_keys: Iterable[str]) -> set[str]:
    """Apply the current aliases to the runs and seed reports that are under `drive_keys`.

    Return `drive_keys` and every drive key that received records.
    """
    drive_key_by_alias, affected_keys = load_alias_map(), set(drive_keys)
    for batch in batched(sorted(affected_keys), ROWS_PER_QUERY, strict=False):
        for table in (Run, SeedReport):
            records = table.objects.filter(drive_key__in=batch)
            for name_key, old_key in list(records.values_list("name_key", "drive_key").distinct()):
                if name_key and (new_key := drive_key_by_alias.get(name_key, name_key)) != old_key:
                    records.filter(drive_key=old_key, name_key=name_key).update(drive_key=new_key)
                    affected_keys.add(new_key)
    return affected_keys
