import json
from contextlib import contextmanager

import pytest

from provenance import authority
from provenance.calls import Call
from provenance.capabilities import NotPermitted
from provenance.erasure.operation import erase
from provenance.keepers import Subject
from rooms import feed
from runtime.errors import Gone
from tests.cast import OPERATOR, bearer, error_code, ok
from tests.host.conftest import PASSWORD
from tests.host.steps import delete, head, invite


def seqs(response):
    return [event["seq"] for event in ok(response)["events"]]


@contextmanager
def listening(http, path, headers, **params):
    """Yields an iterator of the stream's frames, each a dict of its fields."""

    def frames(response):
        fields = {}
        for line in response.iter_lines():
            if line and not line.startswith(":"):
                fields.update([line.split(": ", 1)])
            elif fields:
                yield fields | {"data": json.loads(fields["data"])}
                fields = {}

    with http.stream("GET", f"{path}/events/stream", headers=headers, params=params) as response:
        assert response.headers["Content-Type"] == "text/event-stream"
        yield frames(response)


def watching(member, headers=None, **params):
    headers = bearer(member.token) | (headers or {})
    return listening(member.http, f"/api/rooms/{member.slug}", headers, **params)


def test_replay_continues_from_a_seq_or_an_event_id(room):
    ids = [ok(room.creator.say(text))["id"] for text in ("a", "b", "c")]
    assert seqs(room.creator.get("/events")) == [1, 2, 3, 4]
    assert seqs(room.creator.get("/events", since_seq=1, limit=2)) == [2, 3]
    assert seqs(room.creator.get("/events", since_event_id=ids[1])) == [4]
    assert seqs(room.creator.get("/events", since_seq=99)) == []


def test_a_page_ends_by_size_and_says_that_there_is_more(room, monkeypatch):
    monkeypatch.setattr(feed, "MAX_PAGE_BYTES", 15_000)
    for _ in range(2):
        ok(room.creator.say("x" * 10_000))
    first, rest = (room.creator.get("/events", since_seq=seq) for seq in (0, 2))
    assert (seqs(first), first.json()["has_more"]) == ([1, 2], True)
    assert (seqs(rest), rest.json()["has_more"]) == ([3], False)


def test_a_bad_cursor_is_refused(make_room):
    room, other = make_room(), make_room()
    foreign = ok(other.creator.get("/events"))["events"][0]["id"]
    for query in ({"since_event_id": foreign}, {"since_event_id": "?"}, {"since_seq": -1}):
        for path in ("/events", "/events/stream"):
            assert error_code(room.creator.get(path, **query)) == (400, "input.invalid")


def test_a_stream_replays_then_follows_and_resumes_without_gap_or_repeat(room):
    with watching(room.creator) as frames:
        assert next(frames)["event"] == "participant.joined"
        ok(room.creator.say("Line one\nline two"))
        heard = next(frames)
    assert heard["data"] == ok(room.creator.get("/events", since_seq=1))["events"][0]

    ok(room.creator.say("Missed"))
    with watching(room.creator, {"Last-Event-ID": heard["id"]}, since_seq=0) as frames:
        assert next(frames)["data"]["data"]["body"] == "Missed"


def test_a_password_opens_a_stream(http, guarded):
    with listening(http, guarded, {"X-Room-Password": PASSWORD}, since_seq=1) as frames:
        ok(http.post(f"{guarded}/join", json={"password": PASSWORD, "display_name": "Ana"}))
        assert next(frames)["data"]["data"]["display_name"] == "Ana"


def test_a_stream_ends_with_its_credential_and_with_its_room(room):
    token = invite(room)["invite_token"]
    with watching(room.join("Ana", invite=token), since_seq=4) as frames:
        room.join("Ana", invite=token)
        assert list(frames) == []
    with watching(room.creator, since_seq=5) as frames:
        ok(delete(room))
        assert list(frames) == []


def transcript(name, room, rev=None, declared=None, **query):
    call = Call.begin(authority.now().authority.actor(name), "rooms.events")
    call.read_rev, call.declared = rev or call.read_rev, declared
    events = feed.transcript(call, feed.Transcript(room.slug, **query))["events"]
    assert [step.source for step in call.trail] == [
        f"room:{room.slug}/event#{event['seq']}" for event in events
    ]
    return events


def test_a_transcript_at_a_revision_is_what_was_there_then(room):
    ok(room.creator.say("Before"))
    then, at_the_time = head(), ok(room.creator.get("/events"))["events"]
    ok(room.creator.say("After"))

    assert transcript("founder", room, then) == at_the_time
    assert [event["seq"] for event in transcript("founder", room, since_seq=1, limit=5)] == [2, 3]


def test_a_transcript_needs_a_seat_or_a_grant_within_the_envelope(room, alice):
    with pytest.raises(NotPermitted, match="lacks"):
        transcript("alice", room)
    with pytest.raises(NotPermitted, match="envelope"):
        transcript("founder", room, declared=frozenset({"read:workspace/founder"}))


def test_an_erased_event_keeps_its_place_and_is_never_left_out_of_a_transcript(room, alice):
    said = ok(room.join("Alice", bearer(alice.token)).say("Forget me"))
    ok(room.creator.say("Still here"))
    erase(OPERATOR, Subject("person", "alice"), "She asked")

    replay = room.creator.get("/events")
    assert seqs(replay)[:4] == [1, 2, 3, 4]
    assert replay.json()["events"][2]["event_type"] == "event.erased"
    assert seqs(room.creator.get("/events", since_event_id=said["id"], limit=1)) == [4]
    with pytest.raises(Gone, match="erased"):
        transcript("founder", room)
