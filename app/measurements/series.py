"""Medians and ranges over comparable runs.

A series keeps at most MAX_POINTS runs, so adding a run takes constant time. When it is full, the
submitter with the most points loses its oldest one, so no submitter can evict all the others.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import median
from typing import NamedTuple, cast

from app.measurements.base import MetricKey, MetricValues, round_metric
from app.measurements.matrix import MATRIX, RANKED_SIZE_BYTES
from app.measurements.registry import UNIT_BY_TEST, TestName
from app.measurements.schema import Operation, Outcome
from app.released_names import with_released_names

MAX_POINTS = 32


@with_released_names
@dataclass(slots=True)
class MetricSummary:
    """One metric across the points of a series.

    `size` is the request size in bytes; for `boundary` it is the boundary, and for `sustained` the
    bytes written so far. `boundary` is how much longer a read across it took than adjacent reads.
    `median` weights submitters equally. It, `low` and `high` exclude points with external I/O,
    unless there are no others.
    """

    test: TestName
    operation: Operation
    size: int
    offset: int
    pattern: str
    unit: str
    median: float
    low: float
    high: float
    # The runs that `median`, `low` and `high` include.
    included_run_count: int
    # For the matrix: whether these requests cover whole write units.
    aligned: bool | None
    # Parallel to `Series.points`; None where that run did not measure this metric.
    values: list[float | None]

    @property
    def key(self) -> MetricKey:
        return MetricKey(self.test, self.operation, self.size, self.offset, self.pattern)


@with_released_names
@dataclass(slots=True)
class Point:
    """One run. `submitter` is equal for the runs of one independent submitter."""

    id: str
    # `signed`, `published`, or the program that printed an unsigned table.
    source: str
    submitter: int
    # Identifies the physical drive, within one submitter key.
    physical_drive_id: str
    # The claim that the run supports; empty if it was inconclusive.
    supported_claim_id: str
    had_external_io: bool
    outcome: Outcome | None
    unit_bytes: int | None
    aligned_offset_bytes: int | None
    # Always false: a disputed run is in no series.
    disputed: bool = False


class SeriesKey(NamedTuple):
    """Only runs with equal keys are aggregated. Series describes the fields."""

    variant: str | None
    firmware: str | None
    method: str
    operation: Operation
    synchronous: bool


@with_released_names
@dataclass(slots=True)
class Series:
    """Comparable runs. `method` is a report's, or `phybs` or `fio` for an imported table."""

    variant: str | None
    firmware: str | None
    method: str
    # `read` if its runs timed no write pass.
    operation: Operation
    synchronous: bool
    # All counted runs with this key, including those evicted from `points`.
    run_count: int
    # The independent submitters that the medians include.
    submitter_count: int
    # Always false: a disputed run is in no series.
    disputed: bool
    # The most common write unit among the points, if any shows a penalty.
    unit_bytes: int | None
    aligned_offset_bytes: int | None
    points: list[Point]
    metric_summaries: list[MetricSummary]

    @property
    def key(self) -> SeriesKey:
        return SeriesKey(self.variant, self.firmware, self.method, self.operation, self.synchronous)

    @property
    def has_matrix(self) -> bool:
        """False for a probe, which must not displace a series with a pass matrix."""
        return any(metric.test == MATRIX.name for metric in self.metric_summaries)

    def get_metric(self, key: MetricKey) -> MetricSummary | None:
        return next((metric for metric in self.metric_summaries if metric.key == key), None)


def evict_excess_item[Item](
    window: list[Item], capacity: int, get_network: Callable[[Item], Hashable]
) -> int | None:
    """Delete one item if `window` exceeds `capacity`, and return its index.

    It is the oldest item of the network that has the most. Of several such items, it is the oldest.
    """
    if len(window) <= capacity:
        return None
    networks = list(map(get_network, window))
    # most_common breaks ties by first occurrence.
    [(largest_network, _)] = Counter(networks).most_common(1)
    del window[index := networks.index(largest_network)]
    return index


class SeriesWindow:
    """The mutable form of a series: its points, oldest first, and their metric values."""

    def __init__(self, series: Series | None = None) -> None:
        self.run_count = series.run_count if series else 0
        self.points = list(series.points) if series else []
        # The caller fills this in for added points. A rebuild does so only for those not evicted.
        self.values_by_run_id: dict[str, MetricValues] = {}
        metrics = series.metric_summaries if series else []
        self._values_by_key = {metric.key: list(metric.values) for metric in metrics}

    def add_point(self, new_point: Point) -> None:
        """Append `new_point`, and evict another point if there are now more than MAX_POINTS."""
        self.run_count += 1
        self.insert_point(len(self.points), new_point)
        evicted_index = evict_excess_item(self.points, MAX_POINTS, attrgetter("submitter"))
        if evicted_index is not None:
            self._delete_values(evicted_index)

    def insert_point(self, index: int, point: Point) -> None:
        """Insert the point of a run that `run_count` includes."""
        self.points.insert(index, point)
        for values in self._values_by_key.values():
            values.insert(index, None)

    def remove_run(self, run_id: str) -> None:
        """Subtract a run that was added, whether or not its point was evicted."""
        self.run_count -= 1
        if run_id in (run_ids := [point.id for point in self.points]):
            del self.points[index := run_ids.index(run_id)]
            self._delete_values(index)

    @property
    def lacks_points(self) -> bool:
        """Whether evicted points must be inserted again, after a removal."""
        return len(self.points) < min(self.run_count, MAX_POINTS)

    def _delete_values(self, index: int) -> None:
        for values in self._values_by_key.values():
            del values[index]

    def build_series(self, key: SeriesKey) -> Series:
        """Summarise the points. Every added point must be in `values_by_run_id`."""
        points = self.points
        penalties = Counter(
            (point.unit_bytes, point.aligned_offset_bytes) for point in points if point.unit_bytes
        )
        unit_bytes, offset_bytes = max(penalties, key=penalties.__getitem__, default=(None, None))
        return Series(
            *key,
            run_count=self.run_count,
            submitter_count=len({point.submitter for point in points}),
            disputed=False,
            unit_bytes=unit_bytes,
            aligned_offset_bytes=offset_bytes,
            points=points,
            metric_summaries=self._summarize_metrics(
                unit_bytes or RANKED_SIZE_BYTES, offset_bytes or 0
            ),
        )

    def _summarize_metrics(self, unit_bytes: int, aligned_offset_bytes: int) -> list[MetricSummary]:
        points = self.points
        for index, point in enumerate(points):
            for key, value in self.values_by_run_id.get(point.id, {}).items():
                self._values_by_key.setdefault(key, [None] * len(points))[index] = value
        # Most metrics are missing from the same points, usually none, and so share a grouping.
        groups_by_missing: dict[tuple[int, ...], _SubmitterGroups] = {}
        metrics = []
        for key, values in sorted(self._values_by_key.items()):
            missing = tuple(i for i, v in enumerate(values) if v is None) if None in values else ()
            if len(missing) == len(points):
                continue
            if missing not in groups_by_missing:
                groups_by_missing[missing] = _SubmitterGroups(points, missing)
            statistics = groups_by_missing[missing].compute_statistics(cast("list[float]", values))
            aligned = None
            if key.test == MATRIX.name:
                start_bytes = key.offset - aligned_offset_bytes
                aligned = key.size % unit_bytes == start_bytes % unit_bytes == 0
            unit = UNIT_BY_TEST[key.test]
            metrics.append(MetricSummary(*key, unit, *statistics, aligned, values))
        return metrics


class _SubmitterGroups:
    """The index of each physical drive's latest point, grouped by submitter.

    Points that had external I/O are excluded, unless there are no others.
    """

    def __init__(self, points: Sequence[Point], missing_indexes: Collection[int]) -> None:
        measured = [i for i in range(len(points)) if i not in missing_indexes]
        reliable = [i for i in measured if not points[i].had_external_io]
        latest_index: defaultdict[int, dict[str, int]] = defaultdict(dict)
        for i in reliable or measured:
            latest_index[points[i].submitter][points[i].physical_drive_id] = i
        groups = [index_by_drive.values() for index_by_drive in latest_index.values()]
        self._single_drive_indexes = [i for group in groups if len(group) == 1 for i in group]
        self._multi_drive_groups = [group for group in groups if len(group) > 1]

    def compute_statistics(self, values: Sequence[float]) -> tuple[float, float, float, int]:
        """Return the median of the submitters' medians, and the minimum, maximum and run count."""
        included = [values[i] for i in self._single_drive_indexes]
        submitter_medians = included.copy()
        for group in self._multi_drive_groups:
            group_values = [values[i] for i in group]
            included += group_values
            submitter_medians.append(median(group_values))
        return round_metric(median(submitter_medians)), min(included), max(included), len(included)
