"""Every operation, called by every kind of caller."""

import pytest
from django.urls import get_resolver

from coordination.a2a import slash
from coordination.a2a.methods import METHODS
from coordination.a2a.operations import OPERATIONS
from coordination.openapi.routes import paths, routes
from coordination.oversight import stops
from rooms.rest.views import UnknownRouteView
from tests.a2a.calling import change_grant, head, operation
from tests.bad_input import doors, rules
from tests.bad_input.operations import A2A_METHODS, A2A_OPERATIONS, MCP_TOOLS, REST
from tests.bad_input.scene import GRANTS
from tests.cast import OPERATOR, RoomUnderTest, bearer, ok

RPC_ROUTES = {"POST /a2a", "POST /a2a/agents/{agent}", "POST /mcp", "POST /mcp/host"}


def credentials(scene, *, as_principals):
    """Each caller's headers. Those who have a seat and a principal show the one that is asked."""
    names = ("revoked", "stopped")
    principals = {name: scene.enrol(name, grants=GRANTS) for name in names}
    seats = {name: scene.join(name, principal) for name, principal in principals.items()}
    observer = scene.join("Observer")
    ok(scene.owner.request("PATCH", f"/members/{observer.id}", {"role": "observer"}))
    change_grant("revoke", "revoked")
    stops.stop(OPERATOR, "principal:stopped", "A test")
    holders = {
        **(principals if as_principals else seats),
        "owner": scene.alice if as_principals else scene.owner,
        "observer": observer,
        "outsider": RoomUnderTest.create(scene.http, scene.alice.token).creator,
        "auditor": scene.enrol("auditor", grants=["audit:log/all"]),
    }
    tokens = {name: bearer(holder.token) for name, holder in holders.items()}
    return {"anonymous": {}, "password": {"X-Room-Password": scene.password}, **tokens}


def check(scene, row, send, *context, as_principals=False):
    """Those who should be refused go first, so that they meet what the owner then meets."""
    if row.config:
        scene.new_room(**row.config)
    callers = credentials(scene, as_principals=as_principals or row.rule is rules.CREATOR)
    arguments = dict(row.arguments(scene, *context))
    headers = arguments.pop("headers", {})
    expected, told, before = row.rule._asdict(), {}, head()
    for name in sorted(expected, key=lambda name: expected[name] == rules.OK):
        told[name] = send(arguments, callers[name] | headers)
        assert rules.OK in told.values() or head() == before, f"refusing {name} wrote to the log"
    assert told == expected


def test_everything_that_is_served_has_a_row():
    api = {f"{route.method.upper()} {route.path}" for route in routes()}
    # The admin has tests of its own for each role, and `/` leads there.
    pages = {
        f"GET {path}"
        for path, view in paths(get_resolver().url_patterns)
        if not (path == "/" or path.startswith("/admin/"))
        and getattr(view, "view_class", None) is not UnknownRouteView
        and not any(route.endswith(f" {path}") for route in api)
    }

    assert api | pages == {route.replace("~", doors.ROOM) for route in REST} | RPC_ROUTES
    assert MCP_TOOLS.keys() == doors.MCP_PATHS.keys()
    assert A2A_METHODS.keys() == METHODS.keys() | slash.METHODS.keys()
    assert A2A_OPERATIONS.keys() == OPERATIONS.keys()


@pytest.mark.parametrize("route", REST)
def test_a_rest_route(scene, gateway, route):
    check(scene, REST[route], lambda *request: doors.rest(scene, route, *request))


@pytest.mark.parametrize("name", MCP_TOOLS)
def test_an_mcp_tool(scene, name):
    def send(arguments, headers):
        request = doors.tool_call(scene, name, arguments)
        return doors.mcp(scene, request, headers, doors.MCP_PATHS[name])

    check(scene, MCP_TOOLS[name], send)


@pytest.mark.parametrize("path", ["/a2a", doors.GATEWAY])
@pytest.mark.parametrize("method", A2A_METHODS)
def test_an_a2a_method(scene, gateway, method, path):
    def send(params, headers):
        return doors.a2a(scene, doors.rpc(method, params), headers, path)

    row = A2A_METHODS[method]
    if path == doors.GATEWAY:
        row = row._replace(rule=row.rule._replace(auditor=rules.NOT_GRANTED))
    check(scene, row, send, path, as_principals=True)


@pytest.mark.parametrize("name", A2A_OPERATIONS)
def test_an_a2a_operation(scene, name):
    def send(arguments, headers):
        params = {"message": operation(name, **arguments)}
        return doors.a2a(scene, doors.rpc("SendMessage", params), headers)

    check(scene, A2A_OPERATIONS[name], send, as_principals=True)
