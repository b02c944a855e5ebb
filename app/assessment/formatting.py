"""Formats counts and lists for use in sentences."""

from collections.abc import Iterable

_MAX_LIST_LENGTH = 6


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun` in the singular or plural: `1 drive`, `1,200 drives`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_list(names: Iterable[str], max_length: int | None = _MAX_LIST_LENGTH) -> str:
    """Return the distinct `names` as `A, B and C`, sorted, and truncated to `max_length`."""
    items = sorted(set(names))
    if max_length and len(items) > max_length:
        items[max_length - 1 :] = [f"{len(items) - max_length + 1:,} others"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
