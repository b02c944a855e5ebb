"""The derived tables equal a rebuild from the source records, after any sequence of writes."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from app import models, services
from app.errors import InputError
from app.queries.documents import get_drive_document, get_run_document
from app.reports.report import Verdict
from app.services import analysis, moderation, reanalysis
from tests.factories import (
    get_key_id,
    make_passes,
    make_report,
    make_unit_id,
    make_withdrawal,
    upload_report,
)

MODELS = ["WDC WD30TEST-00A0", "WD30TEST-11B0", "WD30TEST", "ST9000DL009 HD909UI", "HD909UI"]


def make_random_report(rng):
    timings = make_passes(
        rng.choice([4096, 4096, None, 8192]), tps=rng.choice([900, 1500, 400_000])
    )
    return make_report(
        rng.choice(MODELS),
        rng.choice(["A", "B", None]),
        passes=timings[: rng.choice([0, 3, 14, 14, 14])],
        method=rng.choice(["exact", "adaptive"]),
        physical_sector_bytes=rng.choice([512, 512, 4096]),
        unit_id=make_unit_id(rng.randrange(2)),
    )


def apply_random_operation(rng, uploads):
    """Upload, re-upload, withdraw or moderate. `uploads` holds (report, signer, run id) tuples."""
    sample, signer = rng.random(), rng.randrange(12)
    with suppress(InputError):
        if sample < 0.7 or not uploads:
            document = make_random_report(rng)
            uploads.append(
                (document, signer, upload_report(document, signer, f"net {signer % 9}").id)
            )
            return
        document, signer, run_id = rng.choice(uploads)
        if sample < 0.8:
            upload_report(document, signer)
        elif sample < 0.86:
            services.withdraw_run(make_withdrawal(run_id, signer))
        elif sample < 0.92:
            moderation.moderate_runs(
                "someone", rng.choice(["approve", "hide", "confirm"]), [run_id]
            )
        elif sample < 0.96:
            action = rng.choice(["trust", "block", "reset"])
            moderation.moderate_keys("someone", action, [get_key_id(signer)])
        elif sample < 0.98:
            moderation.add_alias("someone", *rng.sample(MODELS, 2))
        else:
            moderation.undo_actions(
                "someone", list(models.ModerationAction.objects.order_by("-id")[:1])
            )


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.release) for seed in (1, 2, 3))]
)
def test_derived_rows_match_rebuild_after_every_random_operation(db, seed):
    rng, uploads = random.Random(seed), []
    for step in range(80):
        apply_random_operation(rng, uploads)
        assert (step, services.rebuild_all_drives(check=True)) == (step, [])
    assert models.Series.objects.count() > 5


@pytest.mark.parametrize("operation_count", [12, pytest.param(50, marks=pytest.mark.release)])
def test_derived_rows_match_rebuild_after_concurrent_writes(transactional_db, operation_count):
    uploads = []

    def write_records(seed):
        rng = random.Random(seed)
        try:
            for _ in range(operation_count):
                apply_random_operation(rng, uploads)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write_records, range(8)))

    assert services.rebuild_all_drives(check=True) == []
    assert models.Run.objects.count() + models.Tombstone.objects.count() == len(uploads)


def run_command(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output, stderr=StringIO())
    return output.getvalue()


@pytest.mark.parametrize(
    "corrupt_database",
    [
        pytest.param(lambda: models.Drive.objects.update(misreports=None), id="a column"),
        pytest.param(lambda: models.Drive.objects.all().delete(), id="a missing drive"),
        pytest.param(lambda: models.Series.objects.update(document="{}"), id="a series"),
        pytest.param(
            lambda: models.NetworkContribution.objects.all().delete(), id="a contribution"
        ),
        pytest.param(lambda: models.Run.objects.update(disputed=True), id="a disputed flag"),
        pytest.param(lambda: models.Run.objects.all().delete(), id="a model without evidence"),
    ],
)
def test_rebuild_detects_and_repairs_corruption(transactional_db, small_seed, corrupt_database):
    services.update_stored_data()
    upload_report()
    assert run_command("rebuild", "--check") == ""
    corrupt_database()

    for _ in range(2):
        with pytest.raises(CommandError, match="differ from the evidence"):
            run_command("rebuild", "--check")

    assert "WD30TEST" in run_command("rebuild")
    assert run_command("rebuild", "--check") == ""


def test_reanalyse_applies_new_rules_and_lists_changes(transactional_db, small_seed, monkeypatch):
    services.update_stored_data()
    with monkeypatch.context() as old_rules:
        old_rules.setattr(
            analysis, "compute_verdict", lambda report: Verdict(outcome="inconclusive")
        )
        old_rules.setattr(analysis, "find_quarantine_reason", lambda report: None)
        missed = upload_report(make_report(), "one")
        too_fast, approved = (
            upload_report(make_report("ST3000XX001", tps=400_000)) for _ in range(2)
        )
    moderation.moderate_runs("someone", "approve", [approved.id])

    dry_run_output = run_command("reanalyse", "--dry-run")
    assert get_drive_document("WD30TEST").advanced_format is False
    assert run_command("reanalyse") == dry_run_output

    changes = {line["id"]: line for line in map(json.loads, dry_run_output.splitlines())}
    assert changes.keys() == {missed.id, too_fast.id, approved.id}
    assert changes[missed.id]["outcome"] == {"before": "inconclusive", "after": "penalty"}
    assert [get_run_document(result.id).state for result in (too_fast, approved)] == [
        "held",
        "accepted",
    ]
    assert get_drive_document("WD30TEST").advanced_format is True
    assert run_command("reanalyse") == run_command("rebuild", "--check") == ""


def test_reanalyse_rebuilds_each_model_once(db, monkeypatch):
    for number in range(12):
        upload_report(make_report(f"ST3000XX00{number % 2}"))
    models.Run.objects.update(outcome=None)
    rebuilt_keys = []
    monkeypatch.setattr(reanalysis, "_RUNS_PER_TRANSACTION", 2)
    monkeypatch.setattr(reanalysis, "rebuild_drives", rebuilt_keys.extend)

    assert len(list(services.reanalyse_runs())) == 12
    assert sorted(rebuilt_keys) == ["ST3000XX000", "ST3000XX001"]
