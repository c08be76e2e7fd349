"""The OpenAPI document."""

import re
from functools import cache
from typing import Any

import msgspec

import coordination
from coordination.openapi import rpc
from coordination.openapi.routes import Route, routes
from coordination.openapi.schemas import Json, Schemas, content, headers, parameter
from runtime.shapes import with_portable_patterns

# The first that matches a path names its section.
_TAGS = {
    "Shared work": "/(actions|artifacts)",
    "Decisions": "/(ask|options|start-choosing|choose|abstain|decisions|close|outcome)",
    "Conversation": "/(turns|next-action|discuss|composing|working-signals)",
    "Rooms": "^/api/rooms|grp.json",
    "A2A": "a2a|agent-card|^/ext",
    "MCP": "^/mcp",
    "Transparency log": "^/log",
    "Server": "",
}
_SECTIONS = ("A2A", "Rooms", "Conversation", "Decisions", "Shared work", "MCP")
# Each header of GRP, and the operations that read it.
_HEADERS = {
    "X-GRP-Accept-Protocol": ("/api/rooms|grp.json", "The versions you speak, such as `0.1, 0.2`."),
    "Idempotency-Key": (
        "^(?!get).* /api/rooms",
        "A retry with this key gets the first answer.",
    ),
    "X-GRP-Expected-Room-Revision": (
        "^(?!get).*/(discuss|ask|options|actions|artifacts|revisions|revisions/.*/review"
        "|complete|fail|cancel|resume)$",
        "The `state_revision` that you last read.",
    ),
    "X-GRP-Speaking-Observation": (
        "/(discuss|ask|options)$",
        "Where the room takes turns: `speaking_turn.observation` from your read as the holder.",
    ),
    "X-Confirm-Delete": ("^delete .*{slug}$", "The room's slug. Nothing is deleted without it."),
    "Last-Event-ID": ("/events/stream$", "The id or seq of the last event that you saw."),
}
_SECURITY_SCHEMES = {
    "token": {
        "type": "http",
        "scheme": "bearer",
        "description": "A principal's token; inside a room, a seat's.",
    },
    "mandate": {"type": "apiKey", "in": "header", "name": "X-Mandate"},
    "password": {"type": "apiKey", "in": "header", "name": "X-Room-Password"},
}


class Error(msgspec.Struct):
    code: str
    message: str
    hint: str | msgspec.UnsetType = msgspec.UNSET
    details: dict[str, Any] | msgspec.UnsetType = msgspec.UNSET
    request_id: str | msgspec.UnsetType = msgspec.UNSET


class Refusal(msgspec.Struct):
    error: Error


@cache
def document() -> Json:
    found = list(routes())
    schemas = Schemas([Refusal, *rpc.SHAPES, *(route.request_type for route in found)])
    rpc.add_data_operations(schemas)
    endpoints = rpc.endpoints(schemas)
    paths: dict[str, Json] = {}
    for route in found:
        operation = _operation(route, schemas)
        if endpoint := endpoints.get(route.path):
            parameters = operation["parameters"] + endpoint.get("parameters", [])
            operation |= endpoint | {"parameters": parameters}
            operation["responses"]["default"] = {"description": "Refused.", **content({})}
        paths.setdefault(route.path, {})[route.method] = operation
    return with_portable_patterns(
        {
            "openapi": "3.1.0",
            "info": {"title": "Coordination", "version": coordination.__version__},
            "servers": [{"url": "/"}],
            "tags": [{"name": name} for name in dict.fromkeys([*_SECTIONS, *_TAGS])],
            "paths": paths,
            "components": {"schemas": schemas.components, "securitySchemes": _SECURITY_SCHEMES},
        }
    )


def _operation(route: Route, schemas: Schemas) -> Json:
    name = f"{route.method} {route.path}"
    operation = {
        "operationId": "_".join(re.findall(r"\w+", name)),
        "summary": route.summary,
        "tags": [next(tag for tag, pattern in _TAGS.items() if re.search(pattern, route.path))],
        "security": _security(route.path),
        **_arguments(route, schemas.of(route.request_type)),
        "responses": {
            "200": {"description": "Done.", **content({}, route.view.produces)},
            "default": {"description": "Refused.", **content(schemas.references[Refusal])},
        },
    }
    operation["parameters"] += headers(
        {header: text for header, (where, text) in _HEADERS.items() if re.search(where, name)}
    )
    return operation


def _arguments(route: Route, fields: Json) -> Json:
    """A request struct's fields travel in the path and then in the query or the body."""
    in_path = re.findall(r"{(\w+)}", route.path)
    rest = {name: field for name, field in fields["properties"].items() if name not in in_path}
    required = [name for name in fields["required"] if name in rest]
    parameters = [parameter(name, "path", {"type": "string"}, required=True) for name in in_path]
    if route.method == "get" or not rest:
        in_query = [parameter(name, "query", rest[name], name in required) for name in rest]
        return {"parameters": parameters + in_query}
    body = content(fields | {"properties": rest, "required": required})
    return {"parameters": parameters, "requestBody": {"required": bool(required), **body}}


def _security(path: str) -> list[Json]:
    if path.startswith(("/api/rooms", "/mcp")):
        return [*({scheme: []} for scheme in _SECURITY_SCHEMES), {}]
    return [{"token": []}] if re.fullmatch("/a2a(/agents/{agent})?|/metrics", path) else []
