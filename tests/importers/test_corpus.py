import csv
from collections import Counter

import pytest

from app.errors import InputError
from app.importers import parse_file
from app.importers.archives import walk_path
from tests.importers.samples import get_drive_fields, parse_single_item
from tests.paths import CORPUS

pytestmark = pytest.mark.corpus


def load_expected_cells(directory):
    _, *lines = (directory / "expected.tsv").read_text().rstrip("\n").split("\n")
    return {cells[0]: cells[1:7] for cells in (line.split("\t") for line in lines)}


def parse_to_cells(data):
    try:
        return [
            "" if value is None else str(value)
            for value in get_drive_fields(parse_single_item(data))
        ]
    except InputError as error:
        return [""] * 6 if error.code == "no_identity" else error


@pytest.mark.release
def test_text_reports_match_expected_fields():
    expected, actual, outcomes = load_expected_cells(CORPUS), {}, Counter()
    for path, data, _ in walk_path(CORPUS / "smartctl-reports.tar.xz"):
        if path in expected:
            actual[path] = parse_to_cells(data)
        try:
            outcomes[len(parse_file(data))] += 1
        except InputError as error:
            outcomes[error.code] += 1
    assert actual == expected
    assert outcomes == {1: 90_633, "no_identity": 1}


def test_json_reports_match_expected_fields():
    directory = CORPUS / "smartctl-json"
    expected = load_expected_cells(directory)
    assert {path: parse_to_cells((directory / path).read_bytes()) for path in expected} == expected


def test_timing_samples_match_expected_figures():
    directory = CORPUS.parent / "timings" / "samples"
    with (directory / "expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    paths = [path for path in directory.glob("*/*") if path.parent.name != "LICENSES"]
    report_by_name = {
        str(path.relative_to(directory)): parse_single_item(path.read_bytes()) for path in paths
    }
    assert len(report_by_name) == 51
    assert report_by_name.pop("flashbench/model-not-stated-align.txt").source == "flashbench"
    rows = [row for row in rows if row["tool"] != "flashbench"]
    assert sum(len(report.workloads) for report in report_by_name.values()) == len(rows)
    for row in rows:
        [workload] = (
            workload
            for workload in report_by_name[row["file"]].workloads
            if f"{workload.pattern}_{workload.operation}" == row["workload"]
            and row["block_bytes"] in ("", str(workload.size))
            and row["queue_depth"] in ("", str(workload.queue_depth))
        )
        # The figures are rounded to 0.1 IOPS and, by fio, down to 1 KiB/s.
        if row["iops"]:
            assert workload.tps == pytest.approx(float(row["iops"]), abs=0.06), row
        if row["bytes_per_second"]:
            expected_rate = int(row["bytes_per_second"])
            assert workload.bytes_per_second == pytest.approx(expected_rate, abs=1024), row
