"""Which anonymous uploads are disputed, which count, and what a review changes."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from app import models
from app.assessment import aggregate
from app.queries.documents import get_drive_series, get_run_document
from app.queries.lookup import look_up_drive
from app.queries.proposed_quirks import list_proposed_quirks
from app.services import moderation
from tests.factories import (
    get_key_id,
    ingest_report,
    make_identity_report,
    make_no_penalty_report,
    make_report,
    upload_report,
)
from tests.services.seed_models import (
    ADVANCED,
    COLLAPSE,
    NATIVE,
    PUBLISHED,
    PUBLISHED_NATIVE,
    SEED_MODELS,
    describe_drive,
    get_conclusions,
    load_conclusions,
    upload_from_networks,
)

pytestmark = pytest.mark.usefixtures("seed_models")


INVENTED = "WDC WD10EZEX-99ZZZZ9"
FALSE_UPLOADS = {
    "invented variant reports 16384": (
        ADVANCED,
        make_identity_report,
        {"model": INVENTED, "physical_sector_bytes": 16384},
    ),
    "invented variant reports 512": (
        ADVANCED,
        make_identity_report,
        {"model": INVENTED, "physical_sector_bytes": 512},
    ),
    "known variant reports 512": (ADVANCED, make_identity_report, {"physical_sector_bytes": 512}),
    "new firmware reports 512": (
        ADVANCED,
        make_identity_report,
        {"firmware": "99.99Z99", "physical_sector_bytes": 512},
    ),
    "8 KiB penalty": (ADVANCED, make_report, {"unit_bytes": 8192}),
    "collapse": (ADVANCED, make_report, {"tests": COLLAPSE}),
    "declared SMR": (ADVANCED, make_identity_report, {"zoned": "host_managed"}),
    "512n drive reports 4096": (NATIVE, make_identity_report, {"physical_sector_bytes": 4096}),
    "no penalty against a published one": (PUBLISHED, make_no_penalty_report, {}),
    "penalty against a published absence": (PUBLISHED_NATIVE, make_report, {}),
    "large write unit of an SSD": (SEED_MODELS[-1], make_report, {"unit_bytes": 8192}),
}


@pytest.mark.parametrize(("model", "make", "overrides"), FALSE_UPLOADS.values(), ids=FALSE_UPLOADS)
def test_upload_that_would_change_an_answer_is_disputed_and_queued(model, make, overrides):
    before, drive = load_conclusions(model), look_up_drive(model).document
    proposals, series = list_proposed_quirks(), get_drive_series(look_up_drive(model).key)

    results = upload_from_networks(make, describe_drive(model) | overrides)

    assert before.items() <= load_conclusions(model).items()
    after = look_up_drive(model).document
    assert (after.performance, after.metrics) == (drive.performance, drive.metrics)
    assert (after.disputed, after.run_count) == (True, drive.run_count)
    assert get_drive_series(look_up_drive(model).key) == series
    assert list_proposed_quirks() == proposals
    assert {run.id for run in models.Run.objects.queued()} == {result.id for result in results}
    assert all(result.disputed and "if a moderator approves" in result.reason for result in results)


def test_uploader_is_told_what_is_disputed(client):
    drive = describe_drive(ADVANCED, physical_sector_bytes=512)

    result = upload_report(make_identity_report(**drive))

    assert "It would change misreports from no to yes for WD10EZEX." in result.reason
    assert result.reason in client.get(f"/runs/{result.id}").text


def test_disputed_variant_has_its_own_lookup_but_resolves_no_other_name():
    truncated_names = "WDC WD10EZEX-08W", "WDC WD10EZEX-00R", "Hitachi HDS72202"
    expected = [get_conclusions(look_up_drive(name).document) for name in truncated_names]

    for name in (INVENTED, *truncated_names, "WDC WD10EZEX-08WZZZZ"):
        drive = describe_drive(ADVANCED, physical_sector_bytes=8192) | {"model": name}
        upload_report(make_identity_report(**drive))

    lookup = look_up_drive(INVENTED)
    assert (lookup.match, lookup.document.physical_sector_bytes) == ("exact", 8192)
    assert lookup.document.disputed
    assert [get_conclusions(look_up_drive(name).document) for name in truncated_names] == expected


@pytest.mark.parametrize("model", [ADVANCED, NATIVE, "WD10EADS"])
def test_penalty_flags_misreporting_drive_at_once_without_a_quirk_proposal(model):
    drive, proposals = describe_drive(model, physical_sector_bytes=512), list_proposed_quirks()

    result = upload_report(make_report(**drive))

    answer = look_up_drive(drive["model"]).document
    assert (answer.advanced_format, answer.misreports) == (True, True)
    assert (answer.confidence, result.disputed) == ("unconfirmed", False)
    assert models.Run.objects.queued().get().id == result.id
    assert "counts already" in result.reason

    upload_from_networks(make_report, drive, 3)

    assert look_up_drive(drive["model"]).document.confidence == "established"
    assert list_proposed_quirks() == proposals


def test_later_runs_do_not_clear_a_flag():
    drive = describe_drive(NATIVE)
    upload_report(make_no_penalty_report(**drive))
    upload_report(make_report(**drive))

    results = [upload_report(make_no_penalty_report(**drive))]
    results += upload_from_networks(make_no_penalty_report, drive)

    assert all(result.disputed for result in results)
    assert look_up_drive(drive["model"]).document.misreports is True


@pytest.mark.parametrize(
    ("model", "make"),
    [
        (ADVANCED, make_identity_report),
        (ADVANCED, make_report),
        (ADVANCED, make_no_penalty_report),
        (NATIVE, make_no_penalty_report),
        (PUBLISHED, make_report),
        (SEED_MODELS[-1], make_no_penalty_report),
    ],
)
@pytest.mark.parametrize("firmware", [{}, {"firmware": "99.99Z99"}], ids=["known", "new firmware"])
def test_agreeing_upload_counts_without_review(model, make, firmware):
    run_count = look_up_drive(model).document.run_count

    result = upload_report(make(**describe_drive(model) | firmware))

    assert (result.disputed, result.reason) == (False, None)
    assert look_up_drive(model).document.run_count == run_count + 1


def test_three_networks_do_not_raise_the_ashift_of_a_new_model_above_13():
    passes = [
        {"operation": "write", "count": 1024, "size": size, "offset": offset, "step": 4 * size}
        | {"elapsed_ns": 10**9 * (1 if (size, offset) == (65536, 0) else 9)}
        for size in (4096, 8192, 16384, 32768, 65536)
        for offset in (0, size // 4, size // 2)
    ]
    results = upload_from_networks(make_report, {"passes": passes})
    assert results[0].verdict.unit_bytes == 65536
    assert look_up_drive("WD30TEST").document.recommended_ashift == 13

    moderation.moderate_runs("someone", "confirm", [results[0].id])

    assert look_up_drive("WD30TEST").document.recommended_ashift == 16


@pytest.mark.parametrize(
    ("case", "action", "field", "expected"),
    [
        ("known variant reports 512", "approve", "misreports", True),
        ("8 KiB penalty", "approve", "recommended_ashift", 13),
        ("penalty against a published absence", "approve", "advanced_format", True),
        ("512n drive reports 4096", "confirm", "advanced_format", True),
        ("no penalty against a published one", "confirm", "advanced_format", False),
        ("collapse", "approve", "shingled", True),
    ],
)
def test_reviewed_upload_changes_the_answer(case, action, field, expected):
    model, make, overrides = FALSE_UPLOADS[case]
    drive = describe_drive(model) | overrides
    result = upload_report(make(**drive))

    moderation.moderate_runs("someone", action, [result.id])

    answer = look_up_drive(drive["model"]).document
    assert getattr(answer.facts if field == "shingled" else answer, field) == expected
    assert not answer.disputed
    assert not get_run_document(result.id).disputed


def test_trusted_key_and_ingest_count_at_once_and_settle_earlier_disputes():
    drive = describe_drive(ADVANCED, physical_sector_bytes=512)
    earlier = upload_report(make_identity_report(**drive))
    assert earlier.disputed

    ingest_report(make_identity_report(**drive))

    assert look_up_drive(ADVANCED).document.misreports is True
    assert not get_run_document(earlier.id).disputed

    moderation.moderate_keys("someone", "trust", [get_key_id()])
    assert not upload_report(make_report(**drive, unit_bytes=8192)).disputed


def test_junk_name_stays_out_of_listings_and_name_resolution(client):
    paths = "/", "/?q=casino", "/api/v1/findings.atom", "/rankings", "/api/v1/rankings?by=penalty"
    paths += "/api/v1/summary", "/api/v1/drives/BESTCASINO", "/api/v1/proposals"

    def list_mentions():
        return [path for path in paths if "CASINO 9000" in client.get(path).text.upper()]

    junk = {"model": "Best Casino 9000", "slowdown": 90}
    upload_from_networks(make_report, junk, 2)
    upload_from_networks(make_report, {"model": "Hitachi HDS72202"})
    upload_report(make_report("ST9000DL009 WD1003FBYZ"))

    assert list_mentions() == []
    assert client.get("/drives/Best Casino 9000").status_code == 200
    assert look_up_drive("Hitachi HDS72202").model == PUBLISHED_NATIVE
    assert look_up_drive(NATIVE).document.advanced_format is False

    upload_report(make_report(**junk), "third network")

    assert {"/api/v1/findings.atom", "/api/v1/rankings?by=penalty"} <= set(list_mentions())


def test_claims_beyond_the_limit_wait_for_review(monkeypatch):
    monkeypatch.setattr(aggregate, "MAX_CLAIMS_PER_MODEL", 3)

    results = [upload_report(make_report(firmware=f"{index}.0"), index) for index in range(5)]

    assert [result.disputed for result in results] == [False] * 3 + [True] * 2
    assert models.Run.objects.queued().filter(id=results[-1].id).exists()


@pytest.mark.parametrize("store", [upload_report, ingest_report])
def test_upload_of_a_known_claim_reads_no_earlier_run(store):
    drive = describe_drive(ADVANCED)
    upload_from_networks(make_report, drive)
    store(make_report(**drive))

    with CaptureQueriesContext(connection) as queries:
        store(make_report(**drive))

    assert not [query for query in queries if 'FROM "app_run"' in query["sql"]]
