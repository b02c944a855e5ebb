"""A member of the Moderators group does each task, on a site that stores its data in PostgreSQL."""

import re

import pytest
import requests
from playwright.sync_api import expect

from tests.browser.chromium import TIMEOUT_MS
from tests.factories import make_identity_report, make_report, make_withdrawal, sign_document
from tests.postgres import Postgres
from tests.servers import Site

pytestmark = pytest.mark.release  # Seeding its PostgreSQL site is slow.
PASSWORD = "a password for this test"
CREATE_MODERATOR = f"""
from django.contrib.auth.models import Group, User
user = User.objects.create_user("moderator", password="{PASSWORD}", is_staff=True)
user.groups.add(Group.objects.get(name="Moderators"))
"""
# The most common variant of a model that reports 4096 in the seed data.
WD10EZEX = {"model": "WDC WD10EZEX-08WN4A0", "firmware": "01.01A01", "rotation_rpm": 7200}
WD10EZEX["capacity_bytes"] = 1_000_204_886_016


@pytest.fixture(scope="module")
def moderated_site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("moderation")
    with (
        Postgres() as postgres,
        Site(directory, postgres.url, TRUESECTOR_TRUSTED_PROXIES="127.0.0.1") as site,
    ):
        site.manage("shell", "--command", CREATE_MODERATOR)
        yield site


@pytest.fixture(scope="module")
def admin_page(browser, moderated_site):
    viewport = {"width": 1440, "height": 900}
    with browser.new_page(base_url=moderated_site.url, viewport=viewport) as page:
        page.set_default_timeout(TIMEOUT_MS)
        page.goto("/admin/")
        page.get_by_label("Username").fill("moderator")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        expect(page.get_by_role("link", name="Queued runs")).to_be_visible()
        yield page


def post_run(site, report, signer, network):
    headers = {"X-Forwarded-For": f"10.1.{network}.1"}
    body = sign_document(report, signer)
    return requests.post(f"{site.url}/api/v1/runs", body, headers=headers).json()


def get_drive(site, name):
    return requests.get(f"{site.url}/api/v1/drives/{name}").json()


def run_action(page, action):
    page.locator("select[name=action]").first.select_option(action)
    page.locator("button[name=index]").first.click()


def expect_message(page, text):
    expect(page.locator(".messagelist")).to_contain_text(text)


def test_flood_is_queued_removed_in_five_actions_and_restored_in_one(admin_page, moderated_site):
    page, site = admin_page, moderated_site
    legitimate = post_run(
        site, make_report(**WD10EZEX, physical_sector_bytes=4096), "legitimate", 99
    )
    for index in range(200):
        post_run(site, make_report(**WD10EZEX, unit_bytes=8192), f"flood {index}", index % 6)
    drive = get_drive(site, "WD10EZEX")
    assert (drive["recommended_ashift"], drive["disputed"]) == (12, True)

    page.goto("/admin/app/queuedrun/?q=WD10EZEX")
    expect(page.locator(".paginator")).to_contain_text("200 queued runs")
    change = page.locator("#result_list tbody tr").first
    expect(change).to_contain_text(
        re.compile("Without it: 512e.*ashift 12If approved: .*ashift 13")
    )

    page.goto("/admin/app/run/")
    page.get_by_role("link", name=re.compile(r"… and \w+ \(33\)")).last.click()
    page.locator("#action-toggle").check()
    page.get_by_text("Select all 200 runs").click()
    run_action(page, "block_keys")

    expect_message(page, "Changed 200 of 200 keys.")
    assert get_drive(site, "WD10EZEX")["disputed"] is False
    assert requests.get(legitimate["url"]).ok

    page.get_by_role("button", name="Undo").click()

    expect_message(page, "Changed 200 of 200 rows.")
    assert get_drive(site, "WD10EZEX") == drive


def test_dismissal_ends_the_public_dispute_and_a_stale_action_says_so(admin_page, moderated_site):
    page = admin_page
    post_run(moderated_site, make_report("ST3000XX001", physical_sector_bytes=4096), "first", 10)
    run = post_run(moderated_site, make_identity_report("ST3000XX001"), "second", 11)
    page.goto("/drives/ST3000XX001")
    expect(page.get_by_text("Disputed", exact=True).first).to_be_visible()
    page.goto(f"/admin/app/queuedrun/?q={run['id']}")
    page.get_by_role("link", name=run["id"][:8], exact=True).click()

    with page.context.browser.new_context(storage_state=page.context.storage_state()) as context:
        other_tab = context.new_page()
        other_tab.goto(page.url)
        other_tab.get_by_role("button", name="Dismiss").click()
        expect_message(other_tab, "Changed 1 of 1 run.")
    page.get_by_role("button", name="Hide").click()

    expect_message(page, "Nothing changed: no selected run is in this list any more.")
    for path in ("/drives/ST3000XX001", f"/runs/{run['id']}"):
        page.goto(path)
        expect(page.locator("main")).not_to_contain_text("Disputed")


def test_merge_is_previewed_and_the_merged_name_has_a_page(admin_page, moderated_site):
    page = admin_page
    page.goto("/admin/app/alias/add/")
    page.get_by_label("Name").fill("ST2000DL004 HD204UI")
    page.get_by_label("Target").fill("HD204UI")

    page.get_by_role("button", name="Preview").click()

    expect_message(page, "This merges the whole model ST2000DL004 into HD204UI")
    assert get_drive(moderated_site, "ST2000DL004")["model"] == "ST2000DL004"

    page.get_by_role("button", name="Save the alias").click()

    expect_message(page, "Changed 1 of 1 name.")
    for path in ("/drives/ST2000DL004%20HD204UI", "/drives/ST2000DL004"):
        page.goto(path)
        expect(page.get_by_role("heading", level=1)).to_contain_text("HD204UI")


def test_log_is_searched_by_drive_and_undone_after_a_withdrawal(admin_page, moderated_site):
    page = admin_page
    kept, withdrawn = (post_run(moderated_site, make_report("ST3000XX002"), n, 20) for n in "ab")
    page.goto("/admin/app/run/?q=ST3000XX002")
    page.locator("#action-toggle").check()
    run_action(page, "hide")
    expect_message(page, "Changed 2 of 2 runs.")
    withdrawal = make_withdrawal(withdrawn["id"], "b")
    assert requests.post(f"{moderated_site.url}/api/v1/withdrawals", withdrawal).ok

    page.goto("/admin/app/moderationaction/?q=st3000xx002")

    expect(page.locator("#result_list tbody tr")).to_have_text([re.compile("ST3000XX002")])
    page.locator("#action-toggle").check()
    run_action(page, "undo_decisions")
    expect_message(page, "Changed 1 of 1 row.")
    assert requests.get(kept["url"]).ok
