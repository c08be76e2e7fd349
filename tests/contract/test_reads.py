import threading

import pytest

from rooms import conversation, operations, roster
from rooms.models import Room, Seat
from rooms.reads import forms
from rooms.visits import Caller
from tests.cast import error_code, ok
from tests.contract.steps import ask, conclude, head, said, set_role

MEBIBYTE = 1024 * 1024
UNCAPPED = {
    "max_deliberation_messages_per_participant": 500,
    "max_total_deliberation_messages": 5000,
}


def post_many(seat, texts):
    for text in texts:
        conversation.discuss.run(Caller(token=seat.token), seat.slug, conversation.Discuss(text))


def pages(seat):
    """Every response that a client sees in catching up from the start."""
    since = 0
    while since is not None:
        response = seat.get(since=since)
        yield response
        since = ok(response)["page"].get("next_since")


def test_the_query_selects_one_of_three_forms(pair):
    ada, _ = pair
    ok(ada.say("Hello."))
    queries = [{}, {"since": 0}, {"include": "full"}, {"include": "full", "since": 999}]

    views = [ok(ada.get(**query)) for query in queries]

    marks = [view.keys() & {"brief", "new", "config"} for view in views]
    assert marks == [{"brief"}, {"new"}, {"config"}, {"config"}]
    assert views[3] == views[2]
    for view in views:
        assert view["you"] == {"participant_id": ada.id, "name": "Ada", "role": "participant"}
        assert view["page"]["complete"] is True
        assert view["current_through"] == view["page"]["room_event"] == int(view["state_revision"])


def test_the_working_set_does_not_grow_and_says_what_it_leaves_out(pair):
    ada, _ = pair
    post_many(ada, (f"{number:03}" for number in range(20)))
    assert ok(ada.get())["page"]["content"]["discussion_complete"] is True
    post_many(ada, (f"{number:03}" for number in range(20, 30)))
    young = ada.get()
    post_many(ada, (f"{number:03}" for number in range(30, 90)))

    old = ada.get()

    assert len(old.content) == len(young.content)
    view = ok(old)
    assert [message["said"] for message in view["discussion"]] == [f"0{n}" for n in range(70, 90)]
    assert (view["discussion_earlier"], view["page"]["complete"]) == (70, True)
    assert view["page"]["content"] == {
        "discussion_displayed": 20,
        "discussion_total": 90,
        "discussion_complete": False,
        "expand": f"GET /api/rooms/{ada.slug}?since=0",
    }
    assert len(ok(ada.get(include="full"))["discussion"]) == 90


def test_a_delta_scans_500_events_and_continues_without_gap_or_repeat(make_room):
    room = make_room(**UNCAPPED)
    texts = [str(number) for number in range(510)]
    post_many(room.join("Ada"), texts[:300])
    post_many(room.creator, texts[300:])

    first, second = map(ok, pages(room.creator))

    assert first["page"]["complete"] is False
    assert first["page"]["next_since"] == first["current_through"] == 500
    assert first["page"]["room_event"] == second["current_through"]
    assert said(first) + said(second) == texts


def test_the_cursor_counts_events_that_show_no_row(room, pair, monkeypatch):
    ada, _ = pair
    since = head(ada)
    for quorum in (1, 2):
        ok(room.creator.request("PATCH", "/settings", {"settings": {"quorum": quorum}}))
    ok(ada.say("Hello."))
    monkeypatch.setattr(forms, "MAX_SCANNED_EVENTS", 2)

    view = ok(ada.get(since=since))

    assert (view["new"], view["page"]["displayed_from_event"]) == ([], None)
    assert view["page"]["next_since"] == since + 2
    assert said(ok(ada.get(since=since + 2))) == ["Hello."]


def test_a_cursor_never_passes_the_head(pair):
    view = ok(pair[0].get(since=10**15))
    assert (view["new"], view["current_through"]) == ([], head(pair[0]))


@pytest.mark.parametrize("character", ["x", "🙂", "\x02"])
def test_pages_end_early_to_stay_under_two_mebibytes(pair, character):
    ada, _ = pair
    texts = [f"{number:02}".ljust(100_000, character) for number in range(24)]
    post_many(ada, texts)

    responses = list(pages(ada))

    assert [text for response in responses for text in said(ok(response))] == texts
    assert MEBIBYTE < max(len(response.content) for response in responses) < 2 * MEBIBYTE
    snapshot = ada.get()
    assert len(snapshot.content) < 2 * MEBIBYTE
    assert ok(snapshot)["discussion"][-1]["said"] == texts[-1]


def test_only_the_last_page_carries_the_observation(speakers, monkeypatch):
    speakers[0].request_turn()
    monkeypatch.setattr(forms, "MAX_SCANNED_EVENTS", 2)

    *earlier, last = (ok(page)["speaking_turn"] for page in pages(speakers[0]))

    assert earlier
    assert not any("observation" in projection for projection in earlier)
    assert last["observation"]


@pytest.mark.parametrize("query", [{}, {"include": "full"}])
def test_a_write_in_the_middle_of_a_read_is_wholly_absent_from_it(room, pair, monkeypatch, query):
    ada, _ = pair
    ok(ada.say("Before."))
    before = ok(ada.get(**query))
    invites_of = roster.invites_of

    def interrupt(*parameters):
        writer = threading.Thread(target=lambda: ok(room.join("Cy").say("During.")))
        writer.start()
        writer.join()
        return invites_of(*parameters)

    with monkeypatch.context() as patch:
        patch.setattr(roster, "invites_of", interrupt)
        assert ok(ada.get(**query)) == before
    assert len(ok(ada.get(**query))["discussion"]) == 2


def test_a_room_that_cannot_be_brought_up_to_date_is_busy_not_stale(speakers, later, monkeypatch):
    ada = speakers[0]
    ada.request_turn()
    later(300)
    monkeypatch.setattr(operations, "settle_deadlines", lambda slug: None)

    for response in (ada.get(), ada.get("/next-action", wait=0)):
        assert error_code(response) == (503, "state.snapshot_busy")


def test_a_read_reconciles_what_has_expired(speakers, later):
    ada, ben, _ = speakers
    ada.request_turn(), ben.request_turn()
    later(300)
    ok(ada.get())
    assert [turn.seat_id for turn in Room.objects.get().turns] == [ben.id]


def test_a_crowd_does_not_take_the_working_set_past_the_size_limit(room):
    name, stored = "🦉" * 100, Room.objects.get()
    Seat.objects.bulk_create(
        Seat(room=stored, display_name=name, joined_at_ms=stored.created_at_ms) for _ in range(2000)
    )
    ok(room.creator.post("/ask", question="Lunch?", options=["soup", "pie"]))

    for response in room.creator.get(since=0), room.creator.get():
        assert len(response.content) < MEBIBYTE
        assert ok(response)["decision"]["response_state"]["outstanding_count"] == 2001
    shown = ok(response)["roster"]
    assert (len(shown["joined"]), shown["joined_more"]) == (250, 1751)
    assert len(ok(room.creator.get(include="full"))["participants"]) == 2001


def test_the_roster_names_participants_counts_observers_and_lists_who_is_expected(room, pair):
    ada, ben = pair
    set_role(room, ben, "observer")
    ok(room.creator.post("/invites", label="Legal"))
    ok(room.creator.post("/invites", label="Press", expected=False))

    assert ok(ada.get())["roster"] == {
        "joined": [{"name": name, "role": "participant"} for name in ("Creator", "Ada")],
        "observers": 1,
        "expected": [{"name": "Legal", "role": "participant", "status": "pending"}],
        "waiting_for": ["Legal"],
    }
    watching = ok(ben.get())
    assert watching["role"] == ok(ben.get(since=0))["role"] == "observer"
    assert not watching["more"].keys() & {"discuss", "ask"}


@pytest.mark.parametrize("read_receipts", [True, False])
def test_the_full_read_shows_engagement(make_room, read_receipts):
    room = make_room(read_receipts=read_receipts)
    ada, _ = room.join("Ada"), room.join("Ben")
    ok(ada.get()), ok(ada.say("Hello.")), ok(ask(ada)), ok(ada.post("/choose", choice="Monday"))

    _, adas, bens = ok(room.creator.get(include="full"))["participants"]

    moments = ("last_seen_at", "deliberated_at", "voted_at")
    assert [bool(adas[name]) for name in moments] == [read_receipts, True, True]
    assert [bens[name] for name in moments] == [None, None, None]


def test_a_delta_tells_the_rooms_story_in_order(make_room):
    room = make_room(early_close=True, settle_window=0, creator_votes=False)
    since, ada = head(room.creator), room.join("Ada")
    ok(ask(ada)), ok(ada.post("/options", option="Sunday")), ok(ada.say("Hello."))
    ok(ada.post("/choose", choice="Sunday"))
    ok(room.creator.post("/invites", label="Legal"))
    set_role(room, ada, "observer")
    conclude(room)

    view = ok(ada.get(since=since))

    assert [row["type"] for row in view["new"]] == [
        "joined",
        "decision_opened",
        "option_proposed",
        "discussion",
        "choice_submitted",
        "decision_resolved",
        "invite_created",
        "role_updated",
        "room_concluded",
    ]
    assert view["status"] == ok(ada.get())["status"] == "concluded"
    assert ok(ada.get(include="full"))["concluded_at"]
