"""Lookups of one drive or a batch of drives, comparisons, and measurement series."""

from codecs import BOM_UTF8
from dataclasses import dataclass
from typing import Annotated

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja import Path, Query, Router
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import to_json

from app.api.errors import DriveNotFound, build_error_body
from app.api.openapi import (
    Schema,
    describe_csv,
    describe_query,
    describe_request_body,
    describe_responses,
)
from app.api.responses import JSON, build_page_url, get_origin, render_csv, render_json
from app.assessment.documents import DriveDocument
from app.errors import InputError, check_size_limit
from app.exports.tables import export_comparison, export_metrics, export_versions
from app.measurements.series import Series
from app.queries.compare import Comparison, build_comparison, look_up_selection
from app.queries.documents import parse_series
from app.queries.lookup import LookupResult, Match, look_up_drive, look_up_drives
from app.queries.parameters import Name, Parameters, Selection
from app.released_names import document

MAX_BATCH_SIZE = 256
MAX_BATCH_BYTES = 256 * 1024

router = Router(tags=["Look up"])


class LookupFilter(Parameters):
    firmware: str | None = Field(None, description="Answer for this firmware version.")
    capacity_bytes: int | None = Field(
        None, ge=0, le=2**53, description="Distinguishes drives with a name such as `SATA SSD`."
    )


class LookupItem(LookupFilter):
    model_config = ConfigDict(strict=True)

    model: Name

    @field_validator("capacity_bytes", mode="before")
    @classmethod
    def _convert_integral_float(cls, value: object) -> object:
        """Accept an integer written with an exponent, such as 2e12."""
        return int(value) if isinstance(value, float) and value.is_integer() else value


_NamesOrItems = Annotated[list[Name | LookupItem], Field(max_length=MAX_BATCH_SIZE)]


class BatchLookupRequest(BaseModel):
    drives: list[LookupItem] = Field(max_length=MAX_BATCH_SIZE, fail_fast=True)

    @field_validator("drives", mode="before", json_schema_input_type=_NamesOrItems)
    @classmethod
    def _convert_names_to_items(cls, drives: object) -> object:
        if not isinstance(drives, list):
            return drives
        return [{"model": item} if isinstance(item, str) else item for item in drives]


@document
class DriveAnswer(DriveDocument):
    """`match` is `broader` for an unknown variant or firmware, and `cut` for a truncated name."""

    match: Match
    url: str


@dataclass(frozen=True, slots=True)
class BatchLookupResponse:
    """One result for each requested drive, in order."""

    results: list[DriveAnswer | DriveNotFound]


@dataclass(frozen=True, slots=True)
class DriveMetrics:
    model: str
    series: list[Series]


@dataclass(frozen=True, slots=True)
class MetricsResponse:
    results: list[DriveMetrics]


def _serialize_lookup(result: LookupResult, origin: str) -> bytes:
    """Return a DriveAnswer as JSON, by appending its own fields to the unparsed document."""
    url = build_page_url(origin, "drives", result.model)
    return b"%b,%b" % (result.get_json()[:-1], to_json({"match": result.match, "url": url})[1:])


@router.get(
    "/drives/{path:model}",
    response=describe_responses(DriveAnswer, looks_up_drive=True),
    openapi_extra=describe_query(LookupFilter),
)
def get_drive(
    request: HttpRequest,
    model: Annotated[str, Path(examples=["WD20EARS", "WDC WD10EADS-11P8B1"])],
) -> HttpResponse:
    """Looks up a model number or a full name, in any letter case. It may contain slashes."""
    # Most lookups have no query string, and parsing an empty one would add a tenth to their time.
    if request.META.get("QUERY_STRING"):
        query = LookupFilter.from_query(request.GET)
        result = look_up_drive(model, query.firmware, query.capacity_bytes)
    else:
        result = look_up_drive(model)
    return HttpResponse(_serialize_lookup(result, get_origin(request)), content_type=JSON)


def _describe_batch_request() -> Schema:
    schema = BatchLookupRequest.model_json_schema()
    # A reference to `$defs` would not resolve inside the OpenAPI document.
    schema["properties"]["drives"]["items"]["anyOf"][1] = schema.pop("$defs")[LookupItem.__name__]
    schema["examples"] = [{"drives": ["WD20EARS", {"model": "ST2000DL003", "firmware": "CC32"}]}]
    return describe_request_body(JSON, schema)


@router.post(
    "/lookups",
    response=describe_responses(BatchLookupResponse, 411, 413),
    openapi_extra=_describe_batch_request(),
)
def look_up_batch(request: HttpRequest) -> HttpResponse:
    """Looks up at most 256 drives. The result for an unknown drive is its error.

    For example: `{"drives": ["WD20EARS", {"model": "ST2000DL003", "firmware": "CC32"}]}`.
    """
    check_size_limit("The request", len(request.body), MAX_BATCH_BYTES)
    try:
        batch = BatchLookupRequest.model_validate_json(request.body.removeprefix(BOM_UTF8))
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or "The body"
        raise InputError("bad_request", f"{location}: {first_error['msg']}.") from None
    origin = get_origin(request)
    items = [(item.model, item.firmware, item.capacity_bytes) for item in batch.drives]
    results = b",".join(
        _serialize_lookup(result, origin)
        if isinstance(result, LookupResult)
        else to_json(build_error_body(result))
        for result in look_up_drives(items)
    )
    return HttpResponse(b'{"results":[%b]}' % results, content_type=JSON)


@router.get("/compare", response=describe_responses(Comparison, looks_up_drive=True))
def compare_drives(request: HttpRequest, query: Query[Selection]) -> HttpResponse:
    """Compares up to six models, variants or firmware versions."""
    return render_json(build_comparison(query.drive))


@router.get("/compare.csv", **describe_csv("Comparison", looks_up_drive=True))
def compare_drives_csv(request: HttpRequest, query: Query[Selection]) -> HttpResponseBase:
    """One row for each property and each timing, and a column for each drive."""
    return render_csv(export_comparison(build_comparison(query.drive)), "comparison.csv")


@router.get("/versions.csv", **describe_csv("Versions", looks_up_drive=True))
def list_versions_csv(request: HttpRequest, query: Query[Selection]) -> HttpResponseBase:
    """The answer for each variant and firmware version."""
    drives = [look_up_selection(name).document for name in query.drive]
    return render_csv(export_versions(drives), "versions.csv")


def _list_metrics(query: Selection) -> list[DriveMetrics]:
    return [
        DriveMetrics(result.model, parse_series(result.get_series_json()))
        for result in map(look_up_selection, query.drive)
    ]


@router.get("/matrix", response=describe_responses(MetricsResponse, looks_up_drive=True))
def get_matrix(request: HttpRequest, query: Query[Selection]) -> HttpResponse:
    """The medians, ranges and data points of a drive page's charts."""
    return render_json(MetricsResponse(_list_metrics(query)))


@router.get("/matrix.csv", **describe_csv("Matrix", looks_up_drive=True))
def get_matrix_csv(request: HttpRequest, query: Query[Selection]) -> HttpResponseBase:
    chunks = export_metrics((drive.model, drive.series) for drive in _list_metrics(query))
    return render_csv(chunks, "matrix.csv")
