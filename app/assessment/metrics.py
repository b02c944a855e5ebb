"""A model's standard metrics: one value for each physical drive, or else published results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from statistics import median
from typing import Annotated, Literal

from app.assessment.answers import describe
from app.evidence.published_results import PublishedResult
from app.measurements.base import round_metric
from app.measurements.registry import STANDARD_METRICS
from app.measurements.series import evict_excess_item
from app.released_names import document

# Bounds the stored aggregate, which every upload rewrites.
MAX_SAMPLES = 64
_MEASURED_SOURCE = "Uploaded runs"


@document
class Metric:
    """One standard metric of a model. Only results of the same workload share a name."""

    name: str
    value: Annotated[float, describe("A median. It weights independent submitters equally.")]
    basis: Annotated[
        Literal["measured", "published"], describe("`published` only if no upload measured it.")
    ]
    run_count: Annotated[int, describe("Runs in the median: the latest one of each drive.")]
    source: str
    whole_line: Annotated[
        bool, describe("It was published for the product line, with no capacity stated.")
    ] = False

    def __str__(self) -> str:
        """The form in a CSV cell. The value has its own column."""
        return f"{self.name}={self.basis}"


@dataclass(slots=True)
class DriveSample:
    """The standard metrics of one physical drive, from one run or merged from several."""

    physical_drive_id: str
    network: int
    latest_run_id: str
    values: dict[str, float]


def add_sample(samples: list[DriveSample], new_sample: DriveSample) -> None:
    """Append one run's sample. Beyond MAX_SAMPLES, the network with the most loses its oldest."""
    samples.append(new_sample)
    evict_excess_item(samples, MAX_SAMPLES, attrgetter("network"))


def merge_samples(run_samples: Iterable[DriveSample]) -> list[DriveSample]:
    """Return a sample for each physical drive, with its latest value of each metric."""
    sample_by_drive: dict[tuple[int, str], DriveSample] = {}
    for sample in run_samples:
        # The id is a public 32-bit hash, so an uploader can match that of another network's drive.
        key = sample.network, sample.physical_drive_id
        earlier = sample_by_drive.pop(key, None)
        merged = replace(sample, values=earlier.values | sample.values) if earlier else sample
        sample_by_drive[key] = merged
    return list(sample_by_drive.values())


def compute_median(samples: Iterable[DriveSample], name: str) -> float:
    """Return the median of the networks' medians. Every sample must have the metric `name`."""
    values_by_network = defaultdict(list)
    for sample in samples:
        values_by_network[sample.network].append(sample.values[name])
    return round_metric(median(map(median, values_by_network.values())))


def summarize_published(results: Iterable[PublishedResult], name: str) -> Metric | None:
    """Return the median of the `results` for the metric `name`, or None if there are none."""
    if not (matches := [result for result in results if result.metric == name]):
        return None
    matches = [result for result in matches if not result.is_for_whole_line] or matches
    return Metric(
        name,
        round_metric(median(result.value for result in matches)),
        "published",
        sum(result.run_count for result in matches),
        "; ".join(dict.fromkeys(result.source for result in matches)),
        matches[0].is_for_whole_line,
    )


def summarize_metrics(
    samples: Sequence[DriveSample], published_results: Sequence[PublishedResult]
) -> tuple[Metric, ...]:
    """Return each standard metric that has a measured or a published value."""
    metrics = []
    for name in STANDARD_METRICS:
        if measured := [sample for sample in samples if name in sample.values]:
            value = compute_median(measured, name)
            metrics.append(Metric(name, value, "measured", len(measured), _MEASURED_SOURCE))
        elif published := summarize_published(published_results, name):
            metrics.append(published)
    return tuple(metrics)
