"""Single runs and run lists."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from ninja import Query, Router

from app.api.downloads import LimitedStream, stream_download
from app.api.openapi import describe_csv, describe_responses
from app.api.responses import (
    build_next_url,
    build_page_url,
    get_origin,
    render_csv,
    render_json,
)
from app.assessment.comparison import MetricComparison
from app.assessment.documents import RunDocument
from app.errors import InputError
from app.exports.tables import export_passes, export_records
from app.queries import runs
from app.queries.documents import get_run_document, get_run_envelope
from app.queries.metrics import compare_run_metrics
from app.queries.parameters import RunFilter, RunQuery

router = Router(tags=["Runs"])


@dataclass(frozen=True, slots=True)
class RunPage:
    results: list[runs.RunRow]
    next_url: str | None


@dataclass(frozen=True, slots=True)
class RunAnswer(RunDocument):
    """One run. The server computes `verdict` and `findings` from its timings."""

    standing: runs.RunComparison | None
    comparison: list[MetricComparison]
    url: str


def _require_run(run_id: str) -> RunDocument:
    if run := get_run_document(run_id):
        return run
    raise InputError("unknown_run", "No run has that id. It may have been withdrawn.")


@router.get("/runs", response=describe_responses(RunPage, looks_up_drive=True))
def list_runs(request: HttpRequest, query: Query[RunQuery]) -> HttpResponse:
    """The runs of one model or of all models, latest first."""
    page = runs.list_runs(query)
    return render_json(RunPage(page.results, build_next_url(request, query, page.next_cursor)))


@router.get("/runs.csv", **describe_csv("Runs", looks_up_drive=True))
def list_runs_csv(request: HttpRequest, query: Query[RunFilter]) -> HttpResponseBase:
    def generate_chunks() -> Iterable[str | bytes]:
        chunks = export_records(runs.iter_runs(query), runs.RUN_FIELDS)
        return chunks if query.drive else LimitedStream(chunks)

    return stream_download(request, generate_chunks, "runs.csv")


@router.get("/runs/{run_id}", response=describe_responses(RunAnswer, 404))
def get_run(request: HttpRequest, run_id: str) -> HttpResponse:
    """A run's timings and verdict, and its rank among other runs of its model."""
    run = _require_run(run_id)
    values = {field.name: getattr(run, field.name) for field in fields(run)}
    url = build_page_url(get_origin(request), "runs", run.id)
    comparison = compare_run_metrics(run)
    return render_json(
        RunAnswer(**values, standing=runs.compare_run(run), comparison=comparison, url=url)
    )


@router.get("/runs/{run_id}/passes.csv", **describe_csv("Passes", 404))
def get_passes_csv(request: HttpRequest, run_id: str) -> HttpResponseBase:
    run = _require_run(run_id)
    return render_csv(export_passes(run.passes), f"{run.id}.csv")


@router.get("/runs/{run_id}/envelope", response=describe_responses(dict[str, object], 404))
def get_envelope(request: HttpRequest, run_id: str) -> HttpResponse:
    """The signed payload and its signature, for independent verification."""
    if envelope := get_run_envelope(run_id):
        return JsonResponse(envelope.to_dict())
    raise InputError("unknown_run", "No signed run has that id.")
