"""Attributes from the capability sections of reports."""

from dataclasses import dataclass
from itertools import starmap

from app.attributes.definitions import YES_OR_NO, Attribute, ModelEvidence
from app.attributes.hardware import CAPACITY
from app.evidence.sourced_facts import SWITCHABLE_FORMAT
from app.evidence.support import count_drives
from app.reports.identity import FormFactor, decode_lba_formats

# Self-test estimates agree if two thirds of the drives are within this ratio of their median.
_SELF_TEST_TOLERANCE = 0.2
# No hard drive averages more over its surface, and a rate below the minimum is a placeholder.
_MAX_BYTES_PER_SECOND = 300e6
_MIN_BYTES_PER_SECOND = 10e6
# The fastest 10,000 rpm drives read 100 MB/s at 300 GB, and the rate grows with the linear density.
_MAX_RATE_PER_ROOT_OF_CAPACITY = 170e6 / 300e9**0.5


@dataclass(frozen=True, slots=True)
class OfferedLbaFormat:
    """One format of an NVMe drive. `relative_performance` is its own rating: 0 is the fastest."""

    data_bytes: int
    metadata_bytes: int
    relative_performance: int | None


def _resolve_offers_4k(evidence: ModelEvidence) -> bool | None:
    sector_formats = {fact.value for fact in evidence.get_facts("sector_format")}
    if SWITCHABLE_FORMAT in sector_formats:
        return True
    return evidence.get_most_common(lambda identity: identity.offers_4k)


def _resolve_lba_formats(evidence: ModelEvidence) -> tuple[OfferedLbaFormat, ...]:
    encoded = evidence.get_most_common(lambda identity: identity.encoded_lba_formats or None)
    return tuple(starmap(OfferedLbaFormat, decode_lba_formats(encoded or "")))


def _resolve_surface_read_seconds(evidence: ModelEvidence) -> int | None:
    """Return the median self-test estimate, unless drives disagree or its rate is implausible."""
    counts = [count for count in evidence.counts if count.identity.extended_self_test_minutes]
    if evidence.is_solid_state or not counts or not (capacity_bytes := CAPACITY.resolve(evidence)):
        return None
    estimates = sorted(
        (count.identity.extended_self_test_minutes or 0, count.drive_count) for count in counts
    )
    drive_count = remaining_count = count_drives(counts)
    for median_minutes, count in estimates:  # noqa: B007
        if 2 * (remaining_count := remaining_count - count) < drive_count:
            break
    agreeing_count = sum(
        count
        for minutes, count in estimates
        if abs(minutes - median_minutes) <= _SELF_TEST_TOLERANCE * median_minutes
    )
    # A drive that supports TRIM skips unwritten areas, so its estimate depends on how full it is.
    min_count = 2 if TRIM.resolve(evidence) else 1
    max_rate = min(_MAX_BYTES_PER_SECOND, _MAX_RATE_PER_ROOT_OF_CAPACITY * capacity_bytes**0.5)
    is_plausible = _MIN_BYTES_PER_SECOND <= capacity_bytes / (60 * median_minutes) <= max_rate
    is_agreed = 3 * agreeing_count >= 2 * drive_count and agreeing_count >= min_count
    return 60 * median_minutes if is_plausible and is_agreed else None


def _resolve_surface_read_rate(evidence: ModelEvidence) -> float | None:
    seconds = _resolve_surface_read_seconds(evidence)
    return float(round((CAPACITY.resolve(evidence) or 0) / seconds)) if seconds else None


OFFERS_4K = Attribute(
    name="offers_4k",
    type=bool | None,
    label="Offers a 4K format",
    description="It can be switched to 4096-byte logical sectors.",
    resolve=_resolve_offers_4k,
    choices=YES_OR_NO,
)
LBA_FORMATS = Attribute(
    name="lba_formats",
    type=tuple[OfferedLbaFormat, ...],
    label="LBA formats",
    description="The formats that most drives of an NVMe model offer.",
    resolve=_resolve_lba_formats,
    is_listed=False,
)
ERROR_RECOVERY_CONTROL = Attribute(
    name="error_recovery_control",
    type=bool | None,
    label="Error recovery control",
    description="Most drives report SCT ERC (TLER), which limits the time spent on a bad sector.",
    resolve=lambda evidence: evidence.get_most_common(
        lambda identity: identity.error_recovery_control
    ),
    choices=YES_OR_NO,
)
TRIM = Attribute(
    name="trim",
    type=bool | None,
    label="TRIM",
    description="Most drives report that they support TRIM.",
    resolve=lambda evidence: evidence.get_most_common(lambda identity: identity.trim),
    choices=YES_OR_NO,
)
FORM_FACTOR = Attribute(
    name="form_factor",
    type=FormFactor | None,
    label="Form factor",
    description="The physical size that most drives report.",
    resolve=lambda evidence: evidence.get_most_common(lambda identity: identity.form_factor),
)
SURFACE_READ_TIME = Attribute(
    name="surface_read_seconds",
    type=int | None,
    label="Full-surface read time",
    description=(
        "A hard drive's own estimate for its extended self-test, which approximates a full scrub. "
        "Reported, not measured. Null if drives disagree or the rate is implausible."
    ),
    resolve=_resolve_surface_read_seconds,
)
SURFACE_READ_RATE = Attribute(
    name="surface_read_bytes_per_second",
    type=float | None,
    label="Full-surface read rate",
    description="`capacity_bytes` divided by `surface_read_seconds`.",
    resolve=_resolve_surface_read_rate,
    sort_name="surface_read_bytes_per_second",
)
