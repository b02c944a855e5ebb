"""The controls of a list's filter panel."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape

from markupsafe import Markup

from app.queries.drives import FacetCounts
from app.queries.parameters import DriveQuery
from app.web.formatting import format_capacity, quote_component

# The name and value of each parameter. A name can repeat.
type Parameters = Sequence[tuple[str, str]]

# What a buyer chooses by comes first. A facet that is not named here comes before the last one.
_FIRST_FACET_NAMES = (
    "kind",
    "shingled",
    "error_recovery_control",
    "interface",
    "sector_format",
    "offers_4k",
    "trim",
)
_LAST_FACET_NAME = "brand"
# The capacity range and the format replace these. They are still parameters, and can be removed.
_HIDDEN_FACET_NAMES = frozenset({"capacity", "advanced_format"})
_OPEN_PANEL = "filters", "open"
_MAX_VISIBLE_CHOICES = 8
_CAPACITY_OPTIONS_BYTES = (
    *(gigabytes * 10**9 for gigabytes in (120, 250, 500)),
    *(terabytes * 10**12 for terabytes in (1, 2, 3, *range(4, 32, 2))),
)
_CAPACITY_LABELS = {"min_capacity_bytes": "From {}", "max_capacity_bytes": "Up to {}"}


def encode_parameters(parameters: Parameters, *omitted_names: str) -> str:
    return "&".join(
        [
            f"{name}={quote_component(text)}"
            for name, text in parameters
            if name not in omitted_names
        ]
    )


def build_filter_groups(
    path: str, parameters: Parameters, facets: Sequence[FacetCounts], total: int
) -> list[tuple[str, Markup]]:
    """Return the label of each facet in the panel, with the links that toggle its choices.

    A facet is omitted if none of its choices would change the list of `total` drives.
    """
    facet_by_name = {
        facet.name: facet
        for facet in facets
        if any(choice.selected or choice.count != total for choice in facet.choices)
    }
    names = dict.fromkeys([*_FIRST_FACET_NAMES, *facet_by_name])
    return [
        (facet.label, _render_choices(path, parameters, facet))
        for name in sorted(names, key=_LAST_FACET_NAME.__eq__)
        if name not in _HIDDEN_FACET_NAMES and (facet := facet_by_name.get(name))
    ]


def list_active_filters(
    query: DriveQuery, parameters: Parameters, facets: Sequence[FacetCounts]
) -> Iterator[tuple[str, str]]:
    """Yield the label of each filter that `query` sets, with the query string that removes it."""
    for name, label in _CAPACITY_LABELS.items():
        if (capacity_bytes := getattr(query, name)) is not None:
            yield label.format(format_capacity(capacity_bytes)), encode_parameters(parameters, name)
    for facet in facets:
        for choice in facet.choices:
            if choice.selected:
                others = [pair for pair in parameters if pair != (facet.name, choice.value)]
                yield f"{facet.label}: {choice.label}", encode_parameters(others)


@lru_cache(maxsize=64)
def render_capacity_options(selected_bytes: int | None) -> Markup:
    """Return the options of a capacity list, including any unusual `selected_bytes`."""
    return Markup("").join(
        Markup('<option value="{}"{}>{}</option>').format(
            value, " selected" if value == selected_bytes else "", format_capacity(value)
        )
        for value in sorted(filter(None, {*_CAPACITY_OPTIONS_BYTES, selected_bytes}))
    )


def _render_choices(path: str, parameters: Parameters, facet: FacetCounts) -> Markup:
    # A flag has one value, so choosing the other replaces it.
    is_flag = facet.choices[0].value in ("true", "false")
    kept = [*(pair for pair in parameters if not is_flag or pair[0] != facet.name), _OPEN_PANEL]
    start = f'<a rel="nofollow" href="/{path}?'
    addition_start = f"{start}{escape(encode_parameters(kept))}&amp;{facet.name}="
    links = []
    for choice in facet.choices:
        if choice.selected:
            others = [pair for pair in kept if pair != (facet.name, choice.value)]
            tag = f'{start}{escape(encode_parameters(others))}" aria-current="true">'
        else:
            tag = f'{addition_start}{quote_component(choice.value)}">'
        links.append(f"{tag}{escape(choice.label)} <small>{choice.count:,}</small></a>")
    if hidden_links := links[_MAX_VISIBLE_CHOICES:]:
        summary = f"<summary>{len(hidden_links)} more</summary>"
        links[_MAX_VISIBLE_CHOICES:] = ["<details>", summary, *hidden_links, "</details>"]
    return Markup("".join(links))
