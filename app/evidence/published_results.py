"""Benchmark results that third parties published, and the models that they apply to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from app.naming import parse_name
from app.released_names import document

# An advertised capacity is rounded, and a 500 GB model differs from a 512 GB one by 2.4%.
_CAPACITY_TOLERANCE = 0.012


@document
class PublishedResult:
    """One author's result for one workload. Results of different workloads are not comparable."""

    drive: Annotated[str, Field(description="The drive's name in the source.")]
    metric: Annotated[
        str | None, Field(description="The metric with exactly this workload, if there is one.")
    ]
    workload: str
    value: float
    unit: str
    run_count: Annotated[int, Field(description="`value` is the median of this many runs.")]
    conditions: Annotated[str, Field(description="The tool, and how it was run.")]
    author: str
    year: int | None
    url: str
    model: Annotated[str | None, Field(description="Null if it applies to a product line.")]
    brand: str | None
    product_line: str | None
    capacity_bytes: Annotated[
        int | None, Field(description="The capacity within the product line, if it was stated.")
    ]

    @property
    def is_for_whole_line(self) -> bool:
        return not (self.model or self.capacity_bytes)

    @property
    def source(self) -> str:
        """The author, year and conditions, as one line."""
        credit = f"{self.author}, {self.year}" if self.year else self.author
        scope = ", capacity not stated" if self.is_for_whole_line else ""
        return f"{credit}: {self.conditions}{scope}"


def is_same_capacity(first_bytes: int, second_bytes: int) -> bool:
    return abs(first_bytes - second_bytes) <= _CAPACITY_TOLERANCE * second_bytes


class PublishedResults:
    """An index by model and by product line."""

    def __init__(self, results: Iterable[PublishedResult]) -> None:
        self._results_by_target: defaultdict[object, list[PublishedResult]] = defaultdict(list)
        for result in results:
            line = result.brand, result.product_line
            target = parse_name(result.model).key if result.model else line
            self._results_by_target[target].append(result)

    def find_results(
        self,
        drive_key: str,
        brand: str | None,
        product_line: str | None,
        capacity_bytes: int | None,
    ) -> tuple[PublishedResult, ...]:
        """Return the results for a model, and for its capacity in its product line."""
        line_results = (
            result
            for result in self._results_by_target.get((brand, product_line), ())
            if result.capacity_bytes is None
            or is_same_capacity(capacity_bytes or 0, result.capacity_bytes)
        )
        results = (*self._results_by_target.get(drive_key, ()), *line_results)
        return tuple(sorted(results, key=lambda result: result.metric is None))
