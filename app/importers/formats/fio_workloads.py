"""Convert the jobs in fio's text or JSON output to workloads."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from app.importers.parsers.workloads import build_workload
from app.measurements.workloads import Workload, WorkloadOperation

SYNCHRONOUS_ENGINES = ("sync", "psync", "vsync", "pvsync", "pvsync2", "mmap")
RATE_OPTIONS = ("rate", "rate_iops", "thinktime")
FLUSH_OPTIONS = ("sync", "fsync", "fdatasync")
FLUSH_EACH_WRITE_VALUES = ("1", "sync", "dsync")


class JobSettings(NamedTuple):
    """The settings of one direction of a job. Concurrent jobs with equal settings add up."""

    group: tuple[int, int]  # The index of the output, and fio's group id within it.
    operation: WorkloadOperation
    is_random: bool
    size: int
    is_direct: bool
    is_rate_limited: bool = False


class JobResult(NamedTuple):
    settings: JobSettings
    queue_depth: int
    iops: float
    runtime_ms: int


def build_workloads(results: Sequence[JobResult]) -> tuple[Workload, ...]:
    results_by_settings = defaultdict(list)
    for result in results:
        results_by_settings[result.settings].append(result)
    workload_counts = Counter(settings.group for settings in results_by_settings)
    return tuple(
        build_workload(
            settings.operation,
            "random" if settings.is_random else "sequential",
            size=settings.size,
            queue_depth=sum(result.queue_depth for result in equal_results),
            iops=sum(result.iops for result in equal_results),
            seconds=max(result.runtime_ms for result in equal_results) / 1000,
            caveats=_list_caveats(settings, workload_counts[settings.group]),
        )
        for settings, equal_results in results_by_settings.items()
    )


def _list_caveats(settings: JobSettings, concurrent_workload_count: int) -> tuple[str, ...]:
    conditions = {
        "cached_data": not (settings.is_direct or settings.operation == "sync_write"),
        "rate_limited": settings.is_rate_limited,
        # Mixed reads and writes, or different jobs at once, slow one another.
        "other_io": concurrent_workload_count > 1,
    }
    return tuple(caveat for caveat, applies in conditions.items() if applies)
