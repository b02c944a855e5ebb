"""Checks the assessment of the real drives in the seed data."""

from collections import defaultdict

import pytest

from app import seed
from app.naming import parse_name
from tests.assessment.evidence_factories import (
    assess_counts,
    get_firmware_answers,
    get_variant,
)


@pytest.fixture(scope="module")
def catalogue():
    models = defaultdict(list)
    for count in seed.load_reported_counts():
        models[parse_name(count.identity.name, count.identity.capacity_bytes).key].append(count)
    return {key: assess_counts(*counts) for key, counts in models.items()}


@pytest.mark.parametrize(
    ("raw_name", "firmware", "advanced_format", "misreports"),
    [
        ("ST2000DL003", "CC32", True, True),
        ("ST2000DL003", "CC45", True, False),
        ("WDC WD10EADS-11P8B1", None, True, False),
        ("WDC WD10EADS-00L5B1", None, False, False),
        ("WD10EADS", None, None, None),
        ("WDC WD2005FBYZ-01YCBB2", None, False, False),
        ("ST1000LM024", None, True, True),
        ("SAMSUNG HN-M101MBB", None, None, None),
        ("ST1000DM005 HD103SJ", None, None, None),
        ("SAMSUNG HD103SJ", None, False, False),
        ("Hitachi HDS722020ALA330", None, False, False),
        ("WD20EADS", None, False, False),
        ("WD40EFRX", None, True, False),
    ],
)
def test_answer_for_known_drive(catalogue, raw_name, firmware, advanced_format, misreports):
    name = parse_name(raw_name)
    scope = get_variant(catalogue[name.key], raw_name) if name.variant else catalogue[name.key]
    answer = get_firmware_answers(scope)[firmware] if firmware else scope.answer
    assert (answer.advanced_format, answer.misreports) == (advanced_format, misreports)


def test_misreporting_and_reporting_drive_counts(catalogue):
    answer = get_firmware_answers(get_variant(catalogue["WD20EARS"], "WDC WD20EARS-00MVWB0"))[
        "51.0AB51"
    ]
    assert (answer.misreporting_drive_count, answer.reporting_drive_count) == (16, 18)


def test_each_capacity_of_a_generic_name_is_a_model(catalogue):
    models = [
        assessment.facts
        for assessment in catalogue.values()
        if assessment.facts.model.startswith("SATA SSD (")
    ]
    assert len({facts.capacity_bytes for facts in models}) == len(models) == 16


def test_lowercase_model_and_variant_names_parse_to_their_keys(catalogue):
    for key, assessment in catalogue.items():
        assert parse_name(assessment.facts.model.lower()).key == key
        for entry in assessment.variants:
            name = parse_name(entry.variant.lower())
            assert (name.key, name.variant_key) == (key, entry.key)


def test_reports_never_have_measured_basis(catalogue):
    for assessment in catalogue.values():
        assert assessment.answer.confidence == "unmeasured"
        assert "measured" not in {entry.basis for entry in assessment.statements}


def test_only_jumpered_table_has_no_model():
    tables = seed.load_published_tables()
    assert len(tables) == 12
    assert [table.name for table in tables if table.model is None] == ["jumpered"]
    assert not any(parse_name(table.model).variant for table in tables if table.model)
