"""The entry point of `manage.py` and `truesector-site`."""

import os
import sys
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError

from app import __version__


def main() -> None:
    """Run a management command. A fault of the environment exits with a one-line message."""
    if sys.argv[1:] in (["--version"], ["version"]):
        print(f"truesector-site {__version__}")
        return
    try:
        import_module(os.environ.setdefault("DJANGO_SETTINGS_MODULE", "app.config.settings"))
        execute_from_command_line()
    except (ImproperlyConfigured, OperationalError, OSError) as error:
        if "--traceback" in sys.argv:
            raise
        prefix = "database error: " if isinstance(error, OperationalError) else ""
        sys.exit(f"truesector: {prefix}{' '.join(str(error).split())}")
