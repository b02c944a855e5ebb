"""The conditions under which a metric says more about the test than about the drive."""

from collections.abc import Iterable

_DESCRIPTION_BY_CAVEAT = {
    "unwritten_data": "the reads returned unwritten blocks",
    "other_io": "another program used the drive",
    "link_limited": "the link limited it",
    "cached_data": "a cache served the requests",
    "burst": "the drive's write cache filled during the test",
    "slow_host": "the host limited it",
    "ignored_flush": "cache flushes were ignored",
    "partial_surface": "it covered only part of the surface",
    "rate_limited": "the job limited its own request rate",
    "other_workload": "its request size or queue depth is not the standard one",
    "too_short": "the test was too short",
}


def describe_caveats(caveats: Iterable[str]) -> str:
    """Return `caveats` as a clause. An unknown code is uploaded text, and is not repeated."""
    unknown = "the client reported an unknown caveat"
    descriptions = (_DESCRIPTION_BY_CAVEAT.get(code, unknown) for code in caveats)
    return ", and ".join(dict.fromkeys(descriptions))
