import uuid

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from tests.cast import bearer, error_code, new_request_id

INVALID = (400, "input.invalid")
TURN = {"operation": "request", "request_id": new_request_id()}
SIGNAL = {"scope": {"kind": "room"}, "kind": "drafting"}
WRITES = {
    ("POST", "/turns"): TURN | {"epoch": "1"},
    ("POST", "/discuss"): {"body": "Hello.", "stance": "agree", "decision": 1},
    ("POST", "/composing"): {"ttl_seconds": 60},
    ("POST", "/working-signals"): SIGNAL | {"summary": "Busy", "ttl_seconds": 60},
    ("PUT", "/working-signals/x"): {"lease_token": "x", "ttl_seconds": 60},
    ("DELETE", "/working-signals/x"): {"lease_token": "x"},
}

BAD_QUERIES = {
    ("", "since"): ["-1", "1.5", "abc", "", "9" * 40, "\x00"],
    ("", "include"): ["everything", ""],
    ("/next-action", "wait"): ["-1", "soon", "nan", ""],
    ("/next-action", "for"): ["lunch", ""],
    ("/next-action", "since_seq"): ["-1", "1.5", "9" * 40],
    ("/next-action", "turn_request"): ["", "a b", "x" * 129, "x\n"],
    ("/next-action", "stop_on_conclusion"): ["2", "maybe"],
}
BAD_MEMBERS = {
    ("/turns", "operation"): ["grab", None, 1],
    ("/turns", "request_id"): ["", "a b", "x" * 129, "not-a-fresh-id", 7],
    ("/turns", "epoch"): [1, "", "-1", "1\n", "1" * 31],
    ("/discuss", "body"): ["", "x" * 100_001, ["x"], None],
    ("/discuss", "stance"): ["furious", 1],
    ("/discuss", "decision"): [0, "1", 1.5],
    ("/composing", "ttl_seconds"): [14, 301, "60", 60.5, True, None],
    ("/working-signals", "kind"): ["napping", None],
    ("/working-signals", "summary"): ["x" * 241, "a\nb", "a\n", "\x00", "\x85", 5],
    ("/working-signals", "scope"): [
        "room",
        {"kind": "planet"},
        {"kind": "action"},
        {"kind": "action", "id": "7"},
        {"kind": "action", "id": str(uuid.uuid4())},
        {"kind": "room", "id": str(uuid.uuid4())},
    ],
}

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e20, 1e20) | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


def assert_names(response, field):
    assert error_code(response) == INVALID, response.request.url
    assert field in response.json()["error"]["message"]


@pytest.mark.parametrize(("path", "name"), BAD_QUERIES)
def test_a_bad_query_parameter_is_named(speakers, path, name):
    for value in BAD_QUERIES[path, name]:
        assert_names(speakers[0].get(path, **{"wait": 0, name: value}), name)


@pytest.mark.parametrize(("path", "name"), BAD_MEMBERS)
def test_a_bad_member_is_named(speakers, path, name):
    for value in BAD_MEMBERS[path, name]:
        assert_names(speakers[0].post(path, **WRITES["POST", path] | {name: value}), name)


@pytest.mark.parametrize(("method", "path"), WRITES)
def test_a_body_that_is_not_a_json_object_gets_the_envelope(http, room, method, path):
    url, token = f"/api/rooms/{room.slug}{path}", bearer(room.creator.token)
    as_json = token | {"Content-Type": "application/json"}

    for body in (b"{", b"[]", b"null", b"\xff\xfe\x00", b'{"a":1,"a":2}', b'{"a":"\\ud800"}'):
        assert error_code(http.request(method, url, content=body, headers=as_json)) == INVALID
    assert http.request(method, url, data={"body": "x"}, headers=token).status_code == 415


@seed(6)
@settings(
    max_examples=200,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(route=st.sampled_from(list(WRITES)), value=json_values, data=st.data())
def test_no_value_of_any_member_is_a_server_error(speakers, route, value, data):
    name = data.draw(st.sampled_from(list(WRITES[route])))
    assert speakers[0].request(*route, WRITES[route] | {name: value}).status_code < 500
