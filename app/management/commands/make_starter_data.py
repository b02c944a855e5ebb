"""Generate the seed tables in app/data from collected smartctl reports and quirk tables."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from app.seed import DATA_DIRECTORY, QUIRK_COLUMNS, builder


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        collections = " and ".join(builder.COLLECTIONS)
        parser.add_argument(
            "reports", type=Path, help=f"an archive or directory with {collections}"
        )
        parser.add_argument("lists", type=Path, help="the quirk entries, tab-separated")
        parser.add_argument("--output", type=Path, default=DATA_DIRECTORY, help="output directory")

    def handle(self, *args: Any, reports: Path, lists: Path, output: Path, **options: Any) -> None:
        try:
            quirk_rows = builder.read_columns(lists, QUIRK_COLUMNS)
            drive_counts = builder.count_drives_by_identity(reports)
        except builder.SeedInputError as error:
            raise CommandError(error) from None
        builder.write_seed_tables(output, drive_counts, quirk_rows)
        self.stdout.write(
            f"{drive_counts.total():,} drives in {len(drive_counts):,} rows, "
            f"and {len(quirk_rows):,} quirk entries."
        )
