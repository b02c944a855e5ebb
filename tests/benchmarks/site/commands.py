"""Measurements of management commands. Times exclude interpreter start-up."""

import subprocess
import tempfile
import time

import psycopg

from app import seed
from tests.benchmarks.site import routes
from tests.paths import CORPUS
from tests.servers import Site

IMPORTED_RESULTS = 500


class CommandBenchmark:
    def __init__(self, site, synthetic, results, files):
        self.site, self.synthetic, self.results, self.files = site, synthetic, results, files
        self.names = {"serve"}

    def measure_first_starts(self):
        """Time the start that loads the seed data, and the one after it."""
        self.results.quantities["First `serve`, ready after, s"] = self.time_start(), 10
        self.results.quantities["Second `serve`, ready after, s"] = self.time_start(), 2

    def import_dump(self):
        """Fill the site as a mirror of the dump, which times that import too."""
        self.time_command(
            "ingest DUMP", "run", self.synthetic.run_count, self.files / "dump.ndjson"
        )
        if url := self.site.environment["DATABASE_URL"]:
            # PostgreSQL would otherwise do this by itself, in the middle of some measurement.
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute("VACUUM ANALYZE")
                connection.execute("CHECKPOINT")

    def time_start(self):
        started = time.perf_counter()
        with self.site:
            return time.perf_counter() - started

    def time_command(self, label, row_type, count, *arguments, site=None):
        name = label.split()[0]
        seconds, peak_mb = _run_command(site or self.site, name, *arguments)
        startup_s, _ = _run_command(self.site, name, "--help")
        self.names.add(name)
        self.results.times[f"`{label}`, µs a {row_type}"] = (seconds - startup_s) * 1e6 / count
        self.results.quantities[f"`{label}`, peak MB"] = peak_mb, None

    def measure(self, empty_database_url):
        directory, files = self.site.data_dir, self.files
        runs, models = self.synthetic.run_count, len(self.synthetic.models)
        self.results.times["`serve` on the synthetic site, ready after, s"] = self.time_start()
        for name in ("dump", "rebuild", "reanalyse"):
            self.time_command(name, "run", runs)
        backup = directory / "backup.jsonl.gz"
        self.time_command("backup", "run", runs, backup)
        self.time_command(
            "restore", "run", runs, backup, site=Site(directory / "new", empty_database_url)
        )
        self.time_command("ingest RESULTS", "file", IMPORTED_RESULTS, files / "results")
        self.time_command(
            "ingest --dry-run REPORTS", "file", models, "--dry-run", files / "reports"
        )
        self.time_command("ingest REPORTS", "file", models, files / "reports")
        arguments = files / "reports", seed.QUIRK_TABLES_PATH, "--output", directory / "seed"
        self.time_command("make_starter_data", "file", models, *arguments)
        self.results.untimed += routes.find_untimed_commands(self.names)


def measure_corpus_import(directory, results):
    """Time `ingest` of the real reports into a seeded SQLite site, start-up included."""
    site = Site(directory)
    site.manage("rebuild")
    # One report is of a RAID volume, and is rejected.
    archive = CORPUS / "smartctl-reports.tar.xz"
    seconds, peak_mb = _run_command(site, "ingest", archive, expected_error="1 of 90,634 rejected")
    results.quantities["`ingest` of the real reports, s"] = seconds, 30
    results.quantities["`ingest` of the real reports, peak MB"] = peak_mb, 150


def write_files(synthetic, directory):
    """Write what `measure` imports."""
    synthetic.write_reports(directory / "reports/bsdhw-SMART")
    (directory / "results").mkdir()
    for index, envelope in enumerate(synthetic.build_uploads(IMPORTED_RESULTS)):
        (directory / f"results/{index}.json").write_text(envelope)


def _run_command(site, *arguments, expected_error=None):
    """Return a command's seconds and peak MB. Its output may be a whole dump, so it is dropped."""
    with tempfile.NamedTemporaryFile("r") as usage:
        # A child's peak starts from its parent's size, so a small program must start it.
        command = ["time", "--format=%e %M", f"--output={usage.name}", *site.program, *arguments]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        process = subprocess.run(command, env=site.environment, text=True, **streams)
        is_expected = expected_error in process.stderr if expected_error else not process.returncode
        assert is_expected, process.stderr
        seconds, peak_kib = map(float, usage.read().split()[-2:])
    return seconds, peak_kib * 1024 / 1e6
