import pytest
from django.core.management import CommandError, call_command

from app import seed
from tests.paths import CORPUS

REPORT = """=== START OF INFORMATION SECTION ===
Device Model:     {model}
Serial Number:    --
Firmware Version: 01.00A01
User Capacity:    1,000,204,886,016 bytes [1.00 TB]
Sector Size:      512 bytes logical/physical
"""
DRIVE = "WDC WD77TEST-00AAA0"


def test_duplicate_and_uncredited_reports_are_not_counted(tmp_path):
    for path, model in {
        "bsdhw-SMART/WDC/0A": DRIVE,
        "bsdhw-SMART/Western Digital/0A": DRIVE,
        "bsdhw-SMART/WDC/0B": DRIVE,
        "bsdhw-SMART/Other/0C": "Raid VD",
        "uncredited/WDC/0D": DRIVE,
    }.items():
        (tmp_path / "in" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / path).write_text(REPORT.format(model=model))
    call_command("make_starter_data", tmp_path / "in", seed.QUIRK_TABLES_PATH, output=tmp_path)
    [row] = [line.split("\t") for line in (tmp_path / "reported.tsv").read_text().splitlines()[1:]]
    assert (row[0], row[-1]) == (DRIVE, "2")


def test_invalid_input_writes_no_tables(tmp_path):
    with pytest.raises(CommandError, match="contains no report"):
        call_command("make_starter_data", tmp_path, seed.QUIRK_TABLES_PATH, output=tmp_path)
    with pytest.raises(CommandError, match="has no column"):
        call_command("make_starter_data", tmp_path, seed.REPORTED_PATH, output=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.corpus
@pytest.mark.release
def test_committed_tables_equal_generated_tables(tmp_path):
    inputs = CORPUS / "smartctl-reports.tar.xz", CORPUS / "known-4k-models.tsv"
    call_command("make_starter_data", *inputs, output=tmp_path)
    for table in (seed.REPORTED_PATH, seed.QUIRK_TABLES_PATH):
        assert (tmp_path / table.name).read_bytes() == table.read_bytes()
