#!/usr/bin/env python3
"""Run one of the site's commands from a checkout."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    python = Path(__file__).resolve().parent / ".venv/bin/python"
    if sys.prefix == sys.base_prefix and python.exists():
        os.execv(python, [str(python), *sys.argv])

    from app.config.cli import main

    main()
