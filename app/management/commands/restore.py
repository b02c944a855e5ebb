import gzip
import zlib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from app.config.startup import hold_startup_lock, prepare_database
from app.replication.backup import BackupError, restore_backup


class Command(BaseCommand):
    help = "Fill an empty database, SQLite or PostgreSQL, from a backup of either."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--removal-log",
            dest="removal_logs",
            metavar="FILE",
            type=Path,
            action="append",
            default=[],
            help="the removal log of another machine or replica, to apply too; may be repeated",
        )

    def handle(self, *, file: Path, removal_logs: list[Path], **options: Any) -> None:
        for path in removal_logs:
            if not path.is_file():
                raise CommandError(f"cannot restore {file}: --removal-log {path} is not a file")
        with hold_startup_lock():
            try:
                with gzip.open(file, "rt", encoding="ascii") as lines:
                    row_count = restore_backup(lines, removal_logs)
            except (BackupError, OSError, EOFError, ValueError, zlib.error) as error:
                raise CommandError(f"cannot restore {file}: {error}. No row was changed.") from None
            prepare_database()
        self.stdout.write(f"Restored {row_count:,} rows from {file}")
        if not settings.REMOVAL_LOG.exists():
            self.stdout.write(
                "No removal log was found. If results were withdrawn or hidden after the backup, "
                f"copy that site's log to {settings.REMOVAL_LOG} before `serve`."
            )
