import pytest
import requests

from tests import factories
from tests.browser import synthetic
from tests.browser.chromium import TIMEOUT_MS, assert_no_violations, open_browser
from tests.servers import Site, create_temporary_database


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A server with the seed data and the synthetic runs, whose ids are in `site.run_ids`."""
    data_directory = tmp_path_factory.mktemp("pages")
    with (
        create_temporary_database() as url,
        Site(data_directory, url, TRUESECTOR_TRUSTED_PROXIES="127.0.0.1") as site,
    ):
        site.run_ids = {}
        for network, (name, report) in enumerate(synthetic.make_reports().items()):
            response = requests.post(
                f"{site.url}/api/v1/runs",
                data=factories.sign_document(report, name),
                headers={"X-Forwarded-For": f"10.0.{network}.1"},
                timeout=60,
            )
            assert response.status_code == 201, response.text
            site.run_ids[name] = response.json()["id"]
        yield site


# Not session scope: later tests need Django's ORM.
@pytest.fixture(scope="package")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture(scope="package")
def shared_page(browser, site):
    """One tab for all tests, which saves starting a renderer and compiling scripts for each."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_page(base_url=site.url, permissions=permissions) as page:
        page.set_default_timeout(TIMEOUT_MS)
        yield page


@pytest.fixture
def unchecked_page(shared_page):
    """The shared tab, reset to a desktop viewport, the light theme and no intercepted routes."""
    shared_page.unroute_all()
    shared_page.set_viewport_size({"width": 1280, "height": 720})
    shared_page.emulate_media(color_scheme="light")
    yield shared_page
    shared_page.goto("about:blank")


@pytest.fixture
def page(unchecked_page, site):
    with assert_no_violations(unchecked_page, site.url):
        yield unchecked_page
