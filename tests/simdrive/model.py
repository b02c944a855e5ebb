"""The simulated drives' parameters, and the programs that serve them."""

import functools
import tomllib
from pathlib import Path

from tests.client.program import BUILD_DIRECTORY, run_make

MIB = 1 << 20
PROFILES = tomllib.loads(Path(__file__).with_name("profiles.toml").read_text())


def format_parameters(profile, overrides):
    """Return the parameters of `profile`, with `overrides`, as "name=value ..."."""
    return " ".join(f"{name}={value}" for name, value in (PROFILES[profile] | overrides).items())


def get_true_layout(profile):
    """Return (unit_bytes, aligned_offset_bytes), or None for a drive with no penalty."""
    unit, shift = PROFILES[profile]["physical"], PROFILES[profile].get("shift", 0)
    return (unit, -shift % unit) if unit > 512 else None


@functools.cache
def build_program(name):
    """Build tests/`name`.c with the client's Makefile, if it is stale, and return its path."""
    run_make(f"{BUILD_DIRECTORY.name}/tools/{name}")
    return BUILD_DIRECTORY / "tools" / name
