"""The lists, and the pages of every model, variant and firmware version, must agree."""

import html
import re
from typing import NamedTuple

import pytest

from app import services
from app.assessment.rankings import RANKINGS
from app.queries.lookup import look_up_drive
from app.web.formatting import build_drive_path
from tests import bench_factories, factories
from tests.browser import synthetic

pytestmark = pytest.mark.django_db


class Summary(NamedTuple):
    """What a drive page says about its own model, variant or firmware version."""

    sector_format: str
    evidence: str
    ashift: str | None
    drive_count: int
    misreporting_count: int
    recording: str
    warning_count: int


def strip_tags(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def find_text(pattern, markup, default=None):
    match = re.search(pattern, markup, re.DOTALL)
    return strip_tags(match[1]) if match else default


def parse_count(text):
    return int(text.split()[0].replace(",", "").replace("–", "0"))


def fetch_page(client, path):
    response = client.get(path)
    assert response.status_code == 200, path
    return response.text


def fetch_list(client, path):
    """Return the text of each cell, by column name, for the path of each drive in a list."""
    rows = {}
    while path:
        page = fetch_page(client, path)
        for link, name, cells in re.findall(r'<th><a href="(/drives/.*?)"(.*?)</th>(.*)', page):
            texts = re.findall(r'<td class="(\w+).*?>(.*?)</td>', cells)
            rows[link] = {column: strip_tags(text) for column, text in texts}
            rows[link]["has_warning"] = "tag warning" in name
        path = find_text(r'rel="next" href="(.*?)"', page)
    return rows


def parse_summary(page):
    sentence = find_text(r'<p class="summary">(.*?)</p>', page)
    misreporting_count = find_text(r"but ([\d,]+) of [\d,]+ drives", sentence, "0")
    summary = Summary(
        sector_format=find_text(r"Sector format</dt><dd><b>(.*?)</b>", page),
        evidence=find_text(r"Sector format</dt>.*?<small>(.*?)</small>", page),
        ashift=find_text(r'<p class="ashift">.*?ashift=(\d+)', page),
        drive_count=parse_count(find_text(r"Drives seen</dt><dd>(.*?)<", page)),
        misreporting_count=parse_count(misreporting_count) + ("drive reports 512" in sentence),
        recording=find_text(r"Recording</dt><dd><b>([CS]MR)", page, ""),
        warning_count=page.count('class="notice warning"'),
    )
    assert summary.evidence in find_text(r'aria-label="The answer">(.*?)</p>', page)
    return summary


def parse_version_rows(page):
    """Return the evidence, drive count and misreporting count of each row, by its links."""
    rows = {}
    for row in re.findall(r'<td class="wrap"><span class="choice">.*?</tr>', page, re.DOTALL):
        _, _, evidence, *counts = map(strip_tags, re.findall(r"<td.*?>(.*?)</td>", row))
        links = tuple(re.findall(r'href="(.*?)"', row))
        rows[links] = evidence, *map(parse_count, [*counts, "0"][:2])
    return rows


def check_versions(client, model, page, summary):
    """Assert that the versions add up to the model, and that each page repeats its row."""
    rows = parse_version_rows(page)
    drive = look_up_drive(model).document
    # An anonymous, disputed version has its own page, but counts for no model.
    if not drive.disputed and drive.variants:
        versions = [version for variant in drive.variants for version in variant.firmwares]
        misreporting_count = sum(version.misreporting_drive_count for version in versions)
        assert misreporting_count == drive.misreporting_drive_count, model
        assert drive.advanced_format is None or misreporting_count == summary.misreporting_count
        assert bool(misreporting_count) == ("Misreports" in summary.sector_format), model
        assert sum(version.measured_drive_count for version in versions) <= drive.run_count
        if any(version.drive_count for version in versions):
            assert sum(version.drive_count for version in versions) == summary.drive_count, model
    for variant in drive.variants:
        variant_path = build_drive_path(variant.variant)
        # The name of a variant without a suffix can stand for the whole model.
        if look_up_drive(variant.variant).variant_key is None:
            continue
        variant_summary = parse_summary(fetch_page(client, variant_path))
        if not variant.disputed:
            drive_count = sum(version.drive_count for version in variant.firmwares)
            assert variant_summary.drive_count == drive_count, variant_path
        for version in filter(lambda version: version.firmware, variant.firmwares):
            path = build_drive_path(variant.variant, version.firmware)
            own = parse_summary(fetch_page(client, path))
            assert own.warning_count <= summary.warning_count or version.sector_format is None
            assert own.evidence != "Measured" or version.measured_drive_count, path
            # A long table lists the remaining versions without their counts.
            if row := rows.get((variant_path, path)):
                assert row == (own.evidence, own.drive_count, own.misreporting_count), path


def check_site(client):
    """Assert that every list row agrees with its pages, and return the rows of /drives."""
    rows, misreporting, unmeasured = (
        fetch_list(client, f"/{name}?limit=500") for name in ("drives", "misreporting", "wanted")
    )
    for name in RANKINGS.keys() - {"surface_read_bytes_per_second"}:
        ranked = fetch_list(client, f"/rankings?by={name}&limit=500")
        assert not ranked.keys() & unmeasured.keys(), name
    assert len(rows) == client.get("/api/v1/summary").json()["totals"]["models"]
    for path, row in rows.items():
        page = fetch_page(client, path)
        summary = parse_summary(page)
        assert row["sector_format"] == summary.sector_format, path
        assert row["shingled"] == summary.recording, path
        assert row["has_warning"] == bool(summary.warning_count), path
        assert summary.ashift in (None, row["recommended_ashift"]), path
        assert (path in misreporting) == ("Misreports" in summary.sector_format), path
        if path in misreporting:
            assert misreporting[path]["basis"] == summary.evidence, path
            count = parse_count(misreporting[path]["misreporting_drive_count"])
            assert summary.misreporting_count in (0, count), path
        if path in unmeasured:
            assert unmeasured[path]["basis"] == summary.evidence, path
            assert "measured" not in summary.evidence.lower(), path
            assert parse_count(unmeasured[path]["drive_count"]) == summary.drive_count, path
        check_versions(client, find_text(r"<h1>(.*?)</h1>", page), page, summary)
    return rows


def upload_runs():
    """Upload runs that agree with, extend and contradict the seed data."""
    for name, report in synthetic.make_reports().items():
        factories.upload_report(report, name)
    two_terabytes = {"capacity_bytes": 2_000_398_934_016, "rotation_rpm": None}
    reports = [
        factories.make_report("ST2000DL003-9VT166", "CC32", **two_terabytes),
        factories.make_report("ST2000DL003-9VT166", "CC99", unit_bytes=None, **two_terabytes),
        factories.make_report("WDC WD20EADS-00R6B0", "01.00A01", **two_terabytes),
        factories.make_identity_report("WDC WD40EFAX-68NEW0", "99.0", physical_sector_bytes=4096),
        bench_factories.make_bench_report(model="WDC WD80EFPX-68C4ZN0"),
    ]
    for index, report in enumerate(reports):
        factories.upload_report(report, f"signer {index}")


def test_sample_is_consistent_before_and_after_uploads(client, sample_seed):
    before = check_site(client)
    assert before.keys() >= set(map(build_drive_path, sample_seed))
    upload_runs()
    after = check_site(client)
    assert after["/drives/WD20EADS"] != before["/drives/WD20EADS"]


@pytest.mark.release
@pytest.mark.timeout(1800)
def test_whole_catalogue_is_consistent_before_and_after_uploads(client):
    services.update_stored_data()
    assert len(check_site(client)) > 5000
    upload_runs()
    check_site(client)


def test_reported_contradictions_have_one_value(client, sample_seed):
    def get_summary(path):
        return parse_summary(fetch_page(client, f"/drives/{path}"))

    page = fetch_page(client, "/drives/WD15EARS")
    assert parse_summary(page).misreporting_count == 3
    assert sum(count for _, _, count in parse_version_rows(page).values()) == 3
    assert "2 drives (WDC WD3200BPVT-55ZEST0" in fetch_page(client, "/drives/WD3200BPVT")
    assert "/drives/WD20EADS" in fetch_list(client, "/rankings?by=speed")
    assert "/drives/WD20EADS" not in fetch_list(client, "/wanted")
    assert "/drives/WD5000LPLX" in fetch_list(client, "/misreporting")
    assert get_summary("WDC WD15EARS-00Z5B1").drive_count == 4
    assert get_summary("ST2000DL003").evidence == "Measured"
    rows = parse_version_rows(fetch_page(client, "/drives/ST2000DL003"))
    assert {evidence for evidence, _, _ in rows.values()} == {"Inferred from the model"}


def test_model_with_one_measured_variant_is_partly_measured(client):
    factories.ingest_report(factories.make_report("WDC WD30TEST-00A0"))
    factories.ingest_report(factories.make_identity_report("WDC WD30TEST-11B0"))
    summary = parse_summary(fetch_page(client, "/drives/WD30TEST"))
    assert (summary.sector_format, summary.evidence) == ("Varies Misreports", "Partly measured")


def test_run_list_of_variant_excludes_other_variants(client):
    names = ["WDC WD30TEST-00A0", "wdc wd30test-00a0", "WDC WD30TEST-11B0", "WD30TEST"]
    for index, name in enumerate(names):
        factories.upload_report(factories.make_report(name), index)

    def list_names(drive):
        runs = client.get("/api/v1/runs", {"drive": drive}).json()["results"]
        return [run["name"] for run in reversed(runs)]

    assert list_names("WD30TEST") == names
    assert list_names("WD30TEST-00A0") == names[:2]
    assert list_names("WD30TEST-99Z0") == []
