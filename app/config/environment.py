"""Parse settings from environment variables. An invalid value raises an error that names it."""

import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

type Networks = list[IPv4Network | IPv6Network]
MIN_SECRET_LENGTH = 50


def get_setting[T](name: str, parse: Callable[[str], T], default: T) -> T:
    """Parse the variable `name`. An empty value counts as unset, as Compose passes it that way."""
    text = os.environ.get(name)
    if not text:
        return default
    try:
        return parse(text)
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} is invalid: {error}") from None


def parse_boolean(text: str) -> bool:
    if text not in ("0", "1"):
        raise ValueError("it must be 0 or 1")
    return text == "1"


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ValueError("it must be an integer above 0")
    return int(text)


def parse_file_path(text: str) -> Path:
    path = Path(text).absolute()
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError("it must name a file in an existing directory")
    return path


def parse_networks(text: str) -> Networks:
    return [ip_network(network) for network in text.replace(",", " ").split()]


def parse_origin(text: str) -> SplitResult:
    url = urlsplit(text.rstrip("/"))
    if url.scheme not in ("http", "https") or not url.hostname or url.path or url.query:
        raise ValueError("it must look like https://drives.example.org, with no path")
    return url


def parse_secret(text: str) -> str:
    if len(text) < MIN_SECRET_LENGTH:
        raise ValueError(f"it needs {MIN_SECRET_LENGTH} characters; try `openssl rand -hex 32`")
    return text


def parse_database_url(text: str) -> dict[str, Any]:
    if urlsplit(text).scheme not in ("postgres", "postgresql"):
        raise ValueError("it must start with postgresql://; leave it unset for SQLite")
    config = dj_database_url.parse(text)
    # With prepared statements, PostgreSQL does not plan the same queries for each request.
    defaults = {"server_side_binding": True, "prepare_threshold": 2, "connect_timeout": 5}
    return {**config, "OPTIONS": defaults | config.get("OPTIONS", {})}


def load_secret_key(data_directory: Path) -> str:
    """Return the secret key stored in `data_directory`, generating it on first use."""
    path = data_directory / "secret-key"
    try:
        if not path.exists():
            # A hard link to a complete file is atomic, so concurrent processes get the same key.
            with (
                tempfile.NamedTemporaryFile("w", dir=data_directory) as temporary_file,
                suppress(FileExistsError),
            ):
                temporary_file.write(secrets.token_hex(32))
                temporary_file.flush()
                os.fsync(temporary_file.fileno())
                path.hardlink_to(temporary_file.name)
        return path.read_text()
    except OSError as error:
        raise ImproperlyConfigured(
            f"cannot store the secret key {path}: {error.strerror}"
        ) from None


def create_private_directory(path: Path) -> Path:
    """Create `path` with mode 0700 if it is missing, and return it as an absolute path."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"cannot use {path} as TRUESECTOR_DATA_DIR: {error.strerror}"
        raise ImproperlyConfigured(message) from None
    return path.resolve()
