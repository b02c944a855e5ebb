"""The measurements of one site: one database at one size."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Rate:
    per_second: float | None = None
    # As a percentage of the empty view, which was timed just before and just after.
    share: float | None = None
    # The path's first request to a newly started site.
    first_ms: float | None = None
    # Of the site's own processes, and so without PostgreSQL's.
    cpu_us: float | None = None
    p99_under_uploads_ms: float | None = None
    # The minimum share.
    goal: float | None = None
    # The minimum of `per_second`.
    min_per_second: int | None = None


@dataclass
class Results:
    # Each timing of the empty view, in requests a second.
    empty_view_rates: list[float] = field(default_factory=list)
    rates: dict[str, Rate] = field(default_factory=lambda: defaultdict(Rate))
    # By peer and by the name of the site's own path.
    peers: dict[tuple[str, str], Rate] = field(default_factory=dict)
    # Times that should not grow with the site. Each name ends in its unit.
    times: dict[str, float] = field(default_factory=dict)
    # Other values, each with its upper limit if it has one.
    quantities: dict[str, tuple[float, float | None]] = field(default_factory=dict)
    untimed: list[str] = field(default_factory=list)
