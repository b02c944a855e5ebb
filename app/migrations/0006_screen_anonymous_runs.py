"""Store the outcome of screening, and what moderators need to find and undo a flood."""

from typing import Any

import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import F, Min, OuterRef, Subquery
from django.db.models.functions import Coalesce


def fill_columns(apps: Apps, schema_editor: Any) -> None:
    runs = apps.get_model("app", "Run").objects
    submitters = apps.get_model("app", "Submitter").objects
    log: Any = apps.get_model("app", "ModerationAction").objects

    first_times = runs.filter(submitter=OuterRef("key")).values("submitter")
    first_time = Subquery(first_times.annotate(first=Min("received_at")).values("first"))
    submitters.update(first_seen_at=Coalesce(first_time, F("first_seen_at")))
    log.update(decision_id=F("id"))
    log.filter(subject_type="run").exclude(subject__in=runs.values("id")).delete()
    log.filter(subject_type="key").exclude(subject__in=submitters.values("key")).delete()

    # Approve and Dismiss set the same columns, so only the log tells them apart.
    history_by_run: dict[str, list[bool]] = {}
    for entry in log.filter(subject_type="run", after__has_key="state").order_by("id"):
        history = history_by_run.setdefault(entry.subject, [False])
        is_approved = entry.action in ("approve", "confirm")
        if entry.action == "undo":
            is_approved = any(history[-2:-1]) and entry.after["state"] == "accepted"
        entry.before["approved"], entry.after["approved"] = history[-1], is_approved
        entry.save()
        history.append(is_approved)
    for run_id, history in history_by_run.items():
        runs.filter(id=run_id).update(approved=history[-1])


def remove_logged_column(apps: Apps, schema_editor: Any) -> None:
    log: Any = apps.get_model("app", "ModerationAction").objects
    for entry in log.filter(after__has_key="approved"):
        del entry.before["approved"], entry.after["approved"]
        entry.save()


class Migration(migrations.Migration):
    dependencies = [("app", "0005_add_sourced_facts")]

    operations = [
        migrations.RemoveIndex("run", "run_by_reported_claim"),
        migrations.RemoveIndex("run", "run_by_measured_claim"),
        migrations.RemoveIndex("run", "run_queue"),
        migrations.AddField("drive", "is_listed", models.BooleanField(default=True)),
        migrations.AddField("drive", "is_reviewed", models.BooleanField(default=True)),
        migrations.AddField("run", "approved", models.BooleanField(default=False)),
        migrations.AddField("run", "review_reason", models.TextField(null=True)),
        migrations.AddField(
            "submitter", "first_seen_at", models.DateTimeField(default=django.utils.timezone.now)
        ),
        migrations.AddField(
            "moderationaction", "decision_id", models.BigIntegerField("decision", default=0)
        ),
        migrations.AddIndex(
            "moderationaction", models.Index(fields=["subject"], name="action_by_subject")
        ),
        migrations.AddIndex(
            "moderationaction", models.Index(fields=["decision_id"], name="action_by_decision")
        ),
        migrations.AddIndex("run", models.Index(fields=["received_at"], name="run_by_time")),
        migrations.AddIndex(
            "run",
            models.Index(
                fields=["sequence"],
                condition=models.Q(reviewed=False)
                & (models.Q(review_reason__isnull=False) | models.Q(state__in=["held", "pending"])),
                name="run_queue",
            ),
        ),
        migrations.RunPython(fill_columns, remove_logged_column),
    ]
