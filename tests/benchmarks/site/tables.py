"""The results as Markdown: each goal against its measurement, and then everything."""

from statistics import quantiles

from tests.benchmarks.site.cases import BATCH_LOOKUP, LOOKUP
from tests.benchmarks.site.results import Rate, Results

MAX_GROWTH = 1.5
MAX_P99_MS = 100
MIN_SPEEDUP = 2
MAX_LOOKUPS_PER_BATCH = 30


def format_markdown(title, small, large):
    """`small` is None if only one size was measured."""
    small = small or Results()
    goals = [[*row, "yes" if met else "**no**"] for *row, met in _list_goals(small, large)]
    sections = [
        f"### {title}\n",
        _format_noise(large),
        _format_table(["What", "Goal", "Measured", "Met"], goals),
        _format_rates(small, large),
        _format_quantities(small, large),
        f"Not timed: {', '.join(large.untimed)}\n" if large.untimed else "",
    ]
    return "\n".join(filter(None, sections))


def _format_noise(results):
    if len(results.empty_view_rates) < 2:
        return ""
    low, middle, high = quantiles(results.empty_view_rates, n=10)[::4]
    return (
        f"The empty view gave {middle:,.0f} requests/s "
        f"({low:,.0f} to {high:,.0f} in four timings out of five).\n"
    )


def _list_goals(small, large):
    for name, rate in large.rates.items():
        if rate.goal:
            measured = _format_number(rate.share, "%")
            yield name, f"{rate.goal}% of the empty view", measured, rate.share >= rate.goal
        if rate.min_per_second:
            met = rate.per_second >= rate.min_per_second
            yield name, f"{rate.min_per_second} a second", _format_number(rate.per_second), met
    lookup, batch = (large.rates.get(name, Rate()) for name in (LOOKUP, BATCH_LOOKUP))
    if lookup_count := _divide(lookup.share, batch.share):
        yield (
            BATCH_LOOKUP,
            f"the time of {MAX_LOOKUPS_PER_BATCH} single ones",
            _format_number(lookup_count),
            lookup_count <= MAX_LOOKUPS_PER_BATCH,
        )
    for (peer, name), peer_rate in large.peers.items():
        if speedup := _divide(large.rates.get(name, Rate()).share, peer_rate.share):
            yield (
                f"{name}, against {peer}",
                f"{MIN_SPEEDUP}x",
                f"{speedup:.1f}x",
                speedup >= MIN_SPEEDUP,
            )
    growths = {name: _get_growth(small, large, name) for name in [*large.rates, *large.times]}
    yield from _list_worst("Time against the small site", growths, MAX_GROWTH, "x")
    p99s = {name: rate.p99_under_uploads_ms for name, rate in large.rates.items()}
    yield from _list_worst("p99 during uploads", p99s, MAX_P99_MS, " ms")
    for name, (value, limit) in large.quantities.items():
        if limit:
            yield name, f"under {limit}", _format_number(value), value < limit


def _list_worst(label, values, limit, unit):
    """A row for each path that misses the goal, or else for the worst of them."""
    ranked = sorted(((value, name) for name, value in values.items() if value), reverse=True)
    for value, name in [entry for entry in ranked if entry[0] > limit] or ranked[:1]:
        yield (
            f"{label}: {name}",
            f"at most {limit}{unit}",
            _format_number(value, unit),
            value <= limit,
        )


def _get_growth(small, large, name):
    if name in large.times:
        return _divide(large.times[name], small.times.get(name))
    return _divide(small.rates.get(name, Rate()).share, large.rates[name].share)


def _format_rates(small, large):
    peers = {f"{peer}: {name}": rate for (peer, name), rate in large.peers.items()}
    rows = [
        [
            name,
            _format_number(rate.per_second),
            _format_number(rate.share, "%"),
            _format_number(rate.cpu_us),
            _format_number(_get_growth(small, large, name), "x") if name in large.rates else "",
            _format_number(rate.first_ms),
            _format_number(rate.p99_under_uploads_ms),
        ]
        for name, rate in (large.rates | peers).items()
        if rate.per_second or rate.p99_under_uploads_ms
    ]
    header = ["Path", "Requests/s", "Of the empty view", "CPU, µs", "Time against the small site"]
    return _format_table([*header, "First request, ms", "p99 during uploads, ms"], rows)


def _format_quantities(small, large):
    def get_values(results):
        return results.times | {name: value for name, (value, _) in results.quantities.items()}

    before = get_values(small)
    rows = [
        [name, _format_number(before.get(name)), _format_number(value)]
        for name, value in get_values(large).items()
    ]
    return _format_table(["Measure", "Small site", "Large site"], rows)


def _format_number(value, unit=""):
    if value is None:
        return ""
    return f"{value:,.0f}{unit}" if abs(value) >= 100 else f"{value:.1f}{unit}"


def _divide(numerator, denominator):
    return numerator / denominator if numerator and denominator else None


def _format_table(header, rows):
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) if rows else ""
