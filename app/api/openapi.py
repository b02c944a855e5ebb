"""The OpenAPI document: its released names, and descriptions of what ninja cannot infer."""

from typing import Any

from ninja import NinjaAPI
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

from app.api.errors import DriveNotFound, Error
from app.api.responses import CSV
from app.queries.parameters import Parameters

type Schema = dict[str, Any]

# Generated clients name their types and methods after schemas and operations. These map the
# Python name of a class or view to its released name, wherever the two differ.
_RELEASED_SCHEMA_NAMES = {
    "AdviceCommand": "Command",
    "BatchLookupRequest": "Shelf",
    "BatchLookupResponse": "ShelfAnswers",
    "DriveMetrics": "DriveFigures",
    "ImportedReport": "Reading",
    "ImportOptions": "ReadingOptions",
    "ImportResponse": "Readings",
    "ImportResult": "Checked",
    "LookupItem": "Wanted",
    "MetricsResponse": "Figures",
    "MetricSummary": "Figure",
    "PerformanceSummary": "Headline",
    "ProposedQuirk": "Proposal",
    "ProposedQuirkList": "Proposals",
    "QuirkEntry": "ListClaim",
    "Rank": "Place",
    "RunComparison": "Standing",
    "UploadResponse": "StoredRun",
    "WithdrawalResult": "Withdrawn",
}
_RELEASED_OPERATION_IDS = {
    "get_drive": "look_up_drive",
    "import_file": "read_file",
    "list_quirks": "list_proposals",
    "list_quirks_as_c": "list_proposals_as_c",
    "list_unmeasured": "list_wanted",
    "list_unmeasured_csv": "list_wanted_csv",
    "look_up_batch": "look_up_shelf",
}


class ReleasedApi(NinjaAPI):
    """An API whose OpenAPI document has the released schema names and operation ids."""

    _document: OpenAPISchema | None = None

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        # Cached, because building it takes a thousand times as long as a lookup.
        if self._document is None:
            document = super().get_openapi_schema(**options)
            _rename_schema_references(document)
            document["components"]["schemas"] = {
                _get_schema_name(name): schema
                for name, schema in document["components"]["schemas"].items()
            }
            self._document = document
        return self._document

    def get_openapi_operation_id(self, operation: Operation) -> str:
        name = operation.view_func.__name__
        return _RELEASED_OPERATION_IDS.get(name, name)


def _get_schema_name(class_name: str) -> str:
    return _RELEASED_SCHEMA_NAMES.get(class_name, class_name)


def _rename_schema_references(node: object) -> None:
    """Replace the class names in every `$ref` and object title under `node`, in place."""
    if isinstance(node, dict):
        if "$ref" in node:
            prefix, _, name = node["$ref"].rpartition("/")
            node["$ref"] = f"{prefix}/{_get_schema_name(name)}"
        if node.get("type") == "object" and "title" in node:
            node["title"] = _get_schema_name(node["title"])
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            _rename_schema_references(child)


def describe_responses(body: Any, *statuses: int, looks_up_drive: bool = False) -> dict[int, Any]:
    """Map 200 to the type `body`, and `statuses` and those of every route to an error type."""
    not_found = {404: DriveNotFound} if looks_up_drive else {}
    return {200: body} | not_found | dict.fromkeys((400, *statuses, 503), Error)


def describe_text_response(media_type: str) -> Schema:
    return {"responses": {200: {"content": {media_type: {"schema": {"type": "string"}}}}}}


def describe_query(parameters: type[Parameters]) -> Schema:
    """Describe query parameters that the view parses itself."""
    required_names = parameters.model_json_schema().get("required", ())
    return {
        "parameters": [
            {"in": "query", "name": name, "schema": schema, "description": schema["description"]}
            | ({"required": True} if name in required_names else {})
            for name, schema in parameters.model_json_schema()["properties"].items()
        ]
    }


def describe_request_body(media_type: str, schema: Schema) -> Schema:
    """Describe a body that the view parses itself, regardless of its Content-Type."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


def describe_csv(subject: str, *statuses: int, looks_up_drive: bool = False) -> dict[str, Any]:
    """Return the router options for a CSV download of `subject`."""
    return {
        "response": describe_responses(None, *statuses, looks_up_drive=looks_up_drive),
        "openapi_extra": describe_text_response(CSV),
        "summary": f"{subject} as CSV",
    }
