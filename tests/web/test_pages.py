"""Links, query counts and error handling of every page."""

from urllib.parse import quote, urldefrag

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app import services
from app.evidence import credits
from tests import factories
from tests.browser import synthetic
from tests.browser.markup import Page

PARTIAL_HEADERS = {"HX-Request-Type": "partial"}
# A list page's only query reads the change log, to refresh the search index.
QUERY_COUNTS = {
    "/": 3,
    "/?q=wd20": 2,
    "/drives?kind=hdd&misreports=true": 1,
    "/misreporting": 1,
    "/rankings?by=penalty": 1,
    "/wanted": 1,
    "/drives/WD10EADS": 3,
    "/drives/WD30TEST": 4,
    "/drives/WDC%20WD30TEST-00ABCD0?firmware=1.0": 4,
    "/compare?drive=WD30TEST&drive=ST3000TEST&drive=WD10EADS": 7,
    "/runs": 1,
    "/runs?drive=WD30TEST": 3,
    "/runs/{middle}": 3,
    "/data/proposals": 3,
    "/check": 0,
    "/method": 0,
    "/contribute": 0,
    "/data": 0,
    "/privacy": 0,
}


@pytest.fixture
def run_ids(db, small_seed):
    services.update_stored_data()
    return {
        name: factories.upload_report(report, name).id
        for name, report in synthetic.make_reports().items()
    }


def test_query_counts_are_independent_of_run_count(client, run_ids, django_assert_num_queries):
    for added_run_count in (0, 40):
        for number in range(added_run_count):
            factories.upload_report(
                factories.make_report(firmware=f"{number % 5}.0"), f"signer {number}"
            )
        client.get("/")
        for path, count in QUERY_COUNTS.items():
            with django_assert_num_queries(count, info=path):
                assert client.get(path.format_map(run_ids)).status_code == 200


def test_every_link_and_anchor_resolves(client, run_ids):
    starts = [path.format_map(run_ids) for path in QUERY_COUNTS] + [
        f"/runs/{run_id}" for run_id in run_ids.values()
    ]
    starts += [
        "/compare",
        "/compare?drive=ST2000DL003",
        f"/drives/{quote(synthetic.MARKUP_NAME, '')}",
    ]
    links = {
        (start + link if link[0] == "#" else link)
        for start in starts
        for link in Page(client.get(start)).links
        if link[0] in "/#"
    }
    assert len(links) > 200
    # The example comparison is of drives that the small seed lacks.
    links.remove("/compare?drive=WD40EFAX&drive=WD40EFRX")
    for link in links:
        path, anchor = urldefrag(link)
        response = client.get(path)
        assert response.status_code == 200, link
        if response.streaming:
            assert b"".join(response.streaming_content), link
        assert not anchor or f'id="{anchor}"' in response.text, link


def test_every_chart_has_table_with_same_rows(client, run_ids):
    for path in ("/drives/WD30TEST", f"/runs/{run_ids['middle']}", "/compare?drive=WD30TEST"):
        figures = client.get(path).text.split("<figure")[1:]
        assert len(figures) >= 6
        for figure, chart in zip(figures, Page(client.get(path)).charts, strict=True):
            body = figure.split("<tbody>")[1].split("</tbody>")[0]
            assert body.count("<tr") == len(chart.get("rows") or chart["lines"][0]["points"])


def test_home_lists_only_published_drives_with_penalty(client, run_ids):
    links = Page(client.get("/")).links
    for model in ("WD10EARS", "WD20EARS", "HD204UI", "ST2000DL003"):
        assert f"/drives/{model}" in links
    for model in ("WD20EADS", "WD4000AAKS", "HDS722020ALA330"):
        assert f"/drives/{model}" not in links


def test_home_redirects_only_on_submitted_exact_name(client, run_ids):
    assert client.get("/?q=wd20ears&go=").url == "/drives/WD20EARS"
    for query in ("q=wd20ears", "q=wd20&go=", "q=&go="):
        assert "What is your drive" in Page(client.get(f"/?{query}")).text


@pytest.mark.parametrize("path", ["/?q=wd20", "/drives?q=wd20", "/compare?q=wd20"])
def test_partial_htmx_request_gets_fragment(client, run_ids, path):
    fragment = client.get(path, headers=PARTIAL_HEADERS)
    assert "WD20EARS" in fragment.text
    assert "<html" not in fragment.text
    assert "HX-Request-Type" in fragment["Vary"]
    assert "<html" in client.get(path, headers={"HX-Request-Type": "full"}).text


def test_filter_link_toggles_one_value_and_keeps_others(client, run_ids):
    links = Page(client.get("/drives?kind=hdd&sector_format=512e&sort=model")).links
    assert "/drives?kind=hdd&sector_format=512e&sort=model&filters=open&sector_format=512n" in links
    assert "/drives?kind=hdd&sort=model&filters=open" in links
    assert "/drives?kind=hdd&sort=model" in links
    assert "/drives?kind=hdd&sector_format=512e&sort=-model" in links


def test_rankings_show_run_counts(client, run_ids):
    assert "MB/s 4 runs" in Page(client.get("/rankings?by=speed&q=WD30TEST")).text


@pytest.mark.parametrize(
    ("path", "status", "expected_text"),
    [
        ("/?q=qqqqqqq", 200, "No drive matches"),
        ("/misreporting?kind=ssd", 200, "No drive in this list matches"),
        ("/compare", 200, "Nothing to compare yet"),
        ("/compare?drive=WD10EADS", 200, "Add a second drive"),
        ("/compare?drive=WD20EARS&drive=HD204UX", 404, "HD204UX was left out"),
        ("/compare?" + "&".join(f"drive=X{n}" for n in range(8)), 404, "2 drives did not fit"),
        ("/drives/WD20EARZ", 404, "Did you mean WD20EARS"),
        ("/drives?kind=tape", 400, "kind:"),
        ("/runs?drive=qqqqqqq", 404, "Not in the catalogue"),
        ("/runs/0123", 404, "may have been withdrawn"),
    ],
)
def test_empty_and_error_states_show_message(client, run_ids, path, status, expected_text):
    assert expected_text in Page(client.get(path), status).text


def test_pages_render_with_empty_database(client, db):
    for path in ("/", "/drives", "/rankings", "/compare", "/runs", "/data/proposals"):
        assert client.get(path).status_code == 200


def test_arbitrary_query_string_never_causes_server_error(client, run_ids):
    paths = ["/", "/drives", "/rankings", "/compare", "/runs", "/drives/WD20EARS"]
    names = ["q", "go", "drive", "firmware", "brand", "sort", "cursor", "limit", "by", "charts"]
    names += ["min_capacity_bytes", "max_capacity_bytes", "filters"]
    values = (
        st.sampled_from(["WD20EARS", "WD30TEST@1.0", "@", "00", "ff", "1", "x" * 300]) | st.text()
    )

    @settings(max_examples=150, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(paths), st.dictionaries(st.sampled_from(names), values, max_size=3))
    def check_status(path, query):
        assert client.get(path, query).status_code in (200, 302, 400, 404)

    check_status()


def test_trailing_slash_redirects(client):
    assert client.get("/drives/?kind=hdd").url == "/drives?kind=hdd"


def test_credits_keep_text_and_links(client):
    page = Page(client.get("/data"))
    for credit in credits.ALL:
        assert credit.text.replace("https://", "") in page.text
    assert "https://github.com/bsdhw/SMART" in page.links
    assert "Andrey Ponomarenko" in client.get("/method").text


def test_commands_use_request_host(client):
    page = Page(client.get("/contribute", headers={"Host": "localhost:8123"}))
    assert "truesector upload result.json --server http://localhost:8123" in page.text
