"""Playwright helpers for the system's Chromium."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

from tests.paths import ROOT

AXE_PATH = ROOT / "node_modules/axe-core/axe.min.js"
TIMEOUT_MS = 60_000


@contextlib.contextmanager
def open_browser():
    """Yield a browser. Django's ORM is unusable meanwhile, since Playwright runs an event loop."""
    expect.set_options(timeout=TIMEOUT_MS)
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    assert executable, "The browser tests need chromium on PATH."
    with sync_playwright() as playwright:
        # Emulating a GPU in software costs more CPU time than rendering without one.
        arguments = ["--disable-gpu", "--disable-software-rasterizer"]
        browser = playwright.chromium.launch(executable_path=executable, args=arguments)
        with contextlib.closing(browser):
            yield browser


@contextlib.contextmanager
def assert_no_violations(page, site_url):
    """Fail on exit if `page` logged an error, requested another origin or received a cookie."""
    violations = []

    def on_console(message):
        # Chromium logs the status of a 4xx page, which some tests request deliberately.
        is_page_status = message.location["url"] == page.url and "status of 4" in message.text
        if message.type == "error" and not is_page_status:
            violations.append(message.text)

    def on_request(request):
        if not request.url.startswith(f"{site_url}/"):
            violations.append(f"requested {request.url}")

    listeners = {
        "console": on_console,
        "request": on_request,
        "pageerror": lambda error: violations.append(str(error)),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    try:
        yield
    finally:
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert violations == []
    assert page.context.cookies() == []


@contextlib.contextmanager
def open_page(browser, site_url, **options):
    """Yield a page in a new context, under `assert_no_violations`."""
    with browser.new_page(base_url=site_url, **options) as page:
        page.set_default_timeout(TIMEOUT_MS)
        with assert_no_violations(page, site_url):
            yield page


def find_accessibility_violations(page):
    """Return the serious and critical violations that axe finds in the current DOM."""
    page.evaluate(AXE_PATH.read_text())
    # Return only these strings: serialising axe's whole result is slow.
    return page.evaluate("""async () =>
        (await axe.run({resultTypes: ["violations"], preload: false})).violations
            .filter(({impact}) => ["serious", "critical"].includes(impact))
            .flatMap(({id, nodes}) => nodes.map(node => `${id}: ${node.html}`))
    """)


def get_drawn_charts(page):
    """Return the labels and datasets of each chart whose canvas is not blank."""
    page.wait_for_load_state()
    return page.evaluate("""() => [...document.querySelectorAll("canvas")]
        .filter(canvas => Chart.getChart(canvas) && canvas.width && canvas.getContext("2d")
            .getImageData(0, 0, canvas.width, canvas.height).data.some(byte => byte))
        .map(canvas => Chart.getChart(canvas).data)
        .map(({labels, datasets}) =>
            ({labels, datasets: Object.fromEntries(datasets.map(set => [set.label, set.data]))}))
    """)
