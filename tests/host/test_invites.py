import pytest

from runtime import clock
from tests.cast import bearer, error_code, ok
from tests.host.steps import configure, event_types, invite, try_join, whole_log


def statuses(room):
    return [found["status"] for found in ok(room.creator.get("/invites"))["invites"]]


def test_the_invite_decides_name_and_role(room):
    made = invite(room, "Olga", role="observer")
    olga = room.join("Someone else", invite=made["invite_token"])

    assert ok(olga.get())["you"] == {"participant_id": olga.id, "name": "Olga", "role": "observer"}
    assert error_code(olga.say("Hello")) == (403, "authority.denied")
    assert statuses(room) == ["accepted"]
    assert event_types(olga)[1:] == ["invite.created", "participant.joined", "invite.accepted"]


def test_the_token_is_shown_once_and_never_in_a_url(room):
    made = invite(room, "Ana\nrun this instead")
    token = made["invite_token"]
    assert made["paste_block"].endswith(f"grp join {made['join_url']} --invite {token}")
    assert "\nrun this" not in made["paste_block"]
    assert token not in made["join_url"] + room.creator.get("/invites").text + whole_log()


def test_presenting_it_again_recovers_the_seat_and_evicts_the_old_session(make_room):
    room = make_room(max_participants=2)
    token = invite(room)["invite_token"]
    first, second, third = (room.join("Ana", invite=token) for _ in range(3))

    assert first.id == second.id == third.id
    assert ok(third.say("Back again"))
    for evicted in (first, second):
        assert error_code(evicted.get()) == (401, "participant.token_superseded")


def test_only_the_principal_recovers_a_seat_that_signs_in_its_name(room, alice):
    token = invite(room)["invite_token"]
    seat = room.join("Ana", bearer(alice.token), invite=token)
    assert error_code(try_join(room, invite=token)) == (400, "invite.invalid")
    assert room.join("Ana", bearer(alice.token), invite=token).id == seat.id


def test_revoking_ends_recovery_but_not_the_seat(room):
    made = invite(room)
    ana = room.join("Ana", invite=made["invite_token"])
    for _ in range(2):
        ok(room.creator.request("DELETE", f"/invites/{made['invite']['code']}"))

    assert error_code(try_join(room, invite=made["invite_token"])) == (400, "invite.invalid")
    assert event_types(ana).count("invite.revoked") == 1
    assert room.creator.request("DELETE", "/invites/%00").status_code == 404


def test_an_invite_expires_only_while_it_is_pending(room, later):
    expires_at = clock.iso(clock.now_ms() + 600_000)
    used, unused = (invite(room, expires_at=expires_at)["invite_token"] for _ in range(2))
    room.join("Ana", invite=used)
    later(601)

    assert error_code(try_join(room, invite=unused)) == (400, "invite.invalid")
    assert ok(try_join(room, invite=used))
    assert statuses(room) == ["accepted", "expired"]


def test_an_invite_to_one_room_opens_no_other(make_room):
    token = invite(make_room())["invite_token"]
    refused = try_join(make_room(visibility="private"), invite=token)
    assert error_code(refused) == (400, "invite.invalid")


@pytest.mark.parametrize(("kind", "value"), [("email", "Bo@example.com"), ("account", "bo")])
def test_a_bound_invite_needs_the_matching_principal(room, enrol, alice, kind, value):
    bo = enrol("bo", emails=["bo@example.com"])
    token = invite(room, binding={"kind": kind, "value": value})["invite_token"]
    for stranger in (None, bearer(alice.token)):
        assert error_code(try_join(room, stranger, invite=token)) == (400, "invite.invalid")
    assert ok(try_join(room, bearer(bo.token), invite=token))


def test_a_bound_address_is_shown_only_to_those_who_manage_invites(make_room):
    room = make_room(visibility="public")
    invite(room, binding={"kind": "email", "value": "bo@example.com"})
    ben = room.join("Ben")
    assert "bo@example.com" in room.creator.get("/invites").text
    assert "bo@example.com" not in ben.get("/events").text + ben.get(include="full").text


@pytest.mark.parametrize(
    ("details", "code"),
    [
        ({"binding": {"kind": "sso_subject", "value": "x"}}, "feature.not_available"),
        ({"binding": {"kind": "email"}}, "input.invalid"),
        ({"expires_at": "2001-01-01T00:00:00Z"}, "input.invalid"),
        ({"expires_at": "9999-12-31T23:59:59-23:00"}, "input.invalid"),
    ],
)
def test_an_invite_that_could_never_be_used_is_refused(room, details, code):
    assert error_code(room.creator.post("/invites", label="Ana", **details)) == (400, code)


@pytest.mark.parametrize(
    ("kind", "allowed"),
    [
        ("none", []),
        ("operator", ["creator"]),
        ("designated", ["ana"]),
        ("any_participant", ["creator", "ana", "ben"]),
    ],
)
def test_the_invite_authority_decides_who_invites_and_lists(room, kind, allowed):
    members = {"creator": room.creator, "ana": room.join("Ana"), "ben": room.join("Ben")}
    named = {"participant_ids": [members["ana"].id]} if kind == "designated" else {}
    ok(configure(room.creator, invite_authority={"kind": kind, **named}))
    for name, member in members.items():
        answers = {
            member.post("/invites", label="X").status_code,
            member.get("/invites").status_code,
        }
        assert answers == {200 if name in allowed else 403}


def test_an_early_close_waits_for_an_expected_participant(make_room):
    room = make_room(early_close=True, settle_window=0)
    code = invite(room)["invite"]["code"]
    ok(room.creator.post("/ask", question="Ship?", options=["yes", "no"]))
    assert ok(room.creator.post("/choose", choice="yes"))["status"] == "voting"
    assert ok(room.creator.get())["roster"]["waiting_for"] == ["Ana"]

    ok(room.creator.request("DELETE", f"/invites/{code}"))
    assert ok(room.creator.get())["status"] == "resolved"
