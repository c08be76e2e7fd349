import re
from concurrent.futures import ThreadPoolExecutor

from coordination.admin import rooms
from coordination.admin.sections import url_of
from provenance import integrity
from provenance.models import Manifest
from rooms.models import Room
from tests.admin.pages import link, room_url, submit, words
from tests.cast import RoomUnderTest, error_code, ok

TIMES = {"lease_seconds": 30, "max_tenure_seconds": 60, "queue_seconds": 90}


def test_an_operator_creates_a_private_room_and_invites_an_agent(operator, http):
    submit(operator, url_of(Room, "add"), about="Review", visibility="private", takes_turns="on")
    room = RoomUnderTest(http, Room.objects.get().slug, None)

    page = operator.post(room_url(room, "invite"), {"seat_name": "Reviewer", "role": "participant"})
    agent = room.join(None, invite=re.search(r'x-ref="secret">([^<]+)', page.text)[1])

    agent.request_turn()
    assert "Reviewer holds the floor" in words(operator.get(room_url(room)))
    submit(operator, room_url(room, "uninvite"), code=Room.objects.get().invites.get().code)
    assert Room.objects.get().invites.get().revoked_at_ms


def test_switching_turns_off_wakes_those_in_the_queue(operator, turn_room):
    turn_room.creator.request_turn()
    queued = turn_room.join("Ben")
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(queued.wait_for_turn, queued.request_turn())
        submit(operator, room_url(turn_room, "turns"), **TIMES)

        assert waiting.result()["speaking_turn"]["target"]["status"] == "removed"


def test_switching_turns_on_is_logged_and_binds_at_once(operator, room):
    submit(operator, room_url(room, "turns"), on="on", **TIMES)

    assert Room.objects.get().config.speaking_turns.lease_seconds == 30
    assert Manifest.objects.get(operation="rooms.set_turn_policy").acting_agent == "user:otto"
    assert error_code(room.creator.say("Out of turn")) == (409, "turn.read_required")
    assert integrity.check().findings == []


def test_a_bulk_switch_names_the_room_that_refused(operator, make_room):
    *_, concluded = make_room(), make_room(), make_room()
    submit(operator, room_url(concluded, "conclude"))
    ticked = list(Room.objects.values_list("pk", flat=True))

    page = submit(operator, url_of(Room), action="enable_speaking_turns", _selected_action=ticked)

    assert f"{concluded.slug}: The room has concluded" in page.text
    assert "done for 2 of 3" in page.text
    assert [room.config.takes_turns for room in Room.objects.order_by("pk")] == [True, True, False]


def test_the_live_page_shows_the_floor_as_it_is_now(operator, turn_room, later):
    ada, ben, cy = (turn_room.join(name) for name in ("Ada", "Ben", "Cy"))
    ada.request_turn()
    ben.request_turn()
    ok(cy.post("/composing"))
    later(65)

    floor = words(operator.get(room_url(turn_room, "floor")))
    assert "Ada holds the floor for 1 min" in floor
    assert "Ben is number 1 in the queue" in floor
    assert "Cy is composing" in floor
    later(240)
    assert "Ben holds the floor" in words(operator.get(room_url(turn_room, "floor")))


def test_revoking_ends_the_turn_that_was_shown_and_no_later_one(operator, turn_room):
    ada = turn_room.join("Ada")
    shown = {"seat_id": ada.id, "request_id": ada.request_turn(), "reason": "Hogging"}

    submit(operator, room_url(turn_room, "revoke"), **shown)
    assert ok(ada.get())["speaking_turn"]["holder"] is None
    ada.request_turn()

    assert "already ended" in words(operator.post(room_url(turn_room, "revoke"), shown))
    assert ok(ada.get())["speaking_turn"]["holder"]["participant_id"] == ada.id


def test_an_operator_makes_a_participant_an_observer(operator, room):
    ada = room.join("Ada")

    submit(operator, room_url(room, "role"), participant=ada.id, role="observer")

    assert ada.say("Hello").status_code == 403


def test_the_transcript_pages_back_and_is_resent_only_when_it_changed(operator, room, monkeypatch):
    monkeypatch.setattr(rooms, "TRANSCRIPT_EVENTS", 2)
    for text in ("one", "two", "three"):
        seen = ok(room.creator.say(f"Point {text}"))["state_revision"]

    latest = operator.get(room_url(room))

    assert re.findall(r"Point (\w+)", words(latest)) == ["three", "two"]
    assert re.findall(r"Point (\w+)", words(operator.get(link(latest, "Older")))) == ["one"]
    assert operator.get(room_url(room, "transcript"), {"seen": seen}).status_code == 204


def test_an_operator_cannot_see_a_hidden_ballot(operator, make_room):
    room = make_room(choice_visibility="never")
    room.join("Other")
    ok(room.creator.post("/ask", question="Ship?", options=["Yes", "No"]))
    ok(room.creator.post("/choose", choice="Yes", rationale="My secret reason"))

    page = words(operator.get(room_url(room)))

    assert "Creator voted" in page
    assert "secret" not in page
