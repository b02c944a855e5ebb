"""A bigram index of drive names, for substring search and spelling correction."""

import re
from collections import Counter, defaultdict
from itertools import accumulate
from operator import and_

from pyroaring import BitMap
from rapidfuzz import process
from rapidfuzz.distance import OSA

# Surrounds each indexed name, so that a substring search can match a prefix or a whole name.
BOUNDARY_MARKER = "\n"
_MIN_TYPO_LENGTH = 5
_PUNCTUATION = re.compile(r"[^\w\n]+|_")
_VOCABULARY_WORD = re.compile(r"\b[A-Z]{5,20}\b")
_EMPTY_BITMAP = BitMap()


def strip_punctuation(text: str) -> str:
    """Return `text` in upper case, with only its letters, digits and newlines."""
    return _PUNCTUATION.sub("", text.upper())


def _list_bigrams(text: str) -> list[str]:
    return [text[start : start + 2] for start in range(len(text) - 1)]


class NameIndex:
    """Maps each bigram to the ids of the drives whose names contain it."""

    def __init__(self) -> None:
        self._text_by_id: dict[int, str] = {}
        self._postings: defaultdict[str, BitMap] = defaultdict(BitMap)

    def set_names(self, drive_id: int, names: str) -> None:
        """Replace the names of `drive_id` with `names`, which has one on each line."""
        text = BOUNDARY_MARKER.join(["", *dict.fromkeys(strip_punctuation(names).split()), ""])
        if text != self._text_by_id.get(drive_id):
            self.remove_names(drive_id)
            self._text_by_id[drive_id] = text
            for bigram in _list_bigrams(text):
                self._postings[bigram].add(drive_id)

    def remove_names(self, drive_id: int) -> None:
        for bigram in _list_bigrams(self._text_by_id.pop(drive_id, "")):
            self._postings[bigram].discard(drive_id)

    def find_substring(self, substring: str, candidate_ids: BitMap) -> BitMap:
        """Return those of `candidate_ids` that have a name containing `substring`."""
        if not candidate_ids:
            return BitMap()
        ids = BitMap.intersection(*sorted([candidate_ids, *self._get_postings(substring)], key=len))
        if len(substring) == 2:
            return ids
        text_by_id = self._text_by_id
        return BitMap([drive_id for drive_id in ids if substring in text_by_id[drive_id]])

    def find_within_one_edit(self, text: str, candidate_ids: BitMap) -> list[BitMap]:
        """Return the ids with a whole name, then with a prefix, at most one edit from `text`."""
        if len(text) < _MIN_TYPO_LENGTH:
            return []
        # One edit changes at most three consecutive bigrams, so all the others must be present.
        postings = self._get_postings(BOUNDARY_MARKER + text)
        prefix_ids = list(accumulate(postings, and_, initial=candidate_ids))
        suffix_ids = list(accumulate(reversed(postings), and_, initial=candidate_ids))[::-1]
        names = [
            (drive_id, name)
            for drive_id in BitMap.union(*map(and_, prefix_ids, suffix_ids[3:], strict=False))
            for name in self._text_by_id[drive_id].split(BOUNDARY_MARKER)
            if len(name) >= len(text) - 1
        ]

        def match_prefixes(length: int | None) -> BitMap:
            prefixes = [name[:length] for _, name in names]
            hits = process.extract(text, prefixes, scorer=OSA.distance, score_cutoff=1, limit=None)
            return BitMap(names[position][0] for _, _, position in hits)

        return [match_prefixes(None), match_prefixes(len(text)) | match_prefixes(len(text) + 1)]

    def _get_postings(self, text: str) -> list[BitMap]:
        return [self._postings.get(bigram, _EMPTY_BITMAP) for bigram in _list_bigrams(text)]


class Vocabulary:
    """Counts the alphabetic words of indexed drives, such as brands and product lines."""

    def __init__(self) -> None:
        self._word_counts: Counter[str] = Counter()

    def update_counts(self, text: str, increment: int) -> None:
        """Add `increment` to the count of each word in `text`, and drop words that reach 0."""
        for word in _VOCABULARY_WORD.findall(text.upper()):
            self._word_counts[word] += increment
            if not self._word_counts[word]:
                del self._word_counts[word]

    def correct_spelling(self, word: str) -> str:
        """Return `word` if it is known, or else the most common known word one edit from it."""
        counts = self._word_counts
        if len(word) < _MIN_TYPO_LENGTH or word in counts:
            return word
        hits = process.extract(word, counts.keys(), scorer=OSA.distance, score_cutoff=1, limit=None)
        return max(sorted(hit for hit, _, _ in hits), key=counts.__getitem__, default=word)
