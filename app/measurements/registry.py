"""The registry of measurements. To add one, write its module and add a field to `Tests`.

The report schema, plausibility checks, standard metrics, stored series and charts all
derive from that field.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import Field

from app.measurements.base import Measurement
from app.measurements.boundary import BoundaryEntries
from app.measurements.matrix import MATRIX, SLOWDOWN_KEY, SPEED_KEY
from app.measurements.schema import SparseModel
from app.measurements.seek import SeekEntries
from app.measurements.sequential import SequentialEntries
from app.measurements.sustained import SustainedEntries
from app.measurements.sync_write import SyncWriteEntries
from app.measurements.workloads import WorkloadEntries
from app.measurements.zones import ZoneEntries


class Tests(SparseModel):
    """The additional tests of a report."""

    sequential: SequentialEntries = ()
    seek: SeekEntries = ()
    sync_write: SyncWriteEntries = ()
    boundaries: BoundaryEntries = ()
    sustained: SustainedEntries = ()
    workloads: WorkloadEntries = ()
    zones: ZoneEntries = ()


# Each field's annotation ends with its Measurement.
_MEASUREMENT_BY_FIELD: dict[str, Measurement[Any]] = {
    name: field.metadata[-1] for name, field in Tests.model_fields.items()
}
# In display order.
MEASUREMENTS = (MATRIX, *_MEASUREMENT_BY_FIELD.values())
STANDARD_METRICS = {
    metric.name: metric for measurement in MEASUREMENTS for metric in measurement.standard_metrics
}
UNIT_BY_TEST = {measurement.name: measurement.unit for measurement in MEASUREMENTS} | {
    SPEED_KEY.test: "B/s",
    SLOWDOWN_KEY.test: "x",
}
TestName = Annotated[str, Field(json_schema_extra={"enum": [*UNIT_BY_TEST]})]


def iter_entries(tests: Tests) -> Iterator[tuple[Measurement[Any], Sequence[Any]]]:
    """Yield each measurement for which `tests` has entries, with those entries."""
    for name, measurement in _MEASUREMENT_BY_FIELD.items():
        if entries := getattr(tests, name):
            yield measurement, entries
