"""The extension authors' coproduct-a2a client, unmodified, and the slash methods it calls."""

import httpx
import pytest
from coproduct_a2a.client import Client, mint_bearer_token
from coproduct_a2a.verify import verify_manifest

from provenance import authority
from provenance.signing import Signer
from tests.a2a.calling import ROW, change_grant, message, refusal
from tests.cast import bearer


@pytest.fixture
def connect(server):
    key = authority.now().authority.signer.public_key
    return lambda token, path="/a2a": Client(server + path, token, server_public_key=key)


def jwt(agent, *capabilities, **options):
    return mint_bearer_token(agent.signer.seed, agent.name, capabilities, **options)


def test_its_four_calls_work_with_a_self_signed_token(connect, alice):
    with connect(jwt(alice)) as client:
        sent = client.send_message("héllo 😀", session_id="s1")
        task_id = sent["result"]["id"]
        replies = [sent, client.get_task(task_id), client.cancel_task(task_id), client.agent_card()]
        again = client.send_message("héllo 😀", session_id="s1")

    for reply in replies:
        assert verify_manifest(reply, client.server_public_key)["acting_agent"] == "agent:alice"
    assert replies[1]["result"] == sent["result"]
    assert (sent["result"]["contextId"], sent["result"]["status"]["state"]) == ("s1", "completed")
    assert replies[2]["error"]["code"] == -32002
    assert replies[3]["result"]["name"] == "Coordination"
    assert again["result"]["id"] != task_id


def test_it_reaches_an_agent_behind_the_gateway(connect, carol):
    waiting = carol.start(message("input-required"))["id"]
    with connect(jwt(carol.agent, "delegate:agent/echo"), carol.path) as client:
        [artifact] = client.send_message("echo")["result"]["artifacts"]
        assert artifact["parts"] == [{"kind": "text", "text": "echo"}]
        assert client.cancel_task(waiting)["result"]["status"]["state"] == "canceled"


def test_a_tokens_caps_narrow_the_grants_and_never_widen_them(connect, alice):
    def note(*capabilities):
        with connect(jwt(alice, *capabilities)) as client:
            return client.send_message("note")

    assert refusal(note("read:workspace/alice")) == (-32005, "capability.not_granted")
    assert "result" in note("write:workspace/*")
    change_grant("revoke", "alice", "write:workspace/alice")
    assert refusal(note("write:workspace/alice")) == (-32005, "capability.not_granted")


def test_a_bad_token_gets_401(connect, alice, enrol):
    revoked = enrol("bob")
    change_grant("revoke", "bob")
    for token in (
        jwt(alice, ttl_ms=-1),
        jwt(alice, ttl_ms=3_600_001),
        jwt(revoked),
        mint_bearer_token(Signer.generate().seed, "alice"),
        mint_bearer_token(alice.signer.seed, "no\0body"),
        "eyJhbGciOiJub25lIn0." + jwt(alice).split(".")[1] + ".",
    ):
        with connect(token) as client, pytest.raises(httpx.HTTPStatusError, match="401"):
            client.agent_card()


def test_the_token_works_nowhere_else(http, alice):
    response = http.post("/api/rooms", json={"about": "x"}, headers=bearer(jwt(alice)))
    assert response.status_code == 401


def test_0_3_shapes_are_taken_and_given(own, carol, upstream):
    def legacy(scenario, part):
        return message(scenario, kind="message", role="user", parts=[part])

    put = {"kind": "data", "data": {"operation": "rows.put", **ROW, "data": 1}}
    task = own.result("message/send", message=legacy("put", put))
    assert (task["kind"], task["history"][0]["parts"]) == ("task", [put])
    assert own.result("tasks/get", id=task["id"]) == task

    file = {"kind": "file", "file": {"bytes": "aGk=", "name": "a.txt"}}
    task = carol.result("message/send", message=legacy("artifact-file", file))
    [sent] = upstream.received("SendStreamingMessage")
    assert sent["message"]["parts"] == [{"raw": "aGk=", "filename": "a.txt"}]
    assert task["artifacts"][0]["parts"][0]["file"]["mimeType"] == "text/plain"
