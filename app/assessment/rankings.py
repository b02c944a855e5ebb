"""The values of `/rankings?by=`: every standard metric, and three other fields of a row."""

from dataclasses import dataclass

from app.assessment.formatting import format_count
from app.assessment.metrics import Metric
from app.assessment.rows import DriveRow
from app.measurements.registry import STANDARD_METRICS

SURFACE_RATE = "surface_read_bytes_per_second"


@dataclass(frozen=True, slots=True)
class Ranking:
    # The value of `by` and of `sort`.
    name: str
    label: str
    unit: str
    description: str
    # The DriveRow field with the value, and any with the number of runs in it.
    field_name: str
    run_count_field_name: str | None = None
    is_burst_on_ssd: bool = False

    def get_value(self, row: DriveRow) -> float:
        value: float = getattr(row, self.field_name)
        return value

    def describe_basis(self, row: DriveRow) -> str:
        """Return what the value of `row` rests on, such as `3 drives` or `Published`."""
        if self.run_count_field_name:
            return f"{format_count(getattr(row, self.run_count_field_name), 'run')}, {row.method}"
        return describe_basis(next((m for m in row.metrics if m.name == self.name), None))


def describe_basis(metric: Metric | None) -> str:
    """Return a label for the basis of `metric`. None stands for a value that drives report."""
    if metric is None:
        return "Reported"
    if metric.basis == "measured":
        return format_count(metric.run_count, "drive")
    return "Published for line" if metric.whole_line else "Published"


_RANKINGS = (
    *(
        Ranking(
            name, metric.label, metric.unit, metric.description, name, None, metric.is_burst_on_ssd
        )
        for name, metric in STANDARD_METRICS.items()
    ),
    Ranking(
        SURFACE_RATE,
        "Full-surface read",
        "B/s",
        "Capacity divided by the drive’s own estimate for its extended self-test.",
        SURFACE_RATE,
    ),
    Ranking(
        "speed",
        "Aligned 4 KiB writes",
        "B/s",
        "Strided writes that cover whole sectors.",
        "aligned_bytes_per_second",
        "speed_run_count",
    ),
    Ranking(
        "penalty",
        "Misalignment penalty",
        "x",
        "How many times longer misaligned writes take. Lower is better.",
        "slowdown",
        "penalty_run_count",
    ),
)
RANKINGS = {ranking.name: ranking for ranking in _RANKINGS}
