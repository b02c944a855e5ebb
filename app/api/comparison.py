"""Compares a drive's metrics with its model's, without storing them."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import Field, create_model

from app.api.openapi import describe_query, describe_responses
from app.api.responses import build_page_url, get_origin, render_json
from app.assessment.comparison import MetricComparison
from app.measurements.base import MetricValue, round_metric
from app.measurements.registry import STANDARD_METRICS
from app.queries.lookup import look_up_drive
from app.queries.metrics import compare_values
from app.queries.parameters import Name, Parameters

router = Router(tags=["Look up"])


class _DriveParameters(Parameters):
    drive: Name = Field(description="Any name of a model.")
    capacity_bytes: int | None = Field(
        None, ge=0, le=2**53, description="Distinguishes drives with a name such as `SATA SSD`."
    )


_METRIC_FIELDS: dict[str, Any] = {
    name: (float | None, Field(None, gt=0, le=2**53, description=metric.description))
    for name, metric in STANDARD_METRICS.items()
}
ComparisonQuery = create_model("ComparisonQuery", __base__=_DriveParameters, **_METRIC_FIELDS)


@dataclass(frozen=True, slots=True)
class ComparisonResponse:
    """One entry of `comparison` for each metric in the query."""

    model: str
    url: str
    comparison: list[MetricComparison]


@router.get(
    "/comparison",
    response=describe_responses(ComparisonResponse, looks_up_drive=True),
    openapi_extra=describe_query(ComparisonQuery),
)
def compare_with_model(request: HttpRequest) -> HttpResponse:
    """Where a drive with these metrics stands among the drives of its model. Stores nothing."""
    query = ComparisonQuery.from_query(request.GET)
    drive = look_up_drive(query.drive, capacity_bytes=query.capacity_bytes).model_document
    values = {
        name: MetricValue(round_metric(value))
        for name in STANDARD_METRICS
        if (value := getattr(query, name))
    }
    url = build_page_url(get_origin(request), "drives", drive.model)
    return render_json(ComparisonResponse(drive.model, url, compare_values(values, drive)))
