"""Withdrawn and hidden results stay removed: after a restore, on a mirror, and on disk."""

import json

import pytest
import requests
from django.db import transaction

from app import models, services
from app.errors import InputError
from app.replication.dump import generate_dump
from app.replication.mirror import load_dump
from app.replication.removals import apply_removal_log
from app.services import moderation
from app.services.removal_log import load_removals
from tests.factories import get_key_id, make_report, make_withdrawal, sign_document, upload_report
from tests.servers import DATABASE_FILE, Site

WITHDRAWN_NAME = "Private Name 4711"


def moderate(site, *calls):
    script = "; ".join(["from app.services.moderation import *", *calls])
    site.manage("shell", "--command", script)


def test_removals_outlive_a_restore_and_withdrawn_text_leaves_the_disk(tmp_path):
    names = {"kept": "WD1X", "hidden": "WD2X", "blocked": "WD3X", "withdrawn": WITHDRAWN_NAME}
    envelopes = {key: sign_document(make_report(name), key) for key, name in names.items()}
    with Site(tmp_path / "site") as site:
        api = f"{site.url}/api/v1"
        ids = {
            key: requests.post(f"{api}/runs", envelope).json()["id"]
            for key, envelope in envelopes.items()
        }
        site.manage("backup", tmp_path / "backup.gz")
        moderate(
            site,
            f"moderate_runs('someone', 'hide', {[ids['hidden'], ids['kept']]})",
            f"moderate_runs('someone', 'approve', {[ids['kept']]})",
            f"moderate_keys('someone', 'block', {[get_key_id('blocked')]})",
        )

        def list_files_with_name():
            paths = site.data_dir.glob(f"{DATABASE_FILE}*")
            return [path.name for path in paths if WITHDRAWN_NAME.encode() in path.read_bytes()]

        assert list_files_with_name()
        assert requests.post(
            f"{api}/withdrawals", make_withdrawal(ids["withdrawn"], "withdrawn")
        ).ok
        assert list_files_with_name() == []

    restored = Site(tmp_path / "restored")
    restored.manage("restore", tmp_path / "backup.gz")
    with restored:
        api = f"{restored.url}/api/v1"
        assert [key for key in ids if requests.get(f"{api}/runs/{ids[key]}").ok] == ["kept"]
        assert requests.post(f"{api}/runs", envelopes["withdrawn"]).status_code == 410
        assert requests.post(f"{api}/runs", envelopes["blocked"]).status_code == 403


def test_each_replica_applies_its_own_log_after_a_restore(
    db, settings, tmp_path, django_capture_on_commit_callbacks
):
    run_ids = [upload_report(signer=signer).id for signer in range(3)]
    logs = [tmp_path / "first", tmp_path / "second"]
    with transaction.atomic():
        for run_id, log in zip(run_ids, [*logs, logs[0]], strict=True):
            settings.REMOVAL_LOG = log
            with django_capture_on_commit_callbacks(execute=True):
                moderation.moderate_runs("someone", "hide", [run_id])
        # The restore.
        transaction.set_rollback(True)

    for log in logs:
        settings.REMOVAL_LOG = log
        apply_removal_log()
    assert not models.Run.objects.public().exists()

    # A later decision on one replica prevails over the other's log.
    moderation.moderate_runs("someone", "approve", [run_ids[2]])
    settings.REMOVAL_LOG = logs[0]
    apply_removal_log()
    assert [run.id for run in models.Run.objects.public()] == [run_ids[2]]


def test_key_that_another_replica_unblocked_stays_unblocked_after_its_last_withdrawal(
    db, settings, tmp_path, django_capture_on_commit_callbacks
):
    run_id = upload_report().id
    for action in ("block", "reset"):
        settings.REMOVAL_LOG = tmp_path / action
        with django_capture_on_commit_callbacks(execute=True):
            moderation.moderate_keys("someone", action, [get_key_id()])
    services.withdraw_run(make_withdrawal(run_id))

    settings.REMOVAL_LOG = tmp_path / "block"
    apply_removal_log()

    assert upload_report().created


def test_line_that_a_crash_truncated_is_skipped(tmp_path):
    line = '{"created_at": "2027-01-01T00:00:00Z", "type": "withdrawal", "subject": "ab"}'
    (tmp_path / "log").write_text(f"\n{line[:30]}\n{line}")

    assert [removal.subject for removal in load_removals(tmp_path / "log")] == ["ab"]


@pytest.mark.parametrize("has_time", [True, False], ids=["older time", "released format"])
def test_mirror_refuses_older_dump(db, has_time):
    result = upload_report()
    header, *lines = generate_dump()
    if not has_time:
        header = json.dumps(json.loads(header) | {"changed_at": None}).encode()
    moderation.moderate_runs("someone", "hide", [result.id])
    newer_dump = list(generate_dump())
    # Without its log, this site is a mirror that has made no decision of its own.
    models.ModerationAction.objects.all().delete()
    load_dump(newer_dump)

    with pytest.raises(InputError, match="older than"):
        load_dump([header, *lines])

    assert not models.Run.objects.public().exists()
    assert load_dump(newer_dump) == 1


def test_relative_log_path_is_resolved_from_the_starting_directory(tmp_path):
    (tmp_path / "logs").mkdir()
    with Site(tmp_path, TRUESECTOR_REMOVAL_LOG="logs/removals.ndjson") as site:
        api = f"{site.url}/api/v1"
        run_id = requests.post(f"{api}/runs", sign_document(make_report())).json()["id"]
        assert requests.post(f"{api}/withdrawals", make_withdrawal(run_id)).ok

    assert len(load_removals(tmp_path / "logs/removals.ndjson")) == 1
