import json
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.importers import parse_file
from tests.importers.samples import SAMPLES, edit_sample, get_parse_error, parse_single_item

TABLE = SAMPLES["phybs.txt"]
HEADER, *ROWS = (line for line in TABLE.splitlines() if line)
PASSES = parse_single_item(TABLE).passes


def get_pass_parameters(timed_pass):
    return (
        timed_pass.operation,
        timed_pass.count,
        timed_pass.size,
        timed_pass.offset,
        timed_pass.step,
    )


def build_table(separator, cell="{}".format):
    return "\n".join(
        separator.join(cell(int(word)) if word.isdigit() else word for word in line.split())
        for line in (HEADER, *ROWS)
    )


def make_digit_grouper(separator):
    return lambda number: f"{number:,}".replace(",", separator)


def test_phybs_sample_has_14_write_passes():
    assert len(PASSES) == 14
    assert get_pass_parameters(PASSES[6]) == ("write", 32768, 4096, 512, 16384)
    assert PASSES[6].elapsed_ns == int(ROWS[6].split()[4]) * 10**6
    assert parse_single_item(TABLE).notes == ()


LAYOUTS = {
    "no header": "\n".join(ROWS),
    "commas": build_table(","),
    "semicolons": build_table(";"),
    "a Markdown table": re.sub("(?m)^|$", "|", build_table(" | ").replace("\n", "\n---|---\n", 1)),
    "quoted cells with commas": build_table(",", lambda number: f'"{number:,}"'),
    "commas in numbers": build_table(" ", make_digit_grouper(",")),
    "dots in numbers": build_table(" ", make_digit_grouper(".")),
    "spaces in numbers": build_table("   ", make_digit_grouper(" ")),
    "thin spaces in numbers": build_table("\t", make_digit_grouper("\u202f")),
    "a spreadsheet's decimals": build_table("\t", "{:.2f}".format),
    "remarks beside rows": TABLE.replace(ROWS[5], ROWS[5] + "  <-- 10x faster than the next row!"),
    "remarks between rows": TABLE.replace("\n\n", "\nnext size:\n"),
    "columns in another order": "\n".join(" ".join(r.split()[::-1]) for r in (HEADER, *ROWS)),
    "a terminal's progress bars": "\n".join(
        row[:32] + (" [--|-------------]" + "\b" * 19) * 128 + row[32:] for row in ROWS
    ),
    "a remark full of numbers": TABLE + "So 1024 and 2048 lag, as 4096 does at 512 1024 2048",
    "the time that it took": TABLE + "     12719.04 real         0.51 user         9.12 sys\n0\n",
    "no rate columns": "\n".join(" ".join(row.split()[:5]) for row in (HEADER, *ROWS)),
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_table_layouts_give_same_passes(text):
    assert parse_single_item(text).passes == PASSES


def test_overflowed_tps_is_noted_and_recomputed():
    report = parse_single_item(f"{HEADER}\n32768 4096 0 16384 19503 138 6720")
    assert round(report.passes[0].tps) == 1680
    assert "overflowed" in report.notes[0]


def test_interrupted_pass_is_skipped_and_noted():
    report = parse_single_item(TABLE + "    8192   16384       0   65536^C\n")
    assert report.passes == PASSES
    assert "did not finish" in report.notes[0]


@pytest.mark.parametrize(
    ("command_line", "option", "operation"),
    [
        pytest.param("", "read", "read", id="the user says reads"),
        pytest.param("# phybs -r /dev/ada1\n", "write", "read", id="the command says reads"),
        pytest.param("# phybs -rw /dev/ada1\n", "write", "write", id="-r with -w writes"),
    ],
)
def test_operation_comes_from_option_or_command(command_line, option, operation):
    assert {
        p.operation for p in parse_single_item(command_line + TABLE, operation=option).passes
    } == {operation}


def test_reads_header_suffix_sets_operation():
    assert parse_single_item(TABLE.replace("kBps", "kBps  (reads)")).passes[0].operation == "read"


@pytest.mark.parametrize(
    ("text", "synchronous"),
    [
        pytest.param("# phybs -w /dev/ada1\n" + TABLE, False, id="plain"),
        pytest.param("# phybs -sw /dev/ada1\n" + TABLE, True, id="phybs -s"),
        pytest.param(TABLE.replace("kBps", "kBps  (synchronous)"), True, id="the client's heading"),
        pytest.param(SAMPLES["fio.json"], False, id="fio's closing flush"),
        pytest.param(edit_sample("fio.json", "end_fsync", "fsync"), True, id="fio's flush of each"),
    ],
)
def test_synchronous_writes_are_detected(text, synchronous):
    assert parse_single_item(text).synchronous is synchronous


@pytest.mark.parametrize("table", [TABLE, LAYOUTS["no header"]], ids=["headers", "no headers"])
def test_consecutive_tables_are_separate(table):
    assert [item.passes for item in parse_file(f"{table}\n{table}".encode())] == [PASSES, PASSES]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        pytest.param("32768 4096 0 16384 29503 1680 6720", "is inconsistent", id="an altered time"),
        pytest.param("32768 4096 0 16384 19503 1680", "7 whole numbers", id="a lost column"),
        pytest.param("32768 4096 0 16384 -1 1680 6720", "7 whole numbers", id="a negative time"),
        pytest.param("32768 4O96 0 16384 19503 1680 6720", "7 whole numbers", id="a letter"),
        pytest.param("N/A 4096 0 16384 19503 1680 6720", "7 whole numbers", id="a lost count"),
        pytest.param("32768 4096 0 16384 0 0 0", "0 msec", id="no time at all"),
        pytest.param("32768 4096 100 16384 19503 1680 6720", "multiple of 512", id="odd offset"),
    ],
)
def test_invalid_row_rejects_table_with_line_number(row, cause):
    message = get_parse_error(f"{HEADER}\n{row}\n{ROWS[0]}").message
    assert message.startswith("Line 2")
    assert cause in message


@given(
    st.lists(st.tuples(st.integers(1, 10**6), st.integers(10**3, 10**10)), min_size=1, max_size=16)
)
def test_phybs_output_round_trips(timings):
    rows = [
        f"{count:8}{8192:8}{512 * n:8}{32768:8}{usec // 1000:12}"
        f" {count * 10**6 // usec:7} {count * 8 * 10**6 // usec:7}"
        for n, (count, usec) in enumerate(timings)
    ]
    passes = parse_single_item("\n".join([HEADER, *rows])).passes
    assert [(p.count, p.elapsed_ns // 10**6) for p in passes] == [
        (c, u // 1000) for c, u in timings
    ]


def test_fio_jobs_equal_phybs_passes():
    assert parse_single_item(SAMPLES["fio.json"]).passes == PASSES[5:9]


def test_consecutive_fio_outputs_are_merged():
    output = json.loads(SAMPLES["fio.json"])
    text = "\nfio: a warning\n".join(json.dumps(output | {"jobs": [job]}) for job in output["jobs"])
    assert parse_single_item(text).passes == PASSES[5:9]


@pytest.mark.parametrize(
    "gap",
    [["--rw=write:12k"], ["--rw=write", "--zonemode=strided", "--zonesize=4k", "--zoneskip=12k"]],
    ids=["a skip after each request", "strided zones"],
)
def test_passes_match_real_fio_io_log(gap, tmp_path):
    common = ["--filename=image", "--size=8m", "--direct=1", "--bs=4k", "--io_size=64k", *gap]
    # The null engine's requests reach no disk, but its log shows where they would have gone.
    common += ["--ioengine=null", "--runtime=20ms", "--time_based", "--output-format=json"]
    jobs = ["--name=a", "--offset=1m", "--name=b", "--stonewall", "--offset=1049088"]
    command = ["fio", *common, *jobs, "--write_iolog=log"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    aligned, shifted = parse_single_item(output).passes
    assert (aligned.offset, shifted.offset, shifted.size, shifted.step) == (0, 512, 4096, 16384)
    writes = re.findall(r"write (\d+) (\d+)", (tmp_path / "log").read_text())[:4]
    assert writes == [(str(2**20 + 512 + n * shifted.step), "4096") for n in range(4)]


INVALID_FIO_JOBS = {
    "the page cache": (('"direct" : "1"', '"direct" : "0"'), "direct=1"),
    "a deep queue": (('"end_fsync" : "1"', '"ioengine" : "libaio", "iodepth" : "8"'), "iodepth=1"),
    "several at once": (('"end_fsync" : "1"', '"numjobs" : "4"'), "stonewall"),
    "one group": (
        ('"groupid" : 1', '"groupid" : 0', '"groupid" : 3', '"groupid" : 2'),
        "stonewall",
    ),
    "jobs that group_reporting folded": (
        ('"runtime" : ', '"lat_ns" : {"mean" : 9e6}, "runtime" : '),
        "stonewall",
    ),
    "global sections that differ": (
        ('"direct" : "1"', '"direct" : "0", "direct" : "1"'),
        "several [global] sections",
    ),
    "a capped rate": (('"end_fsync"', '"rate_iops"'), "rate_iops"),
    "a failed job": (('"error" : 0', '"error" : 5'), "I/O error"),
    "a size that is not one": (('"bs" : "4k"', '"bs" : "10%"'), "plain size"),
}


@pytest.mark.parametrize(("edit", "cause"), INVALID_FIO_JOBS.values(), ids=INVALID_FIO_JOBS)
def test_fio_jobs_that_are_not_passes_are_rejected(edit, cause):
    error = get_parse_error(edit_sample("fio.json", *edit))
    assert error.code == "not_a_pass"
    assert cause in error.message


def test_fio_fill_job_is_skipped_and_noted():
    report = parse_single_item(SAMPLES["fio.json"].replace("write:12k", "write", 1))
    assert report.passes == PASSES[6:9]
    assert report.notes[0].startswith("Left out: job 1")
