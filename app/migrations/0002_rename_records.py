"""Rename tables and columns, and drop the derived tables, which the next migration recreates."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("app", "0001_initial")]

    operations = [
        migrations.DeleteModel("Ballot"),
        migrations.DeleteModel("Series"),
        migrations.DeleteModel("Drive"),
        migrations.RenameModel("StarterReport", "SeedReport"),
        migrations.RenameField("seedreport", "sighting", "identity"),
        migrations.RenameField("seedreport", "units", "drive_count"),
        migrations.RenameModel("Version", "DataVersion"),
        migrations.RenameField("dataversion", "digest", "value"),
        migrations.RenameField("submitter", "standing", "trust_level"),
        migrations.RenameField("moderationaction", "at", "created_at"),
        migrations.RenameField("drivechange", "at", "changed_at"),
        migrations.RenameField("run", "upheld", "confirmed"),
        migrations.RenameField("run", "implausibility", "quarantine_reason"),
        migrations.RenameField("run", "observation", "features"),
        migrations.RemoveIndex("run", "run_by_reported_claim"),
        migrations.RemoveIndex("run", "run_by_measured_claim"),
        migrations.RenameField("run", "reported_claim", "reported_claim_id"),
        migrations.RenameField("run", "measured_claim", "measured_claim_id"),
    ]
