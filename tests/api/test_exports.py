"""CSV, the feed, the dump and proposed quirk entries, and the escaping of drive names in them."""

import csv
import html
import io
import json
import subprocess
from xml.etree import ElementTree

import pytest

from app.api.downloads import MAX_LIMITED_STREAMS
from app.evidence.quirk_tables import QuirkEntry
from app.exports.quirks import format_quirk_entries
from app.queries.proposed_quirks import ProposedQuirk
from app.services import moderation
from tests.factories import (
    ingest_report,
    make_identity_report,
    make_report,
    make_unit_id,
    sign_document,
    upload_report,
)

pytestmark = pytest.mark.django_db

ATOM = {"": "http://www.w3.org/2005/Atom"}


def fetch_text(client, path):
    response = client.get(f"/api/v1/{path}")
    assert response.status_code == 200
    return response.getvalue().decode()


def fetch_csv(client, path):
    return list(csv.DictReader(io.StringIO(fetch_text(client, path))))


@pytest.mark.parametrize(
    ("model", "cell"),
    [
        ("=1+2 500GB", "'=1+2 500GB"),
        ("@SUM(A1) 500GB", "'@SUM(A1) 500GB"),
        ("-2+3 500GB", "'-2+3 500GB"),
        ("X9;=1+2 500GB", "X9;'=1+2 500GB"),
        ('Acme "Q7", 500GB', 'Acme "Q7", 500GB'),
    ],
)
def test_csv_escapes_formulas_in_names(client, model, cell):
    upload_report(make_report(model))
    assert fetch_csv(client, "drives.csv")[0]["model"] == cell
    assert fetch_csv(client, "runs.csv")[0]["name"] == cell


def test_list_csv_has_same_rows_as_json(client):
    for size, unit_bytes in [(10, 4096), (20, None), (30, 4096)]:
        ingest_report(make_report(f"WD{size}TEST", unit_bytes=unit_bytes, slowdown=size))
    upload_report(make_identity_report("WD40TEST"))
    for name, query, sizes in [
        ("drives", "sort=-model", [40, 30, 20, 10]),
        ("misreporting", "", [10, 30]),
        ("wanted", "", [40]),
        ("rankings", "by=penalty", [30, 10]),
    ]:
        expected = [f"WD{size}TEST" for size in sizes]
        rows = json.loads(fetch_text(client, f"{name}?{query}"))["results"]
        assert [row["model"] for row in rows] == expected
        assert [row["model"] for row in fetch_csv(client, f"{name}.csv?{query}")] == expected


def test_csv_has_passes_and_medians(client):
    run = upload_report(make_report(tps=2000, slowdown=20))
    passes = fetch_csv(client, f"runs/{run.id}/passes.csv")
    assert sorted({round(float(row["tps"])) for row in passes}) == [100, 2000]
    matrix = [
        row for row in fetch_csv(client, "matrix.csv?drive=WD30TEST") if row["test"] == "matrix"
    ]
    medians = {(row["aligned"], float(row["median"])) for row in matrix}
    assert (len(matrix), medians) == (14, {("true", 2000), ("false", 100)})


def test_versions_csv_has_selected_versions(client):
    upload_report(make_report("WDC WD30TEST-00ABCD0", "=1"))
    upload_report(
        make_report("WDC WD30TEST-11WXYZ0", "2", unit_bytes=None, unit_id=make_unit_id(2))
    )

    def list_versions(name):
        rows = fetch_csv(client, f"versions.csv?drive={name}")
        return [(row["variant"], row["firmware"], row["advanced_format"]) for row in rows]

    native_512 = ("WDC WD30TEST-11WXYZ0", "2", "false")
    assert list_versions("WD30TEST") == [("WDC WD30TEST-00ABCD0", "'=1", "true"), native_512]
    assert list_versions("WD30TEST-11WXYZ0") == list_versions("WD30TEST@2") == [native_512]


def test_comparison_csv_leaves_missing_values_empty(client):
    upload_report(make_report("=1+2 500GB", tps=2000))
    upload_report(make_identity_report("WD40TEST"))
    rows = fetch_csv(client, "compare.csv?drive=%3D1%2B2+500GB&drive=WD40TEST")
    cells = {
        (row["name"], row["size"], row["offset"]): (row["'=1+2 500GB"], row["WD40TEST"])
        for row in rows
    }
    assert cells["advanced_format", "", ""] == ("true", "false")
    assert cells["matrix", "4096", "0"] == ("2000.0", "")


def test_feed_escapes_markup_in_names(client):
    model = "<b>X9</b> & 500GB"
    ingest_report(make_report(model))
    upload_report(make_identity_report("WD40TEST"))
    [entry] = ElementTree.fromstring(fetch_text(client, "findings.atom")).findall("entry", ATOM)
    assert entry.find("title", ATOM).text.startswith(f"{model}: writes in units of 4096 bytes")
    assert html.escape(model) in entry.find("summary[@type='html']", ATOM).text


def test_dump_contains_signed_envelopes(client):
    envelopes = [sign_document(make_report()) for _ in range(150)]
    for envelope in envelopes:
        client.post("/api/v1/runs", envelope, content_type="application/json")
    lines = [json.loads(line) for line in fetch_text(client, "dump.ndjson").splitlines()]
    dumped = [line["envelope"] for line in lines if line["type"] == "run"]
    assert dumped == [json.loads(envelope) for envelope in envelopes]
    assert lines[-1] == {"type": "end", "lines": len(lines)}


def test_concurrent_large_downloads_are_limited(client):
    upload_report()
    open_responses = [client.get("/api/v1/dump.ndjson") for _ in range(MAX_LIMITED_STREAMS)]
    rejected = client.get("/api/v1/runs.csv")
    assert (rejected.status_code, rejected.json()["code"]) == (503, "busy")
    assert rejected["Retry-After"]
    assert len(fetch_csv(client, "runs.csv?drive=WD30TEST")) == 1
    assert all(response.getvalue() for response in open_responses)
    assert len(fetch_csv(client, "runs.csv")) == 1


def upload_measurements(model, submitter_count=3, **overrides):
    for number in range(submitter_count):
        result = upload_report(
            make_report(model, unit_id=make_unit_id(f"{model} {number}"), **overrides),
            signer=number,
        )
        moderation.moderate_runs("someone", "approve", [result.id])


def list_proposed_patterns(client):
    entries = [quirk["entry"] for quirk in json.loads(fetch_text(client, "proposals"))["results"]]
    return {(entry["list_name"], entry["model_pattern"]) for entry in entries}


def test_established_misreporting_is_proposed_for_every_table(client):
    upload_measurements("WDC WD30TEST-00ABCD0")
    assert list_proposed_patterns(client) == {
        ("freebsd-ata", "WDC WD30TEST*"),
        ("freebsd-scsi", "WDC WD30TEST*"),
        ("openzfs", "WDC WD30TEST-00A"),
    }
    assert '\t{"ATA     WDC WD30TEST-00A", 4096},\n' in fetch_text(client, "proposals/openzfs.c")


def test_unconfirmed_measurement_is_not_proposed(client):
    upload_measurements("WDC WD30TEST-00ABCD0", submitter_count=1)
    assert list_proposed_patterns(client) == set()


def test_existing_entry_is_not_proposed(client):
    upload_measurements("ST9000DL003-9VT166")
    assert list_proposed_patterns(client) == {("openzfs", "ST9000DL003-9VT1")}


def test_proposed_quirks_exclude_512n_variant(client):
    upload_measurements("WDC WD30TEST-00ABCD0")
    upload_measurements("WDC WD30TEST-00AXYZ0", unit_bytes=None)
    assert list_proposed_patterns(client) == {("freebsd-ata", "WDC WD30TEST-00ABCD0*")}


def test_proposed_quirks_exclude_512n_model(client):
    upload_measurements("TOSHIBA MQ09ABD050")
    upload_measurements("TOSHIBA MQ09ABD075", unit_bytes=None)
    assert list_proposed_patterns(client) == {("freebsd-ata", "TOSHIBA MQ09ABD050*")}


def test_name_with_wildcard_is_not_proposed(client):
    upload_measurements("Acme * 500GB")
    assert list_proposed_patterns(client) == set()


TABLES = {
    "openzfs": "struct { char id[24]; int sector_size; }",
    "freebsd-ata": "struct { struct { int type, media; char *vendor, *id, *rev; } p; int quirks; }",
}


@pytest.mark.parametrize(("table_name", "member"), [("openzfs", "id + 8"), ("freebsd-ata", "p.id")])
def test_c_output_escapes_names(tmp_path, table_name, member):
    name = '*/ "??/\\ #x /* \\'
    quirk = ProposedQuirk(QuirkEntry(table_name, "ATA", name, "*", 4096), name, "measured", 2, 1)
    (tmp_path / "table.c").write_text(
        "#include <stdio.h>\nenum { T_DIRECT, SIP_MEDIA_FIXED, ADA_Q_4K };\n"
        f"{TABLES[table_name]} table[] = {{\n{format_quirk_entries(table_name, [quirk])}}};\n"
        f'int main(void) {{ printf("%.16s", table[0].{member}); }}\n'
    )
    subprocess.run(["cc", "-std=c11", "-Wall", "-Werror", "table.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == name
