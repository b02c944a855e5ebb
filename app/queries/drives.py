"""Drive lists: search, filters, facet counts, pagination and totals."""

from bisect import bisect_right
from dataclasses import dataclass

from pyroaring import BitMap

from app.assessment.rows import DriveRow, build_drive_row
from app.queries.lookup import find_typed_version
from app.queries.parameters import DriveFilter, DriveQuery, RankingFilter
from app.search.capacity import find_capacity_range
from app.search.facets import FACETS, Facet, FacetValue
from app.search.index import DriveIndex
from app.search.loading import lock_index
from app.search.matching import Matches, find_matches
from app.search.ordering import DEFAULT_SORT


@dataclass(slots=True)
class Choice:
    """One value of a facet. `count` drives have this value and match all the other filters."""

    value: str
    label: str
    count: int
    selected: bool


@dataclass(slots=True)
class FacetCounts:
    """`name` is the query parameter. Values that no matching drive has are omitted."""

    name: str
    label: str
    choices: list[Choice]


@dataclass(frozen=True, slots=True)
class DriveList:
    results: list[DriveRow]
    total: int
    # Nothing matched `q` exactly, so the results are fuzzy matches.
    approximate: bool
    facets: list[FacetCounts]
    next_cursor: str | None
    # The number of rows on earlier pages. `previous_cursor` is None if the first page is previous.
    offset: int = 0
    previous_cursor: str | None = None


@dataclass(frozen=True, slots=True)
class Totals:
    """Counts of models (all, misreporting and measured), of physical drives, and of runs."""

    models: int
    misreporting: int
    measured: int
    units: int
    runs: int


def list_drives(
    query: DriveQuery,
    *,
    with_facets: bool = True,
    with_position: bool = False,
    listed_only: bool = False,
) -> DriveList:
    """Return one page. A RankingQuery lists only drives that have its metric, highest first."""
    with lock_index() as index:
        results = _ResultSet(index, query, listed_only)
        cursor = bytes.fromhex(query.cursor or "")
        rows, next_cursor = results.get_page(cursor, query.limit)
        position = results.locate_page(cursor, query.limit) if with_position and cursor else ()
        facets = [results.count_facet(facet) for facet in FACETS] if with_facets else []
        return DriveList(
            rows, len(results.ids), results.is_approximate, facets, next_cursor, *position
        )


def list_all_drives(query: DriveFilter) -> list[DriveRow]:
    """Return every row that matches `query`, without pagination."""
    with lock_index() as index:
        rows, _ = _ResultSet(index, query).get_page(b"", len(index.rows))
    return rows


def search_drives(text: str, limit: int = 10) -> list[DriveRow]:
    """Return the listed models to suggest for `text`."""
    query = DriveQuery.model_construct(q=text, limit=limit)
    return list_drives(query, with_facets=False, listed_only=True).results


def filter_misreporting[Query: DriveFilter](query: Query) -> Query:
    """Restrict `query` to misreporting models, by default sorted by misreporting drive count."""
    return query.model_copy(update={"misreports": True, "sort": query.sort or "-misreporting"})


def filter_unmeasured[Query: DriveFilter](query: Query) -> Query:
    """Restrict `query` to models that have no measurement of any kind."""
    return query.model_copy(update={"measured": False})


def list_recent_findings(limit: int = 50) -> list[DriveRow]:
    """Return the models that most recently had a new measurement result, latest first."""
    with lock_index() as index:
        listed_ids = index.ids_by_ranking["finding"] - index.unlisted_ids
        ids = index.sort_ids(listed_ids, "-finding", b"", limit)
        return [index.rows[drive_id] for drive_id in ids]


def get_totals() -> Totals:
    with lock_index() as index:
        return Totals(
            len(index.rows),
            len(index.get_facet_ids("misreports", True)),
            len(index.get_facet_ids("measured", True)),
            index.drive_count,
            index.run_count,
        )


class _ResultSet:
    """The drives that match one query. It is valid only while the index is locked."""

    def __init__(self, index: DriveIndex, query: DriveFilter, listed_only: bool = False) -> None:
        self._index = index
        candidate_ids = index.all_ids
        sort: str = query.sort or ""
        if isinstance(query, RankingFilter):
            candidate_ids, sort = index.ids_by_ranking[query.by], sort or f"-{query.by}"
        if listed_only or isinstance(query, RankingFilter):
            candidate_ids = candidate_ids - index.unlisted_ids
        if query.min_capacity_bytes is not None or query.max_capacity_bytes is not None:
            candidate_ids = candidate_ids & find_capacity_range(
                index, query.min_capacity_bytes, query.max_capacity_bytes
            )
        # The row for the variant or firmware that the query names, by drive id.
        self._version_rows: dict[int, DriveRow] = {}
        tiers, self.is_approximate = self._find_matches(query.q)
        self._unfiltered_ids = BitMap.union(*tiers) & candidate_ids
        self._selected_values = {
            facet.name: value if isinstance(value, list) else [value]
            for facet in FACETS
            if (value := getattr(query, facet.name)) not in (None, [])
        }
        self._ids_by_filter = {
            name: BitMap.union(*(index.get_facet_ids(name, value) for value in values))
            for name, values in self._selected_values.items()
        }
        self.ids = BitMap.intersection(self._unfiltered_ids, *self._ids_by_filter.values())
        # An explicit sort order overrides relevance.
        self._tiers = [self.ids] if sort else [tier & self.ids for tier in tiers]
        self._sort = sort or DEFAULT_SORT

    def _find_matches(self, text: str) -> Matches:
        index = self._index
        version = find_typed_version(text, index.id_by_key)
        if not version or (drive_id := index.id_by_key.get(version.key, -1)) not in index.rows:
            return find_matches(index, text)
        changed_at = index.rows[drive_id].last_new_result_at
        self._version_rows[drive_id] = build_drive_row(version.document, changed_at)
        return Matches([BitMap([drive_id])], is_approximate=False)

    def get_page(self, cursor: bytes, limit: int) -> tuple[list[DriveRow], str | None]:
        """Return up to `limit` rows after `cursor`, and the next cursor in hexadecimal, if any.

        A cursor is the tier index of the last row returned, in one byte, then that row's sort key.
        """
        first_tier_index, after_key = (cursor[0], cursor[1:]) if cursor else (0, b"")
        positions: list[tuple[int, int]] = []
        for tier_index, tier in enumerate(self._tiers[first_tier_index:], first_tier_index):
            if remaining_count := limit + 1 - len(positions):
                ids = self._index.sort_ids(tier, self._sort, after_key, remaining_count)
                positions += [(tier_index, drive_id) for drive_id in ids]
            after_key = b""
        rows = [
            self._version_rows.get(drive_id) or self._index.rows[drive_id]
            for _, drive_id in positions[:limit]
        ]
        if len(positions) <= limit:
            return rows, None
        return rows, self._encode_cursor(*positions[limit - 1])

    def locate_page(self, cursor: bytes, limit: int) -> tuple[int, str | None]:
        """Return the number of rows up to `cursor`, and the cursor `limit` rows before it."""
        tiers = [
            self._index.sort_ids(tier, self._sort, b"", len(tier))
            for tier in self._tiers[: cursor[0] + 1]
        ]
        if cursor[0] < len(tiers):
            key = self._index.get_sort_key(self._sort)
            del tiers[-1][bisect_right(tiers[-1], cursor[1:], key=key) :]
        offset = sum(map(len, tiers))
        row_index = offset - limit - 1
        for tier_index, ids in enumerate(tiers):
            if 0 <= row_index < len(ids):
                return offset, self._encode_cursor(tier_index, ids[row_index])
            row_index -= len(ids)
        return offset, None

    def _encode_cursor(self, tier_index: int, drive_id: int) -> str:
        return (bytes([tier_index]) + self._index.get_sort_key(self._sort)(drive_id)).hex()

    def count_facet(self, facet: Facet) -> FacetCounts:
        """Count the drives with each value of `facet` that match all the other filters."""
        other_filters = (ids for name, ids in self._ids_by_filter.items() if name != facet.name)
        base_ids = BitMap.intersection(self._unfiltered_ids, *other_filters)
        selected_values = self._selected_values.get(facet.name, [])
        counts: dict[FacetValue, int] = dict.fromkeys(selected_values, 0)
        for value, ids in self._index.ids_by_facet_value[facet.name].items():
            if value is not None and (count := base_ids.intersection_cardinality(ids)):
                counts[value] = count
        labels = facet.labels or {
            value: str(value) for value in sorted(counts, key=lambda value: (-counts[value], value))
        }
        choices = [
            Choice(_format_parameter(value), label, counts[value], value in selected_values)
            for value, label in labels.items()
            if value in counts
        ]
        return FacetCounts(facet.name, facet.label, choices)


def _format_parameter(value: FacetValue) -> str:
    return value if isinstance(value, str) else str(value).lower()
