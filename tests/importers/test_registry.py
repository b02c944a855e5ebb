import pytest
from pydantic import ValidationError

from app.importers import IMPORTERS, SOURCE_NAMES, ImportedReport, parse_file
from tests.importers.samples import SAMPLES, parse_single_item
from tests.paths import ROOT


@pytest.mark.parametrize("importer", IMPORTERS, ids=lambda importer: importer.__name__)
def test_importer_is_documented(importer):
    manual = (ROOT / "docs" / "importing.md").read_text()
    assert f"`{importer.FORMAT.source}`" in manual
    assert importer.FORMAT.description.lower() in manual.replace("`", "").lower()


def test_stored_report_with_unknown_source_is_rejected():
    with pytest.raises(ValidationError, match="source must be one of"):
        ImportedReport.deserialize(b'{"source": "signed"}')


def test_openapi_document_lists_source_names(client):
    document = client.get("/api/v1/openapi.json").json()
    source_schema = document["components"]["schemas"]["Reading"]["properties"]["source"]
    assert source_schema["enum"] == list(SOURCE_NAMES)


def test_json_documents_on_one_line_keep_their_order():
    names = ("smartctl-ata.json", "smartctl-nvme.json", "smartctl-sas.json")
    text = ",".join(SAMPLES[name].replace("\n", "") for name in names)
    protocols = [report.protocol for report in parse_file(f"[{text}]".encode())]
    assert protocols == ["ata", "nvme", "scsi"]


# Computed with the first release. Stored runs have these ids, so they must never change.
@pytest.mark.parametrize(
    ("name", "expected_id"),
    [
        ("phybs.txt", "8ab06932da59c938464494fdc4094939"),
        ("fio.json", "ca77e99379fcc81c624b65f90c11c83a"),
        ("smartctl-nvme.txt", "10e67337b2c4bb91b069f5f05b61e596"),
    ],
)
def test_run_id_is_stable(name, expected_id):
    report = parse_single_item(SAMPLES[name], model="WD20EARS", unit_key=b"key")
    assert report.get_run_id("KEY", "FW") == expected_id
