"""Sending a request through each door, and holding the answer to what every answer must be."""

import json
import re
from urllib.parse import quote

from provenance.verify import verify_response
from rooms.mcp import catalogs

JSON = {"Content-Type": "application/json"}
ROOM = "/api/rooms/{slug}"
GATEWAY = "/a2a/agents/echo"
MCP_PATHS = {
    tool.name: path
    for path, catalog in (("/mcp/host", catalogs.HOST), ("/mcp", catalogs.PARTICIPANT))
    for tool in catalog
}
INTERNAL_ERROR = -32603


def exchange(http, method, url, **options):
    """The response, and its body or, of a stream, its first event."""
    with http.stream(method, url, **options) as response:
        assert response.status_code < 500, response.read()
        if response.headers.get("content-type") != "text/event-stream":
            return response, response.read()
        # A stream may have nothing to tell, and then the first line is a comment.
        lines = (line for chunk in response.iter_bytes() for line in chunk.splitlines())
        return response, next((line for line in lines if line.startswith((b"data:", b":"))), b"")


def post(scene, path, body, headers):
    """`body` is JSON, or bytes to send as they are."""
    content = body if isinstance(body, bytes) else json.dumps(body)
    return exchange(scene.http, "POST", path, content=content, headers=JSON | headers)


def rest(scene, route, arguments, headers):
    """Returns "ok" or the refusal's code, as the other doors do."""
    method, path = route.replace("~", ROOM).split()
    rest = {"slug": scene.room.slug, "agent": "echo"} | arguments
    url = re.sub(r"{(\w+)}", lambda name: _in_url(rest.pop(name[1], "")), path)
    rest = {name: value for name, value in rest.items() if name in arguments}
    if method == "GET":
        url += "?" + "&".join(f"{_in_url(name)}={_in_url(value)}" for name, value in rest.items())
    content = None if method == "GET" else json.dumps(rest)
    response, body = exchange(scene.http, method, url, content=content, headers=JSON | headers)
    if response.is_success:
        return "ok"
    return json.loads(body)["error"]["code"] if body.startswith(b"{") else response.status_code


def _in_url(value):
    return quote(str(value), safe="", errors="surrogatepass")


def rpc(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def a2a(scene, request, headers, path="/a2a"):
    _, body = post(scene, path, request, headers)
    reply = json.loads(body.removeprefix(b"data:"))
    verify_response(reply, scene.keys)
    if "result" in reply:
        return "ok"
    assert reply["error"]["code"] != INTERNAL_ERROR, reply
    match reply["error"]["data"]:
        case [{"reason": reason}]:
            return f"a2a.{reason.lower()}"
        case data:
            return data["reason"]


def mcp(scene, request, headers, path="/mcp"):
    _, body = post(scene, path, request, headers)
    assert b"internal.error" not in body, body
    match json.loads(body) if body.startswith(b"{") else None:
        case {"result": {"isError": True, "content": [{"text": text}]}}:
            return json.loads(text)["error"]["code"]
        case {"result": _}:
            return "ok"
        case {"error": {"code": code}}:
            # The `mcp` package reports an exception that it did not expect as 0.
            assert code not in (INTERNAL_ERROR, 0), body
            return code
    return "no answer"


def tool_call(scene, name, arguments):
    return rpc("tools/call", {"name": name, "arguments": {"slug": scene.room.slug} | arguments})
