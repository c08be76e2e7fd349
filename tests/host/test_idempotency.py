from concurrent.futures import ThreadPoolExecutor

import pytest

from rooms import idempotency
from rooms.models import Room, StoredReply
from tests.cast import bearer, error_code, ok
from tests.host.conftest import PASSWORD
from tests.host.steps import delete, event_types, head, invite, revoke_principal, try_join

KEY = {"Idempotency-Key": "first try"}


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/discuss", {"body": "Hello"}),
        ("POST", "/ask", {"question": "Ship?", "options": ["yes", "no"]}),
        ("POST", "/invites", {"label": "Ana"}),
        ("POST", "/webhooks", {"url": "https://hook.test/in"}),
        ("POST", "/close", {}),
        ("PATCH", "/settings", {"settings": {"quorum": 2}}),
    ],
)
def test_a_retry_gets_the_same_bytes_and_manifest_and_writes_nothing(room, method, path, body):
    first = room.creator.request(method, path, body, KEY)
    ok(first)
    before = head()
    again = room.creator.request(method, path, body, KEY)

    assert again.content == first.content
    assert again.headers["Provenance-Manifest"] == first.headers["Provenance-Manifest"]
    assert head() == before


def test_another_request_under_the_same_key_conflicts(room):
    ok(room.creator.say("Hello", KEY))
    for refused in (room.creator.say("Goodbye", KEY), room.creator.post("/close", KEY)):
        assert error_code(refused) == (409, "idempotency.conflict")


def test_a_key_belongs_to_its_caller(room):
    ana, ben = room.join("Ana"), room.join("Ben")
    assert ok(ana.say("Hello", KEY))["id"] != ok(ben.say("Hello", KEY))["id"]


def test_invitees_behind_one_address_may_pick_the_same_key(room):
    tokens = [invite(room, label)["invite_token"] for label in ("Ana", "Ben")]
    ana, ben, ana_again = (ok(try_join(room, KEY, invite=each)) for each in (*tokens, tokens[0]))
    assert ana_again == ana != ben


def test_a_key_is_no_way_past_the_password(http, guarded):
    ok(http.post(f"{guarded}/join", headers=KEY | {"X-Room-Password": PASSWORD}))
    assert error_code(http.post(f"{guarded}/join", headers=KEY)) == (403, "room.invite_required")


def test_a_refusal_does_not_use_up_the_key(room):
    assert room.creator.post("/choose", KEY, choice="yes").status_code == 400
    assert ok(room.creator.say("Hello", KEY))


def test_a_retry_succeeds_although_the_turn_is_spent(turn_room):
    turn_room.creator.request_turn()
    headers = turn_room.creator.observe() | KEY
    assert ok(turn_room.creator.say("Hi", headers)) == ok(turn_room.creator.say("Hi", headers))


def at_once(send):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda _: ok(send()), range(8)))


def test_concurrent_retries_of_a_join_take_one_seat(room):
    answers = at_once(lambda: try_join(room, KEY, display_name="Ana"))
    assert answers == [answers[0]] * 8
    assert event_types(room.creator).count("participant.joined") == 2


def test_concurrent_retries_of_a_creation_make_one_room(create):
    answers = at_once(lambda: create(KEY, about="Once"))
    assert (answers, Room.objects.count()) == ([answers[0]] * 8, 1)


def test_neither_the_token_nor_the_key_is_stored(room):
    token = ok(try_join(room, KEY))["participant_token"]
    stored = StoredReply.objects.get()
    for secret in (token, KEY["Idempotency-Key"]):
        assert secret.encode() not in stored.id.encode() + bytes(stored.sealed)


def test_a_revoked_principal_gets_no_stored_reply(room, alice):
    ok(try_join(room, KEY | bearer(alice.token)))
    revoke_principal("alice")
    assert try_join(room, KEY | bearer(alice.token)).status_code == 401


def test_only_the_reply_to_its_deletion_outlives_a_room(room):
    ok(room.creator.say("Hello", {"Idempotency-Key": "hello"}))
    assert ok(delete(room, KEY)) == ok(delete(room, KEY))
    assert room.creator.say("Hello", {"Idempotency-Key": "hello"}).status_code == 404


def test_a_key_is_free_again_after_a_day(room, later):
    ok(room.creator.say("Hello", KEY))
    later(23 * 3600)
    idempotency.forget_expired()
    assert room.creator.say("Goodbye", KEY).status_code == 409
    later(3601)
    idempotency.forget_expired()
    assert ok(room.creator.say("Goodbye", KEY))


def test_an_overlong_key_is_refused(room):
    refused = room.creator.say("Hello", {"Idempotency-Key": "k" * 256})
    assert error_code(refused) == (400, "input.invalid")
