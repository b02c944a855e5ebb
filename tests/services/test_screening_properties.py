"""Seeded random uploads never overturn an answer, and leave what a rebuild computes."""

import random

import pytest

from app import services
from app.naming import parse_name
from app.queries.lookup import look_up_drive
from app.queries.proposed_quirks import list_proposed_quirks
from app.services.rebuild import rebuild_drives
from tests.factories import (
    ingest_report,
    make_identity_report,
    make_no_penalty_report,
    make_passes,
    make_report,
    make_unit_id,
    make_withdrawal,
    upload_report,
)
from tests.services.seed_models import (
    ADVANCED,
    COLLAPSE,
    SEED_COUNTS,
    SEED_MODELS,
    load_conclusions,
)

pytestmark = pytest.mark.usefixtures("seed_models")


def make_random_report(rng, model):
    """Return a report with arbitrary claims about `model`. Few values, so that claims repeat."""
    counts = [count for count in SEED_COUNTS if model in count.identity.name]
    identity = rng.choice(counts[:3]).identity if counts else None
    name = identity.name if identity else f"WDC {model}-00ABCD0"
    logical_bytes, physical_bytes = rng.choice(
        [(512, 512)] * 4 + [(512, 4096)] * 3 + [(512, 16384), (4096, 4096), (512, None), (520, 520)]
    )
    drive = {
        "model": rng.choice(
            [name] * 4 + [model, f"{name.partition('-0')[0]}-77X{rng.randrange(2)}"]
        ),
        "firmware": rng.choice([identity.firmware if identity else "1.0"] * 3 + ["9.9", None]),
        "logical_sector_bytes": logical_bytes,
        "physical_sector_bytes": physical_bytes,
        "rotation_rpm": rng.choice([identity.rotation_rpm if identity else 7200] * 6 + [0, 15000]),
        "capacity_bytes": rng.choice(
            [identity.capacity_bytes if identity else None] * 6 + [10**13]
        ),
        "unit_id": make_unit_id(rng.randrange(2)),
    }
    drive |= rng.choice([{}] * 9 + [{"zoned": "host_managed"}, {"identity_source": "typed"}])
    return rng.choice(
        [make_identity_report(**drive)] * 3
        + [make_no_penalty_report(**drive)] * 2
        + [make_report(**drive), make_report(**drive, unit_bytes=8192)]
        + [make_report(**drive, passes=make_passes(None), tests=COLLAPSE)]
    )


def assert_change_is_allowed(old, new, has_4k_penalty):
    """Restates the rule for one answer, independently of `screening._is_addition`."""
    assert new["recommended_ashift"] == old["recommended_ashift"]
    if old["unknown_reason"] == "no_evidence":
        return
    assert old["logical_sector_bytes"] in (None, new["logical_sector_bytes"])
    assert old["write_unit_bytes"] in (None, new["write_unit_bytes"])
    assert new["write_unit_bytes"] in (old["write_unit_bytes"], 4096)
    assert new["misreports"] or not old["misreports"]
    if old["advanced_format"] or not has_4k_penalty:
        for name in ("advanced_format", "physical_sector_bytes", "unknown_reason"):
            assert new[name] == old[name]
    if not has_4k_penalty:
        assert new["misreports"] in (old["misreports"], old["misreports"] or False)
    assert new["physical_sector_bytes"] in (old["physical_sector_bytes"], 4096, None)


@pytest.mark.parametrize("model", [*SEED_MODELS, "WD30TEST"])
def test_no_sequence_of_anonymous_uploads_overturns_an_answer(model):
    rng, proposals = random.Random(model), list_proposed_quirks()
    upload_report(make_report() if model == "WD30TEST" else make_identity_report("ST3000XX001"))
    answers, outcomes = load_conclusions(model), set()
    for _ in range(25):
        report = make_random_report(rng, model)
        for _ in range(rng.choice([1, 1, 4])):
            is_established = look_up_drive(model).document.confidence == "established"
            previous_scopes = load_conclusions(model).keys()
            signer = rng.randrange(50)
            result = upload_report(report | {"client": {"version": str(rng.random())}}, signer)
            outcomes.add(result.disputed)
            current = load_conclusions(model)
            has_4k_penalty = bool(result.verdict and result.verdict.unit_bytes == 4096)
            old_facts, new_facts = answers.pop("facts"), current["facts"]
            for scope in answers.keys() & current.keys():
                assert_change_is_allowed(answers[scope], current[scope], has_4k_penalty)
            if is_established:
                old, new = answers[None, None], current[None, None]
                assert old["advanced_format"] == new["advanced_format"]
            assert new_facts["shingled"] in (old_facts["shingled"], None)
            for name in ("model", "media_type", "capacity_bytes", "rotation_rpm", "host_managed"):
                assert old_facts[name] in (None, new_facts[name])
            # A variant or firmware that only disputed runs name has no answer to protect.
            protected = {
                "facts",
                *answers,
                *(() if result.disputed else current.keys() - previous_scopes),
            }
            answers = {scope: current[scope] for scope in protected if scope in current}
    assert outcomes == {False, True}
    assert list_proposed_quirks() == proposals


@pytest.mark.parametrize("model", [ADVANCED, "WD10EADS", "WD30TEST"])
def test_mixed_reviewed_and_anonymous_uploads_equal_a_rebuild(model):
    rng = random.Random(model)
    reports = [make_random_report(rng, model) for _ in range(6)]
    for index in range(30):
        store = rng.choice([upload_report, upload_report, ingest_report])
        store(rng.choice(reports) | {"client": {"version": str(index)}}, rng.randrange(9))
        assert services.rebuild_all_drives(check=True) == []


@pytest.mark.parametrize(
    "model",
    [
        "WD10EADS",
        *(pytest.param(m, marks=pytest.mark.release) for m in (*SEED_MODELS[:4], "WD30TEST")),
    ],
)
def test_withdrawals_among_disputes_equal_a_rebuild(model):
    rng, uploads = random.Random(model), []
    reports = [make_random_report(rng, model) for _ in range(8)]
    for index in range(60):
        # Each claim is screened after the earlier ones were repeated.
        report = rng.choice(reports[: 1 + index // 8]) | {"client": {"version": str(index)}}
        signer = rng.randrange(9)
        uploads.append((upload_report(report, signer).id, signer))
    for run_id, signer in rng.sample(uploads, 15):
        services.withdraw_run(make_withdrawal(run_id, signer))
        assert rebuild_drives([parse_name(model).key], check=True) == []
