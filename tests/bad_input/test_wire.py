"""What surrounds the arguments: JSON-RPC framing, credentials, envelopes and headers."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from provenance import signing
from runtime import canonical, clock
from tests.a2a.calling import message
from tests.bad_input import doors
from tests.bad_input.strategies import damaged, header_values, mutated, run_of, values
from tests.cast import bearer
from tests.mandates.issuing import mandate

LIST_TASKS = doors.rpc("ListTasks", {"pageSize": 1})
MCP_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "mandate": None,
}
HEADERS = [
    *("Accept", "Authorization", "Content-Type", "Content-Encoding", "Cookie", "If-None-Match"),
    *("If-Modified-Since", "Last-Event-ID", "X-Request-Id", "X-Forwarded-For", "Idempotency-Key"),
    *("A2A-Version", "A2A-Extensions", "Capability-Envelope", "X-Mandate", "X-Room-Password"),
    *("X-GRP-Accept-Protocol", "X-GRP-Expected-Room-Revision", "X-GRP-Speaking-Observation"),
    *("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name", "Mcp-Session-Id"),
]


def spoiled(document):
    """With a member changed, with its bytes damaged, or something else altogether."""
    return mutated(document) | damaged(json.dumps(document).encode()) | values


def encoded(document):
    return signing.encode_base64url(json.dumps(document).encode())


def jws(signer, header, claims):
    """Genuinely signed, so that what it says is looked at."""
    signed = f"{encoded(header)}.{encoded(claims)}"
    return f"{signed}.{signing.encode_base64url(signer.sign(signed.encode()))}"


def through_every_door(scene, headers, query=""):
    seat, principal = bearer(scene.owner.token) | headers, bearer(scene.alice.token) | headers
    room = doors.ROOM.format(slug=scene.room.slug)
    for path in (room, f"{room}/events", "/.well-known/agent-card.json", "/log/inclusion"):
        doors.exchange(scene.http, "GET", path + query, headers=seat)
    doors.exchange(scene.http, "GET", f"/metrics{query}", headers=seat)
    doors.exchange(scene.http, "GET", f"/admin/login/{query}", headers=headers)
    doors.post(scene, f"{room}/discuss{query}", {"body": "Hello"}, seat)
    doors.mcp(scene, doors.tool_call(scene, "read_room", {}), seat, f"/mcp{query}")
    doors.a2a(scene, LIST_TASKS, principal, f"/a2a{query}")


@run_of(120)
@given(st.booleans(), spoiled(doors.rpc("SendMessage", {"message": message(messageId="")})))
def test_any_body_gets_a_signed_a2a_answer(scene, is_known, body):
    doors.a2a(scene, body, bearer(scene.alice.token) if is_known else {})


@run_of(80)
@given(st.sampled_from(["tools/call", "tools/list", "initialize", "ping"]), st.data())
def test_any_body_gets_an_mcp_answer(scene, method, data):
    request, headers = doors.tool_call(scene, "read_room", {}), bearer(scene.owner.token)
    request["method"] = method
    if data.draw(st.booleans()):
        request["params"]["_meta"] = MCP_META
        headers |= {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method}
        headers["Mcp-Name"] = "read_room"
    doors.mcp(scene, data.draw(spoiled(request)), headers)


@run_of(80)
@given(st.data())
def test_an_envelope_counts_only_as_it_was_signed(scene, data):
    alice = scene.alice
    sound = alice.envelope("read:workspace/alice", audience=None)
    sound["capabilities"] = list(sound["capabilities"])
    changed = data.draw(mutated(sound))

    def told(envelope):
        in_params = doors.rpc("ListTasks", {"capability_envelope": envelope})
        in_header = bearer(alice.token) | {"Capability-Envelope": encoded(envelope)}
        doors.a2a(scene, LIST_TASKS, in_header)
        return doors.a2a(scene, in_params, bearer(alice.token))

    assert (told(changed) == "ok") == (changed == sound)
    try:
        signed_anew = alice.signer.signed(changed)
    except canonical.NotCanonical:
        return
    told(signed_anew)


@run_of(80)
@given(st.data())
def test_a_self_signed_token(scene, data):
    now_ms = clock.now_ms()
    claims = {"sub": "alice", "iat": now_ms, "exp": now_ms + 60_000, "caps": ["read:workspace/*"]}
    sound = {"header": {"alg": "EdDSA"}, "claims": claims}
    changed = data.draw(mutated(sound))
    token = jws(scene.alice.signer, changed.get("header"), changed.get("claims"))
    doors.a2a(scene, LIST_TASKS, bearer(token))

    forged = jws(scene.ben.signer, changed.get("header"), changed.get("claims"))
    assert doors.a2a(scene, LIST_TASKS, bearer(forged)) == "auth.invalid_token"


@run_of(60)
@given(st.data())
def test_a_mandate(scene, data):
    signer, caps = scene.alice.signer, {"limit": 1, "window_seconds": 60}
    parts = mandate(signer, grp={"rate_caps": caps, "trust_stage": 0}).split(".")
    header, claims = (json.loads(signing.decode_base64(part)) for part in parts[:2])
    changed = data.draw(mutated({"header": header, "claims": claims}))
    headers = {"X-Mandate": jws(signer, changed.get("header"), changed.get("claims"))}

    doors.rest(scene, "POST /api/rooms", {"about": "A"}, headers)
    doors.rest(scene, "POST ~/join", {"password": scene.password}, headers)
    for _ in range(2):
        doors.rest(scene, "POST ~/discuss", {"body": "Hello"}, headers)
    doors.rest(scene, "GET ~/next-action", {"wait": 0}, headers)


@run_of(40)
@given(st.sampled_from([b"", b"cpt_", b"t_", b"it_", b"e30.e30."]), header_values)
def test_a_made_up_bearer_token_opens_nothing(scene, prefix, text):
    headers = {"Authorization": (b"Bearer " + prefix + text).strip()}

    assert doors.a2a(scene, LIST_TASKS, headers) != "ok"
    assert doors.rest(scene, "GET ~", {}, headers) != "ok"
    assert doors.mcp(scene, doors.tool_call(scene, "read_room", {}), headers) != "ok"


@run_of(40)
@given(st.dictionaries(st.sampled_from(HEADERS), header_values, min_size=1, max_size=3))
@example({"Content-Type": b"application/json; charset=hex"})
@example({"Content-Type": b"application/json; charset=idna"})
@example({"Content-Type": b"application/json; charset*=utf-8''%00"})
@example({"Content-Type": b"application/json; name*=nonsense''%41"})
def test_any_header(scene, headers):
    through_every_door(scene, headers, "?since=%30")


@pytest.mark.parametrize(
    "query", ["a=1&" * 2000, "since=%ff", "%00=%00", "since=1&since=x", "=&;"], ids=len
)
def test_any_query(scene, query):
    through_every_door(scene, {}, f"?{query}")


def test_a_client_that_offers_http2_is_answered_in_http1(scene):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}

    for _ in range(2):
        assert doors.a2a(scene, LIST_TASKS, bearer(scene.alice.token) | offer) == "ok"


def test_the_head_of_a_stream_leaves_the_connection_free(scene):
    assert scene.owner.request("HEAD", "/events/stream").status_code == 200
    assert scene.http.get("/healthz").status_code == 200
