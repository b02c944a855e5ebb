"""The `bench` command on simulated block devices, and its results in the other commands."""

import json
import os
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.client.disks import (
    MIB,
    make_filesystem,
    mount_new_filesystem,
    mount_temporarily,
    normalize_whitespace,
)
from tests.client.mock_server import Response, run_mock_server
from tests.client.results import compute_run_id, make_example_report, save_result, verify_envelope
from tests.client.terminal import run_on_terminal
from tests.simdrive import SimDrive
from tests.simdrive.virtual import compute_workload_rates, simulate_run

MESSAGE = "Sequential read 92 MB/s: slower than 19 of 20 drives of this model (median 178 MB/s)."
SLOW_LINK = {"type": "sata", "bits_per_second": 1_500_000_000, "max_bits_per_second": 6 * 10**9}


@pytest.fixture
def saved_result(client):
    """A result of a hard drive on a slow link."""
    run = simulate_run(
        "hitachi", method="bench", noise=0, host_us=0, link_limit_bytes_per_second=150_000_000
    )
    drive = make_example_report(
        capacity_bytes=2 * 10**12, link=SLOW_LINK | {"lanes": 1, "max_lanes": 1}
    )["drive"]
    return save_result(client, run.report | {"drive": drive, "target": {"engine": "threads"}})


def test_show_prints_a_result_within_80_columns(client, saved_result):
    status, screen = run_on_terminal(client, "show", saved_result, NO_COLOR="1")
    summary = screen.split("An upload sends")[0]
    assert status == 0
    assert max(map(len, summary.splitlines())) < 80
    assert re.search(r"Sequential read 1 MiB +8 +125\.8 +120 +66\.7 ms +66\.7 ms  \[l\]\n", summary)
    text = normalize_whitespace(summary)
    assert "Engine threads Link SATA at 1.5 Gb/s, but the drive supports 6 Gb/s" in text
    assert "Full scrub At least 4 h 25 min, to read all 2.0 TB" in text
    assert "[l] The link, and not the drive, may have set this rate." in text
    assert "Verdict" not in text


def test_upload_prints_the_comparison_and_the_slow_link(client, saved_result):
    body = {
        "id": compute_run_id(saved_result.read_text()),
        "comparison": [{"message": MESSAGE}, {"message": "\x1b[2J"}, 7],
    }
    with run_mock_server(Response(201, body)) as server:
        output = client("upload", saved_result, "--server", server.url).stdout
        client("withdraw", saved_result, "--server", server.url)
    assert output.splitlines()[1:] == [MESSAGE, r"\x1b[2J", "The SATA link runs at 1.5 Gb/s."]


def test_several_targets_cannot_share_an_output_file(client):
    process = client("bench", "./first", "./second", "--output", "result.json", status=1)
    assert "--output must be a directory" in process.stderr


@pytest.mark.root
def test_btrfs_members_are_only_read_and_the_slow_one_is_marked(client, tmp_path):
    options = {"size_mib": 400, "filled": True, "noise": 0, "op_us": 5000}
    with (
        SimDrive("ssd-8-channels", **options, stream_mib_s=100) as fast,
        SimDrive("ssd-8-channels", **options, stream_mib_s=40) as slow,
        run_mock_server(Response(200, {"comparison": [{"message": MESSAGE}]})) as server,
    ):
        make_filesystem(fast.path, "btrfs", "--nodiscard", "--force", "--mixed", slow.path)
        with mount_temporarily("-o", f"device={slow.path}", fast.path) as directory:
            os.sync()
            first_indexes = [len(drive.read_requests()) for drive in (fast, slow)]
            status, screen = run_on_terminal(
                client,
                *("bench", directory, "--model", "EXAMPLE 1", "--quiet", "--output", tmp_path),
                *("--lookup", "--server", server.url),
                NO_COLOR="1",
            )
            for drive, first_index in zip((fast, slow), first_indexes, strict=True):
                assert {request.kind for request in drive.read_requests()[first_index:]} == {"R"}
    assert status == 0, screen
    summary = screen[screen.rindex("\nDrive ") :]
    assert max(map(len, summary.splitlines())) < 80
    assert re.findall(r"^(\w+) .* outlier$", summary, re.MULTILINE) == [Path(slow.path).name], (
        summary
    )
    assert normalize_whitespace(screen).count(MESSAGE) == 2
    query = parse_qs(urlsplit(server.requests[0].path).query)
    assert query["drive"] == ["EXAMPLE 1"]
    assert float(query["random_read_iops_qd32"][0]) > 3 * float(query["random_read_iops_qd1"][0])
    reports = [json.loads(verify_envelope(path.read_text())) for path in tmp_path.glob("*.json")]
    assert [report["target"]["engine"] for report in reports] == ["io_uring"] * 2


@pytest.mark.root
@pytest.mark.release
def test_directory_adds_writes_and_threads_reach_the_queue_depth(client):
    with (
        SimDrive("ssd-8-channels", size_mib=2048, op_us=8000, channels=32, noise=0) as drive,
        mount_new_filesystem(drive.path) as directory,
    ):
        [line] = client("bench", directory, "--engine", "threads", "--json").stdout.splitlines()
        assert [path.name for path in directory.iterdir()] == ["lost+found"]
    report = json.loads(line)
    rates = compute_workload_rates(report)
    assert (report["method"], report["target"]["engine"]) == ("bench", "threads")
    assert len(rates) == 9
    assert rates["read", "random", 32] > 16 * rates["read", "random", 1]
    assert "unwritten_data" not in report["caveats"]


@pytest.mark.root
def test_read_error_gives_its_offset_and_the_next_target_is_tried(client):
    with SimDrive("instant", size_mib=64, fail_read=400) as drive:
        process = client("bench", drive.path, "./missing", "--json", status=3)
    offset = re.search(r"bytes at offset (\d+) failed: Input/output error", process.stderr)[1]
    assert MIB <= int(offset) < 63 * MIB
    assert "cannot test ./missing" in process.stderr
    assert (process.stdout, client.list_results()) == ("", [])


@pytest.mark.root
def test_destroy_applies_the_guards_and_never_expands_a_directory(client):
    with SimDrive("instant", size_mib=512) as drive, mount_new_filesystem(drive.path) as directory:
        stderr = client("bench", drive.path, directory, "--destroy", "--yes", status=2).stderr
    assert "is mounted at" in stderr
    assert "it is a directory" in stderr
    assert stderr.count("Nothing was written.") == 2
