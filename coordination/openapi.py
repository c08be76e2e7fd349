"""The OpenAPI document, generated from the routes and the request structs that they take."""

import inspect
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, get_type_hints

import msgspec
from django.conf import settings
from django.urls import URLPattern, URLResolver, get_resolver
from django.views.generic import TemplateView
from rest_framework.request import Request
from rest_framework.response import Response

import coordination
from runtime.http.responses import json_response
from runtime.http.views import ApiView
from runtime.shapes import Nothing, with_portable_patterns

_PLACEHOLDER = re.compile(r"<(?:\w+:)?(\w+)>")
_METHODS = ("get", "post", "put", "patch", "delete")
_ROOM_HEADERS = {
    "X-GRP-Accept-Protocol": "The GRP versions you speak, such as `0.1, 0.2`.",
}
_ROOM_WRITE_HEADERS = {
    "Idempotency-Key": "A retry with the same key gets the first answer.",
    "X-GRP-Expected-Room-Revision": "The `state_revision` that you last read.",
    "X-GRP-Speaking-Observation": "From your read as the holder; for discuss, ask and options.",
}


class GrpError(msgspec.Struct):
    code: str
    message: str
    hint: str | msgspec.UnsetType = msgspec.UNSET
    details: dict[str, Any] | msgspec.UnsetType = msgspec.UNSET
    request_id: str | msgspec.UnsetType = msgspec.UNSET


class Refusal(msgspec.Struct):
    error: GrpError


class Route(NamedTuple):
    method: str
    path: str
    summary: str
    request_type: Any
    result_type: Any


def routes() -> list[Route]:
    """Every operation that the API serves."""
    return list(_routes(get_resolver().url_patterns, "/"))


def _routes(patterns: Iterable[URLPattern | URLResolver], prefix: str) -> Iterator[Route]:
    for entry in patterns:
        path = prefix + _PLACEHOLDER.sub(r"{\1}", str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from _routes(entry.url_patterns, path)
            continue
        view = getattr(entry.callback, "view_class", object)
        # A route with a trailing slash repeats the one without.
        if not issubclass(view, ApiView) or path.endswith("/"):
            continue
        operations = entry.callback.view_initkwargs.get("operations", {})  # type: ignore[attr-defined]
        for method, operation in operations.items():
            result = get_type_hints(operation.function)["return"]
            yield Route(method, path, _summary(operation.function), operation.request_type, result)
        for method in _METHODS:
            if handler := getattr(view, method, None):
                yield Route(method, path, _summary(handler), view.accepts, Any)


def _summary(function: Any) -> str:
    return " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())


@cache
def document() -> dict[str, Any]:
    found = routes()
    types = [shape for route in found for shape in (route.request_type, route.result_type)]
    (refusal, *schemas), components = msgspec.json.schema_components(
        [Refusal, *types], ref_template="#/components/schemas/{name}"
    )
    paths: dict[str, dict[str, Any]] = {}
    for route, request, result in zip(found, schemas[::2], schemas[1::2], strict=True):
        fields = components[request["$ref"].rpartition("/")[2]]
        paths.setdefault(route.path, {})[route.method] = _operation(route, fields) | {
            "responses": {
                "200": {"description": "Done.", **(_json(result) if result else {})},
                "default": {"description": "Refused.", **_json(refusal if _is_grp(route) else {})},
            }
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Coordination", "version": coordination.__version__},
        "servers": [{"url": settings.PUBLIC_URL}],
        "security": [{"token": []}, {"mandate": []}, {"password": []}, {}],
        "paths": paths,
        "components": {
            "schemas": with_portable_patterns(components),
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "mandate": {"type": "apiKey", "in": "header", "name": "X-Mandate"},
                "password": {"type": "apiKey", "in": "header", "name": "X-Room-Password"},
            },
        },
    }


def _operation(route: Route, fields: dict[str, Any]) -> dict[str, Any]:
    """A request struct's fields travel in the path and then in the query or the body."""
    in_path = re.findall(r"{(\w+)}", route.path)
    rest = {name: field for name, field in fields["properties"].items() if name not in in_path}
    required = [name for name in fields["required"] if name in rest]
    parameters = [_parameter(name, "path", {"type": "string"}, required=True) for name in in_path]
    operation: dict[str, Any] = {"summary": route.summary, "tags": [_tag(route.path)]}
    if route.method == "get":
        parameters += [_parameter(name, "query", rest[name], name in required) for name in rest]
    elif route.request_type is not Nothing:
        schema = {"type": "object", "properties": rest, "required": required}
        operation["requestBody"] = {"required": bool(required), **_json(schema)}
    if _is_grp(route):
        headers = _ROOM_HEADERS | (_ROOM_WRITE_HEADERS if route.method != "get" else {})
        parameters += [
            _parameter(name, "header", {"type": "string"}) | {"description": description}
            for name, description in headers.items()
        ]
    return with_portable_patterns(operation | {"parameters": parameters})


def _parameter(name: str, place: str, schema: object, required: bool = False) -> dict[str, Any]:
    return {"name": name, "in": place, "required": required, "schema": schema}


def _json(schema: object) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _is_grp(route: Route) -> bool:
    return route.path.startswith("/api/rooms")


def _tag(path: str) -> str:
    for pattern, tag in (
        ("/(actions|artifacts)", "Shared work"),
        ("/(ask|options|start-choosing|choose|abstain|decisions|close|outcome)", "Decisions"),
        ("/(turns|next-action|discuss|composing|working-signals)", "Conversation"),
        ("^/api/rooms|grp.json", "Rooms"),
        ("a2a|agent-card|^/ext", "A2A"),
        ("^/log", "Transparency log"),
    ):
        if re.search(pattern, path):
            return tag
    return "Server"


class SchemaView(ApiView):
    def get(self, request: Request) -> Response:
        """This document."""
        return json_response(document())


docs_page = TemplateView.as_view(template_name="api_docs.html")
