"""Generate app/data/facts.tsv from collected tables of models, part numbers and advisories."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from app.seed import FACT_COLUMNS, FACTS_PATH, builder
from app.seed.facts_builder import build_facts


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "directory",
            type=Path,
            help="has models.tsv, part-numbers.tsv and firmware-advisories.tsv",
        )
        parser.add_argument("--output", type=Path, default=FACTS_PATH, help="output file")

    def handle(self, *args: Any, directory: Path, output: Path, **options: Any) -> None:
        try:
            facts = build_facts(directory)
        except builder.SeedInputError as error:
            raise CommandError(error) from None
        rows = ([getattr(fact, column) for column in FACT_COLUMNS] for fact in facts)
        builder.write_table(output, [FACT_COLUMNS, *rows])
        self.stdout.write(f"{len(facts):,} facts about {len({f.model for f in facts}):,} models.")
