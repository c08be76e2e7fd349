"""Sound requests with an awkward value put in: they reach code that random ones never do."""

from typing import get_args

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coordination.a2a import slash
from coordination.a2a.methods import METHODS
from coordination.a2a.operations import OPERATIONS
from coordination.openapi.routes import routes
from provenance.verify import EXTENSION_URI
from rooms.config import Mechanism, RoomConfig
from rooms.mcp import catalogs
from tests.a2a.calling import operation
from tests.bad_input import doors
from tests.bad_input.operations import A2A_METHODS, A2A_OPERATIONS, MCP_TOOLS, REST
from tests.bad_input.strategies import mutated, run_of, texts, values
from tests.cast import RoomUnderTest, bearer, ok
from tests.evidence.ledger import assert_intact

REQUEST_TYPES = {f"{route.method.upper()} {route.path}": route.request_type for route in routes()}
TOOLS = {tool.name: tool for tool in (*catalogs.PARTICIPANT, *catalogs.HOST)}


def members(*shapes):
    """Without `wait`, since a long one is no fault."""
    names = (field.encode_name for shape in shapes for field in msgspec.structs.fields(shape))
    return [name for name in names if name != "wait"]


def draw_room_request(data, scene, row, optional):
    scene.new_room(**row.config)
    arguments = dict(row.arguments(scene))
    is_creating = row is REST["POST /api/rooms"]
    headers = bearer((scene.alice if is_creating else scene.owner).token)
    if row is REST["POST ~/join"]:
        headers = {"X-Room-Password": scene.password}
    headers |= arguments.pop("headers", {})
    kept = {"wait": arguments.pop("wait")} if "wait" in arguments else {}
    return data.draw(mutated(arguments, optional)) | kept, headers


def assert_still_readable(scene):
    for arguments in ({}, {"since": 0}, {"include": "full"}):
        doors.rest(scene, "GET ~", arguments, bearer(scene.owner.token))


@pytest.fixture(autouse=True)
def _the_log_stays_whole(scene):
    yield
    assert_intact()


@run_of(150)
@given(st.sampled_from([route for route in REST if "~" in route or "/log/" in route]), st.data())
def test_rest(scene, route, data):
    optional = members(REQUEST_TYPES[route.replace("~", doors.ROOM)])
    request = draw_room_request(data, scene, REST[route], optional)
    if doors.rest(scene, route, *request) == "ok" and not route.startswith("GET"):
        assert_still_readable(scene)


@run_of(40)
@given(st.sampled_from(list(MCP_TOOLS)), st.data())
def test_mcp_tools(scene, name, data):
    optional = members(TOOLS[name].request_type, TOOLS[name].envelope)
    arguments, headers = draw_room_request(data, scene, MCP_TOOLS[name], optional)
    doors.mcp(scene, doors.tool_call(scene, name, arguments), headers, doors.MCP_PATHS[name])


@run_of(60)
@given(st.sampled_from(list(A2A_OPERATIONS)), st.data())
def test_a2a_operations(scene, name, data):
    sound = A2A_OPERATIONS[name].arguments(scene)
    arguments = data.draw(mutated(sound, members(OPERATIONS[name].request_type)))
    params = {"message": operation(name, **arguments)}
    doors.a2a(scene, doors.rpc("SendMessage", params), bearer(scene.alice.token))


@run_of(60)
@given(st.sampled_from(list(A2A_METHODS)), st.sampled_from(["/a2a", doors.GATEWAY]), st.data())
def test_a2a_methods(scene, gateway, method, path, data):
    sound = A2A_METHODS[method].arguments(scene, path)
    optional = members(METHODS[slash.METHODS.get(method, method)].params_type)
    params = data.draw(mutated(sound, [*optional, "extensions", "hydrate_log_rev"]))
    doors.a2a(scene, doors.rpc(method, params), bearer(scene.alice.token), path)


@run_of(60)
@given(st.sampled_from(["SendMessage", "message/send"]), st.data())
def test_every_member_of_a_send(scene, gateway, method, data):
    push = {"url": scene.hook_url, "id": "a", "token": "t", "authentication": {"scheme": "Bearer"}}
    part = {"text": "Hello", "metadata": {}, "filename": "a", "mediaType": "text/plain"}
    ids = {"contextId": "c", "taskId": "", "referenceTaskIds": [], "extensions": []}
    sound = {
        "message": {"role": "ROLE_USER", "parts": [part], "metadata": {}, **ids},
        "configuration": {"taskPushNotificationConfig": push, "historyLength": 1},
        "metadata": {EXTENSION_URI: {"capability_envelope": None}},
    }
    request, headers = doors.rpc(method, data.draw(mutated(sound))), bearer(scene.alice.token)
    for path in ("/a2a", doors.GATEWAY):
        doors.a2a(scene, request, headers, path)
        doors.a2a(scene, doors.rpc("ListTasks", {"pageSize": 1}), headers, path)


@run_of(40)
@given(st.data())
def test_a_room_that_was_created_can_be_used(scene, data):
    config = {"visibility": "public", "invite_authority": {"kind": "none"}, "speaking_turns": {}}
    sound = {"about": "A", "question": "Which?", "options": ["a", "b"], "display_name": "Al"}
    body = data.draw(
        mutated(sound | {"config": config}, ["context", "password"])
        | mutated(config, members(RoomConfig)).map(lambda config: sound | {"config": config})
    )
    response, made = doors.post(scene, "/api/rooms", body, bearer(scene.alice.token))
    if response.is_success:
        scene.room = RoomUnderTest.of(scene.http, msgspec.json.decode(made))
        scene.owner = scene.room.creator
        doors.rest(scene, "POST ~/choose", {"choice": "1"}, bearer(scene.owner.token))
        doors.rest(scene, "GET /r/{slug}", {}, {})
        assert_still_readable(scene)


@run_of(40)
@given(st.lists(texts, min_size=2, max_size=3), st.data())
def test_a_ballot_that_was_taken_can_be_counted(scene, options, data):
    mechanism = data.draw(st.sampled_from(get_args(Mechanism)))
    scene.new_room(mechanism=mechanism, early_close=True, settle_window=0)
    question = {"question": "Which?", "options": options}
    if doors.rest(scene, "POST ~/ask", question, bearer(scene.owner.token)) != "ok":
        scene.decision()
    names = st.sampled_from([*options, "1", "#2"])
    for voter in (scene.owner, scene.peer):
        choice = data.draw(
            names | st.lists(names | texts) | st.dictionaries(names, values) | values
        )
        for tried in (choice, "1", ["1"], {"1": 1}):
            if doors.rest(scene, "POST ~/choose", {"choice": tried}, bearer(voter.token)) == "ok":
                break
    assert ok(scene.owner.get("/decisions"))["decisions"][0]["status"] == "resolved"
    assert_still_readable(scene)
