import re

import pytest

from rooms import lifecycle
from rooms.models import Room
from rooms.visits import Caller
from tests.cast import OPERATOR, error_code, ok
from tests.host.conftest import PASSWORD
from tests.host.steps import head, revoke_principal, whole_log


def test_a_room_without_a_question_is_persistent_and_unlisted(create):
    made = ok(create(about="Dinner\x00🍝"))
    assert (made["config"]["type"], made["config"]["visibility"]) == ("persistent", "unlisted")
    assert (made["about"], made["voting_ends_at"]) == ("Dinner\x00🍝", None)
    assert re.fullmatch(r"t_[\w-]{43}", made["creator_token"])


def test_a_question_opens_the_first_decision_unless_it_is_deferred(create):
    asked = ok(create(question="Where?", options=["here", "there"]))
    deferred = ok(create(question="Where?", options=[], defer_first_decision=True))
    assert (asked["config"]["type"], bool(asked["voting_ends_at"])) == ("ephemeral", True)
    assert (deferred["about"], deferred["voting_ends_at"]) == ("Where?", None)


def test_a_password_implies_private_and_stays_out_of_the_log(create):
    made = ok(create(password=PASSWORD))
    assert made["config"]["visibility"] == "private"
    stored = whole_log() + Room.objects.get().password_hash
    assert PASSWORD not in stored
    assert made["creator_token"] not in stored


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"config": {"visibility": "password"}}, "visibility"),
        ({"config": {"voting_window": "1h"}}, "voting_window"),
        ({"config": {"voting_window": 59}}, "voting_window"),
        ({"config": {"max_open_decisions": 6}}, "max_open_decisions"),
        ({"config": {"mechanism": "conviction_vote"}}, "mechanism"),
        ({"config": {"recurrence": {"kind": "weekly"}}}, "recurrence"),
        ({"config": {"mechanism": "score_vote", "threshold": 0.5}}, "threshold"),
        ({"config": {"invite_authority": {"kind": "designated"}}}, "participant_ids"),
        ({"config": {"auth": "mandate_required", "conversation_policy": "speaking_turns"}}, "auth"),
        ({"config": {"visibility": "public"}, "password": PASSWORD}, "private"),
        ({"password": "short"}, "password"),
        ({"options": ["a", "b"]}, "question"),
        ({"display_name": "  "}, "display_name"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(create, body, cause):
    before, refused = head(), create(**body)
    assert error_code(refused) == (400, "input.invalid")
    assert cause in refused.json()["error"]["message"]
    assert (head(), Room.objects.count()) == (before, 0)


def test_phased_rooms_are_not_available(create):
    refused = create(config={"foreground_policy": "phased_serial"})
    assert error_code(refused) == (400, "feature.not_available")


def test_a_stranger_is_told_both_ways_in_unless_the_server_is_open(http, settings):
    refused = http.post("/api/rooms", json={})
    assert error_code(refused) == (401, "auth.required")
    assert re.search("token.*mandate.*--open", refused.text)

    settings.OPEN_ROOMS = True
    assert ok(http.post("/api/rooms", json={}))["creator_token"]


def test_a_principal_needs_the_grant(create):
    revoke_principal("alice", "create:room/*")
    assert error_code(create()) == (403, "capability.not_granted")


def test_an_operator_creates_a_room_without_taking_a_seat(db):
    made = lifecycle.create(Caller(operator=OPERATOR), lifecycle.CreateRoom(question="Why?")).result
    assert (made["creator_token"], Room.objects.get().seats.count()) == (None, 0)
