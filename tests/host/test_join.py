from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

import pytest

from rooms import passwords, seats
from tests.cast import bearer, error_code, ok
from tests.host.conftest import PASSWORD
from tests.host.steps import invite, set_role, try_join

READS = ["", "/events", "/events/stream", "/outcome", "/decisions"]


@pytest.mark.parametrize("visibility", ["unlisted", "private"])
def test_a_stranger_learns_only_how_to_join(http, make_room, visibility):
    room = make_room(visibility=visibility)
    for path in READS:
        refused = http.get(f"/api/rooms/{room.slug}{path}")
        assert error_code(refused) == (403, "room.join_required")
        assert refused.json()["error"]["details"] == {
            "slug": room.slug,
            "visibility": visibility,
            "join_required": True,
            "password_supported": False,
        }


def test_anyone_reads_and_joins_a_public_room(http, make_room):
    room = make_room(visibility="public")
    assert ok(http.get(f"/api/rooms/{room.slug}"))["about"] == "A test"
    assert ok(try_join(room))["role"] == "participant"


def test_a_private_room_without_a_password_takes_only_invites(make_room):
    room = make_room(visibility="private")
    assert error_code(try_join(room, password=PASSWORD)) == (403, "room.invite_required")
    assert ok(try_join(room, invite=invite(room)["invite_token"]))["participant_token"]


def test_a_password_admits_and_reads_but_does_not_act(http, guarded):
    password = {"X-Room-Password": PASSWORD}
    assert error_code(http.post(f"{guarded}/join")) == (403, "room.invite_required")
    wrong = http.post(f"{guarded}/join", json={"password": "wrong"})
    assert error_code(wrong) == (401, "auth.invalid_password")

    assert ok(http.get(guarded, headers=password))["about"] == "Secret plans"
    said = http.post(f"{guarded}/discuss", json={"body": "Hi"}, headers=password)
    assert error_code(said) == (401, "auth.required")
    assert ok(http.post(f"{guarded}/join", json={"password": PASSWORD}))["participant_token"]


@pytest.mark.parametrize("limit", ["GUESSES_PER_ADDRESS", "GUESSES_PER_ROOM"])
def test_after_too_many_guesses_even_the_right_password_waits(
    http, guarded, later, monkeypatch, limit
):
    monkeypatch.setattr(passwords, limit, 2)
    token = ok(http.post(f"{guarded}/join", json={"password": PASSWORD}))["participant_token"]
    assert http.get(guarded, headers={"X-Room-Password": "guess"}).status_code == 401
    assert http.post(f"{guarded}/join", json={"password": "guess"}).status_code == 401

    right = {"X-Room-Password": PASSWORD}
    refused = http.get(guarded, headers=right)
    assert error_code(refused) == (429, "rate_limit.exceeded")
    assert http.get(guarded, headers=right | bearer(token)).status_code == 200

    later(int(refused.headers["Retry-After"]))
    assert http.get(guarded, headers=right).status_code == 200


def test_guesses_cost_no_slow_hash_once_the_right_password_has_been_seen(
    http, guarded, monkeypatch
):
    hashed, check = [], passwords.check_password
    monkeypatch.setattr(passwords, "check_password", lambda *a: hashed.append(a[0]) or check(*a))

    def statuses(*offered):
        return [http.get(guarded, headers={"X-Room-Password": p}).status_code for p in offered]

    assert (statuses("guess", PASSWORD), hashed) == ([401, 200], [])
    monkeypatch.setattr(passwords, "_digests_by_hash", OrderedDict())
    assert statuses("before", PASSWORD, "after", PASSWORD) == [401, 200, 401, 200]
    assert hashed == ["before", PASSWORD]


def test_a_token_works_in_its_own_room_only(http, make_room):
    one, other = make_room(), make_room()
    refused = http.get(f"/api/rooms/{other.slug}", headers=bearer(one.creator.token))
    assert error_code(refused) == (401, "auth.invalid_token")


def test_racing_joins_never_pass_the_cap(make_room):
    room = make_room(max_participants=3)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: try_join(room), range(8)))
    assert sorted(answer.status_code for answer in answers) == [200] * 2 + [409] * 6


def test_observers_take_no_place_until_they_are_promoted(make_room):
    room = make_room(max_participants=1)
    observer = room.join("Olga", invite=invite(room, role="observer")["invite_token"])
    promoted = set_role(room.creator, observer.id, "participant")
    assert error_code(promoted) == (409, "room.at_capacity")


def test_conclusion_freezes_the_roster(room):
    token = invite(room)["invite_token"]
    room.join("Ana", invite=token)
    ok(room.creator.post("/close"))
    for refused in (try_join(room), try_join(room, invite=token)):
        assert error_code(refused) == (400, "room.concluded")


def test_a_token_lists_the_seats_that_it_holds(make_room, alice):
    first, second = make_room(), make_room()
    here, there = (room.join("Alice", bearer(alice.token)) for room in (first, second))
    assert {seat.id for seat in seats.held_by(alice.token)} == {here.id, there.id}
    assert [seat.id for seat in seats.held_by(here.token)] == [here.id]
