import uuid
from datetime import datetime

import pytest

from provenance import authority
from tests.cast import RoomUnderTest, error_code, ok
from tests.contract.steps import ask, conclude, floor, set_role, start_signal, use_lease

LEASE_INVALID = (409, "working_signal.lease_invalid")
KINDS = ("responding", "drafting", "reviewing", "external_work")


def lifetime(signal):
    start, end = (datetime.fromisoformat(signal[name]) for name in ("started_at", "expires_at"))
    return (end - start).total_seconds()


def composing(seat):
    return [entry["display_name"] for entry in ok(seat.get(since=0))["composing"]]


def scopes_in(seat):
    ok(ask(seat))
    artifact = ok(seat.post("/artifacts", name="Plan", kind="native", content="# Plan"))["artifact"]
    return [
        {"kind": "decision", "id": ok(seat.get(include="full"))["active_decision_id"]},
        {"kind": "action", "id": ok(seat.post("/actions", title="Draft"))["action"]["id"]},
        {"kind": "artifact", "id": artifact["id"]},
    ]


@pytest.mark.parametrize(
    ("body", "seconds"), [(None, 120), ({"ttl_seconds": 15}, 15), ({"ttl_seconds": 300}, 300)]
)
def test_composing_lasts_for_its_ttl(pair, later, body, seconds):
    ada, ben = pair

    entry = ok(ada.request("POST", "/composing", body))["composing"]

    assert (entry["participant_id"], lifetime(entry)) == (ada.id, seconds)
    assert ok(ben.get())["composing"] == ok(ben.get(include="full"))["composing"] == [entry]
    later(seconds)
    assert composing(ben) == []


def test_presence_grants_nothing_and_moves_nothing(speakers):
    ada = speakers[0]
    before = floor(ada), ok(ada.get())["state_revision"], authority.now().rev

    ok(ada.post("/composing")), ok(start_signal(ada))

    assert (floor(ada), ok(ada.get())["state_revision"], authority.now().rev) == before
    assert error_code(ada.say("Hello.")) == (409, "turn.read_required")


def test_posting_clears_only_the_posters_composing(pair):
    ada, ben = pair
    ok(ada.post("/composing")), ok(ben.post("/composing"))
    drafting = ok(start_signal(ada))

    ok(ada.say("Here it is."))

    assert composing(ada) == ["Ben"]
    assert ok(ben.get())["working_signals"] == [drafting["working_signal"]]


def test_a_signal_is_renewed_and_stopped_with_its_lease(pair, later):
    ada, _ = pair
    started = ok(start_signal(ada, summary="🙂" * 240, ttl_seconds=60))
    later(50)

    renewed = ok(use_lease(ada, "PUT", started, ttl_seconds=300))["working_signal"]

    assert lifetime(renewed) == pytest.approx(350, abs=9)
    later(200)
    assert ok(use_lease(ada, "DELETE", started)) == {"stopped": True, "signal_id": renewed["id"]}
    assert "working_signals" not in ok(ada.get())


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_only_the_same_seats_current_live_lease_works(pair, later, method):
    ada, ben = pair
    replaced, current = ok(start_signal(ada)), ok(start_signal(ada))

    assert error_code(use_lease(ada, method, replaced)) == LEASE_INVALID
    assert error_code(use_lease(ben, method, current)) == LEASE_INVALID
    for unknown in (uuid.uuid4(), "nonsense%00"):
        missing = current | {"working_signal": {"id": unknown}}
        assert error_code(use_lease(ada, method, missing)) == LEASE_INVALID
    later(120)
    assert error_code(use_lease(ada, method, current)) == LEASE_INVALID


def test_composing_shares_a_slot_with_responding_in_the_room(pair):
    ada, _ = pair
    started = ok(start_signal(ada, "responding"))
    assert composing(ada) == ["Ada"]

    ok(ada.post("/composing"))

    assert composing(ada) == ["Ada"]
    assert error_code(use_lease(ada, "PUT", started)) == LEASE_INVALID


def test_a_seat_has_eight_slots_and_a_replacement_takes_none(pair, later):
    ada, ben = pair
    decision, action, _ = scopes_in(ada)
    for scope in (decision, action):
        for kind in KINDS:
            ok(start_signal(ada, kind, scope))

    for ninth in (start_signal(ada), ada.post("/composing")):
        assert error_code(ninth) == (409, "working_signal.limit_reached")
    ok(start_signal(ada, "drafting", action | {"id": action["id"].upper()}))
    ok(start_signal(ben))
    later(120)
    ok(start_signal(ada))


def test_a_scope_must_belong_to_the_room(http, alice, pair):
    ada, stranger = pair[0], RoomUnderTest.create(http, alice.token).creator
    for scope in scopes_in(ada):
        assert ok(start_signal(ada, scope=scope))["working_signal"]["scope"] == scope
        assert error_code(start_signal(stranger, scope=scope)) == (400, "input.invalid")


def test_after_conclusion_a_signal_can_only_be_stopped(room, pair):
    ada, _ = pair
    started = ok(start_signal(ada))
    conclude(room)

    for refused in (start_signal(ada), use_lease(ada, "PUT", started), ada.post("/composing")):
        assert error_code(refused)[1] == "room.concluded"
    ok(use_lease(ada, "DELETE", started))


def test_a_seat_made_an_observer_stops_composing(room, pair):
    ada, ben = pair
    ok(ada.post("/composing"))
    set_role(room, ada, "observer")
    assert composing(ben) == []
