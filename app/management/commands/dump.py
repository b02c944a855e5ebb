import signal
from typing import Any

from django.core.management import BaseCommand

from app.config.startup import hold_startup_lock, prepare_database
from app.replication.dump import generate_dump


class Command(BaseCommand):
    help = "Print all public data as JSON lines, from which `ingest` builds a mirror."

    def run_from_argv(self, argv: list[str]) -> None:
        # Exit silently if the reader closes the pipe, as in `dump | head`.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        super().run_from_argv(argv)

    def handle(self, *args: Any, **options: Any) -> None:
        with hold_startup_lock():
            prepare_database()
        for line in generate_dump():
            self.stdout.write(line.decode())
