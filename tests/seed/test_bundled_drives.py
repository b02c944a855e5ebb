"""Checks the facts, warnings and retail-name search of the bundled catalogue."""

import csv
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from app import seed
from app.assessment.rows import build_drive_row
from app.exports.client_table import export_client_table
from app.management.commands.make_client_table import TABLE_PATH
from app.naming import parse_name
from app.search.index import DriveIndex
from app.search.matching import find_matches
from app.search.ordering import DEFAULT_SORT
from app.services.seed_data import assess_bundled_data
from tests.paths import CORPUS

pytestmark = pytest.mark.xdist_group("bundled_drives")


@pytest.fixture(scope="module")
def drives():
    return assess_bundled_data()


@pytest.fixture(scope="module")
def search(drives):
    """Return a function from a query to its plain matches, best first."""
    index = DriveIndex()
    for key, drive in drives.items():
        names = "\n".join(variant.variant for variant in drive.variants)
        index.put_drive(key, build_drive_row(drive, None), names)

    def list_plain_matches(query):
        tiers, is_approximate = find_matches(index, query)
        ids = [i for tier in tiers for i in index.sort_ids(tier, DEFAULT_SORT, b"", len(tier))]
        return [] if is_approximate else [index.rows[drive_id] for drive_id in ids]

    return list_plain_matches


@pytest.mark.parametrize(
    ("model", "shingled", "basis", "warning_codes"),
    [
        ("ST8000DM004", True, "listed", ["shingled"]),
        ("WD40EFRX", False, "listed", []),
        ("WD20EADS", False, "inferred", []),
        ("HSH721414ALE6M0", True, "listed", ["host_managed"]),
        ("WD5000LPZX", None, None, ["probably_shingled"]),
        pytest.param("ST4000DM000", None, None, [], id="sources disagree"),
        ("Samsung SSD 980 PRO 2TB", None, None, ["firmware_advisory"]),
    ],
)
def test_recording_and_warnings(drives, model, shingled, basis, warning_codes):
    drive = drives[parse_name(model).key]
    assert (drive.facts.shingled, drive.facts.shingled_basis) == (shingled, basis)
    assert [warning.code for warning in drive.warnings] == warning_codes


def test_coverage_of_hard_drives(drives):
    facts = [drive.facts for drive in drives.values() if drive.facts.media_type == "hdd"]
    assert sum(entry.shingled is not None for entry in facts) >= 750
    assert sum(entry.surface_read_seconds is not None for entry in facts) >= 1200


def test_every_stated_fact_has_a_statement(drives):
    names = ("shingled", "product_line", "part_numbers", "firmware_advisories", "form_factor")
    for drive in drives.values():
        supported = {statement.fact for statement in drive.statements if statement.source}
        for name in (*names, "trim", "error_recovery_control", "surface_read_seconds"):
            assert getattr(drive.facts, name) in (None, ()) or name in supported, (
                drive.model,
                name,
            )


def test_model_without_reports_has_its_documented_format(drives):
    drive = drives["ST18000NM007J"]
    assert (drive.facts.drive_count, drive.variants) == (0, ())
    assert (drive.sector_format, drive.basis, drive.facts.offers_4k) == ("512e", "listed", True)


def test_retail_names_find_their_drives(search):
    lines = Path(__file__).with_name("retail-names.tsv").read_text().splitlines()[1:]
    found_count = 0
    for entry in csv.DictReader(lines, delimiter="\t"):
        expected = {
            parse_name(model).key: technology or entry["recording"]
            for model, _, technology in (item.partition("=") for item in entry["models"].split(";"))
        }
        rows = search(entry["retail_name"])
        found_count += bool(rows) and parse_name(rows[0].model).key in expected
        for row in rows:
            if row.shingled is not None and (technology := expected.get(parse_name(row.model).key)):
                assert row.shingled == (technology == "smr"), row.model
    assert found_count >= 85


@pytest.mark.parametrize(
    ("query", "line", "terabytes"),
    [
        ("WD Red Plus 8TB", "WD Red Plus", 8),
        ("WD Red 4TB", "WD Red", 4),
        ("WD Purple 8 TB", "WD Purple", 8),
        ("Exos X20 20TB", "Exos X20", 20),
        ("seagate iron wolf 4tb", "IronWolf", 4),
        ("Seagate IronWolf 8TB NAS Internal Hard Drive 3.5 Inch", "IronWolf", 8),
        ("Seagate BarraCuda 8TB", "BarraCuda", 8),
        ("WD Ultrastar DC HC520 12TB", "Ultrastar DC HC520", 12),
        ("Western Digital Black SN770 1TB", "WD Black SN770", 1),
        ("WD_BLACK SN850 1TB", "WD Black SN850", 1),
        ("Samsung 980 1TB", "980", 1),
        ("Samsung 970 EVO 500GB", "970 EVO", 0.5),
        ("970 evo+ 1tb", "970 EVO Plus", 1),
        ("Barracuda Compute 8TB", "BarraCuda", 8),
        ("Crucial P3 1TB", "P3", 1),
        ("MZ-77E1T0B/AM", "870 EVO", 1),
        ("samsung mz-77e1t0bw", "870 EVO", 1),
    ],
)
def test_plain_matches_have_the_requested_line_and_capacity(search, query, line, terabytes):
    rows = search(query)
    assert {row.product_line for row in rows} - {None} == {line}
    assert {round(row.capacity_bytes / 1e12, 1) for row in rows} == {terabytes}


@pytest.mark.parametrize("query", ["WD Red Plus 30TB", "Samsung 860 PRO 500GB", "Crucial P31 1TB"])
def test_missing_line_or_capacity_has_no_plain_match(search, query):
    assert search(query) == []


def test_line_without_capacity_excludes_other_lines(search):
    assert {row.product_line for row in search("WD Red")} - {None} == {"WD Red"}
    assert {"Exos X16", "Exos X20"} < {row.product_line for row in search("Exos")}


def test_client_table_is_current(drives):
    assert TABLE_PATH.read_text() == export_client_table(drives.values()), "run make_client_table"


def test_missing_input_writes_no_facts(tmp_path):
    with pytest.raises(CommandError, match=r"Cannot read .*models\.tsv"):
        call_command("make_sourced_facts", tmp_path, output=tmp_path / "facts.tsv")
    assert not list(tmp_path.iterdir())


@pytest.mark.corpus
def test_committed_facts_equal_generated_facts(tmp_path):
    call_command("make_sourced_facts", CORPUS.parent / "catalogue", output=tmp_path / "facts.tsv")
    assert (tmp_path / "facts.tsv").read_bytes() == seed.FACTS_PATH.read_bytes()
