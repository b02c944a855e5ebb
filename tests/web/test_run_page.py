"""What a run's page says about each kind of run."""

import pytest

from tests import factories
from tests.bench_factories import MIB, make_bench_report, make_workload
from tests.browser.markup import Page
from tests.browser.synthetic import make_additional_tests, make_probe_report

pytestmark = pytest.mark.django_db


def get_run_text(client, report):
    return Page(client.get(f"/runs/{factories.upload_report(report).id}")).text


def test_matrix_has_a_title_and_units(client):
    text = get_run_text(client, factories.make_report())
    assert "Writes by size and offset" in text
    assert "Size, bytes Offset, bytes Alignment writes/s KiB/s" in text


@pytest.mark.parametrize(
    ("report", "expected_tag"),
    [
        (make_bench_report(), "Speed test"),
        (factories.make_identity_report(), "Identity only"),
        (
            factories.make_report(passes=[], tests={"seek": make_additional_tests()["seek"]}),
            "No write test",
        ),
    ],
)
def test_run_without_a_verdict_is_tagged_with_what_it_measured(client, report, expected_tag):
    assert expected_tag in get_run_text(client, report)
    assert expected_tag in Page(client.get("/runs")).text


def test_probe_shows_batch_times_and_no_throughput(client):
    text = get_run_text(client, make_probe_report())
    assert "Median time, ms" in text
    assert "B/s" not in text


@pytest.mark.parametrize(("rotation_rpm", "is_burst"), [(0, True), (7200, False)])
def test_ssd_write_rate_is_called_a_burst_rate(client, rotation_rpm, is_burst):
    tests = {"workloads": [make_workload("write", "sequential", MIB, 8, 200)]}
    report = make_bench_report(model="TEST 480", tests=tests, rotation_rpm=rotation_rpm)
    assert ("burst rates" in get_run_text(client, report)) == is_burst
