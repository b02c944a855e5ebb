"""Generate the client's table of drives that need a warning, from the seed data."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from app.exports.client_table import export_client_table
from app.services.seed_data import assess_bundled_data

TABLE_PATH = settings.BASE_DIR / "bench-client/src/identify/known_drives.inc"


class Command(BaseCommand):
    help = __doc__
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--output", type=Path, default=TABLE_PATH, help="output file")

    def handle(self, *args: Any, output: Path, **options: Any) -> None:
        output.write_text(export_client_table(assess_bundled_data().values()))
