"""Every registered measurement is documented, and covered by the synthetic runs."""

import json

import pytest

from app.assessment.run_metrics import MAX_METRICS_PER_RUN, extract_metrics
from app.measurements import registry
from app.reports.report import parse_report
from tests import factories
from tests.browser.synthetic import make_additional_tests
from tests.paths import ROOT


def parse_synthetic_report(**overrides):
    report = factories.make_report(tests=make_additional_tests(), **overrides)
    return parse_report(json.dumps(report).encode())


@pytest.mark.parametrize("field_name", registry.Tests.model_fields)
def test_tests_field_is_documented(field_name):
    assert f"`tests.{field_name}`" in (ROOT / "docs/formats.md").read_text()


def test_every_measurement_yields_metrics_under_its_name():
    tests = parse_synthetic_report().tests
    names = [
        {key.test for key in measurement.compute_metrics(entries)}
        for measurement, entries in registry.iter_entries(tests)
    ]
    assert names == [{measurement.name} for measurement, _ in registry.iter_entries(tests)]


@pytest.mark.parametrize("name", registry.STANDARD_METRICS)
def test_standard_metric_is_documented(name):
    assert f"`{name}`" in (ROOT / "docs/metrics.md").read_text()


def test_metric_limit_drops_matrix_metrics_first():
    first_pass = factories.make_passes()[0]
    passes = [first_pass | {"offset": 512 * index} for index in range(2 * MAX_METRICS_PER_RUN)]
    metrics = extract_metrics(parse_synthetic_report(passes=passes))
    assert len(metrics) == MAX_METRICS_PER_RUN
    assert extract_metrics(parse_synthetic_report(passes=[])).keys() < metrics.keys()
