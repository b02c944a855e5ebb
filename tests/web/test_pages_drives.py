"""The content of the drive and run pages."""

import pytest

from app import seed, services
from app.evidence.sourced_facts import MODEL_LABELLED, SourcedFact
from app.queries.lookup import look_up_drive
from app.services import moderation
from app.web.facts import build_fact_sheet
from tests import factories
from tests.bench_factories import make_bench_report
from tests.browser import synthetic
from tests.browser.markup import Page
from tests.paths import ROOT

pytestmark = pytest.mark.django_db


@pytest.fixture
def seed_data(small_seed):
    services.update_stored_data()


@pytest.fixture
def run_ids():
    return {
        name: factories.upload_report(report, name).id
        for name, report in synthetic.make_reports().items()
    }


@pytest.mark.parametrize(
    ("path", "expected_text"),
    [
        ("ST2000DL003?firmware=CC32", "ST2000DL003 with firmware CC32 is Advanced Format"),
        ("ST2000DL003?firmware=CC32", "10 of 10 drives misreport 512"),
        ("ST2000DL003?firmware=CC45", "reports its sector size correctly"),
        ("ST2000DL003?firmware=ZZ99", "ST2000DL003 with firmware ZZ99 has not been seen"),
        ("WDC WD10EADS-11P8B1", "WD10EADS-11P8B1 is Advanced Format"),
        ("WDC WD10EADS-00L5B1", "it is not Advanced Format"),
        ("WD10EADS", "variants that differ"),
        ("WD10EADS", "There is no conclusive measurement"),
        ("WD10EADS", "No timings yet"),
        ("wd20ears", "Published, not signed"),
        ("WD20EARS", "Measured with phybs by Dag-Erling Smørgrav"),
        ("WD20EARS", "Source: FreeBSD"),
    ],
)
def test_drive_page_contains_text(client, seed_data, path, expected_text):
    assert expected_text in Page(client.get(f"/drives/{path}")).text


def test_drive_page_shows_answer_first_and_command_warnings(client, seed_data):
    text = Page(client.get("/drives/WD20EARS")).text
    order = ["is Advanced Format", "Established", "zpool create", "Variants and", "other timings"]
    assert sorted(order, key=text.index) == order
    assert text.count("Warning: Erases") == text.count("/dev/disk/by-id/") + 1


def test_drive_page_shows_warnings_then_facts_then_speed(client, sample_seed):
    text = Page(client.get("/drives/WD40EFAX")).text
    order = [
        "WD Red · 4 TB",
        "Shingled (SMR):",
        "Recording SMR",
        "Among hard drives of 4",
        "ashift=12 It",
    ]
    assert sorted(order, key=text.index) == order
    assert "zpool create" not in text


def test_every_fact_has_basis_and_source(client, sample_seed):
    for model in ("WD40EFAX", "WD80EFPX", "WD20EADS"):
        sheet = build_fact_sheet(look_up_drive(model).document)
        assert len(sheet.facts) > 3
        for fact in sheet.facts:
            assert fact.citations or fact.text == "Unknown", (model, fact)
    page = Page(client.get("/drives/WD40EFAX"))
    assert "SMR (shingled) Slow under sustained writes Listed1,2" in page.text
    assert "Sources: 1 truenas/documentation 2 smartctl's drive database" in page.text


def test_model_labelled_product_line_is_labelled_everywhere(client, small_seed, monkeypatch):
    fact = SourcedFact("WD20EARS", "product_line", "WD Imaginary", MODEL_LABELLED)
    monkeypatch.setattr(seed, "load_sourced_facts", lambda: [fact])
    services.update_stored_data()
    for path in ("/drives/WD20EARS", "/drives", "/?q=wd20ears", "/compare?drive=WD20EARS"):
        assert "WD Imaginary (model-labelled)" in Page(client.get(path)).text, path
    assert "Product line WD Imaginary Model-labelled" in Page(client.get("/drives/WD20EARS")).text


def test_class_comparison_excludes_own_model_and_follows_uploads(client):
    def upload_speed(model, megabytes_per_second):
        factories.ingest_report(make_bench_report(megabytes_per_second, model=model))

    upload_speed("WD80FIRST", 180)
    upload_speed("WD80SLOW", 150)
    assert "faster than 1 of 1 other model " in Page(client.get("/drives/WD80FIRST")).text
    upload_speed("WD80FAST", 210)
    assert "faster than 1 of 2 other models" in Page(client.get("/drives/WD80FIRST")).text


def test_matrix_chart_is_logarithmic_and_hatches_misaligned_bars(client, seed_data):
    [chart] = Page(client.get("/drives/WD20EARS")).charts
    assert chart["axis"]["log"]
    assert chart["axis"]["min"] < min(chart["bars"]["values"])
    solid = [
        row
        for row, is_hatched in zip(chart["rows"], chart["bars"]["hatched"], strict=True)
        if not is_hatched
    ]
    assert solid == ["4 KiB at 0", "8 KiB at 0", "8 KiB at 4096"]


def test_merged_model_redirects(client, run_ids):
    moderation.add_alias("moderator", synthetic.OTHER_MODEL, synthetic.MODEL)
    assert (
        client.get(f"/drives/{synthetic.OTHER_MODEL}?firmware=1.0").url
        == "/drives/WD30TEST?firmware=1.0"
    )


def test_drive_page_counts_submitters_and_excludes_disputed_run(client, run_ids):
    page = Page(client.get(f"/drives/{synthetic.MODEL}"))
    assert "Established by measurements from 4 independent submitters" in page.text
    assert "3 runs from 3 independent submitters" in page.text
    assert run_ids["disputed"][:8] not in page.text
    assert "4096 0 Aligned 1,500 1,050 to 2,100 3" in page.text
    assert "Full stroke 27 19.3 to 38.6 3" in page.text
    assert run_ids["quarantined"][:8] not in page.text


def test_methods_are_charted_separately(client):
    for method, tps in (("exact", 1000), ("adaptive", 2000)):
        factories.upload_report(factories.make_report(method=method, tps=tps), method)
    page = Page(client.get("/drives/WD30TEST"))
    assert sorted(max(chart["bars"]["values"]) for chart in page.charts) == [1000, 2000]
    assert "Method: exact" in page.text
    assert "Method: adaptive" in page.text


def test_charts_beyond_four_series_are_linked(client):
    for number in range(6):
        factories.upload_report(factories.make_report(firmware=f"FW{number}"))
    page = Page(client.get("/drives/WD30TEST"))
    assert len(page.charts) == 4
    assert "/drives/WD30TEST?charts=all#timings-6" in page.links
    assert len(Page(client.get("/drives/WD30TEST?charts=all")).charts) == 6


@pytest.mark.parametrize(
    ("run", "expected_text"),
    [
        ("middle", "Penalty at 4 KiB Signed Method: exact"),
        ("middle", "Erase block or stripe 4 MiB"),
        ("middle", "Write throughput collapse After 6 GiB"),
        ("fastest", "penalty 77.0× 55.0× 38.5× to 66.0× 3 of 3"),
        ("512n", "Write throughput collapse None within 10 GiB"),
        ("disputed", "Disputed. Its verdict"),
        ("quarantined", "faster than a hard drive can be"),
        ("virtual", "counts for no drive model"),
        ("reads", "Reads by size and offset"),
        ("probe", "Batch timings"),
        ("identity", "Logical / physical bytes 512 / 4096"),
    ],
)
def test_run_page_contains_text(client, run_ids, run, expected_text):
    assert expected_text in Page(client.get(f"/runs/{run_ids[run]}")).text


def test_run_page_shows_optional_fields(client):
    sample = ROOT / "bench-client/tests/seeds/result/every-field.json"
    run = factories.upload_report(sample.read_bytes())
    text = Page(client.get(f"/runs/{run.id}")).text
    for label in ("USB bridge", "Kernel’s sector sizes", "NVMe formats", "99th percentile"):
        assert label in text


@pytest.mark.parametrize("test", list(synthetic.make_additional_tests()))
def test_single_additional_test_is_charted(client, test):
    # Boundaries are charted only if they show a step, which takes several entries.
    only = {test: synthetic.make_additional_tests()[test][: None if test == "boundaries" else 1]}
    run = factories.upload_report(factories.make_report(passes=[], tests=only))
    for path in (f"/runs/{run.id}", "/drives/WD30TEST", "/compare?drive=WD30TEST"):
        assert len(Page(client.get(path)).charts) == 1, path


def test_jumpered_run_shows_aligned_offset(client, seed_data):
    [path] = [
        link
        for link in Page(client.get("/runs")).links
        if link.startswith("/runs/") and "Unnamed drive" in client.get(link).text
    ]
    page = Page(client.get(path))
    assert "which start at offset 3584" in page.text
    [chart] = page.charts
    assert not chart["bars"]["hatched"][chart["rows"].index("4 KiB at 3584")]


def test_withdrawn_and_hidden_runs_are_not_shown(client, run_ids):
    services.withdraw_run(factories.make_withdrawal(run_ids["fastest"], "fastest"))
    moderation.moderate_runs("moderator", "hide", [run_ids["slowest"]])
    for run_id in (run_ids["fastest"], run_ids["slowest"]):
        assert client.get(f"/runs/{run_id}").status_code == 404
        assert run_id not in client.get("/runs").text + client.get("/drives/WD30TEST").text


def test_drive_page_shows_replacement_of_identical_run(client):
    for signer in ("first", "second"):
        run = factories.upload_report(factories.make_report("WD10TEST"), signer)
        assert f"/runs/{run.id}" in client.get("/drives/WD10TEST").text
        services.withdraw_run(factories.make_withdrawal(run.id, signer))


def test_drive_page_is_cached_for_its_url_until_data_changes(client, django_assert_num_queries):
    factories.ingest_report(factories.make_report(firmware="1.0"))
    first_html = client.get("/drives/WD30TEST").text
    with django_assert_num_queries(1):
        assert client.get("/drives/WD30TEST").text == first_html
    assert "9.9 has not been seen" in client.get("/drives/WD30TEST?firmware=9.9").text
    factories.ingest_report(factories.make_report(firmware="9.9"))
    assert "firmware 9.9" in client.get("/drives/WD30TEST").text
