"""Create the derived tables, empty. The next start fills them from the source records."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from app.models.derived import JSONTextField


class Migration(migrations.Migration):
    dependencies = [
        ("app", "0002_rename_records"),
    ]

    operations = [
        migrations.CreateModel(
            name="Drive",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                ("model", models.TextField()),
                ("names", models.TextField()),
                ("brand", models.TextField(null=True)),
                ("media_type", models.TextField()),
                ("advanced_format", models.BooleanField(null=True)),
                ("misreports", models.BooleanField(null=True)),
                ("confidence", models.TextField()),
                ("disputed", models.BooleanField()),
                ("drive_count", models.IntegerField()),
                ("run_count", models.IntegerField()),
                ("variants_differ", models.BooleanField()),
                ("equivalent_model_keys", models.TextField()),
                ("equivalent_model_basis", models.TextField(null=True)),
                ("row", JSONTextField()),
                ("document", JSONTextField()),
                ("aggregate", JSONTextField()),
            ],
        ),
        migrations.CreateModel(
            name="NetworkContribution",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                ("document", JSONTextField()),
            ],
        ),
        migrations.CreateModel(
            name="Series",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                ("variant_key", models.TextField()),
                ("firmware", models.TextField(null=True)),
                ("submitter_count", models.IntegerField()),
                ("document", JSONTextField()),
            ],
        ),
        migrations.AlterField(
            model_name="drivechange",
            name="changed_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AlterField(
            model_name="moderationaction",
            name="subject_type",
            field=models.TextField(choices=[("run", "Run"), ("key", "Key"), ("alias", "Alias")]),
        ),
        migrations.AlterField(
            model_name="run",
            name="state",
            field=models.CharField(
                choices=[
                    ("accepted", "Accepted"),
                    ("held", "Quarantined"),
                    ("pending", "Pending"),
                    ("hidden", "Hidden"),
                ],
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="submitter",
            name="trust_level",
            field=models.CharField(
                choices=[("ordinary", "Default"), ("trusted", "Trusted"), ("blocked", "Blocked")],
                default="ordinary",
                max_length=8,
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["reported_claim_id"], name="run_by_reported_claim"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["measured_claim_id"], name="run_by_measured_claim"),
        ),
        migrations.AddIndex(
            model_name="drive",
            index=models.Index(
                condition=models.Q(("equivalent_model_keys", ""), _negated=True),
                fields=["key"],
                name="drive_with_equivalents",
            ),
        ),
        migrations.AddField(
            model_name="networkcontribution",
            name="drive",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.DB_CASCADE,
                related_name="contributions",
                to="app.drive",
            ),
        ),
        migrations.AddField(
            model_name="series",
            name="drive",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.DB_CASCADE,
                related_name="series",
                to="app.drive",
            ),
        ),
        migrations.AddIndex(
            model_name="networkcontribution",
            index=models.Index(fields=["drive"], name="contribution_by_drive"),
        ),
        migrations.AddIndex(
            model_name="series",
            index=models.Index(fields=["drive"], name="series_by_drive"),
        ),
    ]
