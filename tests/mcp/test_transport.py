import httpx
import pytest

from runtime import wakeups
from tests.cast import ok
from tests.mcp.conftest import seat_in
from tests.servers import eventually

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
LIST = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'


def test_more_waits_than_threads_are_parked_and_all_wake(tools, room, settings):
    seat = seat_in(tools, room.slug, "Bo")
    since, count = tools.call("read_room", **seat)["current_through"], 3 * settings.API_THREADS
    waits = [tools.start("wait", **seat, since=since, wait=50) for _ in range(count)]
    eventually(lambda: wakeups.sleeper_count() >= count)

    ok(room.creator.say("News"))

    assert {each.result(20).structured_content["status"] for each in waits} == {"activity"}


def test_a_wait_ends_when_its_client_leaves(http, room):
    arguments = {"slug": room.slug, "token": room.creator.token, "wait": 50}
    params = {"name": "wait", "arguments": arguments}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    eventually(lambda: wakeups.sleeper_count() == 0)

    with pytest.raises(httpx.ReadTimeout):
        http.post("/mcp", json=call, headers=HEADERS, timeout=1)

    eventually(lambda: wakeups.sleeper_count() == 0, seconds=10)


def test_the_endpoint_keeps_no_session_and_negotiates_grp(http):
    listed = http.post("/mcp", content=LIST, headers=HEADERS)

    assert ok(listed)["result"]["tools"]
    assert "Mcp-Session-Id" not in listed.headers
    assert listed.headers["X-GRP-Protocol-Version"] == "0.1"
    unsupported = HEADERS | {"X-GRP-Accept-Protocol": "9.9"}
    assert http.post("/mcp", content=LIST, headers=unsupported).status_code == 409
    assert http.get("/mcp").status_code == 405


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"", {"Content-Type": ""}, 400),
        (b'{"id": 1}', {}, 400),
        (b"{", {}, 400),
        (b"[]", {}, 400),
        (b'{"id": 1, "id": 2}', {}, 400),
        (b'{"method": "\\ud800"}', {}, 400),
        (b'"%b"' % (b"x" * 2_100_000), {}, 413),
        (LIST, {"Content-Type": "text/plain"}, 415),
        (LIST, {"MCP-Protocol-Version": "1999-01-01"}, 400),
        (LIST, {"Origin": "https://elsewhere.example"}, 403),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_request_gets_an_error_that_says_why(http, body, headers, status):
    response = http.post("/mcp", content=body, headers=HEADERS | headers)

    assert response.status_code == status
    assert response.json()["error"]["message"]
