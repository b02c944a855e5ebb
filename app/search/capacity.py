"""Selects the drives in a range of capacities."""

import math

from pyroaring import BitMap

from app.search.index import DriveIndex

# A drive that is sold as 16 TB holds 16,000,900,661,248 bytes.
_TOLERANCE = 0.02
# The index groups drives by their capacity to three significant digits.
_MAX_ROUNDING_ERROR = 0.006


def find_capacity_range(index: DriveIndex, min_bytes: int | None, max_bytes: int | None) -> BitMap:
    """Return the drives whose capacity is within the inclusive bounds, allowing 2% at each."""
    low = (min_bytes or 0) * (1 - _TOLERANCE)
    high = math.inf if max_bytes is None else max_bytes * (1 + _TOLERANCE)
    # A model with several capacities is in the group of each.
    unknown_ids = index.get_facet_ids("capacity", None)
    groups = [BitMap()]
    for rounded_bytes, ids in index.retail.ids_by_capacity_bytes.items():
        error = _MAX_ROUNDING_ERROR * rounded_bytes
        if low + error <= rounded_bytes <= high - error:
            groups.append(ids)
        elif low - error <= rounded_bytes <= high + error:
            rows = index.rows
            groups.append(
                BitMap(i for i in ids - unknown_ids if low <= rows[i].capacity_bytes <= high)
            )
    return BitMap.union(*groups) - unknown_ids
