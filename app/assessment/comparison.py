"""Compares one drive's standard metrics with the best available reference for its model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import ConfigDict, with_config

from app.assessment.answers import describe
from app.assessment.documents import DriveDocument
from app.assessment.metrics import DriveSample, compute_median, summarize_published
from app.measurements.base import MetricValue, format_rate
from app.measurements.caveats import describe_caveats
from app.measurements.registry import STANDARD_METRICS

# Healthy drives of one model differ by about this fraction of their median.
_TYPICAL_DEVIATION = 0.1
_SURFACE_METRIC = "sequential_read_bytes_per_second"
_SURFACE_SOURCE = "The drives' own estimate for their extended self-test"


# Its own configuration keeps `drive_count` from being renamed like the released fields.
@with_config(ConfigDict(alias_generator=None))
@dataclass(frozen=True, slots=True)
class MetricComparison:
    """One metric of one drive, against the other drives of its model."""

    name: str
    value: float
    caveats: Annotated[
        tuple[str, ...], describe("Why `value` is left out of the model's median, if it is.")
    ]
    message: Annotated[str, describe("The comparison as a sentence.")]
    basis: Annotated[
        Literal["measured", "published", "surface"] | None,
        describe(
            "What `median` is: that of other drives, a published result, or the model's"
            " `surface_read_bytes_per_second`. Null if there is nothing to compare with."
        ),
    ] = None
    median: float | None = None
    source: Annotated[str | None, describe("Where a median that is not measured comes from.")] = (
        None
    )
    drive_count: Annotated[int, describe("The other measured drives of the model.")] = 0
    faster_count: Annotated[int, describe("Those of them with a higher value.")] = 0
    percentile: Annotated[
        float | None, describe("The percentage with a lower value. Ties count as half.")
    ] = None
    other_values: Annotated[tuple[float, ...], describe("Their values, ascending.")] = ()

    @property
    def is_slow(self) -> bool:
        """False against a published result, whose host and conditions may differ."""
        if self.median is None or self.basis == "published":
            return False
        return self.value < (1 - _TYPICAL_DEVIATION) * self.median


def compare_metrics(
    values: Mapping[str, MetricValue], drive: DriveDocument | None, others: Sequence[DriveSample]
) -> list[MetricComparison]:
    """Compare each of `values` with `others`, or else with what `drive` has on record."""
    comparisons = []
    for name, (value, caveats) in values.items():
        comparison = _compare_value(MetricComparison(name, value, caveats, ""), drive, others)
        comparisons.append(replace(comparison, message=_format_message(comparison)))
    return comparisons


def _compare_value(
    comparison: MetricComparison, drive: DriveDocument | None, others: Sequence[DriveSample]
) -> MetricComparison:
    name, value = comparison.name, comparison.value
    if measured := [sample for sample in others if name in sample.values]:
        other_values = sorted(sample.values[name] for sample in measured)
        lower_count = sum(other < value for other in other_values) + other_values.count(value) / 2
        return replace(
            comparison,
            basis="measured",
            median=compute_median(measured, name),
            drive_count=len(measured),
            faster_count=sum(other > value for other in other_values),
            percentile=round(100 * lower_count / len(measured), 1),
            other_values=tuple(other_values),
        )
    if drive is None:
        return comparison
    if metric := summarize_published(drive.published_results, name):
        return replace(comparison, basis="published", median=metric.value, source=metric.source)
    if name == _SURFACE_METRIC and (rate := drive.facts.surface_read_bytes_per_second):
        return replace(comparison, basis="surface", median=rate, source=_SURFACE_SOURCE)
    return comparison


def _format_message(comparison: MetricComparison) -> str:
    metric = STANDARD_METRICS[comparison.name]
    value = format_rate(comparison.value, metric.unit)
    message = f"{metric.label} {value}: {describe_comparison(comparison)}."
    if comparison.caveats:
        message += f" Not counted for the model: {describe_caveats(comparison.caveats)}."
    return message


def describe_comparison(comparison: MetricComparison) -> str:
    """Return a clause such as `slower than 19 of 20 drives of this model (median 178 MB/s)`."""
    if comparison.median is None:
        return "no other drive of this model has been measured"
    reference = format_rate(comparison.median, STANDARD_METRICS[comparison.name].unit)
    ratio = comparison.value / comparison.median
    if comparison.basis == "published":
        return f"{ratio:.0%} of the published {reference} ({comparison.source})"
    if comparison.basis == "surface":
        return (
            f"{ratio:.0%} of this model's full-surface rate ({reference}, from its self-test"
            " time), which a healthy drive usually exceeds on its outer tracks"
        )
    drive_count = comparison.drive_count
    is_typical = abs(ratio - 1) <= _TYPICAL_DEVIATION
    relation = "close to" if is_typical else "slower than" if ratio < 1 else "faster than"
    if drive_count == 1:
        return f"{relation} the one other drive of this model ({reference})"
    if is_typical:
        return f"typical of {drive_count} other drives of this model (median {reference})"
    slower_count = sum(other < comparison.value for other in comparison.other_values)
    count = comparison.faster_count if ratio < 1 else slower_count
    return f"{relation} {count} of {drive_count} drives of this model (median {reference})"
