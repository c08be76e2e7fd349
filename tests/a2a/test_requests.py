import hashlib
import json
import threading
from itertools import groupby
from types import SimpleNamespace

import pytest

from coordination.a2a.gateway import dispatch
from provenance import authority
from provenance.calls import Call
from provenance.models import Manifest
from provenance.verify import EXTENSION_URI, verify_response
from runtime import canonical
from tests.a2a.calling import ROW, head, message, operation, refusal
from tests.cast import manifest_of


def put_of(data):
    request = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage"}
    request["params"] = {"message": operation("rows.put", **ROW, data="DATA")}
    return json.dumps(request).replace('"DATA"', data).encode()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('{"a": 1, "a": 2}', "duplicate key"),
        ("NaN", "NaN"),
        ("9007199254740993", "2^53"),
        ('"\\ud800"', "surrogate"),
        ("[" * 100 + "]" * 100, "deeper"),
        ("[" * 100_000, "deeper"),
        ("{", "not valid JSON"),
    ],
    ids=lambda value: value[:12],
)
def test_json_without_one_canonical_form_gets_a_signed_refusal(own, data, cause):
    body, before = put_of(data), head()
    response = own.post(content=body)

    assert (response.status_code, response.json()["error"]["code"]) == (200, -32700)
    assert cause in response.json()["error"]["message"]
    manifest = verify_response(response.json(), own.keys)
    assert manifest["request_sha"] == hashlib.sha256(body).hexdigest()
    assert head() == before


def test_a_body_past_the_limit_is_refused(own, settings):
    reply = own.post(content=put_of(json.dumps("x" * settings.MAX_BODY_BYTES))).json()
    assert refusal(reply) == (-32600, "input.too_large")


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ([], -32600),
        ({"id": 1, "method": "GetTask"}, -32600),
        ({"jsonrpc": "2.0", "id": {}, "method": "GetTask"}, -32600),
        ({"jsonrpc": "2.0", "id": 1, "method": "Get\0Task" * 50}, -32601),
        ({"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": [1]}, -32602),
        ({"jsonrpc": "2.0", "id": 1, "method": "GetTask"}, -32602),
    ],
)
def test_a_malformed_request_gets_the_json_rpc_code(own, request_, code):
    reply = own.post(json=request_).json()
    assert reply["error"]["code"] == code
    verify_response(reply, own.keys, request=request_)


@pytest.mark.parametrize(
    "parts",
    [[], [{}], [{"text": "a", "data": {}}], [{"data": {"operation": "nope"}}], [{"data": [1]}]],
)
def test_bad_parts_are_invalid_params(own, parts):
    assert own.rpc("SendMessage", message=message(parts=parts))["error"]["code"] == -32602


def test_other_content_types_are_refused(own):
    unsupported = (-32005, "CONTENT_TYPE_NOT_SUPPORTED")
    assert refusal(own.post({"Content-Type": "text/plain"}, content=b"{}").json()) == unsupported
    assert refusal(own.rpc("SendMessage", message=message(parts=[{"raw": "aGk="}]))) == unsupported


@pytest.mark.parametrize(("version", "is_spoken"), [("", 1), ("1.0.1", 1), ("0.3", 0), ("2.0", 0)])
def test_the_version_is_compared_as_major_and_minor(own, version, is_spoken):
    reply = own.rpc("ListTasks", {"A2A-Version": version})
    assert "result" in reply if is_spoken else refusal(reply) == (-32009, "VERSION_NOT_SUPPORTED")


def test_only_our_extension_is_echoed_as_active(own):
    response = own.post({"A2A-Extensions": f"urn:other, {EXTENSION_URI}"}, json={})
    assert response.headers["A2A-Extensions"] == EXTENSION_URI


def test_a_required_extension_that_we_lack_is_refused(own):
    def asking(uri, required):
        return own.rpc("ListTasks", extensions=[{"uri": uri, "required": required}])

    assert refusal(asking("urn:other", True)) == (-32005, "extension.unsupported")
    assert "result" in asking("urn:other", False)
    assert "result" in asking(EXTENSION_URI, True)


@pytest.mark.parametrize("authorization", ["", "Bearer nope", "Bearer a.b.c", "Basic eDp5"])
def test_a_stranger_gets_a_signed_401_that_is_not_stored(own, authorization):
    stored = Manifest.objects.count()
    response = own.post({"Authorization": authorization}, content=put_of("1"))

    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert verify_response(response.json(), own.keys)["logged"] is False
    assert Manifest.objects.count() == stored


def test_reads_and_refusals_are_stored_before_they_are_answered(own):
    for reply in own.rpc("ListTasks"), own.rpc("GetTask", id="nope"):
        stored = Manifest.objects.get(manifest_id=manifest_of(reply)["manifest_id"])
        assert stored.document == manifest_of(reply)


def test_without_the_signing_key_a_write_rolls_back_unsigned(own, settings, tmp_path):
    before, settings.DATA_DIR = head(), tmp_path
    authority.forget()

    reply = own.post(content=put_of("1")).json()

    assert refusal(reply) == (-32603, "signing.key_unavailable")
    assert "extensions" not in reply
    assert head() == before


@pytest.mark.parametrize("turn", ["own", "gateway", "continued"])
def test_a_message_is_not_scanned_while_the_revision_counter_is_held(own, carol, monkeypatch, turn):
    sent = operation("rows.put", **ROW, data=[1e-6, "PAYLOAD"]) | {"metadata": {"a": "PAYLOAD"}}
    if turn == "continued":
        sent["taskId"] = carol.start(message("input-required", "PAYLOAD"))["id"]
    steps, revision, scan = [], Call.revision, canonical._FLOAT_OR_HUGE_INTEGER.search

    def take(call):
        steps.append("counter")
        return revision(call)

    def search(text):
        if b"PAYLOAD" in text and threading.current_thread().name.startswith("api"):
            steps.append("scan")
        return scan(text)

    monkeypatch.setattr(Call, "revision", take)
    monkeypatch.setattr(canonical, "_FLOAT_OR_HUGE_INTEGER", SimpleNamespace(search=search))
    monkeypatch.setattr(dispatch, "nudge", lambda: None)

    task = (own if turn == "own" else carol).start(sent, returnImmediately=True)

    assert task["history"][-1]["parts"] == sent["parts"]
    assert [step for step, _ in groupby(steps)] == ["scan", "counter"]
