"""An index of the names under which drives are sold: product lines, capacities and part numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pyroaring import BitMap

from app.assessment.rows import DriveRow
from app.search.names import strip_punctuation

CAPACITY = re.compile(r"(?<![\w.-])(\d{1,5}(?:[.,]\d\d?)?) ?([GT])B(?![\w-])")
# Each of these makes another product line: a WD Red Plus is not a WD Red.
_QUALIFIERS = frozenset(
    {"PLUS", "PRO", "MAX", "AI", "SE", "EVO", "QVO", "DCT", "CORE", "ELITE", "GREEN", "XT", "LP"}
    | {"ES", "II", "3D", "G2", "G3", "RENEGADE"}
)
# 1 TB also matches 1,024 GB, but 500 GB does not match 512 GB.
_MAX_CAPACITY_RATIO_BY_PREFIX = {"G": 1.015, "T": 1.03}
_MIN_PART_NUMBER_LENGTH = 6
# What follows a part number to denote its packaging or region: `B/AM`, `BW` or `-00B3N0`.
_PART_NUMBER_SUFFIX = re.compile(r"[A-Z]{0,4}(?:[-/][A-Z0-9]{1,8})?")
_MAX_PART_NUMBER_LENGTH = 40


def _parse_capacity(number: str, si_prefix: str) -> float:
    return round(float(number.replace(",", ".")) * (1e9 if si_prefix == "G" else 1e12))


def expand_plus_sign(text: str) -> str:
    """Spell out a plus sign that ends a word, so that `EVO+` is not taken for `EVO`."""
    return re.sub(r"(?<=[A-Za-z\d])\+(?!\S)", " PLUS", text)


def _split_words(text: str) -> set[str]:
    """Return the words of `text` without punctuation. `D3-S4510` also gives `D3` and `S4510`."""
    return {*strip_punctuation(text.replace(" ", "\n")).split(), *re.findall(r"\w+", text.upper())}


class RetailIndex:
    def __init__(self) -> None:
        # The keys are whole words of the product line and model name.
        self._ids_by_word: defaultdict[str, BitMap] = defaultdict(BitMap)
        # The keys have no brand or punctuation. The empty key has the drives without a line.
        self._ids_by_line: defaultdict[str, BitMap] = defaultdict(BitMap)
        self._ids_by_part_number: defaultdict[str, BitMap] = defaultdict(BitMap)
        # The keys are rounded to three significant digits.
        self.ids_by_capacity_bytes: defaultdict[float, BitMap] = defaultdict(BitMap)

    def iter_bitmaps(self, row: DriveRow, name_variants: str) -> Iterator[BitMap]:
        """Yield each bitmap that the drive of `row` belongs in."""
        line = expand_plus_sign(row.product_line or "")
        yield self._ids_by_line[strip_punctuation(line.removeprefix("WD "))]
        # A family with a slash covers several lines.
        family = "" if line or "/" in (row.family or "") else row.family or ""
        model = row.model if " " in row.model else ""
        for word in _split_words(expand_plus_sign(f"{line} {family} {model}")):
            yield self._ids_by_word[word]
        for number in row.part_numbers:
            yield self._ids_by_part_number[strip_punctuation(number)]
        # A model with several capacities has a null capacity, and states them in its variant names.
        names = "" if row.capacity_bytes else f"{row.model}\n{name_variants}".upper()
        capacities = [row.capacity_bytes, *(_parse_capacity(*c) for c in CAPACITY.findall(names))]
        for capacity_bytes in filter(None, capacities):
            yield self.ids_by_capacity_bytes[float(f"{capacity_bytes:.3g}")]

    def match_capacity(self, number: str, si_prefix: str) -> BitMap:
        min_bytes = _parse_capacity(number, si_prefix)
        max_bytes = _MAX_CAPACITY_RATIO_BY_PREFIX[si_prefix] * min_bytes
        min_bytes = min(min_bytes, float(f"{min_bytes:.3g}"))
        capacities = self.ids_by_capacity_bytes.items()
        return BitMap().union(*(ids for size, ids in capacities if min_bytes <= size <= max_bytes))

    def match_line(self, words: Sequence[str], candidate_ids: BitMap) -> tuple[BitMap, BitMap]:
        """Return the ids of the line that `words` name, then those of names that contain `words`.

        The second omits the lines that add a qualifier, unless there are no others.
        """
        exact_ids = self._ids_by_line.get("".join(words), BitMap()) & candidate_ids
        ids = candidate_ids.intersection(*(self._ids_by_word.get(w, BitMap()) for w in words))
        if not ids:
            return exact_ids, ids
        qualified_ids = (self._ids_by_word.get(word, BitMap()) for word in _QUALIFIERS - {*words})
        unqualified_ids = ids.difference(*qualified_ids)
        return exact_ids, unqualified_ids if exact_ids or unqualified_ids else ids

    def get_ids_without_line(self) -> BitMap:
        """The caller must not modify the result."""
        return self._ids_by_line[""]

    def match_part_number(self, text: str) -> BitMap:
        """Return the ids with the longest part number that starts a word of upper-case `text`."""
        for word in (word for word in text.split() if len(word) <= _MAX_PART_NUMBER_LENGTH):
            for length in range(len(word), _MIN_PART_NUMBER_LENGTH - 1, -1):
                if _PART_NUMBER_SUFFIX.fullmatch(word, length) and (
                    ids := self._ids_by_part_number.get(strip_punctuation(word[:length]))
                ):
                    return ids.copy()
        return BitMap()
