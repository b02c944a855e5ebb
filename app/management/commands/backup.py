import gzip
import os
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from app.replication.backup import BackupError, write_backup


class Command(BaseCommand):
    help = "Save the whole database to a file. The site can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="must not exist; for example site.jsonl.gz")

    def handle(self, *, file: Path, **options: Any) -> None:
        if file.exists():
            raise CommandError(f"cannot back up to {file}: it exists already")
        try:
            # Only a complete backup is linked to `file`. It has password hashes, so mode is 0600.
            with tempfile.NamedTemporaryFile(dir=file.parent) as temporary_file:
                with gzip.open(temporary_file, "wt", compresslevel=3, encoding="ascii") as output:
                    row_count = write_backup(output)
                temporary_file.flush()
                os.fsync(temporary_file.fileno())
                file.hardlink_to(temporary_file.name)
        except (BackupError, OSError) as error:
            raise CommandError(f"cannot back up to {file}: {error}") from None
        self.stdout.write(f"Saved {row_count:,} rows in {file}")
