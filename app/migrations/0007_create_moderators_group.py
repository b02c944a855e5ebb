"""Create the Moderators group, which may use every moderation page but not manage accounts."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations

GROUP_NAME = "Moderators"
VERBOSE_NAME_BY_MODEL = {
    "alias": "alias",
    "drive": "drive",
    "moderationaction": "logged decision",
    "queuedrun": "queued run",
    "run": "run",
    "sourcedfact": "sourced fact",
    "submitter": "key",
}


def create_group(apps: Apps, schema_editor: Any) -> None:
    group, _ = apps.get_model("auth", "Group").objects.get_or_create(name=GROUP_NAME)
    # Django creates content types and permissions only after the last migration.
    content_types = apps.get_model("contenttypes", "ContentType").objects
    for model, verbose_name in VERBOSE_NAME_BY_MODEL.items():
        content_type, _ = content_types.get_or_create(app_label="app", model=model)
        for action in ("view", "change"):
            permission, _ = apps.get_model("auth", "Permission").objects.get_or_create(
                content_type=content_type,
                codename=f"{action}_{model}",
                defaults={"name": f"Can {action} {verbose_name}"},
            )
            group.permissions.add(permission)


class Migration(migrations.Migration):
    dependencies = [
        ("app", "0006_screen_anonymous_runs"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]

    operations = [migrations.RunPython(create_group, migrations.RunPython.noop)]
