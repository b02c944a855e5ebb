"""`show`: its human-readable output, and invalid files."""

import json
import re

import pytest

from tests.client.results import (
    make_example_report,
    replace_payload,
    save_result,
    sign_report,
    verify_envelope,
)
from tests.client.terminal import run_on_terminal

VALID_ENVELOPE = sign_report(make_example_report())
VALID_FILE = json.dumps(VALID_ENVELOPE, indent=2).encode()
MODEL_WITH_CONTROLS = "A\x1b]0;title\x07\nB\x9b2J\u202e"


def make_modified_file(**members):
    return json.dumps(sign_report(make_example_report() | members)).encode()


def test_show_prints_the_payload_and_its_summary(client):
    path = save_result(client, make_example_report())
    payload = verify_envelope(path.read_text()).decode()
    assert client("show", path, "--json").stdout == payload + "\n"
    text = client("show", path).stdout
    for expected in [
        payload,
        "EXAMPLE 1, firmware A1 (as typed)",
        "2.0 TB USB drive, 5400 rpm, write cache on, shingled (drive-managed)",
        "The drive reports 512 bytes logical, 4096 physical",
        "The USB bridge claims 512 bytes logical, 512 physical",
        "Reads at 90.4 MB/s",
        "Full stroke      25.0 ms",
        "4 KiB and a flush take 11.0 ms on average, 14.0 ms at the 99th percentile",
        "began at 119.3 MB/s and ended at 119.3 MB/s",
        "none within 2 GiB",
        "The drive is shingled (SMR).",
        "Do not use the drive in a ZFS pool",
    ]:
        assert expected in text


def test_summary_precedes_the_json(client):
    path = save_result(client, make_example_report())
    payload = verify_envelope(path.read_text()).decode()
    summary, _, remainder = client("show", path).stdout.partition(payload)
    assert summary.startswith("Drive ")
    assert "What to do" in summary
    assert remainder == "\n"


def test_table_has_the_phybs_layout(client):
    lines = client(
        "show", save_result(client, make_example_report()), "--table"
    ).stdout.splitlines()
    assert lines[:6] == [
        "   count    size  offset    step        msec     tps    kBps",
        "",
        "     999    2048       0    8192        9000     111     222",
        "     999    2048     512    8192        9000     111     222",
        "",
        "     999    4096       0   16384        1000     999    3996",
    ]


@pytest.mark.parametrize(
    ("start_sector", "expected"),
    [
        (63, "is misaligned: it starts at sector 63."),
        (63, "Writes of 4 KiB there take 9.0 times"),
        (63, "make the partition again starting at sector 2048"),
        (2048, "This filesystem is aligned"),
    ],
)
def test_show_reports_filesystem_alignment(client, start_sector, expected):
    report = make_example_report()
    report["target"]["start_bytes"] = 512 * start_sector
    assert expected in client("show", save_result(client, report)).stdout


@pytest.mark.parametrize(
    ("physical", "ashift"),
    [(512, 12), (8192, 13), (16384, 13), (33553920, 12)],
    ids=["never under 12", "a larger sector", "never over 13", "an implausible size"],
)
def test_advised_ashift(client, physical, ashift):
    path = save_result(client, make_example_report(physical_sector_bytes=physical, zoned=None))
    assert f"ashift={ashift};" in client("show", path).stdout


def test_show_reports_collapse_and_erase_block(client):
    report = make_example_report()
    report["tests"] = {
        "sustained": [
            {"count": 1024, "size": 65536, "elapsed_ns": seconds * 10**9}
            for seconds in [1] * 8 + [32] * 8
        ],
        "boundaries": [
            {"boundary_bytes": 1 << shift, "count": 99, "before_ns": 500_000, "after_ns": 500_000}
            | {"across_ns": 900_000 if shift >= 22 else 500_000}
            for shift in range(15, 25)
        ],
    }
    text = client("show", save_result(client, report)).stdout
    assert "began at 67.1 MB/s and ended at 2.1 MB/s" in text
    [verdict_line] = [line for line in text.splitlines() if "collapsed after 512 MiB" in line]
    assert "9.0 times" in verdict_line
    assert "Reads slow down across every 4 MiB" in text


def test_verdict_is_recomputed_from_the_timings(client):
    claimed = make_example_report() | {"verdict": {"outcome": "no_penalty"}}
    assert "9.0 times as long" in client("show", save_result(client, claimed)).stdout


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(b"\xef\xbb\xbf" + VALID_FILE, id="byte-order mark"),
        pytest.param(VALID_FILE.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(VALID_FILE.replace(b"=", b""), id="base64 without padding"),
        pytest.param(json.dumps(VALID_ENVELOPE | {"note": 1}).encode(), id="unknown member"),
    ],
)
def test_reformatted_file_gives_the_same_output(client, content):
    (client.home / "other.json").write_bytes(content)
    assert (
        client("show", "other.json").stdout == client("show", "-", input=VALID_FILE.decode()).stdout
    )


@pytest.mark.parametrize(
    ("content", "expected_error"),
    [
        (b"", "it is empty"),
        (VALID_FILE[:200], "it is not valid JSON (line 2"),
        (VALID_FILE.decode().encode("utf-16"), "UTF-16"),
        (b"[" * 100_000, "maximum parsing depth"),
        (b" " * (2**20 + 1), "larger than the limit"),
        (b"[]", "it is not a signed result"),
        (json.dumps(make_example_report()).encode(), "a report without its signature"),
        (
            json.dumps(replace_payload(VALID_ENVELOPE, b"{}")).encode(),
            "it was changed after signing",
        ),
        (json.dumps(VALID_ENVELOPE | {"payload": "*"}).encode(), "its payload is not base64"),
        (json.dumps(sign_report({}, "text/plain")).encode(), 'its payloadType is "text/plain"'),
        (make_modified_file(format=2), "its format is newer"),
        (make_modified_file(drive=None), "report.drive is missing"),
        (
            make_modified_file(method="guess"),
            "report.method has a value that this version does not know",
        ),
        (
            make_modified_file(passes=[{"operation": "write", "count": 0}]),
            "report.passes[0].count is not",
        ),
        (make_modified_file(passes=[{}] * 513), "report.passes is not a list of at most 512"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_is_rejected_with_the_cause(client, content, expected_error):
    (client.home / "bad.json").write_bytes(content)
    process = client("show", "bad.json", status=2)
    assert process.stderr.startswith("truesector: cannot use bad.json: ")
    assert expected_error in process.stderr
    assert process.stdout == ""


@pytest.mark.parametrize("options", [[], ["--json"]], ids=["text", "json"])
def test_control_characters_in_the_model_are_escaped(client, options):
    payload = json.dumps(
        make_example_report(model=MODEL_WITH_CONTROLS), ensure_ascii=False
    ).encode()
    text = client("show", save_result(client, payload), *options).stdout
    assert re.fullmatch(r"[ -~\n]+", text)
    assert json.loads(text.splitlines()[-1])["drive"]["model"] == MODEL_WITH_CONTROLS
    assert "\nB" not in text.replace("\nBridge", "").replace("\nBoundary", "")


@pytest.mark.parametrize(
    ("variables", "coloured"),
    [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
    ids=["by default", "empty NO_COLOR", "NO_COLOR", "dumb terminal"],
)
def test_colour_depends_on_the_environment(client, variables, coloured):
    status, screen = run_on_terminal(
        client, "show", save_result(client, make_example_report()), **variables
    )
    assert status == 0
    assert ("\x1b[" in screen) == coloured


def test_text_wraps_to_the_terminal_width(client):
    path = save_result(client, make_example_report())
    _, screen = run_on_terminal(client, "show", path, columns=64, NO_COLOR="1")
    summary = screen[: screen.index("\nKey ")]
    assert max(map(len, summary.splitlines())) <= 64
    assert " ".join(summary.split()) in " ".join(client("show", path).stdout.split())


def test_write_error_on_standard_output_is_a_failure(client):
    with open("/dev/full", "w") as full_device:  # noqa: PTH123
        process = client(
            "show", save_result(client, make_example_report()), stdout=full_device, status=3
        )
    assert "standard output could not be written" in process.stderr
