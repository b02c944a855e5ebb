import fcntl
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from app import seed, services
from tests.paths import CORPUS
from tests.servers import Site, create_temporary_database

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Tests that use one of these fixtures run in one worker, so that it is set up once.
EXPENSIVE_FIXTURES = ("running_guest", "browser")


def pytest_configure(config):
    """Create the directory that a run's workers share. They inherit the variable."""
    if not hasattr(config, "workerinput"):
        directory = tempfile.TemporaryDirectory(prefix="truesector-run-")
        config.add_cleanup(directory.cleanup)
        os.environ["TEST_RUN_DIRECTORY"] = directory.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db"} & {
            *item.fixturenames
        }:
            item.add_marker("database")
        for fixture_name in set(EXPENSIVE_FIXTURES) & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(fixture_name))
        if item.get_closest_marker("root") and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("block_devices"))
    # These mostly wait on a simulated drive, which would leave the cores idle at the end of a run.
    items.sort(key=lambda item: item.path.name != "test_end_to_end.py")
    if not CORPUS.is_dir():
        corpus_items = [item for item in items if item.get_closest_marker("corpus")]
        config.hook.pytest_deselected(items=corpus_items)
        items[:] = [item for item in items if item not in corpus_items]


@pytest.fixture(autouse=True)
def isolate_block_device_tests(request):
    """Run `root` tests one at a time, at a CPU priority that keeps their timings stable."""
    if not request.node.get_closest_marker("root"):
        yield
        return
    if os.geteuid() != 0:
        pytest.skip("needs root to attach block devices: run `sudo make test`")
    priority = os.getpriority(os.PRIO_PROCESS, 0)
    # losetup and the client open other loop devices, which a guard would see as in use.
    with Path(os.environ["TEST_RUN_DIRECTORY"], "block-devices.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.setpriority(os.PRIO_PROCESS, 0, -20)
        yield
    os.setpriority(os.PRIO_PROCESS, 0, priority)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI skips nothing, but: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A real `manage.py serve` with the seed data, shared by the tests of one worker."""
    with create_temporary_database() as url, Site(tmp_path_factory.mktemp("site"), url) as site:
        yield site


@pytest.fixture
def verify_aggregates(db):
    """Assert after the test that the derived tables equal a rebuild from the source records."""
    yield
    assert services.rebuild_all_drives(check=True) == []


@pytest.fixture
def small_seed(monkeypatch):
    """Limit the seed reports to three models, and return their list, which a test may modify."""
    models = ("WD20EARS", "WD10EADS", "ST2000DL003")
    reports = [
        count
        for count in seed.load_reported_counts()
        if any(model in count.identity.name for model in models)
    ]
    monkeypatch.setattr(seed, "load_reported_counts", lambda: iter(reports))
    monkeypatch.setattr(seed, "load_sourced_facts", list)
    monkeypatch.setattr(seed, "compute_version", lambda: f"{len(reports):064x}")
    return reports
