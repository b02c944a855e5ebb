"""Columns that select the runs of a series. The next start's reanalysis fills them."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("app", "0007_create_moderators_group")]

    operations = [
        migrations.AddField("run", "series_key", models.TextField(null=True)),
        migrations.AddField("run", "performance_series_key", models.TextField(null=True)),
        migrations.AddField("run", "has_standard_metrics", models.BooleanField(null=True)),
    ]
