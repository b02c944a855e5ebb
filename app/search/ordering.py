"""Sort keys as byte strings. A cursor is the last key of a page, and any key is a position."""

import struct
from collections.abc import Callable
from datetime import datetime
from operator import attrgetter

from app.assessment.rows import COLUMNS, DriveRow
from app.search.released_order import SORT_ORDER, apply_order

DEFAULT_SORT = "-units"
# The DriveRow field for each value of the `sort` parameter.
SORT_FIELDS = apply_order(
    SORT_ORDER, {column.sort_name: column.name for column in COLUMNS if column.sort_name}
)
_INVERTED_BYTES = bytes(range(255, -1, -1))
# Non-negative big-endian doubles have the same order as their bytes.
_pack_number = struct.Struct(">d").pack


def build_sort_key(sort: str) -> Callable[[DriveRow], bytes]:
    """Return the key function for `sort`. Nulls come last, and the model name breaks ties."""
    get_value = attrgetter(SORT_FIELDS[sort.removeprefix("-")])
    translation = _INVERTED_BYTES if sort.startswith("-") else None

    def compute_key(row: DriveRow) -> bytes:
        value, tiebreaker = get_value(row), str.encode(row.model)
        if value is None:
            return b"\1" + tiebreaker
        if isinstance(value, str):
            encoded = value.upper().encode() + b"\0"
        else:
            encoded = _pack_number(value.timestamp() if isinstance(value, datetime) else value)
        return b"\0" + encoded.translate(translation) + tiebreaker

    return compute_key
