"""The real client, a simulated drive on a real block device, a live site and Chromium."""

import json
import re

import pytest
import requests
from playwright.sync_api import expect

from tests.browser.chromium import get_drawn_charts, open_browser, open_page
from tests.client.program import Client
from tests.client.results import make_example_report, save_result, verify_envelope
from tests.simdrive import SimDrive


@pytest.fixture
def client(tmp_path):
    return Client(tmp_path)


def get_api(site, path):
    return requests.get(f"{site.url}/api/v1/{path}", timeout=60)


def build_hard_drive_report(model):
    """Return a report of a hard drive, which a loop device cannot be identified as."""
    drive = {"model": model, "firmware": "FW01", "transport": "sata", "rotation_rpm": 5400}
    sizes = {"logical_sector_bytes": 512, "physical_sector_bytes": 512}
    return {"format": 1, "drive": drive | sizes, "passes": make_example_report()["passes"]}


@pytest.mark.root
def test_misreporting_drive_is_measured_uploaded_and_shown(client, site):
    with SimDrive("wd20ears") as drive:
        model_option = ("--model", "ENDTOEND LOOP1")
        process = client(
            "run", drive.path, "-w", "--yes", *model_option, "--upload", "--server", site.url
        )
    assert "Penalty: this drive writes in units of 4096 bytes" in process.stdout
    report = json.loads(verify_envelope(client.list_results()[0].read_text()))
    url = process.stdout.partition("Uploaded: ")[2].split()[0]

    stored = get_api(site, url.removeprefix(f"{site.url}/")).json()
    assert report["verdict"].items() <= stored["verdict"].items()
    assert get_api(site, "drives/ENDTOEND LOOP1").status_code == 404

    with open_browser() as browser, open_page(browser, site.url) as page:
        page.goto(url)
        expect(page.locator(".answer").first).to_contain_text("4096")
        rows = page.locator("table.passes tbody tr").all()
        table_cells = [row.locator("td").all_text_contents()[:4] for row in rows]
        assert get_drawn_charts(page)
    columns = ("count", "size", "offset", "step")
    assert len(table_cells) >= 14
    assert table_cells == [[str(entry[name]) for name in columns] for entry in report["passes"]]


def test_unknown_hard_drive_is_flagged_until_run_is_withdrawn(client, site):
    result = save_result(client, build_hard_drive_report("ENDTOEND HD2000"))
    server = ("--server", site.url)
    client("lookup", "ENDTOEND HD2000", *server, status=5)
    run_id = client.json("upload", result, *server)["id"]
    assert run_id in client("show", result).stdout
    assert "Already on the server" in client("upload", result, *server).stdout

    answer = client.json("lookup", "ENDTOEND HD2000", "--firmware", "FW01", *server)
    assert (answer["advanced_format"], answer["misreports"]) == (True, True)
    with open_browser() as browser, open_page(browser, site.url) as page:
        page.goto(answer["url"])
        expect(page.locator("main")).to_contain_text("FW01")
        assert get_drawn_charts(page)

    for _ in range(2):
        assert run_id in client("withdraw", result, *server).stdout
    assert "withdrawn" in client("upload", result, *server, status=4).stderr
    assert get_api(site, f"runs/{run_id}").status_code in (404, 410)
    assert run_id not in get_api(site, "dump.ndjson").text.replace(f'"withdrawn":"{run_id}"', "")
    client("lookup", "ENDTOEND HD2000", *server, status=5)


@pytest.mark.parametrize(("operation", "outcome"), [("write", "penalty"), ("read", "inconclusive")])
def test_printed_table_is_imported_with_its_operation(client, site, operation, outcome):
    report = make_example_report()
    report["passes"] = [entry | {"operation": operation} for entry in report["passes"]]
    table = client.home / "table.txt"
    table.write_text(client("show", save_result(client, report), "--table").stdout)
    imported = json.loads(site.manage("ingest", "--dry-run", table).stdout)
    assert imported["verdict"]["outcome"] == outcome


def test_lookup_prints_answer_or_suggestions(client, site):
    text = client("lookup", "wdc", "wd20ears", "--server", site.url).stdout
    advice = get_api(site, "drives/WD20EARS").json()["advice"]
    for expected_text in [advice["sentence"], "ashift=12", f"{site.url}/drives/WD20EARS"]:
        assert expected_text in text
    assert "\n  WD20EARS\n" in client("lookup", "WD20EASR", "--server", site.url, status=5).stderr


def test_lookup_distinguishes_variants(client, site):
    text = client("lookup", "WD10EADS", "--server", site.url).stdout
    assert re.search(r"\nWDC WD10EADS-00L5B1 +512n .*\n(.*\n)*WDC WD10EADS-11P8B1 +512e ", text)
    text = client("lookup", "--model", "WDC WD10EADS-11P8B1", "--server", site.url).stdout
    assert "is Advanced Format" in text
    assert "00L5B1" not in text
