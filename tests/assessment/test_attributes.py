import json

import pytest

from app.assessment.documents import DRIVE_JSON, DriveDocument, PerformanceSummary
from app.assessment.rows import COLUMNS, DRIVE_ROW_JSON, build_drive_row
from app.attributes import ATTRIBUTES
from tests.assessment.evidence_factories import (
    SSD,
    assess_counts,
    make_reported,
)


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        pytest.param(make_reported(512, name="Acme 9000"), "unknown", id="no rotation rate"),
        pytest.param(
            make_reported(512, name="Acme 9000", rotation_rpm=0), "ssd", id="rotation rate 0"
        ),
        pytest.param(make_reported(512, name="Acme 9000 SSD"), "ssd", id="SSD in name"),
        pytest.param(make_reported(512, name="TS4GCF133"), "ssd", id="flash card model number"),
        pytest.param(
            make_reported(512, name="Acme 9000", family="Acme SSDs"), "ssd", id="SSD in family"
        ),
        pytest.param(
            make_reported(512, name="Acme SSD 9", rotation_rpm=7200),
            "hdd",
            id="rotation rate overrides name",
        ),
    ],
)
def test_media_type(count, expected):
    assert assess_counts(count).facts.media_type == expected


@pytest.mark.parametrize(
    ("count", "network_count", "basis"),
    [
        (make_reported(4096), 0, None),
        (make_reported(4096, family="Acme (SMR)"), 0, "listed"),
        (make_reported(4096, zoned=True), 0, "reported"),
        (make_reported(4096, zoned=True), 1, "measured"),
        pytest.param(make_reported(512, **SSD), 1, None, id="SSD write collapse is ignored"),
    ],
)
def test_shingled_basis(count, network_count, basis):
    assert assess_counts(count, collapse_network_count=network_count).facts.shingled_basis == basis


@pytest.fixture(scope="module")
def document():
    assessment = assess_counts(
        make_reported(4096, 3, rotation_rpm=5400, capacity_bytes=10**12, zoned=True)
    )
    return DriveDocument.from_assessment(assessment, (), 0, PerformanceSummary())


@pytest.mark.parametrize("attribute", ATTRIBUTES, ids=lambda attribute: attribute.name)
def test_attribute_is_serialised_in_facts_and_row(document, attribute):
    facts = json.loads(DRIVE_JSON.dump_json(document))["facts"]
    row = json.loads(DRIVE_ROW_JSON.dump_json(build_drive_row(document, None)))
    name = attribute.released_name
    assert row.get(name, "absent") == (facts[name] if attribute.is_listed else "absent")
    schema = DRIVE_JSON.json_schema()["$defs"]["Facts"]["properties"][name]
    assert schema["description"] == attribute.description


def test_released_columns_keep_their_names_and_positions():
    expected = (
        "model,brand,family,kind,interface,capacity_bytes,rotation_rpm,shingled,offers_4k,units,"
        "advanced_format,misreports,logical_sector_bytes,physical_sector_bytes,sector_format,"
        "basis,confidence,recommended_ashift,write_unit_bytes,measured_units,submitters,"
        "reporting_units,misreporting_units,disputed,run_count,method,aligned_bytes_per_second,"
        "speed_run_count,slowdown,penalty_run_count,finding_at"
    )
    assert ",".join(column.released_name for column in COLUMNS).startswith(expected)


def test_document_survives_json_round_trip(document):
    assert DRIVE_JSON.validate_json(DRIVE_JSON.dump_json(document)) == document
