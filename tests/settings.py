"""The site's own settings, with a temporary data directory."""

import atexit
import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="truesector-tests-")
os.environ["TRUESECTOR_DATA_DIR"] = _data_dir.name
atexit.register(_data_dir.cleanup)

from app.config.settings import *  # noqa: E402, F403
from app.config.settings import DATA_DIR, DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory: threads then lock it as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
