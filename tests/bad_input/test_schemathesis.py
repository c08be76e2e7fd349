"""Requests generated from the OpenAPI document, sent by a seat to things that exist."""

import schemathesis
from hypothesis import given
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from tests.bad_input import doors
from tests.bad_input.operations import REST
from tests.bad_input.strategies import run_of
from tests.cast import bearer, ok

ROWS = {route.replace("~", doors.ROOM): row for route, row in REST.items()}
# It never ends, and the other tests read its first event.
STREAM = f"GET {doors.ROOM}/events/stream"
# What a generator cannot guess. With them wrong, a request goes no further than the look-up.
PINNED = (
    *("action_id", "artifact_id", "artifact_revision_id", "base_revision_id", "claim_epoch"),
    *("expected_revision", "expected_action_revision", "expected_artifact_revision"),
    *("lease_token", "url", "wait"),
)


def send(scene, case, real, headers):
    known = {"slug": scene.room.slug, "agent": "echo"} | real
    case.path_parameters = {name: known[name] for name in case.path_parameters or {}}
    for part in (case.query, case.body):
        if isinstance(part, dict):
            part.update({name: real[name] for name in PINNED if name in real and name in part})
    if "wait" in real:
        case.query = dict(case.query or {}, wait=0)
    case.headers.clear()
    response = case.call(base_url=str(scene.http.base_url), headers=headers, timeout=30)
    case.validate_response(response, checks=[not_a_server_error])
    return response.status_code


def send_rpc(scene, case):
    if not isinstance(case.body, dict | list | str | int | float | None):
        return
    if case.path.startswith("/mcp"):
        doors.mcp(scene, case.body, bearer(scene.owner.token), case.path)
    else:
        doors.a2a(scene, case.body, bearer(scene.alice.token), case.path.format(agent="echo"))


def test_no_generated_request_is_a_server_error(scene, gateway):
    schema = schemathesis.openapi.from_dict(ok(scene.http.get("/api/openapi.json")))
    schema.config.generation.update(with_security_parameters=False)
    operations = [found.ok() for found in schema.get_all_operations()]
    succeeded = {each.label for each in operations if each.label != STREAM and fuzz(scene, each)}

    # Or the requests never got past authentication, and this shows nothing.
    assert len(succeeded) > len(operations) / 2


def fuzz(scene, operation):
    """Whether any of its requests succeeded."""
    row, statuses = ROWS.get(operation.label), set()
    cases = [operation.as_strategy(generation_mode=mode) for mode in GenerationMode]

    @run_of(3 if row else 10)
    @given(st.one_of(cases if row and (operation.body or operation.query) else cases[:1]))
    def run(case):
        if row is None:
            return send_rpc(scene, case)
        scene.new_room(**row.config)
        real = dict(row.arguments(scene))
        caller = scene.owner if "{slug}" in operation.path else scene.alice
        headers = bearer(caller.token) | {"X-Room-Password": scene.password}
        statuses.add(send(scene, case, real, headers | real.pop("headers", {})))
        return None

    run()
    return 200 in statuses
