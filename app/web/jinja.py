"""The Jinja environment of the public pages."""

from collections.abc import Callable, Hashable, MutableMapping
from functools import lru_cache
from typing import Any, override

from django.templatetags.static import static
from jinja2 import Environment, StrictUndefined
from pydantic_core import to_json

from app.assessment.comparison import describe_comparison
from app.assessment.formatting import format_count
from app.assessment.rankings import RANKINGS, describe_basis
from app.evidence import credits
from app.measurements.caveats import describe_caveats
from app.web import columns, facts, filters, formatting, labels, metrics


@lru_cache(maxsize=1024)
def call_cached(macro: Callable[..., str], *arguments: Hashable) -> str:
    """Call an imported `macro`, whose output must depend only on `arguments`.

    It is for the fragments that many drives share, such as their commands.
    """
    return macro(*arguments)


_FILTERS = (
    call_cached,
    # Jinja evaluates a filter of a constant when it compiles the template.
    static,
    format_count,
    columns.get_retail_name,
    columns.get_table_column,
    columns.render_rows,
    facts.describe_drive,
    filters.render_capacity_options,
    labels.render_basis_tag,
    labels.render_evidence_tags,
    labels.render_format_tags,
    labels.render_warning_tags,
    formatting.build_drive_path,
    formatting.format_capacity,
    formatting.format_date,
    formatting.format_label,
    columns.render_drive_name,
    formatting.format_link,
    formatting.format_metric,
    formatting.format_number,
    formatting.format_range,
    formatting.format_ratio,
    formatting.format_rotation,
    formatting.format_size,
    formatting.format_speed,
    formatting.get_series_outcome,
    formatting.get_series_sources,
    formatting.quote_component,
    formatting.shorten_run_id,
    metrics.get_workload_label,
)


class _FlatGlobalsEnvironment(Environment):
    @override
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Return a dict. Every render and import copies it, which is slow for Jinja's ChainMap."""
        return {**self.globals, **(d or {})}


def create_environment(**options: Any) -> Environment:
    options["undefined"] = StrictUndefined
    environment = _FlatGlobalsEnvironment(trim_blocks=True, lstrip_blocks=True, **options)
    environment.filters.update({function.__name__: function for function in _FILTERS})
    # Chart data is mostly floats, which to_json encodes several times faster than json.dumps.
    environment.policies["json.dumps_function"] = lambda value, **_: to_json(value).decode()
    environment.globals.update(
        credits=credits,
        linked_credits={credit: formatting.add_links(credit.text) for credit in credits.ALL},
        MISSING=formatting.MISSING,
        describe_verdict=formatting.describe_verdict,
        RANKINGS=RANKINGS,
        build_distribution=metrics.build_distribution,
        compute_latency_positions=metrics.compute_latency_positions,
        describe_basis=describe_basis,
        describe_caveats=describe_caveats,
        describe_comparison=describe_comparison,
        has_burst_rate=metrics.has_burst_rate,
        section=None,
    )
    return environment
