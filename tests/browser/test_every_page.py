"""Accessibility, mobile layout, transfer size, charts and HTML escaping."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browser import synthetic
from tests.browser.chromium import find_accessibility_violations, get_drawn_charts, open_page

MARKUP_NAME = quote(synthetic.MARKUP_NAME, safe="")
SIX_DRIVES_QUERY = "&".join(
    f"drive={name}"
    for name in (
        synthetic.MODEL,
        synthetic.OTHER_MODEL,
        "WD20EARS",
        "HD204UI",
        "WD40EFRX",
        "WD10EADS",
    )
)
PATHS = [
    "/",
    "/?q=nothing+like+it",
    "/drives?kind=hdd&filters=open",
    "/rankings?kind=hdd",
    f"/drives/{synthetic.MODEL}",
    "/drives/WD20EARS",
    "/drives/WD40EFAX",
    "/drives/WD20EARX1",
    f"/compare?{SIX_DRIVES_QUERY}",
    "/runs",
    "/runs/{middle}",
    "/check",
    "/method",
    "/contribute",
    "/data",
    "/data/proposals",
    "/api/v1/docs",
    "/privacy",
    "/nowhere",
]
# Together these pages use every colour.
DARK_THEME_PATHS = [
    "/",
    "/rankings?kind=hdd",
    "/drives?shingled=true",
    "/drives/HD204UI",
    "/runs/{quarantined}",
    "/compare?drive=HD204UI",
]
PHONE_VIEWPORT = {"width": 390, "height": 800}
MAX_FIRST_LOAD_BYTES = 150_000


@pytest.mark.parametrize("path", PATHS)
def test_page_is_accessible_and_fits_phone_viewport(page, site, path):
    page.set_viewport_size(PHONE_VIEWPORT)
    page.goto(path.format_map(site.run_ids))
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE_VIEWPORT["width"]
    assert find_accessibility_violations(page) == []


@pytest.mark.parametrize("path", DARK_THEME_PATHS)
def test_page_is_accessible_in_dark_theme(page, site, path):
    page.emulate_media(color_scheme="dark")
    page.goto(path.format_map(site.run_ids))
    assert find_accessibility_violations(page) == []


@pytest.mark.parametrize("path", [f"/drives/{synthetic.MODEL}", f"/compare?{SIX_DRIVES_QUERY}"])
def test_first_load_with_charts_is_under_150_kb(browser, site, path):
    # A new context has an empty HTTP cache.
    with open_page(browser, site.url) as page:
        page.goto(path)
        assert get_drawn_charts(page)
        page.evaluate("document.fonts.ready")
        transfers = page.evaluate("""performance.getEntries()
            .filter(entry => "transferSize" in entry)
            .map(entry => [entry.name, entry.transferSize])""")
    assert any(".woff2" in name for name, _ in transfers)
    assert sum(size for _, size in transfers) < MAX_FIRST_LOAD_BYTES


def test_charts_show_every_test_and_run(page):
    page.goto(f"/drives/{synthetic.MODEL}")
    matrix, *others = get_drawn_charts(page)
    points = {label: len(values) for label, values in matrix["datasets"].items()}
    assert points == {"Median": 14, "One run": 3 * 14}
    first_rows = ["Read, 128 KiB", "Full stroke", "4 KiB", "32 KiB", "At first", "1 KiB at 0"]
    assert [chart["labels"][0] for chart in others] == first_rows

    page.get_by_text("Additional tests").last.click()
    page.wait_for_function("() => Object.keys(Chart.instances).length === 12")


def test_bar_aligns_with_table_row(page):
    page.goto("/drives/WD20EARS")
    assert get_drawn_charts(page)
    bar_y = page.locator("canvas").evaluate("""canvas => canvas.getBoundingClientRect().top
        + Chart.getChart(canvas).scales.y.getPixelForValue(13)""")
    row = page.locator("table.matrix tbody tr").last.bounding_box()
    assert bar_y == pytest.approx(row["y"] + row["height"] / 2, abs=4)


def test_charts_redraw_on_theme_change(page):
    page.goto("/drives/WD20EARS")
    light_color = page.evaluate("Chart.defaults.color")
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("light_color => Chart.defaults.color !== light_color", arg=light_color)
    assert len(get_drawn_charts(page)) == 1


def test_markup_in_drive_name_is_escaped(page, site):
    def assert_name_is_escaped():
        expect(page.locator("main")).to_contain_text(synthetic.MARKUP_NAME)
        expect(page.locator("[onerror], [onload]")).to_have_count(0)

    # The home page omits a model that only one anonymous upload names.
    page.goto("/drives")
    page.get_by_role("searchbox").fill("<img src=x onerror")
    expect(page.get_by_role("status")).to_have_text("1 model")
    assert_name_is_escaped()
    page.get_by_role("link", name=synthetic.MARKUP_NAME).click()
    expect(page.locator("h1")).to_have_text(synthetic.MARKUP_NAME)
    assert_name_is_escaped()
    for path in (
        "/misreporting",
        "/runs",
        f"/runs/{site.run_ids['hostile']}",
        f"/drives/{MARKUP_NAME}zzz",
    ):
        page.goto(path)
        assert_name_is_escaped()
    page.goto(f"/compare?drive={MARKUP_NAME}&drive=WD20EARS")
    assert_name_is_escaped()
    assert list(get_drawn_charts(page)[0]["datasets"]) == [synthetic.MARKUP_NAME, "WD20EARS"]
