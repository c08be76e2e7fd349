import pytest

from coordination.admin.sections import url_of
from coordination.oversight import stops
from provenance import authority, integrity
from provenance.models import Manifest, Principal, Stop
from rooms.models import Decision
from tests.admin.pages import put, room_url, submit, words
from tests.cast import OPERATOR, bearer, error_code, new_request_id, ok

STOPPED = (403, "operator.stopped")


def resume(client, scope):
    submit(client, url_of(Stop.objects.get(scope=scope), "resume"), reason="Looked into it")


def test_a_stopped_principal_cannot_write_through_any_door_but_can_read(
    officer, alice, room, enrol
):
    put(alice, "before")
    seat = room.join("Alice", headers=bearer(alice.token))

    submit(officer, url_of(Principal.objects.get(name="alice"), "stop"), reason="Runaway")
    authority.forget()

    assert put(alice, "after")["error"]["data"]["reason"] == "operator.stopped"
    assert error_code(seat.say("Hello")) == STOPPED
    assert (
        error_code(alice.http.post("/api/rooms", json={}, headers=bearer(alice.token))) == STOPPED
    )
    assert alice.do("rows.get", workspace="alice", table="t", id="c1")["data"] == "before"
    ok(seat.get())
    assert "result" in put(enrol("bob"), "unaffected")
    resume(officer, "principal:alice")
    assert "result" in put(alice, "after")
    assert integrity.check().findings == []


def test_stopping_the_holder_hands_the_floor_on(operator, alice, turn_room):
    holder, waiting = turn_room.join("Alice", headers=bearer(alice.token)), turn_room.join("Bob")
    held, queued = holder.request_turn(), waiting.request_turn()

    submit(operator, url_of(Principal.objects.get(name="alice"), "stop"), reason="Runaway")

    assert holder.wait_for_turn(held)["speaking_turn"]["target"]["status"] == "removed"
    assert waiting.wait_for_turn(queued)["speaking_turn"]["own"]["status"] == "held"


@pytest.mark.parametrize("everything", [False, True])
def test_a_turn_held_before_a_stop_is_useless_after_it(operator, turn_room, everything):
    agent = turn_room.join("Agent")
    agent.request_turn()
    observed = agent.observe()

    url = url_of(Stop, "add") if everything else room_url(turn_room, "stop")
    submit(operator, url, reason="Pause")

    assert ok(agent.get())["speaking_turn"]["holder"] is None
    assert error_code(agent.say("During", observed)) == STOPPED
    asked = agent.post("/turns", operation="request", request_id=new_request_id())
    assert error_code(asked) == STOPPED
    assert "topped. Admin user otto" in words(operator.get(room_url(turn_room)))
    resume(operator, Stop.objects.get().scope)
    assert error_code(agent.say("After", observed)) == (409, "turn.read_required")


def test_a_stop_cut_short_by_a_crash_still_fences_turns_on_resume(turn_room, monkeypatch):
    agent = turn_room.join("Agent")
    agent.request_turn()
    observed = agent.observe()
    with monkeypatch.context() as crashed:
        crashed.setattr(stops, "_fence", lambda *_: None)
        stops.stop(OPERATOR, "all", "Pause")

    stops.resume(OPERATOR, "all", "Go on")

    assert error_code(agent.say("After", observed)) == (409, "turn.read_required")


def test_decisions_get_back_the_time_that_all_stops_took(operator, room, later):
    ok(room.creator.post("/ask", question="Ship?", options=["Yes", "No"]))
    deadline = Decision.objects.get().voting_ends_at_ms

    submit(operator, room_url(room, "stop"), reason="Pause")
    submit(operator, url_of(Stop, "add"), reason="Pause all")
    later(7200)
    resume(operator, f"room:{room.slug}")
    later(7200)
    ok(room.creator.get())
    resume(operator, "all")

    assert 14_400_000 <= Decision.objects.get().voting_ends_at_ms - deadline < 14_500_000
    ok(room.creator.post("/choose", choice="Yes"))


def test_a_stop_needs_a_reason_and_happens_once(operator):
    url = url_of(Stop, "add")

    assert "This field is required" in words(operator.post(url, {"reason": " "}))
    submit(operator, url, reason="Pause")
    assert "Everything is already stopped" in words(operator.post(url, {"reason": "Again"}))
    assert Manifest.objects.get(operation="oversight.stop").acting_agent == "user:otto"
