import json
from itertools import chain
from typing import Any

from django.core.management import BaseCommand, CommandParser, call_command

from app import services
from app.config.startup import hold_startup_lock
from app.verdict import get_rule_version


class Command(BaseCommand):
    help = "Apply the current rules to every stored run, and print a JSON line for each change."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="list, but change nothing")

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        # Not `prepare_database`: after an upgrade it reanalyses, without listing the changes.
        with hold_startup_lock():
            call_command("migrate", interactive=False, verbosity=0)
            upgrade_changes = [] if dry_run else services.update_stored_data()
        listed_count = unlisted_count = 0
        for change in chain(upgrade_changes, services.reanalyse_runs(dry_run=dry_run)):
            if not change.values_by_field:
                unlisted_count += 1
                continue
            listed_count += 1
            fields = {
                name: {"before": before, "after": after}
                for name, (before, after) in change.values_by_field.items()
            }
            self.stdout.write(json.dumps({"id": change.id, "name": change.name, **fields}))
        verb = "would change" if dry_run else "changed"
        summary = f"{verb} {listed_count} runs, and only the details of {unlisted_count} more"
        self.stderr.write(f"Rule version {get_rule_version()} {summary}.", str)
