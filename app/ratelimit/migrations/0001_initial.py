from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def skip_the_log(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Counters need not survive a crash, so an upload should not wait for them to reach disk."""
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE limits_usage SET UNLOGGED")


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Usage",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("used", models.BigIntegerField()),
                ("expires_at_s", models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.RunPython(skip_the_log, migrations.RunPython.noop),
    ]
