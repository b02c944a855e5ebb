from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from app import services
from app.config.startup import hold_startup_lock, prepare_database


class Command(BaseCommand):
    help = "Recompute all answers from the stored evidence, and list the models that differed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--check", action="store_true", help="change nothing, and fail if any model differs"
        )

    def handle(self, *args: Any, check: bool, **options: Any) -> None:
        if not check:
            with hold_startup_lock():
                prepare_database()
        try:
            differing_keys = services.rebuild_all_drives(check=check)
        except DatabaseError as error:
            raise CommandError(
                f"the database failed, or `serve` has not set it up: {error}"
            ) from None
        for key in differing_keys:
            self.stdout.write(key)
        if check and differing_keys:
            raise CommandError(f"{len(differing_keys)} models differ from the evidence")
        self.stderr.write(f"{len(differing_keys)} models differed from the evidence.", str)
