"""Prepare the database and the static files, then run the production server."""

import socket
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from django.core.management import BaseCommand, CommandError

from app.config.environment import parse_positive_integer
from app.config.server import load_application, run_server


def _parse_count(text: str) -> int:
    try:
        return parse_positive_integer(text)
    except ValueError as error:
        raise ArgumentTypeError(error) from None


class Command(BaseCommand):
    help = "Migrate, load the seed data once, and serve the site."
    # The checks would delay each start.
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=_parse_count, default=8000, help="default: %(default)s")
        parser.add_argument("--workers", type=_parse_count, default=2, help="default: %(default)s")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        # granian sets SO_REUSEPORT, so it would not detect another site on the same port.
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            socket.create_server((host, port), family=family).close()
        except (OSError, OverflowError) as error:
            raise CommandError(f"cannot listen on {host} port {port}: {error}") from None
        handler = load_application()
        self.stdout.write(f"TrueSector is starting on http://{host}:{port}")
        self.stdout.flush()
        run_server(handler, host, port, workers)
