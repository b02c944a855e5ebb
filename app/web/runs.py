"""A run's page, and the list of runs."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_safe

from app.assessment.rankings import RANKINGS
from app.measurements.matrix import Sample
from app.measurements.zones import estimate_surface_read_seconds
from app.queries.documents import get_run_document
from app.queries.metrics import compare_run_metrics
from app.queries.parameters import RunQuery
from app.queries.runs import compare_run, list_runs
from app.web.charts import build_curve_charts, build_series_panels
from app.web.errors import handle_input_errors


@require_safe
def show_run(request: HttpRequest, run_id: str) -> HttpResponse:
    document = get_run_document(run_id)
    if document is None:
        raise Http404
    if document.id != run_id:
        return HttpResponseRedirect(f"/runs/{document.id}")
    run_comparison, series = compare_run(document), document.series
    reference = run_comparison.series if run_comparison else None
    metrics = series.metric_summaries if series else []
    zones, capacity_bytes = document.tests.zones, document.drive and document.drive.capacity_bytes
    context = {
        "run": document,
        "comparison": compare_run_metrics(document),
        "run_comparison": run_comparison,
        "ranks": [
            (ranking, rank)
            for ranking in RANKINGS.values()
            if (rank := getattr(run_comparison, ranking.field_name, None))
        ],
        "panels": build_series_panels(series, reference) if series else [],
        "alignment_by_key": {metric.key: metric.aligned for metric in metrics},
        "curves": build_curve_charts(document.tests),
        "batch_times": [] if document.passes else _summarize_samples(document.samples),
        "surface_read_seconds": (
            estimate_surface_read_seconds(zones, capacity_bytes)
            if zones and capacity_bytes
            else None
        ),
    }
    return render(request, "runs/run.html", context)


def _summarize_samples(samples: Iterable[Sample]) -> list[tuple[int, int, int, int, float]]:
    """Return the size, write count, offset, batch count and median ms of each kind of batch."""
    times_ms = defaultdict(list)
    for sample in samples:
        times_ms[sample.size, sample.count, sample.offset].append(sample.elapsed_ns / 1e6)
    return [(*key, len(times), median(times)) for key, times in sorted(times_ms.items())]


@require_safe
@handle_input_errors
def show_run_list(request: HttpRequest) -> HttpResponse:
    query = RunQuery.from_query(request.GET)
    return render(request, "runs/list.html", {"query": query, "page": list_runs(query)})
