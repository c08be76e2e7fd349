from rooms import reaper, visits
from rooms.models import Room, Signal, TurnRequest
from rooms.turns import requests
from tests.cast import RoomUnderTest, bearer, error_code, ok
from tests.contract.steps import fate, holder, revoke, turn, woken


def queued_seats(room):
    """Straight from the database: any request to the room would reconcile it."""
    return [turn.seat_id for turn in Room.objects.get(slug=room.slug).turns]


def test_it_expires_a_lease_and_wakes_whoever_is_next(turn_room, speakers, park, later):
    ada, ben, _ = speakers
    ada.request_turn()
    parked = park(ben, turn_request=ben.request_turn())
    reaper.reap()
    assert queued_seats(turn_room) == [ada.id, ben.id]

    later(300)
    reaper.reap()

    assert woken(parked)["speaking_turn"]["holder"]["participant_id"] == ben.id


def test_it_expires_queue_entries_and_leaves_nothing_due(turn_room, speakers, later):
    for seat in speakers:
        seat.request_turn()
    later(1200)
    reaper.reap()
    assert (queued_seats(turn_room), Room.objects.get().due_at_ms) == ([], None)


def test_it_expires_presence_and_wakes_watchers(pair, park, later):
    ada, ben = pair
    ok(ada.post("/composing"))
    parked = park(ben)
    later(120)
    reaper.reap()
    assert not Signal.objects.exists()
    assert woken(parked)["signal_change"]["change"] == "stopped"


def test_it_takes_the_floor_from_a_revoked_principal(turn_room, alice):
    revoked, ben = turn_room.join("Alice", bearer(alice.token)), turn_room.join("Ben")
    revoked.request_turn(), ok(revoked.post("/composing"))
    request_id = ben.request_turn()
    reaper.reap()
    assert holder(ben) == revoked.id

    revoke("alice")
    reaper.reap()

    assert fate(ben, request_id) == "granted"
    assert ok(ben.get())["composing"] == []


def test_a_fault_in_one_room_does_not_hold_up_the_others(http, alice, pair, later, monkeypatch):
    ok(pair[0].post("/composing"))
    other = RoomUnderTest.create(http, alice.token, conversation_policy="speaking_turns")
    other.creator.request_turn()
    monkeypatch.setitem(visits.deadline_handlers, "presence", lambda visit: 1 / 0)
    later(300)
    reaper.reap()
    assert queued_seats(other) == []


def test_a_failed_eviction_is_tried_again(turn_room, alice, monkeypatch):
    revoked, ben = turn_room.join("Alice", bearer(alice.token)), turn_room.join("Ben")
    ben.request_turn(), revoked.request_turn()
    revoke("alice")
    with monkeypatch.context() as broken:
        broken.setattr(reaper.signals, "withdraw", lambda *_: 1 / 0)
        reaper.reap()
    assert queued_seats(turn_room) == [ben.id, revoked.id]

    reaper.reap()

    assert queued_seats(turn_room) == [ben.id]


def test_old_request_ids_are_forgotten_unless_they_are_live(speakers, later):
    ada, ben, _ = speakers
    ended, _alias = ada.request_turn(), ada.request_turn()
    ok(ada.say("Done.", ada.observe()))
    live = {ben.request_turn(), ben.request_turn()}
    requests.forget_ended()
    assert TurnRequest.objects.count() == 4

    later(8 * 24 * 60 * 60)
    requests.forget_ended()

    assert set(TurnRequest.objects.values_list("request_id", flat=True)) == live
    assert error_code(turn(ada, "request", ended)) == (409, "turn.request_id_expired")
