"""Renders the OpenAPI document as a page of the site, which needs no JavaScript."""

import json
import re
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from markupsafe import Markup, escape
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

from app.api.lookups import MAX_BATCH_BYTES, MAX_BATCH_SIZE
from app.api.openapi import Schema
from app.api.responses import get_origin

# Generated clients name their classes after tags, so a released tag is renamed on the page only.
_HEADING_BY_TAG = {"Take it away": "Bulk data"}


class Field(NamedTuple):
    name: str
    type: Markup
    description: Markup


class Route(NamedTuple):
    id: str
    method: str
    path: str
    description: Markup
    parameters: list[Field]
    request_type: Markup | None
    response_type: Markup
    error_statuses: list[int]
    # A URL that returns 200 without modification.
    example_url: str | None


class ReferencePage(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        headings, reference = _render_reference(api)
        context = {
            "server": get_origin(request),
            "max_batch_size": MAX_BATCH_SIZE,
            "max_batch_bytes": MAX_BATCH_BYTES,
            "headings": headings,
            "reference": reference,
        }
        return render(request, "api/reference.html", context)


@cache
def _render_reference(api: NinjaAPI) -> tuple[list[str], Markup]:
    """Return the headings of the route groups, and the HTML of the routes and schemas."""
    document = api.get_openapi_schema()
    routes_by_heading = defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            tag = operation["tags"][0]
            routes_by_heading[_HEADING_BY_TAG.get(tag, tag)].append(
                _build_route(method.upper(), path, operation)
            )
    # Ninja also lists each query string's model as a schema, which nothing references.
    referenced_names = set(re.findall(r'schemas/(\w+)"', json.dumps(document)))
    schemas = [
        (name, _render_markdown(schema.get("description", "")), _list_fields(schema))
        for name, schema in sorted(document["components"]["schemas"].items())
        if name in referenced_names
    ]
    context = {"routes_by_heading": routes_by_heading, "schemas": schemas}
    return list(routes_by_heading), Markup(render_to_string("api/_routes.html", context))


def _build_route(method: str, path: str, operation: Schema) -> Route:
    parameters, body = operation["parameters"], operation.get("requestBody")
    return Route(
        operation["operationId"],
        method,
        path,
        _render_markdown(operation.get("description") or f"{operation['summary']}."),
        [
            _build_field(parameter["name"], parameter["schema"], parameter.get("required", False))
            for parameter in parameters
        ],
        body and _render_body_type(body),
        _render_body_type(operation["responses"][200]),
        sorted(status for status in operation["responses"] if status >= 400),
        _build_example_url(path, parameters) if method == "GET" else None,
    )


def _build_example_url(path: str, parameters: list[Schema]) -> str | None:
    """Fill in each required parameter with an example. Return None if one has no example."""
    query = {}
    for parameter in filter(lambda parameter: parameter.get("required"), parameters):
        name, schema = parameter["name"], parameter["schema"]
        if not (values := schema.get("examples") or schema.get("enum")):
            return None
        if parameter["in"] == "path":
            path = path.replace(f"{{{name}}}", quote(values[0]))
        else:
            query[name] = values[0]
    return f"{path}?{urlencode(query, doseq=True)}" if query else path


def _list_fields(schema: Schema) -> list[Field]:
    return [_build_field(name, field) for name, field in schema.get("properties", {}).items()]


def _build_field(name: str, schema: Schema, is_required: bool = False) -> Field:
    sentences = ["Required." if is_required else "", schema.get("description", "")]
    if schema.get("default") not in (None, "", []):
        sentences.append(f"Default `{json.dumps(schema['default'])}`.")
    return Field(name, _render_type(schema), _render_markdown(" ".join(sentences)))


def _render_body_type(message: Schema) -> Markup:
    [(media_type, content)] = message["content"].items()
    is_json = media_type == "application/json"
    return _render_type(content["schema"]) if is_json else _render_code(media_type)


def _render_type(schema: Schema) -> Markup:
    match schema:
        case {"$ref": reference}:
            return Markup('<a href="#{0}">{0}</a>').format(reference.rpartition("/")[2])
        case {"anyOf": alternatives}:
            return Markup(" or ").join(map(_render_type, alternatives))
        case {"enum": values}:
            return Markup(", ").join(map(_render_code, values))
        case {"const": value}:
            return _render_code(value)
        case {"items": item}:
            return Markup("list of {}").format(_render_type(item))
        case {"properties": _}:
            members = (
                Markup("{}: {}").format(_render_code(field.name), field.type)
                for field in _list_fields(schema)
            )
            return Markup("{{{}}}").format(Markup("; ").join(members))
    return escape(schema.get("format") or schema.get("type", "any"))


def _render_code(value: object) -> Markup:
    return Markup("<code>{}</code>").format(value)


def _render_markdown(markdown: str) -> Markup:
    """Escape `markdown` and render its code spans, the only syntax that descriptions use."""
    parts = markdown.strip().split("`")
    return Markup().join(_render_code(part) if i % 2 else part for i, part in enumerate(parts))
