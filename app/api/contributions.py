"""Routes that write: signed results, withdrawals, and the output of other programs."""

from dataclasses import dataclass
from functools import partial

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import Field

from app import services
from app.api import runs
from app.api.errors import Error, build_error_body
from app.api.openapi import Schema, describe_request_body, describe_responses
from app.api.responses import JSON, build_page_url, get_origin, render_json
from app.assessment.comparison import MetricComparison
from app.errors import InputError
from app.measurements.schema import Operation
from app.queries.parameters import Parameters
from app.ratelimit.addresses import get_client_network
from app.ratelimit.rates import enforce_rate_limit
from app.ratelimit.writes import authorize_items, authorize_write
from app.reports.envelope import RUN_TYPE, WITHDRAWAL_TYPE
from app.reports.report import MAX_NAME_CHARACTERS, Verdict

router = Router(tags=["Contribute"])


@dataclass(frozen=True, slots=True)
class UploadResponse:
    """`notice` says why a run does not count or awaits review, and what happens next."""

    id: str
    url: str
    verdict: Verdict | None
    status: str
    notice: str | None
    model: str | None
    comparison: list[MetricComparison]


@dataclass(frozen=True, slots=True)
class ImportResponse:
    """One result for each drive, table or envelope in the file, in order."""

    results: list[services.ImportResult | UploadResponse | services.WithdrawalResult | Error]


class ImportOptions(Parameters):
    model: str | None = Field(
        None, max_length=MAX_NAME_CHARACTERS, description="The model, if the file names none."
    )
    operation: Operation = Field("write", description="The operation that a phybs table timed.")
    contribute: bool = Field(True, description="Queue unsigned data for moderation.")


def _describe_envelope(payload_type: str) -> Schema:
    def describe_object(**properties: object) -> Schema:
        return {"type": "object", "required": list(properties), "properties": properties}

    base64 = {"type": "string", "contentEncoding": "base64"}
    key_id = {"type": "string", "pattern": "^[0-9a-fA-F]{64}$"}
    signature = describe_object(keyid=key_id, sig=base64)
    envelope = describe_object(
        payloadType={"const": payload_type},
        payload=base64,
        signatures={"type": "array", "items": signature, "minItems": 1, "maxItems": 1},
    )
    return describe_request_body(JSON, envelope)


def _build_upload_response(request: HttpRequest, result: services.UploadResult) -> UploadResponse:
    status = "disputed" if result.disputed else result.state
    url = build_page_url(get_origin(request), "runs", result.id)
    return UploadResponse(
        result.id, url, result.verdict, status, result.reason, result.model, result.comparison
    )


# Ninja requires all methods of one path to be on the same router.
@runs.router.post(
    "/runs",
    response={200: UploadResponse, 201: UploadResponse}
    | describe_responses(UploadResponse, 403, 410, 411, 413, 429),
    openapi_extra=_describe_envelope(RUN_TYPE),
    tags=router.tags,
)
def upload_run(request: HttpRequest) -> HttpResponse:
    """Stores a signed result, with any Content-Type. A repeat stores nothing, and returns 200."""
    authorize_write(request)
    result = services.upload_run(request.body, get_client_network(request))
    return render_json(_build_upload_response(request, result), 201 if result.created else 200)


@router.post(
    "/withdrawals",
    response=describe_responses(services.WithdrawalResult, 403, 404, 411, 413, 429),
    openapi_extra=_describe_envelope(WITHDRAWAL_TYPE),
)
def withdraw_run(request: HttpRequest) -> HttpResponse:
    """Deletes a run permanently. The request must be signed with the run's key. Idempotent."""
    authorize_write(request)
    return render_json(services.withdraw_run(request.body))


@router.post(
    "/readings",
    response=describe_responses(ImportResponse, 403, 411, 413, 429),
    openapi_extra=describe_request_body("text/plain", {"type": "string"}),
)
def import_file(request: HttpRequest, query: Query[ImportOptions]) -> HttpResponse:
    """Analyses the output of smartctl, lsblk, fdisk, zpool, fio and many other tools.

    Serial numbers are discarded. Unsigned data enters the catalogue only after moderation.
    """
    (authorize_write if query.contribute else enforce_rate_limit)(request)
    results = services.import_file(
        request.body,
        get_client_network(request),
        authorize=partial(authorize_items, request),
        **query.model_dump(),
    )
    return render_json(ImportResponse([_convert_result(request, result) for result in results]))


def _convert_result(
    request: HttpRequest,
    result: services.ImportResult | services.UploadResult | services.WithdrawalResult | InputError,
) -> services.ImportResult | UploadResponse | services.WithdrawalResult | Error:
    """Return the public form of `result`."""
    match result:
        case InputError():
            return build_error_body(result)
        case services.UploadResult():
            return _build_upload_response(request, result)
    return result
