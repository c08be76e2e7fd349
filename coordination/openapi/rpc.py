"""The JSON-RPC endpoints. One path serves many methods, so the body tells them apart."""

from coordination.a2a import wire
from coordination.a2a.methods import METHODS
from coordination.a2a.operations import OPERATIONS
from coordination.openapi.routes import summary
from coordination.openapi.schemas import REFERENCE, Json, Schemas, content, headers
from provenance.verify import EXTENSION_URI
from rooms.mcp import catalogs
from rooms.mcp.tools import Tool

SHAPES = [
    wire.Part,
    *(method.params_type for method in METHODS.values()),
    *(operation.request_type for operation in OPERATIONS.values()),
]

_A2A_HEADERS = {
    "A2A-Version": f"`{wire.PROTOCOL_VERSION}`, which is also the default.",
    "Capability-Envelope": "A signed limit on what this call may do, as JSON in base64url.",
}
_ANSWERS = (
    "A refusal is HTTP 200 with an `error`, except that bad credentials get 401. Every answer "
    f'has its signed manifest in `extensions["{EXTENSION_URI}"]`.'
)
_ROW = {"workspace": "alice", "table": "customer", "id": "c1"}


def add_data_operations(schemas: Schemas) -> None:
    """Say what a part's `data` can ask of this server."""
    for name, operation in OPERATIONS.items():
        arguments = schemas.of(operation.request_type)
        schemas.components[name] = arguments | {
            "title": name,
            "description": summary(operation.function),
            "properties": {"operation": {"const": name}, **arguments["properties"]},
            "required": ["operation", *arguments["required"]],
        }
    schemas.of(wire.Part)["properties"]["data"] = {
        "anyOf": [
            *({"$ref": REFERENCE.format(name=name)} for name in OPERATIONS),
            {"description": "For an agent behind the gateway, any JSON."},
        ]
    }


def endpoints(schemas: Schemas) -> dict[str, Json]:
    """By path, what each endpoint's operation holds beyond the usual."""
    operations = {name: summary(operation.function) for name, operation in OPERATIONS.items()}
    list_tasks = {"List your tasks": _call("ListTasks", pageSize=10)}
    return {
        "/a2a": _a2a(
            schemas,
            "A message's data part names an operation, and holds its arguments. The examples "
            f"work with the token of a principal named `alice`.\n\n{_table(operations)}",
            {
                "Write a row": _send(data={"operation": "rows.put", **_ROW, "data": {"seats": 3}}),
                "Read it": _send(data={"operation": "rows.get", **_ROW}),
                "Keep a note": _send(text="Call the customer on Friday."),
                **list_tasks,
            },
        ),
        "/a2a/agents/{agent}": _a2a(
            schemas,
            "Messages go to the agent behind the gateway. Needs `delegate:agent/NAME`.",
            {"Send a message": _send(text="Hello"), **list_tasks},
        ),
        "/mcp": _mcp(catalogs.PARTICIPANT),
        "/mcp/host": _mcp(catalogs.HOST),
    }


def _a2a(schemas: Schemas, description: str, examples: dict[str, Json]) -> Json:
    params = {name: schemas.references[method.params_type] for name, method in METHODS.items()}
    methods = ", ".join(f"`{name}`" for name in METHODS)
    return {
        "description": f"Methods: {methods}.\n\n{_ANSWERS}\n\n{description}",
        "parameters": headers(_A2A_HEADERS),
        "requestBody": _body(params, examples),
    }


def _mcp(catalog: list[Tool]) -> Json:
    call = {
        "type": "object",
        "properties": {
            "name": {"enum": [tool.name for tool in catalog]},
            "arguments": {"type": "object"},
        },
        "required": ["name"],
    }
    tools = _table({tool.name: tool.description for tool in catalog})
    return {
        "description": f"`tools/list` has the arguments of each tool.\n\n{tools}",
        "requestBody": _body(
            {"tools/list": {"type": "object"}, "tools/call": call},
            {"List the tools": _call("tools/list")},
        ),
    }


def _body(params: dict[str, Json], examples: dict[str, Json]) -> Json:
    requests = [
        {
            "title": method,
            "type": "object",
            "properties": {
                "jsonrpc": {"const": "2.0"},
                "id": {"type": ["string", "integer"]},
                "method": {"const": method},
                "params": schema,
            },
            "required": ["jsonrpc", "id", "method", "params"],
        }
        for method, schema in params.items()
    ]
    shown = {name: {"value": request} for name, request in examples.items()}
    return {"required": True, **content({"oneOf": requests}, examples=shown)}


def _call(method: str, **params: object) -> Json:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def _send(**part: object) -> Json:
    return _call("SendMessage", message={"role": "ROLE_USER", "parts": [part]})


def _table(descriptions: dict[str, str]) -> str:
    rows = (f"| `{name}` | {' '.join(text.split())} |" for name, text in descriptions.items())
    return "\n".join(["| Name | Does |", "|---|---|", *rows])
