import gzip
import io
import json
import resource
import subprocess
import tarfile

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from app import seed
from app.importers import MAX_FILE_BYTES
from app.management.commands import ingest as command
from app.models import Run
from app.naming import parse_name
from app.queries.documents import get_drive_document
from app.replication.dump import generate_dump
from tests import factories
from tests.archives import build_tar, build_zip
from tests.importers.samples import SAMPLES, SAMPLES_DIRECTORY, edit_sample
from tests.servers import Site, create_temporary_database

TABLE = SAMPLES_DIRECTORY / "phybs.txt"


@pytest.fixture
def run_ingest(db, tmp_path, monkeypatch):
    """Run the command on paths, or on bytes saved as files; return its lines and exit status."""
    # The test database is migrated already, and these tests need it without seed data.
    monkeypatch.setattr(command, "prepare_database", lambda: None)

    def run(*arguments):
        arguments = list(arguments)
        for index, argument in enumerate(arguments):
            if isinstance(argument, bytes):
                arguments[index] = tmp_path / f"file-{index}"
                arguments[index].write_bytes(argument)
        output, status = io.StringIO(), 0
        try:
            call_command("ingest", *arguments, stdout=output)
        except CommandError as error:
            status = error.returncode
        return [json.loads(line) for line in output.getvalue().splitlines()], status

    return run


def get_model_document(model):
    return get_drive_document(parse_name(model).key)


def test_output_line_has_parsed_fields(run_ingest):
    path = SAMPLES_DIRECTORY / "smartctl-nvme.txt"
    expected = {
        "path": str(path),
        "model": "WD_BLACK SN850X 2000GB",
        "firmware": "620331WD",
        "capacity_bytes": 2000398934016,
        "logical_sector_bytes": 512,
        "physical_sector_bytes": None,
        "rotation_rpm": 0,
        "verdict": None,
        "source": "smartctl",
        "catalogued": True,
        "notes": [],
        "error_recovery_control": None,
        "extended_self_test_minutes": None,
        "form_factor": None,
        "trim": None,
        "lba_formats": [
            {"data_bytes": 512, "metadata_bytes": 0, "relative_performance": 2, "in_use": True},
            {"data_bytes": 4096, "metadata_bytes": 0, "relative_performance": 1, "in_use": False},
        ],
        "workloads": [],
    }
    assert run_ingest(path) == ([expected], 0)


def test_directory_is_stored_once_without_serial_numbers(run_ingest, caplog):
    for _ in range(2):
        lines, status = run_ingest(SAMPLES_DIRECTORY)
        assert [line["path"] for line in lines if "error" in line] == [
            str(SAMPLES_DIRECTORY / "README.md")
        ]
        assert status == 1
        assert Run.objects.count() == sum(line.get("catalogued", 0) for line in lines) == 14
    assert get_model_document("ST18000NM000J").advanced_format is True
    tables = apps.get_app_config("app").get_models()
    cells = [cell for table in tables for row in table.objects.values_list() for cell in row]
    stored = [bytes(cell) if isinstance(cell, memoryview) else cell for cell in cells]
    assert "ST18000NM000J-2TV103" in stored
    assert "SECRET" not in f"{stored}{lines}{caplog.text}"


def test_seed_report_is_not_counted_twice(run_ingest):
    report = (
        b"Model Family: Western Digital Gold\nDevice Model: WDC WD2005FBYZ-01YCBB2\n"
        b"Serial Number: %b\nFirmware Version: RR07\nUser Capacity: 2,000,398,934,016 bytes\n"
        b"Sector Size: 512 bytes logical/physical\nRotation Rate: 7200 rpm\nSATA Version is: 3.1\n"
    )
    (line,), _ = run_ingest(report % b"--")
    assert ("seed data" in line["notes"][0], Run.objects.count()) == (True, 0)
    run_ingest(report % b"SECRET1")
    assert Run.objects.count() == 1


def test_dry_run_prints_same_lines_without_queries(run_ingest, django_assert_num_queries):
    paths = factories.sign_document(factories.make_report()), SAMPLES_DIRECTORY
    with django_assert_num_queries(0):
        dry_run_result = run_ingest(*paths, "--dry-run")
    assert dry_run_result == run_ingest(*paths)


def test_table_gets_verdict_but_needs_model_to_be_stored(run_ingest):
    (line,), _ = run_ingest(TABLE)
    assert (line["verdict"]["outcome"], line["verdict"]["unit_bytes"]) == ("penalty", 4096)
    assert (line["catalogued"], Run.objects.count()) == (False, 0)
    assert "Give the model" in line["notes"][0]
    run_ingest("--model", "WD30TEST", TABLE)
    assert get_model_document("WD30TEST").basis == "measured"


def test_flat_synchronous_table_is_inconclusive(run_ingest):
    flat = (seed.DATA_DIRECTORY / "published" / "HDS722020ALA330.txt").read_bytes()
    lines, _ = run_ingest(flat, b"# phybs -s -w /dev/ada1\n" + flat)
    assert [line["verdict"]["outcome"] for line in lines] == ["no_penalty", "inconclusive"]


def test_read_table_is_inconclusive(run_ingest):
    (line,), _ = run_ingest("--reads", "--model", "WD30TEST", TABLE)
    assert line["verdict"]["outcome"] == "inconclusive"


@pytest.mark.parametrize(
    ("edit", "expected_note"),
    [
        (("HUH721010AL5200", "LOGICAL VOLUME"), "a RAID volume"),
        (("HUH721010AL5200", "QEMU HARDDISK"), "a virtual disk"),
        (("          disk", "          CD/DVD"), "an optical drive"),
        (("HGST", "ATA"), "truncated the model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_non_drive_is_explained_and_not_stored(run_ingest, edit, expected_note):
    (line,), status = run_ingest(edit_sample("smartctl-sas.txt", *edit).encode())
    assert expected_note in line["notes"][0]
    assert (line["catalogued"], status, Run.objects.count()) == (False, 0, 0)


def test_signed_result_is_stored_until_withdrawn(run_ingest):
    signed = factories.sign_document(factories.make_report())
    (line,), _ = run_ingest(signed)
    assert (line["model"], line["verdict"]["outcome"]) == ("WDC WD30TEST-00ABCD0", "penalty")
    assert Run.objects.get().id == line["id"]
    lines, status = run_ingest(factories.make_withdrawal(line["id"]), signed)
    assert ([line.get("code") for line in lines], status) == ([None, "withdrawn"], 1)
    assert not Run.objects.exists()


def test_implausibly_fast_run_is_quarantined(run_ingest):
    (line,), _ = run_ingest(factories.sign_document(factories.make_report(tps=3_000_000)))
    assert not line["catalogued"]
    assert line["notes"][0].startswith("Held for a moderator")


def test_invalid_file_does_not_stop_other_files(run_ingest, tmp_path):
    (tmp_path / "empty").mkdir()
    two_reports = (SAMPLES["hdparm.txt"] + SAMPLES["camcontrol.txt"]).encode()
    packed = gzip.compress(build_tar({"notes": b"hello", "reports": two_reports}))
    lines, status = run_ingest(tmp_path / "missing", tmp_path / "empty", packed)
    codes = [line.get("code") for line in lines]
    assert (codes, status) == (["unreadable_file", "empty", "unrecognised", None, None], 1)
    assert (lines[-1]["path"], lines[-1]["archive"]) == ("reports", str(tmp_path / "file-2"))
    assert Run.objects.count() == 2


def test_dump_is_loaded_only_from_explicit_path(run_ingest):
    factories.upload_report()
    dump = b"".join(generate_dump())
    Run.objects.all().delete()
    assert run_ingest(build_zip({"report.txt": dump}))[0][0]["code"] == "unnamed_dump"
    assert run_ingest("--dry-run", dump)[0][0]["runs"] == 1
    assert run_ingest(gzip.compress(dump)[:-20])[0][0]["code"] == "damaged_archive"
    assert not Run.objects.exists()
    assert run_ingest(gzip.compress(dump))[0][0]["runs"] == Run.objects.count() == 1


def run_ingest_process(site, *arguments, **options):
    process = subprocess.run(
        [*site.program, "ingest", *arguments], env=site.environment, capture_output=True, **options
    )
    return [json.loads(line) for line in process.stdout.splitlines()], process


def test_stdin_is_ingested_into_new_database(tmp_path):
    with create_temporary_database() as url:
        site = Site(tmp_path, url)
        (line,), process = run_ingest_process(site, "-", input=SAMPLES["hdparm.txt"].encode())
        assert (line["path"], process.returncode) == ("-", 0)
        assert '"hdparm"' in site.manage("dumpdata", "app.Run").stdout


def build_gzipped_zeros(size_mib, before=b""):
    return gzip.compress(before) + gzip.compress(bytes(2**20)) * size_mib


def build_tar_header(size_bytes, member_type=tarfile.REGTYPE):
    header = tarfile.TarInfo("member")
    header.size, header.type = size_bytes, member_type
    return header.tobuf()


def fill_to_size_limit(unit, before=b"", after=b""):
    return before + unit * ((MAX_FILE_BYTES - 100) // len(unit)) + after


ROW = b"32768 4096 0 16384 19503 1680 6720\n"
REPORT = b"Device Model: A\nFirmware Version: 1\n"
LETTERS = bytes.maketrans(b"0123456789", b"ghijklmnop")
FIO = json.dumps({"fio version": "3", "jobs": [{}] * 500}).encode()
# fmt: off
OVER_LIMIT_INPUTS = {
    "4 GiB of zeros": (lambda: build_gzipped_zeros(4096), "too_large"),
    "a 4 GiB member": (lambda: build_gzipped_zeros(4096, build_tar_header(2**32)), "too_large"),
    "a 4 GiB member name": (
        lambda: build_gzipped_zeros(4096, build_tar_header(2**32, tarfile.GNUTYPE_LONGNAME)),
        "too_large"),
    "a zip bomb": (lambda: build_zip({"a": build_gzipped_zeros(4096)}), "too_large"),
    "archives in archives": (
        lambda: build_zip({"a": build_zip({"b": build_zip({"c": build_zip({"d": b"x"})})})}),
        "too_deep"),
    "a dump with no line breaks": (
        lambda: build_gzipped_zeros(4096, b'{"type":"truesector-dump"'), "too_large"),
    "lines": (lambda: fill_to_size_limit(b"\n"), "too_large"),
    "reports": (lambda: fill_to_size_limit(REPORT)[: 2**20], "too_large"),
    "rows in a table": (lambda: ROW * 513, "too_large"),
    "lines of numbers": (lambda: fill_to_size_limit(b"1 2 3 4 5 6 7 8 9 10 11 12\n"), "too_large"),
    "JSON containers": (lambda: fill_to_size_limit(b"[],", b'{"a": ['), "too_large"),
    "JSON nesting": (lambda: b'{"a":' * 50_000, "too_deep"),
    "valid JSON nesting": (lambda: b'{"a":' * 17 + b"1" + b"}" * 17, "too_deep"),
    "fio jobs": (lambda: FIO * 150, "too_large"),
    "one endless number": (
        lambda: fill_to_size_limit(b"1,", REPORT + b"User Capacity: "), "unreadable_value"),
    "endless spaces": (
        lambda: fill_to_size_limit(b" ", REPORT + b"Sector Sizes: 1", b"x"), "unreadable_value"),
    "a new prefix on each line": (
        lambda: b"".join(b"%b> Vendor: x\n" % (b"%07x" % n).translate(LETTERS) * 3
                         for n in range(100_000)), "unrecognised"),
    "one option over and over": (
        lambda: fill_to_size_limit(
            b'"a":"b",', b'{"fio version":"3","jobs":[],"global options":{', b'"a":1}}'),
        "not_a_pass"),
    "tags that never close": (lambda: fill_to_size_limit(b"<pre [code="), "unrecognised"),
}
# fmt: on


def test_input_over_each_limit_is_rejected_with_bounded_memory_and_time(tmp_path):
    def set_resource_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (300 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    for name, (make, _) in OVER_LIMIT_INPUTS.items():
        (tmp_path / name).write_bytes(make())
    site = Site(tmp_path / "site")
    lines, process = run_ingest_process(
        site, "--dry-run", *OVER_LIMIT_INPUTS, cwd=tmp_path, preexec_fn=set_resource_limits
    )
    actual = {line.get("archive", line["path"]): line.get("code") for line in lines}
    assert actual == {name: code for name, (_, code) in OVER_LIMIT_INPUTS.items()}, process.stderr
