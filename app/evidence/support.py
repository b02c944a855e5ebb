"""Groups evidence counts, and measures how many drives and independent sources support them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from app.evidence.counts import TRUSTED_SOURCES, EvidenceCount, MeasuredCount

NETWORKS_TO_ESTABLISH = 3


def is_reviewed(count: EvidenceCount) -> bool:
    """Return whether `count` comes from seed data or a moderator, not from an untrusted key."""
    return count.source != "signed"


def get_network_mask(counts: Iterable[EvidenceCount]) -> int:
    """Return the union of the network masks of `counts`."""
    network_mask = 0
    for count in counts:
        network_mask |= count.network_mask
    return network_mask


def count_drives(counts: Iterable[EvidenceCount]) -> int:
    return sum(count.drive_count for count in counts)


def count_independent_sources(counts: Iterable[EvidenceCount]) -> int:
    """Return the weight of `counts` in a majority: their networks, and drives that have none.

    Keys and networks are free, so all anonymous counts together are one source.
    """
    network_mask = drive_count = anonymous_count = 0
    for count in counts:
        if not is_reviewed(count):
            anonymous_count = 1
        elif count.network_mask:
            network_mask |= count.network_mask
        else:
            drive_count += count.drive_count
    return drive_count + network_mask.bit_count() + anonymous_count


def is_established(measured: Sequence[MeasuredCount]) -> bool:
    """Return whether `measured`, which must agree, has a trusted source or enough networks."""
    return (
        any(count.source in TRUSTED_SOURCES for count in measured)
        or get_network_mask(measured).bit_count() >= NETWORKS_TO_ESTABLISH
    )


def is_established_by_review(measured: Iterable[MeasuredCount]) -> bool:
    """Return whether `measured` is established without its anonymous counts."""
    return is_established(list(filter(is_reviewed, measured)))


def group_by[Count: EvidenceCount, Key: Hashable](
    counts: Iterable[Count], get_key: Callable[[Count], Key | None]
) -> defaultdict[Key, list[Count]]:
    """Group `counts` by `get_key`, omitting those whose key is None."""
    groups: defaultdict[Key, list[Count]] = defaultdict(list)
    for count in counts:
        if (key := get_key(count)) is not None:
            groups[key].append(count)
    return groups


def get_most_common[Count: EvidenceCount, Value: Hashable](
    counts: Sequence[Count], get_value: Callable[[Count], Value | None]
) -> Value | None:
    """Return the non-None value with the most reviewed sources, or else the first one.

    A tie goes to the value whose networks have the lowest bits: that of the earliest count.
    """
    if len(counts) == 1:
        return get_value(counts[0])
    if len(values := set(map(get_value, counts)) - {None}) < 2:
        return next(iter(values), None)
    groups = group_by(counts, get_value)

    def get_rank(value: Value) -> tuple[int, int, str]:
        reviewed = list(filter(is_reviewed, groups[value]))
        network_order = -get_network_mask(reviewed).bit_length()
        return count_independent_sources(reviewed), network_order, str(value) if reviewed else ""

    return max(groups, key=get_rank)


def prefer_reviewed(counts: Sequence[EvidenceCount]) -> Sequence[EvidenceCount]:
    """Return the reviewed members of `counts`, or all of `counts` if none is reviewed."""
    return list(filter(is_reviewed, counts)) or counts
