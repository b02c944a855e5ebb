"""User workflows. Only states that test_every_page.py cannot reach by URL are run through axe."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests import factories
from tests.browser.chromium import find_accessibility_violations, get_drawn_charts, open_page
from tests.paths import ROOT

SAMPLES = ROOT / "tests/data/samples"


def get_link(page, name):
    return page.get_by_role("link", name=name, exact=True).first


def get_answer(page):
    return page.get_by_role("region", name="The answer")


def submit_check_form(page):
    page.get_by_role("button", name="Check").click()


def test_search_leads_to_copyable_zpool_command(page):
    page.goto("/")
    page.get_by_role("searchbox").fill("wd20 eras")
    expect(page).to_have_url(re.compile(r"q=wd20(%20|\+)eras$"))
    expect(page.get_by_role("status")).to_contain_text("nearest")
    get_link(page, "WD20EARS").click()

    expect(get_answer(page)).to_contain_text("WD20EARS is Advanced Format")
    expect(get_answer(page)).to_contain_text("Established")
    get_answer(page).get_by_role("button", name="Copy").first.click()
    expect(get_answer(page).get_by_role("button", name="Copied")).to_be_attached()
    assert page.evaluate("navigator.clipboard.readText()").startswith("zpool create -o ashift=12 ")
    [chart] = get_drawn_charts(page)
    rates = {
        label: bar["x"]
        for label, bar in zip(chart["labels"], chart["datasets"]["Median"], strict=True)
    }
    assert rates["4 KiB at 0"] > 60 * rates["4 KiB at 512"]

    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("wd20 eras")
    expect(get_link(page, "WD20EARS")).to_be_visible()


def test_slow_response_does_not_overwrite_newer_search(page):
    page.goto("/")
    pending_routes = []
    page.route("**/?q=wd", lambda route: pending_routes.append(route))
    with page.expect_request("**/?q=wd"):
        page.get_by_role("searchbox").fill("wd")
    expect(page.locator("#results")).to_have_css("cursor", "progress")
    page.get_by_role("searchbox").press_sequentially("20ears", delay=150)
    pending_routes[0].continue_()
    expect(page).to_have_url(re.compile("q=wd20ears$"))
    expect(page.locator("tbody th a").first).to_have_text("WD20EARS")


def test_enter_on_full_name_opens_variant_and_back_returns(page):
    page.goto("/")
    page.get_by_role("searchbox").fill("wdc wd10eads-11p8b1")
    expect(get_link(page, "WDC WD10EADS-11P8B1")).to_be_visible()
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator("h1")).to_have_text("WDC WD10EADS-11P8B1")
    expect(get_answer(page)).to_contain_text("is Advanced Format")
    page.go_back()
    expect(page.locator("h1")).to_have_text("What is your drive, really?")


def test_list_filters_sorts_and_compares_drives(page):
    page.goto("/")
    get_link(page, "Drives").click()
    page.get_by_role("group", name="Measured").get_by_role("link", name="Yes").click()
    page.get_by_label("Minimum capacity").select_option(label="2 TB")
    expect(page).to_have_url(re.compile("min_capacity_bytes=2000000000000"))
    get_link(page, "Model").click()
    expect(page).to_have_url(re.compile("sort=model"))
    page.wait_for_load_state()
    page.get_by_role("searchbox").fill("samsung hdd")
    expect(page.locator("tbody th a")).to_have_text(["HD204UI"])

    get_link(page, "HD204UI").click()
    get_link(page, "Compare with another").click()
    for model in ("WD20EARS", "WD40EFRX"):
        page.wait_for_load_state()
        page.get_by_role("searchbox", name="Add a drive").fill(model.lower())
        expect(page.get_by_role("status")).to_have_text("Matches:")
        page.get_by_role("link", name=f"Add {model}").first.click()
        expect(get_link(page, f"Remove {model}")).to_be_visible()

    expect(page.get_by_role("row", name=re.compile("^Misreports"))).to_be_visible()
    expect(page.get_by_role("row", name=re.compile("^Penalty"))).to_contain_text("1.8×")
    [chart] = get_drawn_charts(page)
    point_counts = {name: len(marks) for name, marks in chart["datasets"].items()}
    assert point_counts == {"HD204UI": 14, "WD20EARS": 14, "WD40EFRX": 0}

    get_link(page, "Remove HD204UI").click()
    expect(get_link(page, "HD204UI")).to_have_count(0)
    page.go_back()
    expect(get_link(page, "Remove HD204UI")).to_be_visible()


def test_phone_keeps_filter_panel_open_and_rows_complete(page):
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto("/drives")
    page.get_by_text("Filters", exact=True).click()
    for group, choice in (("Recording", "CMR"), ("Error recovery control", "Yes")):
        page.get_by_role("group", name=group).get_by_role("link", name=choice).click()
    for bound, terabytes in (("Minimum", 4), ("Maximum", 16)):
        page.wait_for_load_state()
        page.get_by_label(f"{bound} capacity").select_option(label=f"{terabytes} TB")
        expect(page).to_have_url(re.compile(f"capacity_bytes={terabytes}0+"))
    expect(page.get_by_role("group", name="Recording")).to_be_visible()
    assert find_accessibility_violations(page) == []

    page.get_by_label("Sort by").select_option("-surface_read_bytes_per_second")
    expect(page).to_have_url(re.compile("sort=-surface"))
    row = page.locator("tbody tr").first
    for name, text in {"media_type": "HDD", "shingled": "CMR", "recommended_ashift": "12"}.items():
        expect(row.locator(f".{name}")).to_contain_text(text)
        box = row.locator(f".{name}").bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < 360
    first_model = row.get_by_role("link").text_content()
    get_link(page, "Next page").click()
    get_link(page, "Previous page").click()
    expect(row.get_by_role("link")).to_have_text(first_model)


def test_phone_shows_every_compared_drive_without_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto("/compare?drive=WD20EARS&drive=HD204UI&drive=ST2000DL003")
    tables = page.locator(".table")
    assert tables.count() == 2
    assert tables.evaluate_all("tables => tables.every(t => t.scrollWidth <= t.clientWidth)")


def test_compare_adds_two_firmware_versions(page):
    page.goto("/compare?drive=ST2000DL003")
    get_link(page, "Add firmware CC32").click()
    get_link(page, "Add firmware CC45").click()
    misreports = page.get_by_role("row", name=re.compile("^Misreports"))
    expect(misreports.get_by_role("cell")).to_have_text(["Yes", "No"])


def test_data_page_leads_to_quirk_entries_and_json(page):
    page.goto("/")
    get_link(page, "Data").click()
    get_link(page, "Proposed quirk entries").click()
    entries = page.get_by_role("group", name="FreeBSD, ATA: entries in C")
    expect(entries).to_contain_text("ADA_Q_4K")
    with page.expect_download() as download:
        get_link(page, "Download as C").click()
    assert download.value.path().read_text() == entries.text_content()

    get_link(page, "Drives that misreport").click()
    expect(page.locator("h1")).to_have_text("Drives that misreport")
    page.wait_for_load_state()
    listed_models = page.locator("tbody th a").all_text_contents()
    json_list = page.request.get(get_link(page, "JSON").get_attribute("href")).json()
    assert "WD20EARS" in listed_models
    assert [row["model"] for row in json_list["results"]] == listed_models


def test_pasted_report_is_answered_and_back_restores_answer(page):
    page.goto("/check")
    quoted = "".join(
        f"> {line}" for line in (SAMPLES / "diskinfo.txt").read_text().splitlines(True)
    )
    page.get_by_role("textbox", name="The report").fill(f"> root@nas# diskinfo -v ada2\n{quoted}")
    submit_check_form(page)
    expect(get_answer(page)).to_contain_text("is Advanced Format")
    assert "SECRET" not in page.content()
    assert find_accessibility_violations(page) == []

    get_link(page, "How evidence is ranked").click()
    expect(page.locator("h1")).to_contain_text("answers are derived")
    page.go_back()
    expect(get_answer(page)).to_contain_text("WD80EFZX")


def test_phybs_table_prompts_for_operation_and_is_charted(page):
    page.goto("/check")
    page.get_by_label("Or a file").set_input_files(SAMPLES / "phybs.txt")
    submit_check_form(page)
    expect(page.get_by_role("alert")).to_contain_text("time writes?")
    page.get_by_label("Writes").check()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".answer")).to_contain_text("Penalty at 4 KiB")
    assert len(get_drawn_charts(page)) == 1
    assert find_accessibility_violations(page) == []


def test_dropped_signed_result_opens_its_run(page):
    envelope = factories.sign_document(factories.make_report("ST4000DROP")).decode()
    page.goto("/check")
    data_transfer = page.evaluate_handle(f"""() => {{
        const transfer = new DataTransfer();
        transfer.items.add(new File([{json.dumps(envelope)}], "result.json"));
        return transfer;
    }}""")
    page.dispatch_event("h1", "drop", {"dataTransfer": data_transfer})
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/runs/"))
    expect(page.locator("h1")).to_contain_text("ST4000DROP")


@pytest.fixture
def page_without_javascript(browser, site):
    with open_page(browser, site.url, java_script_enabled=False) as page:
        yield page


def test_workflows_succeed_without_javascript(page_without_javascript):
    page = page_without_javascript
    page.goto("/")
    page.get_by_role("searchbox").fill("st2000dl")
    page.get_by_role("button", name="Search").click()
    get_link(page, "ST2000DL003").click()
    expect(get_answer(page)).to_contain_text("ashift=12")
    expect(page.locator("table.matrix tbody tr")).to_have_count(14)
    expect(page.locator("table.matrix")).to_be_visible()
    expect(page.locator("canvas")).to_be_hidden()

    for firmware in ("CC32", "CC45"):
        page.get_by_role("checkbox", name=firmware).first.check()
    page.get_by_role("button", name="Compare the selected rows").click()
    page.get_by_role("searchbox", name="Add a drive").fill("hd204")
    page.get_by_role("searchbox", name="Add a drive").press("Enter")
    page.get_by_role("link", name="Add HD204UI").click()
    expect(page.get_by_role("link", name="Remove")).to_have_count(3)

    page.goto("/drives")
    page.get_by_role("group", name="Misreports").get_by_role("link", name="Yes").click()
    page.get_by_role("searchbox").fill("hd2")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody th a")).to_have_text(["HD204UI"])

    page.goto("/check")
    page.get_by_label("Or a file").set_input_files(SAMPLES / "smartctl-ata.txt")
    submit_check_form(page)
    expect(get_answer(page)).to_contain_text("ST18000NM000J")


@pytest.mark.parametrize("failure", ["no connection", "server error"])
def test_search_error_is_shown_until_a_search_succeeds(unchecked_page, failure):
    # The `page` fixture would fail on the errors that these requests log.
    page = unchecked_page
    page.goto("/")
    page.route(
        "**/?q=hd20",
        lambda route: route.abort() if failure == "no connection" else route.fulfill(status=503),
    )
    page.get_by_role("searchbox").fill("hd20")
    expect(page.get_by_role("alert")).to_contain_text("could not be updated")
    page.get_by_role("searchbox").fill("hd204")
    expect(page.get_by_role("status")).to_contain_text("matching model")
    expect(page.get_by_role("alert")).to_have_count(0)
