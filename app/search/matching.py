"""Matches search text against the index, and ranks the matches."""

import fnmatch
import re
from typing import NamedTuple

from pyroaring import BitMap

from app.naming import DriveName, parse_name
from app.search.descriptions import Description, parse_description
from app.search.index import DriveIndex
from app.search.names import BOUNDARY_MARKER, strip_punctuation

_MAX_WORDS = 12
_MIN_MODEL_NUMBER_LENGTH = 4
# Words of a shop's product title that are not part of a product line's name.
_TITLE_WORD = re.compile(
    r"INTERNAL|HARD|DRIVE|DISK|SOLID|STATE|NAS|SERIES|DESKTOP|ENTERPRISE|SURVEILLANCE|GAMING|DC"
    r"|COMPUTE|INCH|[23]5(INCH)?|M2|2280|PCIE|GEN[345]|III|6GBS|\d+RPM|RPM|[57][24]00|\d+MB|CACHE"
)
_WILDCARDS = re.compile(r"[*?]+|\[[^]]*\]")


class Matches(NamedTuple):
    # Disjoint sets of drive ids, in descending order of relevance.
    tiers: list[BitMap]
    # Nothing matched the text exactly, so the tiers hold fuzzy matches.
    is_approximate: bool


def find_matches(index: DriveIndex, query: str, *, by_line: bool = True) -> Matches:
    """Return the drives that match `query`. An empty `query` matches all of them.

    If `by_line` is true, a `query` that names a product line matches no other line.
    """
    query = " ".join(query.split())
    text = query.upper().replace("_", " ")
    if not (substring := strip_punctuation(text)):
        return Matches([BitMap() if query else index.all_ids], is_approximate=False)
    if ("*" in text or "?" in text) and (ids := _match_glob(index, text)):
        return Matches([ids], is_approximate=False)
    name, description = parse_name(query), parse_description(index, text)
    exact_id = index.id_by_key.get(name.key)
    exact_ids = BitMap([] if exact_id is None else [exact_id]) & index.all_ids
    tiers = [exact_ids, index.retail.match_part_number(text)]
    line_tiers = _match_product_line(index, description) if by_line else [BitMap()]
    if any(line_tiers):
        tiers += (ids.intersection(*description.term_ids) for ids in line_tiers)
    if not description.has_capacity or not any(line_tiers):
        # A part of another product line's name is no match for a line.
        candidate_ids = index.retail.get_ids_without_line() if line_tiers[0] else index.all_ids
        tiers += _match_text(index, substring, description, candidate_ids)
    if is_approximate := not any(tiers):
        tiers = (
            line_tiers if any(line_tiers) else _match_approximately(index, text, name, description)
        )
    disjoint_tiers = [ids - BitMap.union(BitMap(), *tiers[:i]) for i, ids in enumerate(tiers)]
    return Matches(disjoint_tiers, is_approximate)


def _match_product_line(index: DriveIndex, description: Description) -> list[BitMap]:
    """Return the ids of the line that the words name, then those of its generations."""
    all_words = description.words[:_MAX_WORDS]
    for words in (all_words, [word for word in all_words if not _TITLE_WORD.fullmatch(word)]):
        if not words:
            break
        exact_ids, wider_ids = index.retail.match_line(words, description.seller_ids)
        if exact_ids:
            # An Exos X20 is an Exos, but the SSD WD Red SA500 is not the hard drive WD Red.
            type_ids = index.ids_by_facet_value["kind"].values()
            wider_ids &= BitMap().union(*(ids for ids in type_ids if ids.intersect(exact_ids)))
        if exact_ids or wider_ids:
            return [exact_ids, wider_ids]
    return [BitMap()]


def _match_text(
    index: DriveIndex, substring: str, description: Description, candidate_ids: BitMap
) -> list[BitMap]:
    """Match the whole text as a name, a prefix and a substring, and then its words in any order."""
    *tiers, substring_ids = _match_by_position(index, substring, candidate_ids)
    # Text that has only terms is not a substring: `8TB` must not match 18 TB.
    if description.words:
        tiers.append(substring_ids)
    # With a capacity, the words are a complete name: `P3 1TB` must not match a P310.
    is_retail_name = description.has_capacity and description.words
    has_several_parts = (
        description.brand_ids is not None or description.term_ids or len(description.words) > 1
    )
    if has_several_parts and not is_retail_name:
        tiers.append(_match_all_words(index, description) & candidate_ids)
    return tiers


def _match_glob(index: DriveIndex, pattern: str) -> BitMap:
    """Return the ids with a name that matches `pattern`, such as FreeBSD's `WDC WD????RS*`."""
    # Only the last word selects candidates, because some indexed names lack the brand.
    parts = map(strip_punctuation, _WILDCARDS.split(pattern.rpartition(" ")[2]))
    literals = [part for part in parts if len(part) > 1]
    ids = index.all_ids if literals else BitMap()
    for literal in literals:
        ids = index.names.find_substring(literal, ids)
    match_name = re.compile(fnmatch.translate(pattern), re.IGNORECASE).match
    return BitMap(drive_id for drive_id in ids if any(map(match_name, index.list_names(drive_id))))


def _match_by_position(index: DriveIndex, text: str, candidate_ids: BitMap) -> list[BitMap]:
    """Return the ids that have `text` as a whole name, as a prefix, and as a substring."""
    prefix_ids = index.names.find_substring(BOUNDARY_MARKER + text, candidate_ids)
    whole_ids = index.names.find_substring(BOUNDARY_MARKER + text + BOUNDARY_MARKER, prefix_ids)
    other_ids = _match_word(index, text, candidate_ids - prefix_ids)
    return [whole_ids, prefix_ids, prefix_ids | other_ids]


def _match_word(index: DriveIndex, word: str, candidate_ids: BitMap) -> BitMap:
    # A single character occurs in nearly every name, so it matches only as a prefix.
    substring = word if len(word) > 1 else BOUNDARY_MARKER + word
    return index.names.find_substring(substring, candidate_ids)


def _match_all_words(index: DriveIndex, description: Description) -> BitMap:
    brand_ids = index.all_ids if description.brand_ids is None else description.brand_ids
    ids = brand_ids.intersection(*description.term_ids)
    for word in sorted(description.words, key=len, reverse=True)[:_MAX_WORDS]:
        ids = _match_word(index, word, ids)
    return ids


def _match_approximately(
    index: DriveIndex, text: str, name: DriveName, description: Description
) -> list[BitMap]:
    """Try corrected spelling, then a model number with one typo, then a subset of the words."""
    corrected_text = " ".join(map(index.vocabulary.correct_spelling, text.split()[:_MAX_WORDS]))
    if corrected_text != text:
        description = parse_description(index, corrected_text)
    if ids := _match_all_words(index, description):
        return [ids]
    candidate_ids = description.brand_ids or index.all_ids
    # In a retailer's product title, the model number is usually the longest word with a digit.
    longest_word = sorted(description.words, key=lambda word: (word.isalpha(), -len(word)))[:1]
    model_numbers = [strip_punctuation(name.key), "".join(description.words), *longest_word]
    for number in dict.fromkeys(model_numbers):
        if len(number) < _MIN_MODEL_NUMBER_LENGTH or number.isalpha():
            continue
        if any(tiers := _match_by_position(index, number, candidate_ids)):
            return tiers
        if any(tiers := index.names.find_within_one_edit(number, candidate_ids)):
            return tiers
    return [_match_most_words(index, description, candidate_ids)]


def _match_most_words(index: DriveIndex, description: Description, candidate_ids: BitMap) -> BitMap:
    """Apply the terms and words in order of importance, skipping any that would match nothing."""
    words = [word for word in description.words[:_MAX_WORDS] if len(word) > 2 or not word.isalpha()]
    # One of the first two words must match: a brand alone, or a later word, identifies no model.
    leading_matches = (_match_word(index, word, candidate_ids) for word in words[:2])
    ids = next(filter(None, leading_matches), BitMap())
    for term_ids in description.term_ids:
        ids = (ids & term_ids) or ids
    for word in words:
        ids = _match_word(index, word, ids) or ids
    return ids
