"""/compare, as a page and as JSON and CSV."""

import csv

import pytest

from tests import factories
from tests.bench_factories import make_bench_report
from tests.browser import synthetic
from tests.browser.markup import Page

pytestmark = pytest.mark.django_db


def fetch_text(client, *names):
    return Page(client.get("/compare", {"drive": names})).text


def fetch_comparison(client, *names):
    return client.get("/api/v1/compare", {"drive": names}).json()


def fetch_csv_rows(client, *names):
    lines = client.get("/api/v1/compare.csv", {"drive": names}).text.splitlines()
    return {row["name"]: row for row in csv.DictReader(lines)}


def test_page_leads_with_differences(client, sample_seed):
    text = fetch_text(client, "WD40EFAX", "WD40EFRX")
    differences, _, common = text.partition("In common")
    assert (
        "Warnings Shingled (SMR) Firmware advisory None known Recording SMR (shingled) CMR" in text
    )
    assert differences.index("Recording") < differences.index("Speed")
    assert "Capacity" not in differences.partition("Speed")[0]
    assert "Capacity 4 TB" in common


def test_missing_value_is_not_a_difference(client):
    factories.ingest_report(factories.make_report("WD10TEST"))
    factories.ingest_report(factories.make_report("WD20TEST", rotation_rpm=None))
    text = fetch_text(client, "WD10TEST", "WD20TEST")
    assert "No known specification differs" in text
    assert "not known for every drive Rotation rate 5,400 rpm Unknown" in text


@pytest.mark.parametrize(
    ("options", "differing_names"),
    [
        pytest.param({"tps": 1600, "slowdown": 21}, set(), id="noise"),
        pytest.param({"tps": 900}, {"aligned_bytes_per_second"}, id="speed"),
        pytest.param({"slowdown": 5}, {"slowdown"}, id="penalty"),
        pytest.param({"unit_bytes": None}, {"slowdown"}, id="no penalty"),
    ],
)
def test_speed_and_penalty_are_marked_in_csv_and_page(client, options, differing_names):
    factories.ingest_report(factories.make_report("WD10TEST"))
    factories.ingest_report(factories.make_report("WD20TEST", **options))
    rows = fetch_csv_rows(client, "WD10TEST", "WD20TEST")
    assert float(rows["slowdown"]["WD10TEST"]) == 20
    differences = fetch_text(client, "WD10TEST", "WD20TEST").split("Speed")[0].split("Similar")[0]
    for name, label in {"slowdown": "Penalty", "aligned_bytes_per_second": "Aligned"}.items():
        assert (rows[name]["differs"] == "true") == (name in differing_names)
        assert (label in differences) == (name in differing_names)


def test_standard_metrics_are_in_csv(client):
    for model, speed in (("WD80SLOW", 150), ("WD80FAST", 200)):
        factories.ingest_report(make_bench_report(speed, model=model))
    row = fetch_csv_rows(client, "WD80SLOW", "WD80FAST")["sequential_read_bytes_per_second"]
    assert row["differs"] == "true"
    assert float(row["WD80FAST"]) == pytest.approx(200e6, rel=0.01)


def test_timings_are_marked_except_boundaries(client):
    for model, speed_factor in (("WD10TEST", 1), ("WD20TEST", 1.3)):
        tests = synthetic.make_additional_tests(speed_factor)
        for entry in tests["boundaries"]:
            entry["after_ns"] += round(1000 * speed_factor**4)
        factories.ingest_report(factories.make_report(model, tests=tests))
    factories.ingest_report(factories.make_identity_report("WD30TEST"))
    names = "WD10TEST", "WD20TEST", "WD30TEST"
    assert "Full stroke differs 27 20.8 –" in fetch_text(client, *names)
    timings = fetch_comparison(client, *names)["timings"]
    boundaries = [timing for timing in timings if timing["test"] == "boundary"]
    assert boundaries
    for timing in boundaries:
        assert not timing["differs"]
        assert min(timing["medians"][:2]) >= 0


def test_page_warns_of_different_methods(client):
    for model, method in (("WD10TEST", "exact"), ("WD20TEST", "adaptive")):
        factories.ingest_report(factories.make_report(model, method=method))
    assert "different methods" in fetch_text(client, "WD10TEST", "WD20TEST")


def test_spellings_of_one_drive_share_a_column(client):
    factories.ingest_report(factories.make_report())
    names = "wd30test", "WD30TEST", "WD30TEST@1.0", "wd30 test@1.0"
    columns = fetch_comparison(client, *names)["columns"]
    assert [column["name"] for column in columns] == ["WD30TEST", "WD30TEST@1.0"]
    assert fetch_text(client, *names).count("Remove") == 2


@pytest.mark.parametrize(
    "selection", ["Acme Disk@Home 500GB", "Acme Disk@Home 500GB@1.0", "WD30TEST@A@1"]
)
def test_name_or_firmware_can_contain_at_sign(client, selection):
    factories.ingest_report(factories.make_report("Acme Disk@Home 500GB", "1.0"))
    factories.ingest_report(factories.make_report("WD30TEST", "A@1"))
    assert [column["name"] for column in fetch_comparison(client, selection)["columns"]] == [
        selection
    ]
    assert "left out" not in fetch_text(client, selection)


def test_search_offers_typed_firmware(client, sample_seed):
    links = Page(client.get("/compare?q=ST2000DL003+CC45")).links
    assert "/compare?drive=ST2000DL003%40CC45" in links


def test_model_wide_metrics_are_not_attributed_to_firmware(client):
    for number, firmware in enumerate(("A1", "B2")):
        report = make_bench_report(100 + 80 * number, number, "WD10TEST", firmware=firmware)
        factories.ingest_report(report)
    names = "WD10TEST@A1", "WD10TEST"
    row = fetch_csv_rows(client, *names)["sequential_read_bytes_per_second"]
    assert [bool(row[name]) for name in names] == [False, True]
    assert "WD10TEST@A1 (whole model) 140 MB/s" in fetch_text(client, *names)
