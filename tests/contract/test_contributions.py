import pytest

from provenance import integrity
from provenance.models import Record
from tests.cast import RoomUnderTest, error_code, ok
from tests.contract.steps import OBSERVATION, REVISION, ask, fate, floor, holder, said, turn

READ_REQUIRED = (409, "turn.read_required")
STALE = (412, "state.precondition_failed")


def take_floor(seat):
    return seat.request_turn(), seat.observe()


def test_discussion_a_question_and_an_option_each_spend_exactly_one_grant(speakers):
    ada, ben, cy = speakers
    contributions = [
        (ada, lambda headers: ada.say("Hello.", headers)),
        (ben, lambda headers: ask(ben, headers)),
        (cy, lambda headers: cy.post("/options", headers, option="Sunday")),
    ]
    requests = [seat.request_turn() for seat in speakers]

    for epoch, (seat, contribute) in enumerate(contributions, 1):
        assert error_code(contribute({})) == READ_REQUIRED
        assert floor(seat)["holder"]["epoch"] == str(epoch)
        observed = seat.observe()
        assert ok(contribute(observed))["state_revision"] == ok(seat.get())["state_revision"]
        assert fate(seat, requests[epoch - 1]) == "completed"
        assert error_code(seat.say("Once more.", observed)) == READ_REQUIRED
    assert integrity.check().findings == []


def test_a_failed_contribution_keeps_the_grant_and_the_observation(speakers):
    ada = speakers[0]
    ok(ask(ada, take_floor(ada)[1]))
    request_id, observed = take_floor(ada)

    assert ada.say("", observed).status_code == 400
    assert ada.post("/discuss", observed, body="Hm.", decision=9).status_code == 404
    assert error_code(ask(ada, observed)) == (409, "decision.already_open")
    assert ok(ada.post("/options", observed, option="Monday"))["accepted"] is False
    assert error_code(ada.say("Hm.", observed | {REVISION: "0"})) == STALE

    assert fate(ada, request_id) == "granted"
    assert ok(ada.say("Hm.", observed))["speaking_turn_completed"] is True


def test_only_the_holders_own_read_carries_an_observation(http, make_room):
    room = make_room(conversation_policy="speaking_turns", visibility="public")
    ada, ben = room.join("Ada"), room.join("Ben")
    ada.request_turn(), ben.request_turn()

    forms = [{}, {"since": 0}, {"since": 999}, {"include": "full"}]
    assert len({ok(ada.get(**form))["speaking_turn"]["observation"] for form in forms}) == 1
    assert "observation" not in floor(ben)
    assert "observation" not in ok(http.get(f"/api/rooms/{room.slug}"))["speaking_turn"]


def test_a_forged_observation_is_refused(speakers):
    ada = speakers[0]
    request_id, observed = take_floor(ada)
    real = observed[OBSERVATION]

    for forged in ("", "0" * len(real), real[:-1], real + "0", request_id, "é".encode("latin-1")):
        assert error_code(ada.say("Hello.", {OBSERVATION: forged})) == READ_REQUIRED
    assert said(ok(ada.get(since=0))) == []


def test_an_observation_serves_one_seat_in_one_grant_in_one_room(http, alice, speakers):
    ada, ben, _ = speakers
    request_id, adas = take_floor(ada)
    bens_request = ben.request_turn()
    assert error_code(ben.say("While queued.", adas)) == READ_REQUIRED

    ok(turn(ada, "release", request_id, epoch="1"))
    assert error_code(ben.say("As the holder.", adas)) == READ_REQUIRED

    ok(turn(ben, "release", bens_request, epoch="2"))
    ada.request_turn()
    assert error_code(ada.say("In a later grant.", adas)) == READ_REQUIRED

    twin = RoomUnderTest.create(http, alice.token, conversation_policy="speaking_turns").join("Ada")
    ok(turn(twin, "request", request_id))
    assert error_code(twin.say("In another room.", adas)) == READ_REQUIRED


def test_an_expired_holder_is_fenced_out(speakers, later):
    ada, ben, _ = speakers
    _, observed = take_floor(ada)
    ben.request_turn()
    later(300)

    assert error_code(ada.say("Too late.", observed)) == READ_REQUIRED
    ok(ben.say("My turn.", ben.observe()))
    assert said(ok(ada.get(since=0))) == ["My turn."]


def test_the_hint_fits_the_callers_state_and_precedes_the_revision_check(speakers):
    ada, ben, _ = speakers
    ada.request_turn(), ben.request_turn()

    errors = [seat.say("Hello.", {REVISION: "999"}).json()["error"] for seat in speakers]

    assert {error["code"] for error in errors} == {"turn.read_required"}
    hints = [error["hint"].split(".")[0] for error in errors]
    assert hints == ["You still hold the floor", "You are queued", "You have no live request"]


def test_votes_joins_work_and_renewals_neither_need_a_turn_nor_void_a_read(turn_room, speakers):
    ada, ben, _ = speakers
    ok(ask(ada, take_floor(ada)[1]))
    request_id, observed = take_floor(ada)

    turn_room.join("Dee")
    for seat in (ada, ben):
        ok(seat.post("/choose", choice="Monday"))
        ok(seat.post("/actions", title="Book the hall"))
    ok(turn(ada, "renew", request_id, epoch="2"))

    ok(ada.say("Still my turn.", observed))


def test_a_question_ending_voids_the_read_and_leaves_the_turn(make_room, later):
    room = make_room(conversation_policy="speaking_turns", voting_window=60)
    ada = room.join("Ada")
    ok(ask(ada, take_floor(ada)[1]))
    _, observed = take_floor(ada)
    later(61)

    assert error_code(ada.say("Vote, please.", observed)) == READ_REQUIRED
    assert ok(ada.get())["decision"] is None, "a held turn does not extend a decision"
    assert holder(ada) == ada.id
    ok(ada.say("Too late, I see.", ada.observe()))


def test_the_log_keeps_the_grant_spent_and_the_last_message_read(speakers):
    ada, ben, _ = speakers
    ok(ada.say("First.", take_floor(ada)[1]))
    request_id, observed = take_floor(ben)
    ok(ben.say("Second.", observed))

    second, first = Record.objects.order_by("-id")[:2]

    assert second.content["grant"] == {"request_id": request_id, "epoch": "2"}
    assert second.refs == [first.address]
    assert observed[OBSERVATION].encode() not in bytes(second.body)


def test_the_revision_guard_refuses_a_post_made_without_the_latest_message(room, pair):
    ada, ben = pair
    seen = ok(ada.get())["state_revision"]
    current = ok(ben.say("News."))["state_revision"]

    refused = ada.say("Old news.", {REVISION: seen})

    assert error_code(refused) == STALE
    details = {"expected_state_revision": seen, "current_state_revision": current}
    assert refused.json()["error"]["details"] == details
    assert error_code(ada.say("From the future.", {REVISION: str(int(current) + 1)})) == STALE
    room.join("Cy")
    ok(ada.say("A join is not conversation.", {REVISION: current}))


@pytest.mark.parametrize("value", ["", "-1", "1.0", "abc", "1" * 31, "²".encode("latin-1")])
def test_a_malformed_revision_is_refused_by_name(pair, value):
    refused = pair[0].say("Hello.", {REVISION: value})
    assert error_code(refused) == (400, "input.invalid")
    assert REVISION in refused.json()["error"]["message"]
