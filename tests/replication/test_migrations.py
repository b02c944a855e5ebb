"""The decisions in a format 1 moderation log keep their meaning through the migrations."""

from importlib import import_module

import pytest
from django.apps import apps

from app import models
from app.services import moderation
from tests.factories import upload_report

migration = import_module("app.migrations.0006_screen_anonymous_runs")


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        (["approve"], True),
        (["confirm"], True),
        (["dismiss"], False),
        (["approve", "hide"], False),
        (["approve", "undo"], False),
        (["approve", "hide", "undo"], True),
    ],
    ids=str,
)
def test_approval_is_recovered_from_the_log(db, actions, expected):
    run_id, log = upload_report().id, models.ModerationAction.objects
    for action in actions:
        if action == "undo":
            moderation.undo_actions("someone", [log.latest("id")])
        else:
            moderation.moderate_runs("someone", action, [run_id])
    entries = list(log.order_by("id").values("before", "after"))
    migration.remove_logged_column(apps, None)
    models.Run.objects.update(approved=False)

    migration.fill_columns(apps, None)

    assert models.Run.objects.get().approved is expected
    assert list(log.order_by("id").values("before", "after")) == entries
