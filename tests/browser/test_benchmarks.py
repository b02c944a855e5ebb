"""From five uploads of one model, one of them slow, to the comparison in a terminal and on pages.

The reports are synthetic, since a simulated drive has no model. The compiled client uploads them.
"""

import re
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect

from tests import factories
from tests.bench_factories import MODEL, make_bench_report
from tests.browser.chromium import find_accessibility_violations, get_drawn_charts
from tests.client.program import Client

OTHER_MODEL = "WD80OTHER"
SLOW_MESSAGE = "Sequential read 92 MB/s: slower than 4 of 4 drives of this model (median 178 MB/s)."
SLOW_LINK = {"type": "sata", "bits_per_second": 1_500_000_000, "max_bits_per_second": 6 * 10**9}


def post_from_network(site, report, network):
    response = requests.post(
        f"{site.url}/api/v1/runs",
        data=factories.sign_document(report, f"network {network}"),
        headers={"X-Forwarded-For": f"10.1.{network}.1"},
        timeout=60,
    )
    assert response.status_code == 201, response.text


@pytest.fixture(scope="module")
def uploads(site, tmp_path_factory):
    """The client's output for each of the five uploads, and the path of the slow drive's run."""
    # A model is ranked only after three networks have reported it.
    for network in range(3):
        post_from_network(site, make_bench_report(240 + network, network, OTHER_MODEL), network)
        post_from_network(site, make_bench_report(method="identity", tests={}), network)
    client, outputs = Client(tmp_path_factory.mktemp("owner")), []
    for number, speed in enumerate((171, 176, 180, 186, 92), 1):
        report = make_bench_report(speed, number)
        if speed == 92:
            report["drive"]["link"] = SLOW_LINK
        path = client.home / f"{number}.json"
        path.write_bytes(factories.sign_document(report, f"owner {number}"))
        process = client("upload", path, "--server", site.url)
        outputs.append(" ".join((process.stdout + process.stderr).split()))
    return SimpleNamespace(outputs=outputs, run_path=re.search(r"/runs/\w+", outputs[-1])[0])


# With the next test, or one worker could set up `uploads` twice on the same site.
@pytest.mark.xdist_group("browser")
def test_terminal_shows_where_each_drive_stands(uploads):
    assert "171 MB/s: no other drive of this model has been measured" in uploads.outputs[0]
    assert "186 MB/s: typical of 3 other drives of this model" in uploads.outputs[3]
    assert SLOW_MESSAGE in uploads.outputs[4]


def test_pages_lead_from_slow_run_to_its_model_and_the_ranking(page, uploads):
    page.goto(uploads.run_path[: len("/runs/") + 8])
    assert page.url.endswith(uploads.run_path)
    summary = page.get_by_label("Summary")
    expect(summary).to_contain_text(SLOW_MESSAGE)
    expect(summary).to_contain_text("SATA, 1.5 Gb/s (supports 6 Gb/s)")
    sequential_read = page.locator("#comparison li", has_text="Sequential read")
    expect(sequential_read.get_by_text("Slow", exact=True)).to_be_visible()
    expect(sequential_read.locator("circle")).to_have_count(4)
    expect(page.locator("#comparison").get_by_text("Slow", exact=True)).to_have_count(1)
    [surface] = get_drawn_charts(page)
    assert surface["datasets"]["This run"][0]["y"] == pytest.approx(92)

    page.get_by_role("link", name=f"All about {MODEL}").click()
    sequential_read = page.locator(".metrics li", has_text="Sequential read")
    for text in ("176 MB/s", "Measured on 5 drives", "Its 5 drives: 92 MB/s to 186 MB/s"):
        expect(sequential_read).to_contain_text(text)
    expect(page.get_by_label("Workloads and latency")).to_contain_text("queue depth 32")
    [surface] = get_drawn_charts(page)
    assert surface["datasets"][MODEL][0]["y"] == pytest.approx(176)

    sequential_read.get_by_role("link").click()
    rows = page.get_by_role("row").filter(has_text="WD80")
    expect(rows).to_have_text(
        [re.compile(f"{OTHER_MODEL}.*241 MB/s", re.S), re.compile(f"{MODEL}.*176 MB/s", re.S)]
    )


def test_comparison_page_charts_both_models(page, uploads):
    page.goto(f"/compare?drive={MODEL}&drive={OTHER_MODEL}")
    sequential_read = page.locator(".metrics li", has_text="Sequential read")
    expect(sequential_read).to_contain_text(re.compile("differs.*176 MB/s.*241 MB/s", re.S))
    [surface] = get_drawn_charts(page)
    assert surface["datasets"].keys() == {MODEL, OTHER_MODEL}


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_metric_pages_are_accessible_and_fit_a_phone(page, uploads, color_scheme):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme=color_scheme)
    for path in (uploads.run_path, f"/drives/{MODEL}"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert find_accessibility_violations(page) == []
