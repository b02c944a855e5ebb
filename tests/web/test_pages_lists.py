"""Filters, paging, downloads and search results of the list pages."""

import csv

import pytest

from tests import factories
from tests.browser.markup import Page

pytestmark = pytest.mark.django_db

TERABYTE = 10**12


def get_models(page):
    return [link.removeprefix("/drives/") for link in page.links if link.startswith("/drives/")]


def find_link(page, rel):
    return next((attrs["href"] for _, attrs in page.tags if attrs.get("rel") == rel), None)


def test_buyer_lists_sorts_and_downloads_cmr_drives(client, sample_seed):
    query = {
        "min_capacity_bytes": 4 * TERABYTE,
        "max_capacity_bytes": 16 * TERABYTE,
        "shingled": "false",
        "error_recovery_control": "true",
        "sort": "-surface_read_bytes_per_second",
    }
    page = Page(client.get("/drives", query))
    assert get_models(page)[-1] == "WD40EFRX"
    assert set(get_models(page)) == {"ST16000NM001G", "WD80EFPX", "WD40EFRX"}
    assert "WD40EFRX WD Red Plus 4 TB SATA HDD CMR Yes 512e 12 127 MB/s" in page.text
    [download] = [link for link in page.links if ".csv" in link]
    rows = csv.DictReader(client.get(download).getvalue().decode().splitlines())
    assert [row["model"] for row in rows] == get_models(page)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"min_capacity_bytes": TERABYTE}, ["WD981TEST", "WD1019TEST", "WD1024TEST"]),
        ({"max_capacity_bytes": TERABYTE}, ["WD979TEST", "WD981TEST", "WD1019TEST"]),
        ({"min_capacity_bytes": 2 * TERABYTE, "max_capacity_bytes": TERABYTE}, []),
        ({"max_capacity_bytes": 0}, []),
    ],
)
def test_capacity_bounds_allow_two_percent(client, query, expected):
    factories.ingest_report(factories.make_identity_report("WD0TEST", capacity_bytes=None))
    for gigabytes in (979, 981, 1019, 1024):
        report = factories.make_identity_report(
            f"WD{gigabytes}TEST", capacity_bytes=gigabytes * 10**9
        )
        factories.ingest_report(report)
    assert get_models(Page(client.get("/drives", query | {"sort": "capacity"}))) == expected


@pytest.mark.parametrize("query", ["sort=model", "sort=-capacity", "q=wd20", "q=ea"])
def test_paging_back_revisits_the_same_pages(client, sample_seed, query):
    for model in ("WD20", "XWD20A", "XWD20B", "WD20TEST"):
        factories.ingest_report(factories.make_identity_report(model))
    pages = [Page(client.get(f"/drives?limit=2&{query}"))]
    while path := find_link(pages[-1], "next"):
        pages.append(Page(client.get(path)))
    expected = get_models(Page(client.get(f"/drives?{query}")))
    assert len(pages) > 2
    assert [model for page in pages for model in get_models(page)] == expected
    assert f"3 to 4 of {len(expected)}" in pages[1].text
    page = pages.pop()
    while pages:
        page = Page(client.get(find_link(page, "prev")))
        assert page.text == pages.pop().text
    assert find_link(page, "prev") is None


def test_list_shows_the_speed_that_it_is_sorted_by(client, sample_seed):
    assert "ashift Random read QD1" in Page(client.get("/drives?sort=-random_read_iops_qd1")).text


def test_row_shows_warnings_before_other_values(client, sample_seed):
    text = Page(client.get("/?q=WD40EFAX")).text
    assert "WD40EFAX Shingled (SMR) Firmware advisory WD Red 4 TB SATA HDD SMR" in text


@pytest.mark.parametrize(
    ("text", "path", "is_misreporting"),
    [
        ("ST2000DL003 CC45", "ST2000DL003?firmware=CC45", False),
        ("st2000dl003 cc32", "ST2000DL003?firmware=CC32", True),
        ("WD15EARS-00MVWB0", "WDC%20WD15EARS-00MVWB0", False),
    ],
)
def test_result_keeps_typed_version(client, sample_seed, text, path, is_misreporting):
    for list_path in ("/", "/drives"):
        response = client.get(list_path, {"q": text})
        assert get_models(Page(response)) == [path]
        assert ('warning">Misreports' in response.text) == is_misreporting
    assert client.get("/", {"q": text, "go": ""}).url == f"/drives/{path}"


@pytest.mark.parametrize(
    "path", ["drives.csv", "compare.csv?drive=WD30TEST", "versions.csv?drive=WD30TEST"]
)
def test_download_has_etag_that_changes_with_data(client, path):
    factories.upload_report()
    headers = {"If-None-Match": client.get(f"/api/v1/{path}")["ETag"]}
    assert client.get(f"/api/v1/{path}", headers=headers).status_code == 304
    factories.upload_report(factories.make_report(tps=1000), "second")
    assert client.get(f"/api/v1/{path}", headers=headers).status_code == 200
