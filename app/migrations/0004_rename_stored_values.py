"""Apply the renames to names that are stored as data: in the moderation log and the versions."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations

RENAMED_COLUMNS = {"upheld": "confirmed", "standing": "trust_level"}


def rename_logged_columns(apps: Apps, new_names: dict[str, str]) -> None:
    log = apps.get_model("app", "ModerationAction").objects
    entries: list[Any] = list(log.exclude(subject_type="alias"))
    for entry in entries:
        entry.before, entry.after = (
            {new_names.get(name, name): value for name, value in values.items()}
            for values in (entry.before, entry.after)
        )
    log.bulk_update(entries, ["before", "after"], batch_size=500)


def apply_renames(apps: Apps, schema_editor: Any) -> None:
    rename_logged_columns(apps, RENAMED_COLUMNS)
    apps.get_model("app", "ModerationAction").objects.filter(action="uphold").update(
        action="confirm"
    )
    versions = apps.get_model("app", "DataVersion").objects
    for version in versions.filter(name="starter"):
        versions.create(name="loaded_seed", value=version.value)
        versions.create(name="bundled_seed", value=version.value)
    versions.filter(name__in=["starter", "summaries"]).delete()


def revert_renames(apps: Apps, schema_editor: Any) -> None:
    rename_logged_columns(apps, {new: old for old, new in RENAMED_COLUMNS.items()})
    apps.get_model("app", "ModerationAction").objects.filter(action="confirm").update(
        action="uphold"
    )
    # Without versions, the next start reloads the seed data and rebuilds the derived tables.
    apps.get_model("app", "DataVersion").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("app", "0003_create_derived_tables")]

    operations = [migrations.RunPython(apply_renames, revert_renames)]
