"""Removing a run leaves what a rebuild computes, and reads few of the model's other runs."""

import random

import pytest
from django.db.models.signals import post_init

from app import models, services
from app.assessment import aggregate, contributions, metrics
from app.importers import parse_file
from app.measurements import series
from app.queries.documents import get_drive_series
from app.services import moderation, subtraction
from tests.bench_factories import CAPACITY_BYTES, make_bench_report
from tests.factories import (
    get_key_id,
    make_identity_report,
    make_report,
    make_unit_id,
    make_withdrawal,
    upload_report,
)
from tests.paths import ROOT

MODEL = "WDC WD30TEST-00ABCD0"
SPELLINGS = [MODEL, "WD30TEST-00ABCD0", "wdc wd30test-00abcd0"]
WINDOW_CAPACITY = 4


@pytest.fixture
def rebuilt_keys(db, monkeypatch):
    """Shrink the windows so that a few runs fill them. List the models that removals rebuild."""
    for module in (series, subtraction):
        monkeypatch.setattr(module, "MAX_POINTS", WINDOW_CAPACITY)
    for module in (metrics, subtraction):
        monkeypatch.setattr(module, "MAX_SAMPLES", WINDOW_CAPACITY)
    keys, rebuild_drives = [], subtraction.rebuild_drives

    def record_rebuild(drive_keys):
        keys.extend(drive_keys)
        rebuild_drives(drive_keys)

    monkeypatch.setattr(subtraction, "rebuild_drives", record_rebuild)
    return keys


def make_random_report(rng):
    """Return a report of one model. Most repeat a few claims, and some dispute them."""
    fields = {
        "model": rng.choices([*SPELLINGS, "WDC WD30TEST-11B0"], [12, 2, 1, 1])[0],
        "firmware": rng.choices(["A", "B", str(rng.randrange(99))], [12, 2, 1])[0],
        "capacity_bytes": CAPACITY_BYTES,
        "physical_sector_bytes": 512,
        "rotation_rpm": 5400,
        "unit_id": make_unit_id(rng.randrange(4)),
    }
    match rng.choices(["test", "bench", "identity"], [6, 3, 1])[0]:
        case "bench":
            return make_bench_report(rng.randrange(100, 200), **fields)
        case "identity":
            return make_identity_report(**fields)
    return make_report(
        unit_bytes=rng.choices([4096, None, 8192], [12, 2, 1])[0],
        tps=rng.randrange(900, 1500),
        method=rng.choices(["exact", "adaptive"], [9, 1])[0],
        **fields,
    )


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.release) for seed in range(1, 12))]
)
def test_derived_rows_match_rebuild_after_every_removal(rebuilt_keys, monkeypatch, seed):
    rng, signer_by_run_id = random.Random(seed), {}
    network_count = [9, 3, 20][seed % 3]
    if seed % 2:
        table = (ROOT / "tests/data/samples/phybs.txt").read_bytes()
        services.import_reports(parse_file(table, model=MODEL, unit_key=b"fixed"))
    if seed % 4 == 3:
        monkeypatch.setattr(contributions, "MAX_DRIVES_PER_NETWORK", 8)
        monkeypatch.setattr(aggregate, "MAX_CLAIMS_PER_MODEL", 5)

    def upload_runs(count):
        for signer in rng.choices(range(2 * network_count), k=count):
            network = f"network {signer % network_count}"
            signer_by_run_id[upload_report(make_random_report(rng), signer, network).id] = signer

    upload_runs(40)
    assert not models.Run.objects.filter(state=models.RunState.QUARANTINED).exists()
    removal_count = 24
    for step in range(removal_count):
        upload_runs(rng.randrange(3))
        run_ids = list(signer_by_run_id)
        # Only the latest runs are in a window.
        run_id, other_id = rng.sample(rng.choice([run_ids, run_ids[-8:]]), 2)
        signer = signer_by_run_id.pop(run_id)
        if rng.random() < 0.15:
            moderation.moderate_runs("someone", rng.choice(["dismiss", "approve"]), [other_id])
            rebuilt_keys.pop()
        if rng.random() < 0.7:
            services.withdraw_run(make_withdrawal(run_id, signer))
        else:
            moderation.moderate_runs("someone", "hide", [run_id, other_id][: rng.choice([1, 2])])
        assert (step, services.rebuild_all_drives(check=True)) == (step, [])
    assert 0 < len(rebuilt_keys) < removal_count


@pytest.mark.usefixtures("verify_aggregates")
@pytest.mark.parametrize("network_count", [3, 40])
@pytest.mark.parametrize("action", ["withdraw", "hide", "block"])
def test_removal_loads_only_the_runs_that_enter_a_window(rebuilt_keys, action, network_count):
    for number in range(20):
        upload_report(make_report(tps=1000 + number), number % network_count)
    run_id = upload_report(signer="last").id
    loaded_ids = set()

    def record_run(instance, **_):
        loaded_ids.add(instance.pk)

    post_init.connect(record_run, models.Run)
    if action == "withdraw":
        services.withdraw_run(make_withdrawal(run_id, "last"))
    elif action == "hide":
        moderation.moderate_runs("someone", "hide", [run_id])
    else:
        moderation.moderate_keys("someone", "block", [get_key_id("last")])
    post_init.disconnect(record_run, models.Run)

    assert (rebuilt_keys, len(loaded_ids)) == ([], 2)
    assert models.Drive.objects.get().run_count == 20


@pytest.mark.usefixtures("verify_aggregates")
@pytest.mark.parametrize("later_run_count", [1, WINDOW_CAPACITY + 1])
def test_series_takes_the_spelling_of_its_first_remaining_run(rebuilt_keys, later_run_count):
    for signer in range(3):
        upload_report(make_report(MODEL, method="adaptive"), signer)
    run_id = upload_report(make_report(MODEL, method="exact"), "first").id
    for spelling in [SPELLINGS[1], *[SPELLINGS[2]] * (later_run_count - 1)]:
        upload_report(make_report(spelling, method="exact"), "later")

    services.withdraw_run(make_withdrawal(run_id, "first"))

    variants = {entry.method: entry.variant for entry in get_drive_series("WD30TEST")}
    assert (rebuilt_keys, variants) == ([], {"adaptive": MODEL, "exact": SPELLINGS[1]})


@pytest.mark.usefixtures("verify_aggregates")
def test_withdrawing_the_only_penalty_counts_the_run_that_it_disputed(rebuilt_keys):
    penalty = upload_report(make_report(), "first")
    assert upload_report(make_report(unit_bytes=None), "second").disputed

    services.withdraw_run(make_withdrawal(penalty.id, "first"))

    assert (rebuilt_keys, models.Run.objects.counted().count()) == (["WD30TEST"], 1)


@pytest.mark.usefixtures("verify_aggregates")
def test_disputed_variant_does_not_present_its_capped_count_as_the_total(client, db):
    for signer in range(3):
        upload_report(signer=signer)
    for signer in ("first", "second"):
        assert upload_report(make_report("WDC WD30TEST-11B0", unit_bytes=8192), signer).disputed

    assert client.get("/api/v1/drives/WDC WD30TEST-11B0").json()["units"] == 1
    assert "at least one drive reports 512" in client.get("/drives/WDC WD30TEST-11B0").text


@pytest.mark.usefixtures("verify_aggregates")
def test_answer_of_a_disputed_firmware_does_not_depend_on_repeated_claims(rebuilt_keys):
    run_ids = [upload_report(signer=signer).id for signer in range(5)]
    assert upload_report(make_report(firmware="2.0", unit_bytes=8192), "other").disputed

    services.withdraw_run(make_withdrawal(run_ids[-1], 4))

    assert rebuilt_keys == []
