"""Input past a limit is refused before the rest of it arrives."""

import json
import socket
from contextlib import suppress
from http.client import HTTPResponse
from select import select
from urllib.parse import urlsplit

import pytest
from django.conf import settings

from provenance.verify import verify_response
from runtime.http.protocol import MAX_HEAD_BYTES
from tests.bad_input import doors
from tests.bad_input.strategies import nested
from tests.cast import bearer

FILLER = b"x" * 65_536
# Far more than any limit here, with room for what the kernel buffers.
ENDLESS = 1000


def answer(url, head, piece=b""):
    """Send `head`, then `piece` again and again until the server answers, and never finish."""
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30) as connection:
        with suppress(ConnectionError):
            connection.sendall(head.encode())
            for _ in range(ENDLESS if piece else 0):
                if select([connection], [], [], 0.001)[0]:
                    break
                connection.sendall(piece)
        response = HTTPResponse(connection)
        response.begin()
        return response.status, response.read()


def post(path, *headers):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", "Content-Type: application/json", *headers]
    return "\r\n".join([*lines, "", ""])


@pytest.fixture(params=["declared", "chunked"])
def endless_body(request, server):
    def send(path, *headers):
        if request.param == "declared":
            return answer(server, post(path, f"Content-Length: {10**18}", *headers))
        chunk = b"%x\r\n%b\r\n" % (len(FILLER), FILLER)
        return answer(server, post(path, "Transfer-Encoding: chunked", *headers), chunk)

    return send


@pytest.mark.parametrize("path", ["/api/rooms", "/mcp"])
def test_an_endless_body_is_refused(endless_body, path):
    status, body = endless_body(path)

    assert status == 413
    assert str(settings.MAX_BODY_BYTES) in json.loads(body)["error"]["message"]


def test_an_endless_body_gets_a_signed_a2a_refusal(endless_body, scene):
    reply = json.loads(endless_body("/a2a", f"Authorization: Bearer {scene.alice.token}")[1])

    assert reply["error"]["data"]["reason"] == "input.too_large"
    verify_response(reply, scene.keys)


def test_the_admin_takes_no_endless_upload(endless_body):
    form = "Content-Type: multipart/form-data; boundary=b", f"Cookie: csrftoken={'a' * 32}"

    # A form without a length is read as empty, so it has no CSRF token.
    assert endless_body("/admin/login/", *form)[0] in (413, 403)


def test_a_body_of_the_largest_size_is_taken_and_one_byte_more_is_not(scene):
    request = json.dumps(doors.rpc("ListTasks", {})).encode().ljust(settings.MAX_BODY_BYTES)

    assert doors.a2a(scene, request, bearer(scene.alice.token)) == "ok"
    assert doors.a2a(scene, request + b" ", bearer(scene.alice.token)) == "input.too_large"


@pytest.mark.parametrize(("depth", "told"), [(64, "ok"), (65, "input.invalid")])
def test_json_may_nest_64_levels(scene, depth, told):
    request = doors.rpc("ListTasks", {}) | {"more": nested(depth - 1)}

    assert doors.a2a(scene, request, bearer(scene.alice.token)) == told


@pytest.mark.parametrize("opening", [b"[", b'{"a":'])
def test_a_body_of_nothing_but_nesting_is_refused(scene, opening):
    body = opening * (settings.MAX_BODY_BYTES // len(opening))

    assert doors.a2a(scene, body, bearer(scene.alice.token)) == "input.invalid"


def test_an_endless_head_is_refused(deployment):
    url, get = deployment.serve(), "GET /healthz HTTP/1.1\r\nHost: localhost\r\n"
    refusal = 400, b"The URL and headers are over 65536 bytes."
    trailer = post("/a2a", "Transfer-Encoding: chunked") + "0\r\nA: "

    assert answer(url, "GET /", FILLER) == refusal
    assert answer(url, f"{get}A: ", FILLER) == refusal
    assert answer(url, get, b"A: b\r\n" * 10_000) == refusal
    assert answer(url, trailer, FILLER) == refusal
    assert answer(url, f"{get}A: ".ljust(MAX_HEAD_BYTES - 4, "x") + "\r\n\r\n")[0] == 200
