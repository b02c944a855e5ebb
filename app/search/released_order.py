"""The orders in which the API released its facets, parameters and comparison rows.

These tuples never change: a field that is added to the registry comes after the listed ones.
"""

from collections.abc import Mapping

FACET_ORDER = (
    "misreports", "measured", "sector_format", "kind", "interface", "capacity", "advanced_format",
    "shingled", "offers_4k", "brand",
)  # fmt: skip
PARAMETER_ORDER = (
    "q", "brand", "kind", "interface", "capacity", "sector_format", "advanced_format", "misreports",
    "measured", "shingled", "offers_4k",
)  # fmt: skip
SORT_ORDER = (
    "model", "brand", "capacity", "format", "ashift", "units", "misreporting", "runs", "speed",
    "penalty", "finding",
)  # fmt: skip
COMPARISON_ORDER = (
    "brand", "kind", "interface", "capacity_bytes", "rotation_rpm", "shingled", "offers_4k",
    "advanced_format", "misreports", "sector_format", "logical_sector_bytes",
    "physical_sector_bytes", "write_unit_bytes", "recommended_ashift", "basis", "confidence",
)  # fmt: skip


def apply_order[T](order: tuple[str, ...], items: Mapping[str, T]) -> dict[str, T]:
    """Return `items` with the keys in `order` first, and then the others."""
    return {name: items[name] for name in (*order, *items)}
