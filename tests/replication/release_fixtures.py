"""Write the fixtures of this version's format: `python -m tests.replication.release_fixtures DIR`.

It needs root, because the client measures a simulated drive.
"""

import gzip
import hashlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from tests import factories
from tests.bench_factories import make_bench_report
from tests.client.program import Client
from tests.paths import ROOT
from tests.simdrive import SimDrive
lazy from app import seed, services
lazy from app.config.startup import prepare_database
lazy from app.models import Run
lazy from app.replication.dump import generate_dump
lazy from app.services import moderation
lazy from app.services.sourced_facts import build_correction

MODERATOR = "moderator"
# What the stored records imply under any later rules.
EXPECTED_ANSWERS = {
    "WD30TEST": {"advanced_format": True, "misreports": True, "confidence": "established"},
    "WD40TEST": {"advanced_format": True, "misreports": False, "run_count": 3},
    "WD50TEST": {"model": "WD30TEST"},
}


def write_client_files(output_directory, client):
    with SimDrive("wd20ears") as drive:
        for command, file_name in (("run", "result.json"), ("bench", "bench-result.json")):
            client(command, drive.path, "--destroy", "--yes", "--model", "SIMULATED DRIVE")
            client.list_results()[0].move(output_directory / file_name)
    client.key.copy(output_directory / "key")


def store_records(output_directory):
    """Store a record of every type, and return the expectations that depend on run ids."""
    for result in sorted(output_directory.glob("*result.json")):
        services.upload_run(result.read_bytes(), "the client's network")
    call_command("ingest", ROOT / "tests/data/samples/smartctl-ata.json")
    for number in range(3):
        factories.upload_report(factories.make_report(), f"measuring {number}")
        report = make_bench_report(170 + number, number, "WDC WD40TEST-00ABCD0")
        factories.upload_report(report, f"benchmarking {number}")
    factories.ingest_report(factories.make_report("WDC WD50TEST-00ABCD0"))

    hidden = factories.upload_report(factories.make_report(), "hidden")
    dismissed = factories.upload_report(factories.make_no_penalty_report(), "disputing")
    moderation.moderate_runs(MODERATOR, "hide", [hidden.id])
    moderation.moderate_runs(MODERATOR, "dismiss", [dismissed.id])
    moderation.moderate_keys(MODERATOR, "trust", [factories.get_key_id("measuring 0")])
    moderation.add_alias(MODERATOR, "WD50TEST", "WD30TEST")
    correction = build_correction("WD40TEST", "recording_technology", "smr", "https://a.test/smr")
    moderation.add_corrections(MODERATOR, [correction])

    envelope = factories.sign_document(factories.make_report(), "withdrawing")
    (output_directory / "withdrawn.json").write_bytes(envelope)
    run = services.upload_run(envelope, "the withdrawing network")
    services.withdraw_run(factories.make_withdrawal(run.id, "withdrawing"))

    signed_runs = Run.objects.public().exclude(submitter=None).values_list("id", "payload")
    return {
        "runs": {run_id: hashlib.sha256(payload).hexdigest() for run_id, payload in signed_runs},
        "hidden_run": hidden.id,
        "dismissed_runs": [dismissed.id],
        "drives": EXPECTED_ANSWERS,
        "facts": {"WD40TEST": {"shingled": True}},
    }


def write_site_files(output_directory):
    # Without the seed data the files are small, and the next start loads its own.
    seed.load_reported_counts = seed.load_sourced_facts = list
    seed.compute_version = lambda: "0" * 64
    prepare_database()
    expected = store_records(output_directory)
    (output_directory / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
    (output_directory / "dump.ndjson.gz").write_bytes(gzip.compress(b"".join(generate_dump())))
    shutil.copy(settings.REMOVAL_LOG, output_directory)
    # A backup records this path, which must not be the temporary directory's.
    settings.REMOVAL_LOG = Path("/nonexistent/removals.ndjson")
    call_command("backup", output_directory / "backup.jsonl.gz")
    connection.close()
    database = Path(settings.DATABASES["default"]["NAME"])
    (output_directory / f"{database.name}.gz").write_bytes(gzip.compress(database.read_bytes()))


def main():
    output_directory = Path(sys.argv[1])
    output_directory.mkdir()
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="app.config.settings",
            TRUESECTOR_DATA_DIR=data_directory,
            DATABASE_URL="",
        )
        django.setup()
        write_client_files(output_directory, Client(Path(data_directory) / "client"))
        write_site_files(output_directory)


if __name__ == "__main__":
    main()
