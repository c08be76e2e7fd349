import socket
from contextlib import ExitStack

import pytest

from tests.cast import bearer, error_code


@pytest.mark.parametrize("path", ["/healthz", "/admin/login/", "/api/rooms/x/next-action"])
def test_a_foreign_host_or_origin_is_refused_everywhere(http, path):
    rebound = http.get(path, headers={"Host": "evil.example"})
    framed = http.get(path, headers={"Origin": "http://evil.example"})

    assert error_code(rebound) == (400, "request.foreign_host")
    assert error_code(framed) == (403, "request.foreign_origin")


def test_our_own_origin_is_served(http, server):
    assert http.get("/healthz", headers={"Origin": server}).status_code == 200


def test_a_body_must_be_declared_as_json(http, alice):
    headers = bearer(alice.token) | {"Content-Type": "text/plain"}

    assert http.post("/api/rooms", content=b"{}", headers=headers).status_code == 415


def test_a_body_past_the_limit_is_refused(http, alice, settings):
    body = {"about": "x" * settings.MAX_BODY_BYTES}

    refused = http.post("/api/rooms", json=body, headers=bearer(alice.token))

    assert error_code(refused) == (413, "input.too_large")


def test_unknown_paths_and_methods_get_json(http):
    assert error_code(http.get("/api/nothing")) == (404, "route.not_found")
    assert error_code(http.put("/healthz")) == (405, "method.not_allowed")


def test_a_correlation_id_is_echoed_and_names_the_request_unless_a_proxy_has(http):
    def ids(**sent):
        headers = {name.replace("_", "-"): value for name, value in sent.items()}
        answered = http.get("/api/rooms/nowhere", headers=headers).headers
        return answered.get("X-Correlation-Id"), answered["X-Request-Id"]

    assert ids(x_correlation_id="run:7") == ("run:7", "run:7")
    assert ids(x_correlation_id="run:7", x_request_id="proxy-1") == ("run:7", "proxy-1")
    assert ids(x_correlation_id="<not an id>")[0] is None


@pytest.mark.parametrize("path", ["/admin/login/", "/api/rooms"])
def test_slow_senders_hold_no_thread(http, path):
    start = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nCookie: csrftoken={'a' * 32}\r\n"
        "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 1000\r\n\r\na="
    )
    with ExitStack() as senders:
        for _ in range(8):
            sender = socket.create_connection(("127.0.0.1", http.base_url.port))
            senders.enter_context(sender).sendall(start.encode())

        assert http.get("/healthz", timeout=20).status_code == 200
        assert http.get("/admin/login/", timeout=20).status_code == 200
