"""The dump, and a site that is built from it."""

import base64
import json
import random
from codecs import BOM_UTF8
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice

import pytest
from django.apps import apps
from django.db import connection, transaction

from app import models, seed, services
from app.errors import InputError
from app.importers import parse_file
from app.queries.documents import get_drive_document, get_run_document
from app.replication.dump import generate_dump
from app.replication.dump_lines import validate_dump
from app.replication.mirror import load_dump
from app.services import database, moderation, upgrade
from tests.factories import (
    get_key_id,
    make_identity_report,
    make_report,
    make_withdrawal,
    upload_report,
)
from tests.paths import ROOT

pytestmark = pytest.mark.usefixtures("verify_aggregates")

SAMPLES = ROOT / "tests/data/samples"
WITHDRAWN = make_report("ST5000XX005")


@pytest.fixture
def lines(small_seed):
    """The dump of a site with every type of record and moderation action."""
    services.update_stored_data()
    for number in range(4):
        upload_report(make_report("ST4000XX004"), f"fresh {number}", "one network")
    upload_report(make_report("WDC WD20EARS-00MVWB0", "51.0AB51", unit_bytes=None), "dissenter")
    upload_report(make_report(tps=400_000), "careless")
    upload_report(make_report(transport="virtual"), "tester")
    upload_report(make_identity_report("Reseller X3000"), "reseller")
    upload_report(make_report(), "expert")
    upload_report(make_report("ST6000XX006"), "vandal")
    moderation.moderate_keys("someone", "trust", [get_key_id("expert")])
    moderation.moderate_keys("someone", "block", [get_key_id("vandal")])
    moderation.moderate_runs("someone", "hide", [upload_report(make_report("ST7000XX007")).id])
    moderation.add_alias("someone", "Reseller X3000", "WD30TEST")
    services.withdraw_run(make_withdrawal(upload_report(WITHDRAWN).id))
    services.import_reports(parse_file((SAMPLES / "smartctl-nvme.txt").read_bytes()))
    services.import_reports(parse_file((SAMPLES / "phybs.txt").read_bytes(), model="ST8000XX008"))
    return list(generate_dump())


def load_public_data():
    runs = models.Run.objects.order_by("id").values_list("id", flat=True)
    return (
        list(models.Drive.objects.order_by("key").values()),
        list(models.Series.objects.order_by("key").values()),
        [(run_id, get_run_document(run_id)) for run_id in runs],
    )


def remove_dump_time(lines):
    header, *other_lines = lines
    return [json.loads(header) | {"changed_at": None}, *other_lines]


def clear_database():
    models.Run.objects.all().delete()
    for table in apps.get_app_config("app").get_models():
        table.objects.all().delete()


@pytest.mark.parametrize("has_seed_data", [False, True], ids=["an empty site", "a seeded site"])
def test_mirror_has_same_answers_and_dump(lines, has_seed_data):
    original = load_public_data()
    clear_database()
    if has_seed_data:
        services.update_stored_data()

    load_dump(lines)

    assert load_public_data() == original
    assert remove_dump_time(generate_dump()) == remove_dump_time(lines)
    assert get_drive_document("ST4000XX004").submitter_count == 1
    with pytest.raises(InputError, match="was withdrawn"):
        upload_report(WITHDRAWN)


def test_newer_dump_updates_mirror(lines):
    services.withdraw_run(
        make_withdrawal(models.Run.objects.get(submitter=get_key_id("dissenter")).id, "dissenter")
    )
    moderation.moderate_keys("someone", "reset", [get_key_id("vandal")])
    moderation.remove_aliases("someone", list(models.Alias.objects.values_list("key", flat=True)))
    upload_report(make_report(), "newcomer")
    original, newer = load_public_data(), list(generate_dump())
    clear_database()
    load_dump(lines)

    load_dump(newer)

    assert load_public_data() == original


def test_dump_does_not_override_local_moderation(lines):
    clear_database()
    load_dump(lines)
    hidden = models.Run.objects.get(submitter=get_key_id("reseller")).id
    moderation.moderate_runs("local", "hide", [hidden])
    moderation.moderate_keys("local", "block", [get_key_id("dissenter"), get_key_id("expert")])
    moderation.remove_aliases("local", list(models.Alias.objects.values_list("key", flat=True)))
    moderation.add_alias("local", "ST4000XX004", "WD20EARS")
    expected = load_public_data()

    load_dump(lines)

    assert load_public_data() == expected


def test_rejected_import_is_removed_from_dump_and_mirror(db):
    [result] = services.import_file((SAMPLES / "smartctl-ata.txt").read_bytes(), "a network")
    run_ids = [models.Run.objects.get().id]
    moderation.moderate_runs("someone", "approve", run_ids)
    approved = list(generate_dump())
    moderation.moderate_runs("someone", "hide", run_ids)
    hidden = list(generate_dump())
    model = result.imported_report.model.encode()
    assert (model in b"".join(approved), model in b"".join(hidden)) == (True, False)
    clear_database()
    load_dump(approved)
    assert models.Drive.objects.exists()

    load_dump(hidden)

    assert not models.Drive.objects.exists()


def test_validate_dump_makes_no_queries(lines, django_assert_num_queries):
    with django_assert_num_queries(0):
        run_count = validate_dump([BOM_UTF8 + lines[0], b"\r\n", *lines[1:]])

    assert run_count == models.Run.objects.count()


def test_dump_reads_one_page_at_a_time(db, monkeypatch, django_assert_num_queries):
    monkeypatch.setattr(database, "ROWS_PER_QUERY", 2)
    uploaded = [upload_report().id for _ in range(5)]
    lines = map(json.loads, generate_dump())
    _, *runs = islice(lines, 3)

    with django_assert_num_queries(1):
        runs += islice(lines, 2)
    upload_report()

    assert [line["id"] for line in (*runs, *lines) if "id" in line] == uploaded


def test_older_dump_does_not_restore_withdrawn_run(lines):
    run_id = models.Run.objects.get(submitter=get_key_id("expert")).id
    services.withdraw_run(make_withdrawal(run_id, "expert"))

    load_dump(lines)

    assert get_run_document(run_id) is None


def test_dump_states_licence_and_omits_pending_runs(db):
    services.import_file((SAMPLES / "smartctl-ata.txt").read_bytes(), "a network")

    header, end = map(json.loads, generate_dump())

    assert ("CC BY 4.0" in header["licence"], end["type"]) == (True, "end")


def alter_signed_payload(lines):
    number = next(i for i, line in enumerate(lines) if b'"envelope"' in line)
    run = json.loads(lines[number])
    payload = base64.b64decode(run["envelope"]["payload"]).replace(b"XX004", b"XX005")
    run["envelope"]["payload"] = base64.b64encode(payload).decode()
    return [*lines[:number], json.dumps(run).encode(), *lines[number + 1 :]]


@pytest.mark.parametrize(
    ("corrupt", "reason"),
    [
        pytest.param(lambda lines: lines[:-1], "truncated", id="truncated after a line"),
        pytest.param(
            lambda lines: [*lines[:9], lines[9][:40]], "Line 10", id="truncated within a line"
        ),
        pytest.param(lambda lines: lines[:5] + lines[6:], "lacks lines", id="a line is missing"),
        pytest.param(lambda lines: lines[1:], "one header", id="no header"),
        pytest.param(alter_signed_payload, "signature does not match", id="altered bytes"),
    ],
)
def test_corrupt_dump_is_rejected_atomically(lines, corrupt, reason):
    clear_database()

    with pytest.raises(InputError, match=reason):
        load_dump(corrupt(lines))

    assert load_public_data() == ([], [], [])


def iterate_locations(value):
    """Yield every (container, index) pair in a JSON value."""
    for index, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, index
        if isinstance(member, dict | list):
            yield from iterate_locations(member)


def test_mutated_line_is_loaded_or_raises_input_error(lines):
    edge_values = [None, True, -1, 0, 1, 2**31, 2**70, 0.5]
    edge_values += ["", "-", "\0", "x" * 9000, "\ufdfa" * 128, [], {}]
    edge_values += ["signed", "published", "0001-01-01T00:00:00+23:00", "f" * 32, "pending"]
    documents = [json.loads(line) for line in lines]
    sample_lines = list(
        {
            (document["type"], document.get("source")): document for document in documents[1:-1]
        }.values()
    )
    header, end = documents[0], {"type": "end", "lines": 3}
    rng, loaded = random.Random(0), 0
    clear_database()
    for _ in range(400):
        line = json.loads(json.dumps(rng.choice(sample_lines)))
        container, index = rng.choice(list(iterate_locations(line))[:30])
        container[index] = rng.choice(edge_values)
        with suppress(InputError), transaction.atomic():
            load_dump(json.dumps(document).encode() for document in (header, line, end))
            load_public_data()
            loaded += 1
            transaction.set_rollback(True)

    assert 20 < loaded < 380


@pytest.mark.parametrize("is_upgraded", [False, True], ids=["restart", "upgrade"])
def test_mirror_keeps_seed_data_from_dump(lines, small_seed, monkeypatch, is_upgraded):
    expected = load_public_data()
    clear_database()
    # The mirror's package has older seed data than the dump: fewer reports and no tables.
    del small_seed[2:]
    monkeypatch.setattr(seed, "load_published_tables", list)
    services.update_stored_data()
    load_dump(lines)
    if is_upgraded:
        del small_seed[1:]
        monkeypatch.setattr(upgrade, "ANALYSIS_VERSION", upgrade.ANALYSIS_VERSION + 1)

    services.update_stored_data()

    assert load_public_data() == expected
    assert remove_dump_time(generate_dump()) == remove_dump_time(lines)


def test_upgrade_replaces_seed_data_that_equals_previous_package(lines, small_seed):
    load_dump(lines)
    del small_seed[1:]

    services.update_stored_data()

    assert models.SeedReport.objects.count() == 1


def test_repeated_run_line_is_stored_once(db):
    upload_report()
    header, run, _ = generate_dump()
    clear_database()

    load_dump([header, run, run, b'{"type":"end","lines":4}'])

    assert get_drive_document("WD30TEST").run_count == 1


def test_dump_does_not_wait_for_writer_lock(transactional_db):
    committed_id = upload_report().id

    def read_run_ids():
        with closing(connection):
            return [line["id"] for line in map(json.loads, generate_dump()) if "id" in line]

    with ThreadPoolExecutor(1) as pool, database.write_transaction():
        upload_report()
        assert pool.submit(read_run_ids).result(timeout=30) == [committed_id]
