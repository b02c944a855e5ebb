"""Generate app/data/published_results.tsv, resolving names against the stored catalogue."""

from argparse import ArgumentParser
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from app.evidence.published_results import PublishedResult
from app.queries.drives import list_all_drives
from app.queries.parameters import DriveFilter
from app.seed import PUBLISHED_RESULTS_PATH, builder
from app.seed.results_builder import build_published_results


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("results", type=Path, help="the collected results, tab-separated")
        parser.add_argument("--output", type=Path, default=PUBLISHED_RESULTS_PATH)

    def handle(self, *args: Any, results: Path, output: Path, **options: Any) -> None:
        try:
            published = build_published_results(results, list_all_drives(DriveFilter(sort="model")))
        except builder.SeedInputError as error:
            raise CommandError(error) from None
        if not published:
            raise CommandError(
                "No name matches a stored model. Run `serve` once, to load the seed."
            )
        header = [field.name for field in fields(PublishedResult)]
        rows = (["" if cell is None else str(cell) for cell in astuple(r)] for r in published)
        builder.write_table(output, [header, *rows])
        targets = {(r.model, r.brand, r.product_line) for r in published}
        ranked_targets = {(r.model, r.brand, r.product_line) for r in published if r.metric}
        self.stdout.write(
            f"{len(published):,} results for {len(targets):,} models and product lines,"
            f" {len(ranked_targets):,} of which have a standard metric."
        )
