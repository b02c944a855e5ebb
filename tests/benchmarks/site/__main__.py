"""Build a synthetic site in scratch databases, time every feature, and print Markdown.

Rates are wrk's, at 8 connections on the same cores, with the production settings. Each is the
median of three rounds, and the empty view is timed between them. Each round has newly drawn
keys and queries. Commands run on both databases at once.
"""

import argparse
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.site import commands, serving
from tests.benchmarks.site.results import Results
from tests.benchmarks.site.synthetic import SyntheticSite
from tests.benchmarks.site.tables import format_markdown
from tests.paths import CORPUS
from tests.postgres import Postgres, create_database
from tests.servers import Site

DATABASES = ["SQLite", "PostgreSQL"]
PARTS = [*serving.PARTS, "commands", "corpus"]
# These compare with something other than the small site.
LARGE_ONLY = ["peers", "weight", "proxy"]
GOAL_PARTS = ["reads", "uploads", "weight", "corpus"]
STARTED = time.monotonic()


def print_progress(text):
    print(f"{time.monotonic() - STARTED:4.0f} s  {text}", file=sys.stderr, flush=True)


def parse_options():
    parser = argparse.ArgumentParser(f"python -m {__package__}", description=__doc__)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument(
        "--models",
        nargs="+",
        type=int,
        default=[2000, 20000],
        help="the sizes, smallest first",
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", default="", help="a regular expression for the reads' names")
    parser.add_argument(
        "--goals", action="store_true", help="only the reads that have a goal, and the uploads"
    )
    parser.add_argument("--seconds", type=float, default=0.3, help="the shortest load on a path")
    options = parser.parse_args()
    if options.goals:
        options.parts = [part for part in options.parts if part in GOAL_PARTS]
    return options


def measure_site(model_count, options, directory, create_database_for, results):
    """Fill in each database's results at one size."""
    is_largest = model_count == options.models[-1]
    excluded_parts = [] if is_largest else LARGE_ONLY
    parts = [part for part in serving.PARTS if part in options.parts and part not in excluded_parts]
    synthetic = SyntheticSite(model_count)
    print_progress(f"Signing {synthetic.run_count:,} runs of {model_count:,} models")
    synthetic.write_dump(directory / "dump.ndjson")
    unlimited = {"TRUESECTOR_WRITES_PER_HOUR": "100000000"}
    sites = {
        database: Site(directory / database, create_database_for(database), **unlimited)
        for database in results
    }
    jobs = {
        database: commands.CommandBenchmark(
            sites[database], synthetic, results[database], directory
        )
        for database in sites
    }

    for job in jobs.values():
        job.measure_first_starts()
    if "corpus" in options.parts and is_largest and "SQLite" in results and CORPUS.exists():
        print_progress("Importing the real reports")
        commands.measure_corpus_import(directory / "corpus", results["SQLite"])
    print_progress("Importing the runs")
    with ThreadPoolExecutor() as pool:
        list(pool.map(commands.CommandBenchmark.import_dump, jobs.values()))
    for database, site in sites.items() if parts else []:
        benchmark = serving.ServerBenchmark(site, synthetic, results[database], options)
        benchmark.measure(
            parts, lambda part, database=database: print_progress(f"{database}: {part}")
        )
    if "commands" in options.parts:
        print_progress("Commands")
        commands.write_files(synthetic, directory)
        with ThreadPoolExecutor() as pool:
            list(
                pool.map(
                    commands.CommandBenchmark.measure, jobs.values(), map(create_database_for, jobs)
                )
            )


def measure_in_temporary_directory(model_count, options, results):
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="benchmark-")))
        server = stack.enter_context(Postgres()) if "PostgreSQL" in results else None

        def create_database_for(database):
            return create_database(server.url) if database == "PostgreSQL" else None

        measure_site(model_count, options, directory, create_database_for, results)


def main():
    options, status = parse_options(), 0
    sizes = {}
    try:
        for model_count in options.models:
            sizes[model_count] = {database: Results() for database in options.databases}
            measure_in_temporary_directory(model_count, options, sizes[model_count])
        print_progress("Done")
    except Exception, KeyboardInterrupt:
        traceback.print_exc()
        print("The benchmark stopped part-way. These are its results until then.\n")
        status = 1
    first_size, *other_sizes = sizes.values()
    for database in options.databases:
        title = f"{database}, {' and '.join(f'{size:,}' for size in sizes)} models"
        small, large = (
            (first_size[database], other_sizes[-1][database])
            if other_sizes
            else (None, first_size[database])
        )
        print(format_markdown(title, small, large))
    return status


sys.exit(main())
