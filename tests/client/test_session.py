"""`probe`, `run` and `list`, from confirmation to the saved result, on simulated drives."""

import json
import os
import re
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from tests.client.disks import add_partition, normalize_whitespace
from tests.client.mock_server import Response, run_mock_server
from tests.client.results import compute_run_id, verify_envelope
from tests.client.terminal import run_on_terminal
from tests.processes import wait_until
from tests.simdrive import SimDrive

pytestmark = pytest.mark.root

SHORT_RUN = ("run", "--exact", "-t", "64K")


@pytest.fixture
def drive():
    with SimDrive("instant", size_mib=4096) as simulated_drive:
        yield simulated_drive


def run_short_test(client, drive, *arguments, **options):
    return client(*SHORT_RUN, drive.path, "--destroy", "--yes", *arguments, **options)


def test_saved_result_verifies_with_an_independent_library(client, drive):
    stdout = run_short_test(client, drive, "--json", "--output", "copy.json").stdout
    (result_path,) = client.list_results()
    assert verify_envelope(result_path.read_text()).decode() == stdout
    assert len(json.loads(stdout)["passes"]) == 14
    assert (client.home / "copy.json").read_text() == result_path.read_text()
    assert client("show", result_path, "--json").stdout == stdout


def test_piped_output_has_no_escape_sequences(client, drive):
    process = run_short_test(client, drive, "--table")
    assert re.fullmatch(r"   count .* kBps\n(\n( +\d+){7}\n|( +\d+){7}\n){14}", process.stdout)
    assert re.fullmatch(r"[ -~\n]+", process.stderr)
    assert verify_envelope(run_short_test(client, drive, "--output", "-").stdout)


def test_loop_device_stays_virtual_with_model_option(client, drive):
    process = run_short_test(
        client, drive, "--model", "WDC WD20EARS", "--firmware", "51.0", "--json"
    )
    identity = json.loads(process.stdout)["drive"]
    assert (identity["model"], identity["firmware"]) == ("WDC WD20EARS", "51.0")
    assert (identity["identity_source"], identity["transport"]) == ("typed", "virtual")


def test_concurrent_processes_share_one_private_key(client, drive):
    processes = [client.start("list", drive.path, "--output", "-", umask=0) for _ in range(16)]
    envelopes = [json.loads(process.communicate()[0]) for process in processes]
    assert len({envelope["signatures"][0]["keyid"] for envelope in envelopes}) == 1
    assert list(client.key.parent.iterdir()) == [client.key]
    assert stat.S_IMODE(client.key.stat().st_mode) == 0o600


def test_files_created_under_sudo_belong_to_the_user(client, drive):
    os.chown(client.home, 1234, 1234)
    client.environment["SUDO_UID"] = "1234"
    client("list", drive.path, "--output", "copy.json")
    assert client.key.exists()
    assert {path.stat().st_uid for path in client.home.rglob("*")} == {1234}


def test_dangling_key_symlink_is_not_replaced(client, drive):
    client.key.parent.mkdir(parents=True)
    client.key.symlink_to(client.home / "unmounted/key")
    assert "cannot read the key" in run_short_test(client, drive, status=2).stderr
    assert client.key.is_symlink()


@pytest.mark.parametrize("variable", ["XDG_CONFIG_HOME", "XDG_STATE_HOME"])
def test_unwritable_directory_prevents_the_test(client, drive, variable):
    (client.home / "file").touch()
    client.environment[variable] = str(client.home / "file")
    assert f"Set {variable}" in run_short_test(client, drive, status=2).stderr
    assert drive.compute_totals()["writes"] == 0


def test_result_is_saved_despite_a_closed_pipe(client, drive):
    reader, writer = os.pipe()
    os.close(reader)
    run_short_test(client, drive, stdout=writer, stderr=writer, status=3)
    os.close(writer)
    assert verify_envelope(client.list_results()[0].read_text())


def test_result_is_saved_despite_output_and_upload_failures(client, drive):
    with run_mock_server(Response(502, b"")) as server:
        failing_options = ("--output", "missing/copy.json", "--upload", "--server", server.url)
        process = run_short_test(client, drive, *failing_options, status=3)
        (result_path,) = client.list_results()
        assert "cannot write missing/copy.json: No such file" in process.stderr
        assert f"truesector upload {result_path}" in process.stderr
        server.responses = [Response(201, {"id": compute_run_id(result_path.read_text())})]
        client("upload", result_path, "--server", server.url)
    assert server.requests[0].body == server.requests[1].body == result_path.read_bytes()


def test_unsaved_result_is_printed_and_leaves_no_file(client, drive):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

    process = client(*SHORT_RUN, drive.path, "--json", preexec_fn=limit_file_size, status=3)
    assert "the result could not be saved" in process.stderr
    assert len(json.loads(process.stdout)["passes"]) == 14
    printed_envelope = process.stderr.partition("put the next line in a file:\n")[2].splitlines()[0]
    assert verify_envelope(printed_envelope).decode() == process.stdout
    assert list(client.results.iterdir()) == []


def test_nothing_is_sent_without_upload(client, drive):
    with run_mock_server(Response(201, {"id": "0"})) as server:
        run_short_test(client, drive, "--server", server.url)
        client("list", drive.path, "--server", server.url)
        client("show", client.list_results()[0], "--server", server.url)
    assert server.requests == []


def test_output_rejects_a_block_device(client, drive):
    assert "is a device" in client("list", drive.path, "--output", drive.path, status=1).stderr
    assert Path(drive.path).is_block_device()
    assert drive.compute_totals()["writes"] == 0


def test_drive_is_not_opened_as_a_closed_standard_stream(client):
    with SimDrive("instant", size_mib=64, filled=True) as drive:
        digest_before = drive.compute_digest()
        arguments = (*SHORT_RUN, drive.path, "--rewrite", "--yes")
        client(*arguments, preexec_fn=lambda: os.closerange(0, 3))
        assert drive.compute_digest() == digest_before


@pytest.mark.parametrize("flag", ["--destroy", "--rewrite"])
@pytest.mark.parametrize("input_text", ["", "\n", "y\n", "yes\n", "{name}0\n"])
def test_wrong_confirmation_writes_nothing(client, drive, flag, input_text):
    input_text = input_text.format(name=Path(drive.path).name)
    process = client(*SHORT_RUN, drive.path, flag, input=input_text, status=2)
    assert "othing was written" in process.stderr
    assert drive.compute_totals()["writes"] == 0
    assert client.list_results() == []


@pytest.mark.parametrize(
    ("flag", "warning"), [("--destroy", "lost permanently"), ("--rewrite", "A power cut")]
)
def test_confirmation_prompt_shows_contents_and_risk(client, drive, flag, warning):
    name = Path(drive.path).name
    subprocess.run(["mkswap", "--quiet", "--label", "spare", drive.path], check=True)
    arguments = (*SHORT_RUN, drive.path, flag)
    status, screen = run_on_terminal(client, *arguments, input_text=f"{name}\n", NO_COLOR="1")
    prompt = normalize_whitespace(screen).partition(f"Type {name} to go on:")[0]
    assert status == 0
    for expected in ["loop device, 4.3 GB", 'swap "spare"', warning, "writes at most"]:
        assert expected in prompt
    assert len(client.list_results()) == 1


def test_device_is_only_read_without_a_write_option(client, drive):
    process = client(*SHORT_RUN, drive.path, "--tests", "sync_write")
    assert "The sync_write test was skipped" in process.stdout
    assert "For a write test" in process.stdout
    assert drive.compute_totals()["writes"] == 0


def test_io_error_gives_no_verdict(client):
    with SimDrive("instant", fail_write=100) as drive:
        process = run_short_test(client, drive, "--json", status=3)
    assert "Input/output error" in process.stderr
    assert "There is no verdict" in process.stderr
    assert (process.stdout, client.list_results()) == ("", [])


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=repr)
def test_interrupted_test_gives_no_verdict(client, signal_number):
    with (
        SimDrive("hitachi") as drive,
        client.start("run", "--exact", drive.path, "--destroy", "--yes", "--json") as process,
    ):
        wait_until(lambda: drive.compute_totals()["writes"], "the first write")
        process.send_signal(signal_number)
        stdout, stderr = process.communicate()
    assert process.returncode == -signal_number
    assert "it was interrupted" in stderr
    assert "There is no verdict" in stderr
    assert (stdout, client.list_results()) == ("", [])


def test_progress_shows_the_remaining_time(client):
    with SimDrive("hitachi") as drive:
        _, screen = run_on_terminal(client, "run", "--exact", "-t", "1M", "-w", "--yes", drive.path)
    assert re.search(r"\r\x1b\[K\[#+ *\] +\d+% .* about \d+ (s|min) left", screen)


def test_list_marks_misaligned_partitions(client, drive):
    add_partition(drive.path, 1, 63, 1)
    add_partition(drive.path, 2, 4096, 1)
    name = Path(drive.path).name
    text = client("list", drive.path).stdout
    assert re.search(rf"{name}p1 .* misaligned, starts at sector 63\n", text)
    assert re.search(rf"{name}p2 .* aligned, starts at sector 4096\n", text)
    (entry,) = client.json("list", drive.path)
    assert (entry["path"], entry["drive"]["capacity_bytes"]) == (drive.path, 2**32)
    assert [partition["aligned"] for partition in entry["partitions"]] == [False, True]
    assert list(client.home.iterdir()) == []
