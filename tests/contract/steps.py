"""Steps that the contract's tests share."""

from provenance import log, principals
from rooms import lifecycle
from rooms.visits import Caller
from tests.cast import OPERATOR, ok

OBSERVATION = "X-GRP-Speaking-Observation"
REVISION = "X-GRP-Expected-Room-Revision"


def turn(seat, operation, request_id, **more):
    return seat.post("/turns", operation=operation, request_id=request_id, **more)


def floor(seat):
    return ok(seat.get())["speaking_turn"]


def holder(seat):
    held = floor(seat)["holder"]
    return held and held["participant_id"]


def fate(seat, request_id):
    return seat.wait_for_turn(request_id, wait=0)["speaking_turn"]["target"]["status"]


def poll(seat, for_="activity", **query):
    return ok(seat.get("/next-action", **{"for": for_, "wait": 0, **query}))


def woken(parked):
    return ok(parked.result(timeout=15))


def head(seat):
    return ok(seat.get())["current_through"]


def said(view):
    return [row["said"] for row in view["new"] if row["type"] == "discussion"]


def start_signal(seat, kind="drafting", scope=None, headers=None, **more):
    return seat.post(
        "/working-signals", headers, scope=scope or {"kind": "room"}, kind=kind, **more
    )


def use_lease(seat, method, started, headers=None, **more):
    path = f"/working-signals/{started['working_signal']['id']}"
    return seat.request(method, path, {"lease_token": started["lease_token"], **more}, headers)


def set_role(room, seat, role):
    ok(room.creator.request("PATCH", f"/members/{seat.id}", {"role": role}))


def set_policy(room, policy):
    request = lifecycle.SetTurnPolicy(policy)
    lifecycle.set_turn_policy.run(Caller(operator=OPERATOR), room.slug, request)


def revoke(name):
    log.perform(OPERATOR, "principals.revoke", lambda call: principals.revoke(call, name))


def ask(seat, headers=None, **more):
    return seat.post("/ask", headers, question="Which day?", options=["Monday", "Friday"], **more)


def conclude(room):
    ok(room.creator.post("/close"))
