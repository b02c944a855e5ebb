"""Bounded field types and base models for timings.

Every integer fits in a signed 64-bit column, and so does any `count * step`.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from app.strict_json import FrozenModel

SECTOR_BYTES = 512
GIB = 2**30
_MONTH_NS = 30 * 24 * 3600 * 10**9

Operation = Literal["write", "read"]
Outcome = Literal["penalty", "no_penalty", "inconclusive"]

Count = Annotated[int, Field(strict=True, ge=1, lt=2**31)]
UInt16 = Annotated[int, Field(strict=True, ge=0, lt=2**16)]
ElapsedNs = Annotated[int, Field(strict=True, ge=1, le=_MONTH_NS)]
LatencyNs = Annotated[int, Field(strict=True, ge=0, le=_MONTH_NS)]
RequestBytes = Annotated[int, Field(strict=True, ge=1, le=GIB, multiple_of=SECTOR_BYTES)]
OffsetBytes = Annotated[int, Field(strict=True, ge=0, le=GIB, multiple_of=SECTOR_BYTES)]
DriveBytes = Annotated[int, Field(strict=True, ge=0, le=2**60)]


def limit_length(max_length: int) -> Any:
    """Return the annotation that bounds an array. Validation stops at its first invalid item."""
    return Field(max_length=max_length, fail_fast=True)


# Unknown codes are kept, so that an older server never drops a newer client's caveat.
Caveats = Annotated[
    tuple[Annotated[str, Field(strict=True, max_length=128)], ...], limit_length(16)
]


class SparseModel(FrozenModel):
    """A model in which a null value means the same as a missing key."""

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, members: Any) -> Any:
        if isinstance(members, dict):
            return {name: value for name, value in members.items() if value is not None}
        return members


class Latency(FrozenModel):
    """Latency percentiles of single requests, in nanoseconds."""

    min: LatencyNs
    p50: LatencyNs
    p90: LatencyNs
    p99: LatencyNs
    max: LatencyNs

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not self.min <= self.p50 <= self.p90 <= self.p99 <= self.max:
            raise ValueError("min, p50, p90, p99 and max must ascend")
        return self


class Batch(FrozenModel):
    """`count` requests of `size` bytes, and their total elapsed time."""

    size: RequestBytes
    count: Count
    elapsed_ns: ElapsedNs

    @property
    def tps(self) -> float:
        """Requests per second."""
        return self.count * 1e9 / self.elapsed_ns

    @property
    def bytes_per_second(self) -> float:
        return self.tps * self.size
