import uuid
from datetime import datetime

import pytest

from provenance import authority
from runtime import clock
from tests.cast import error_code, new_request_id, ok
from tests.contract.steps import conclude, fate, floor, holder, set_policy, set_role, turn

CLOSED = (409, "turn.request_closed")
FENCED = (409, "turn.fenced")


def id_made(seconds_ago):
    return f"{clock.now_ms() - seconds_ago * 1000}_{uuid.uuid4()}"


def seconds_until(timestamp):
    return (clock.from_datetime(datetime.fromisoformat(timestamp)) - clock.now_ms()) / 1000


def test_a_free_floor_is_granted_at_once(speakers):
    ada, request_id = speakers[0], new_request_id()

    view = ok(turn(ada, "request", request_id))["speaking_turn"]

    assert (view["holder"]["participant_id"], view["holder"]["epoch"]) == (ada.id, "1")
    assert (view["own"]["request_id"], view["own"]["status"]) == (request_id, "held")
    assert seconds_until(view["holder"]["expires_at"]) == pytest.approx(300, abs=20)
    assert seconds_until(view["holder"]["max_until"]) == pytest.approx(600, abs=20)
    assert "observation" not in view


def test_the_queue_follows_acceptance_and_not_the_time_in_the_id(speakers):
    ada, ben, cy = speakers
    first = ada.request_turn()
    ok(turn(ben, "request", id_made(seconds_ago=-200)))
    ok(turn(cy, "request", id_made(seconds_ago=80_000)))
    assert [floor(seat)["own"]["queue_position"] for seat in speakers] == [None, 1, 2]

    ok(turn(ada, "release", first, epoch="1"))

    assert holder(ada) == ben.id
    assert floor(cy)["own"]["queue_position"] == 1


def test_a_retry_returns_the_same_request_and_renews_nothing(speakers, later):
    for seat in speakers[:2]:
        request_id = new_request_id()
        first = ok(turn(seat, "request", request_id))
        later(60)
        ok(seat.get())
        seat.wait_for_turn(request_id, wait=0)
        assert ok(turn(seat, "request", request_id, epoch="77")) == first


def test_a_second_id_is_an_alias_that_works_and_ends_with_the_first(speakers):
    ada, ben, _ = speakers
    original, alias = ada.request_turn(), new_request_id()

    assert ok(turn(ada, "request", alias))["speaking_turn"]["own"]["request_id"] == original
    ben.request_turn()
    assert floor(ben)["own"]["queue_position"] == 1
    assert fate(ada, alias) == "granted"
    ok(turn(ada, "renew", alias, epoch="1"))
    ok(turn(ada, "release", alias, epoch="1"))

    assert fate(ada, original) == fate(ada, alias) == "released"
    assert error_code(turn(ada, "request", alias)) == CLOSED


@pytest.mark.parametrize("seconds_ago", [24 * 3600 + 60, -6 * 60])
def test_a_new_id_outside_the_window_is_refused_and_not_remembered(speakers, seconds_ago):
    ada, request_id = speakers[0], id_made(seconds_ago)
    assert error_code(turn(ada, "request", request_id)) == (409, "turn.request_id_expired")
    assert fate(ada, request_id) == "missing"


def test_a_live_id_can_be_retried_after_it_leaves_the_window(speakers, later):
    ada, request_id = speakers[0], id_made(24 * 3600 - 60)
    first = ok(turn(ada, "request", request_id))
    later(120)
    assert ok(turn(ada, "request", request_id)) == first


@pytest.mark.parametrize("operation", ["request", "renew", "release"])
def test_an_ended_id_never_becomes_new_work(speakers, later, operation):
    ada = speakers[0]
    ended = ada.request_turn()
    ok(turn(ada, "release", ended, epoch="1"))
    later(48 * 3600)
    current = ada.request_turn()

    assert error_code(turn(ada, operation, ended, epoch="2")) == CLOSED
    assert fate(ada, current) == "granted"


@pytest.mark.parametrize("operation", ["request", "renew", "release"])
def test_another_participants_id_is_of_no_use(speakers, operation):
    ada, ben, _ = speakers
    adas = ada.request_turn()
    before = floor(ben)

    assert error_code(turn(ben, operation, adas, epoch="1", participant_id=ada.id)) == CLOSED
    assert floor(ben) == before
    assert fate(ben, adas) == "missing"


@pytest.mark.parametrize("operation", ["renew", "release"])
def test_a_held_turn_needs_its_current_epoch(speakers, operation):
    ada = speakers[0]
    ok(turn(ada, "release", ada.request_turn(), epoch="1"))
    request_id = ada.request_turn()

    for stale in ({}, {"epoch": "1"}, {"epoch": "3"}, {"epoch": "9" * 30}):
        assert error_code(turn(ada, operation, request_id, **stale)) == FENCED
    ok(turn(ada, operation, request_id, epoch="2"))


def test_a_queued_request_is_renewed_and_released_without_an_epoch(speakers, later):
    ada, ben, _ = speakers
    ada.request_turn()
    request_id = ben.request_turn()
    later(200)

    renewed = ok(turn(ben, "renew", request_id))["speaking_turn"]["own"]

    assert seconds_until(renewed["expires_at"]) == pytest.approx(1200, abs=20)
    assert ok(turn(ben, "release", request_id))["speaking_turn"]["own"] is None


def test_a_request_granted_since_it_was_inspected_is_recovered_not_requeued(speakers):
    ada, ben, _ = speakers
    first, second = ada.request_turn(), ben.request_turn()
    ok(turn(ada, "release", first, epoch="1"))

    assert error_code(turn(ben, "release", second)) == FENCED
    epoch = ben.wait_for_turn(second, wait=0)["speaking_turn"]["holder"]["epoch"]
    assert ok(turn(ben, "release", second, epoch=epoch))["speaking_turn"]["holder"] is None


def test_renewal_stops_at_the_maximum_tenure(speakers, later):
    ada = speakers[0]
    request_id = ada.request_turn()
    later(200)
    lease = ok(turn(ada, "renew", request_id, epoch="1"))["speaking_turn"]["holder"]
    assert seconds_until(lease["expires_at"]) == pytest.approx(300, abs=20)
    later(200)
    lease = ok(turn(ada, "renew", request_id, epoch="1"))["speaking_turn"]["holder"]
    assert lease["expires_at"] == lease["max_until"]
    later(200)
    assert fate(ada, request_id) == "expired"


def test_a_queue_entry_expires_and_is_never_granted(make_room, later):
    room = make_room(conversation_policy="speaking_turns", speaking_turns={"queue_seconds": 60})
    ada, ben = room.join("Ada"), room.join("Ben")
    first, second = ada.request_turn(), ben.request_turn()
    later(60)

    assert ok(turn(ada, "release", first, epoch="1"))["speaking_turn"]["holder"] is None
    assert fate(ben, second) == "expired"


def test_expiry_commits_although_the_call_that_found_it_is_denied(speakers, later):
    ada, ben, _ = speakers
    first, _ = ada.request_turn(), ben.request_turn()
    later(300)

    assert error_code(turn(ada, "renew", first, epoch="1")) == CLOSED

    # Ben's lease runs from the denied call: had that rolled back, it would run from this read.
    later(100)
    lease = floor(ben)["holder"]
    assert (lease["participant_id"], lease["epoch"]) == (ben.id, "2")
    assert seconds_until(lease["expires_at"]) == pytest.approx(200, abs=20)


def test_a_target_has_eight_states(turn_room, speakers, later):
    ada, ben, cy = speakers
    first, second, third = (seat.request_turn() for seat in speakers)
    assert [fate(ada, first), fate(ben, second), fate(ben, "x")] == [
        "granted",
        "waiting",
        "missing",
    ]

    ok(ada.say("Done.", ada.observe()))
    set_role(turn_room, ben, "observer")
    later(300)
    fourth, fifth = ada.request_turn(), cy.request_turn()
    ok(turn(cy, "release", fifth))
    conclude(turn_room)

    requests = [(ada, first), (ben, second), (cy, third), (cy, fifth), (ada, fourth)]
    endings = ["completed", "removed", "expired", "released", "concluded"]
    assert [fate(*request) for request in requests] == endings
    assert floor(ada)["concluded"] is True
    assert error_code(turn(ada, "request", new_request_id()))[1] == "room.concluded"


def test_turns_move_their_own_revision_and_neither_the_rooms_nor_the_logs(speakers):
    ada = speakers[0]
    before, log_rev = ok(ada.get()), authority.now().rev

    request_id = ada.request_turn()
    ok(turn(ada, "renew", request_id, epoch="1"))
    ok(turn(ada, "release", request_id, epoch="1"))

    after = ok(ada.get())
    assert (after["state_revision"], authority.now().rev) == (before["state_revision"], log_rev)
    assert (before["speaking_turn"]["revision"], after["speaking_turn"]["revision"]) == ("0", "3")


def test_an_operator_switches_turns_on_and_off(room, pair, park):
    ada, ben = pair
    assert error_code(turn(ada, "request", new_request_id())) == (409, "turn.disabled")
    assert "speaking_turn" not in ok(ada.get())

    set_policy(room, "speaking_turns")
    ada.request_turn()
    parked = park(ben, turn_request=ben.request_turn())
    set_policy(room, "open")

    assert ok(parked.result(15))["speaking_turn"]["target"]["status"] == "removed"
    ok(ben.say("No turn needed."))


def test_a_host_without_the_capability_offers_no_turns(http, alice, speakers, settings):
    ada = speakers[0]
    settings.SPEAKING_TURNS = False
    body = {"about": "x", "config": {"conversation_policy": "speaking_turns"}}

    refusals = [
        turn(ada, "request", new_request_id()),
        ada.say("Hello."),
        http.post("/api/rooms", json=body, headers={"Authorization": f"Bearer {alice.token}"}),
    ]

    assert {error_code(refusal) for refusal in refusals} == {(400, "feature.not_available")}
