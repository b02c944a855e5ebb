"""Parses the search terms that describe a drive without naming it: brand, capacity and type."""

from typing import NamedTuple

from pyroaring import BitMap

from app.naming.brands import find_brand
from app.search.facets import FacetValue
from app.search.index import DriveIndex
from app.search.names import BOUNDARY_MARKER, strip_punctuation
from app.search.retail import CAPACITY, expand_plus_sign

_FACET_VALUE_BY_KEYWORD: dict[str, tuple[str, FacetValue]] = {
    "HDD": ("kind", "hdd"),
    "SSD": ("kind", "ssd"),
    "NVME": ("interface", "nvme"),
    "SATA": ("interface", "sata"),
    "SAS": ("interface", "sas"),
    "SMR": ("shingled", True),
    "CMR": ("shingled", False),
    "SHINGLED": ("shingled", True),
    "512N": ("sector_format", "512n"),
    "512E": ("sector_format", "512e"),
    "4KN": ("sector_format", "4Kn"),
}
# The brands that a brand's product lines were also sold under.
_RELATED_BRANDS = {
    "Western Digital": ("HGST", "SanDisk"),
    "HGST": ("Hitachi", "Western Digital"),
    "Hitachi": ("HGST",),
    "Kioxia": ("Toshiba",),
    "Toshiba": ("Kioxia",),
    "Solidigm": ("Intel",),
}


class Description(NamedTuple):
    # The ids of the first brand in the text, or None if it has no brand.
    brand_ids: BitMap | None
    # The same, with the ids of its related brands. All ids if the text has no brand.
    seller_ids: BitMap
    # The ids that match each capacity and type term.
    term_ids: list[BitMap]
    # The remaining words, without punctuation.
    words: list[str]
    has_capacity: bool


def parse_description(index: DriveIndex, text: str) -> Description:
    """Split the upper-case `text` into terms and words. Any alias of a brand matches it."""
    brand_ids, seller_ids = None, index.all_ids
    while match := find_brand(text):
        brand, start, end = match
        if brand_ids is None:
            # A resold drive has its manufacturer as brand, but the reseller in its name.
            brand_ids = _add_prefix_matches(
                index, index.get_facet_ids("brand", brand), strip_punctuation(brand)
            )
            related = _RELATED_BRANDS.get(brand, ())
            seller_ids = brand_ids.union(*(index.get_facet_ids("brand", name) for name in related))
        text = f"{text[:start]} {text[end:]}"
    capacities = set(CAPACITY.findall(text))
    term_ids = [index.retail.match_capacity(*capacity) for capacity in capacities]
    words = []
    for word in filter(
        None, map(strip_punctuation, expand_plus_sign(CAPACITY.sub(" ", text)).split())
    ):
        if facet_value := _FACET_VALUE_BY_KEYWORD.get(word):
            term_ids.append(_add_prefix_matches(index, index.get_facet_ids(*facet_value), word))
        else:
            words.append(word)
    return Description(brand_ids, seller_ids, term_ids, words, bool(capacities))


def _add_prefix_matches(index: DriveIndex, ids: BitMap, prefix: str) -> BitMap:
    """Return `ids`, plus the ids that have a name starting with `prefix`."""
    return ids | index.names.find_substring(BOUNDARY_MARKER + prefix, index.all_ids - ids)
