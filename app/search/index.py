"""An in-memory index of every drive's row, for queries that would be table scans in SQL.

Facet counts and typo-tolerant search take a few bitmap operations, and give the same results on
SQLite and PostgreSQL. This module does not access the database.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from pyroaring import BitMap

from app.assessment.rankings import RANKINGS
from app.assessment.rows import DriveRow
from app.search.facets import FACETS, FacetValue
from app.search.names import NameIndex, Vocabulary
from app.search.ordering import DEFAULT_SORT, SORT_FIELDS, build_sort_key
from app.search.retail import RetailIndex

# Sort names for which the index tracks the drives that have a value.
_RANKINGS = (*RANKINGS, "finding")
# Up to this cost, in scanned ids, sorting the matches is too quick for a scan to be worth trying.
_MIN_SCAN_LENGTH = 1600
_compute_default_sort_key = build_sort_key(DEFAULT_SORT)


class DriveIndex:
    """Identifies each drive by a small integer, its drive id, which bitmaps can hold."""

    def __init__(self) -> None:
        self.id_by_key: dict[str, int] = {}
        self.rows: dict[int, DriveRow] = {}
        self.all_ids = BitMap()
        # The drives for which `Drive.is_reviewed` and `Drive.is_listed` are false.
        self.unreviewed_ids, self.unlisted_ids = BitMap(), BitMap()
        self.names = NameIndex()
        self.vocabulary = Vocabulary()
        self.ids_by_facet_value: dict[str, defaultdict[FacetValue, BitMap]] = {
            facet.name: defaultdict(BitMap) for facet in FACETS
        }
        self.ids_by_ranking = {ranking: BitMap() for ranking in _RANKINGS}
        self.retail = RetailIndex()
        self.drive_count = self.run_count = 0
        # The ascending values of a ranking within a class of drives. Any change clears it.
        self.class_values_cache: dict[object, list[float]] = {}
        self._name_variants: dict[int, str] = {}
        self._sorted_ids: dict[str, list[int]] = {}
        # Precomputed because every search uses them. Other sort keys are computed on demand.
        self._default_sort_keys: dict[int, bytes] = {}

    def put_drive(self, key: str, row: DriveRow, name_variants: str) -> None:
        """Add or replace a drive. `name_variants` has one variant or alias on each line."""
        drive_id = self.id_by_key.setdefault(key, len(self.id_by_key))
        self._remove_row(drive_id)
        self.rows[drive_id] = row
        self._name_variants[drive_id] = name_variants
        self._default_sort_keys[drive_id] = _compute_default_sort_key(row)
        names = row.model, name_variants, row.family, row.product_line, *row.part_numbers
        self.names.set_names(drive_id, "\n".join(filter(None, names)))
        self._update_counts(row, 1)
        for bitmap in self._iter_bitmaps(drive_id):
            bitmap.add(drive_id)
        for sort, sorted_ids in self._sorted_ids.items():
            insort(sorted_ids, drive_id, key=self.get_sort_key(sort))

    def set_visibility(self, key: str, *, is_reviewed: bool, is_listed: bool) -> None:
        for ids, is_visible in ((self.unreviewed_ids, is_reviewed), (self.unlisted_ids, is_listed)):
            (ids.discard if is_visible else ids.add)(self.id_by_key[key])

    def remove_drive(self, key: str) -> None:
        if (drive_id := self.id_by_key.get(key)) is not None:
            self._remove_row(drive_id)
            self.names.remove_names(drive_id)

    def list_names(self, drive_id: int) -> list[str]:
        """Return the model name, variants and aliases of `drive_id`."""
        return [self.rows[drive_id].model, *self._name_variants[drive_id].splitlines()]

    def get_facet_ids(self, facet_name: str, value: FacetValue) -> BitMap:
        """Return the ids that have `value` for a facet. The caller must not modify them."""
        return self.ids_by_facet_value[facet_name].get(value) or BitMap()

    def get_sort_key(self, sort: str) -> Callable[[int], bytes]:
        """Return the function from a drive id to its key in the order `sort`."""
        if sort == DEFAULT_SORT:
            return self._default_sort_keys.__getitem__
        rows, compute_key = self.rows, build_sort_key(sort)
        return lambda drive_id: compute_key(rows[drive_id])

    def sort_ids(self, ids: BitMap, sort: str, after_key: bytes, limit: int) -> list[int]:
        """Return the first `limit` of `ids`, in the order `sort`, with keys above `after_key`."""
        key = self.get_sort_key(sort)
        # Sorting one id costs about as much as scanning 2 ids of the presorted list, or 10 if its
        # key must be computed. Scan first, for at most as long as the sort would take.
        scan_length = len(ids) * (2 if sort == DEFAULT_SORT else 10)
        if scan_length > _MIN_SCAN_LENGTH:
            if sort not in self._sorted_ids:
                self._sorted_ids[sort] = sorted(self.rows, key=key)
            sorted_ids = self._sorted_ids[sort]
            start = bisect_right(sorted_ids, after_key, key=key)
            scanned_ids = islice(sorted_ids, start, start + scan_length)
            page_ids = list(islice(filter(ids.__contains__, scanned_ids), limit))
            if len(page_ids) == limit or start + scan_length >= len(sorted_ids):
                return page_ids
        sorted_ids = sorted(ids, key=key)
        start = bisect_right(sorted_ids, after_key, key=key)
        return sorted_ids[start : start + limit]

    def _iter_bitmaps(self, drive_id: int) -> Iterator[BitMap]:
        """Yield each bitmap that `drive_id` belongs in."""
        row = self.rows[drive_id]
        yield self.all_ids
        yield from self.retail.iter_bitmaps(row, self._name_variants[drive_id])
        for facet in FACETS:
            yield self.ids_by_facet_value[facet.name][facet.get_value(row)]
        for ranking, ids in self.ids_by_ranking.items():
            if getattr(row, SORT_FIELDS[ranking]) is not None:
                yield ids

    def _update_counts(self, row: DriveRow, sign: int) -> None:
        """Add `row` to the totals and the vocabulary if `sign` is 1, or subtract it if -1."""
        self.drive_count += sign * row.drive_count
        self.run_count += sign * row.run_count
        names = row.model, row.family, row.product_line, row.brand
        self.vocabulary.update_counts(" ".join(filter(None, names)), sign)

    def _remove_row(self, drive_id: int) -> None:
        self.class_values_cache.clear()
        if (row := self.rows.get(drive_id)) is None:
            return
        for sort, sorted_ids in self._sorted_ids.items():
            key = self.get_sort_key(sort)
            del sorted_ids[bisect_left(sorted_ids, key(drive_id), key=key)]
        for bitmap in self._iter_bitmaps(drive_id):
            bitmap.discard(drive_id)
        self._update_counts(row, -1)
        del self.rows[drive_id]
