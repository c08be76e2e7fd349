from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import permutations

import msgspec
import pytest

from rooms.work import requests
from rooms.work.resources import Artifact, RevisionReference, TextResult
from rooms.work.rules import actions, artifacts, completion, rounds
from runtime.errors import Refusal

NOW = datetime(2030, 1, 1, tzinfo=UTC)
LATER = NOW + timedelta(seconds=300)
TEAM = ("ada", "bo", "cy", "di")
DRAFT = RevisionReference("plan", "r1", "0" * 64)

finishing = partial(requests.Finish, action_id="a1")


def create(predecessor=None, **fields):
    request = requests.CreateAction(title="Draft", **fields)
    return actions.create(
        request, action_id="a1", seat="ada", workers=TEAM, predecessor=predecessor, now=NOW
    )


def in_review(team=TEAM):
    action = create(completion="group", target_artifact_id="plan")
    return rounds.open_round(action, "ada", DRAFT, team, NOW)


def respond(action, seat, disposition="approve", seen="2"):
    request = requests.ReviewAction(seen, "r1", disposition, body="Because.", action_id="a1")
    return rounds.respond(action, seat, request, DRAFT, NOW)


def refusal(rule, *arguments, **keywords):
    with pytest.raises(Refusal) as raised:
        rule(*arguments, **keywords)
    return raised.value.status, raised.value.code


def test_no_move_leaves_an_ended_action():
    sources = {status for move in actions.MOVES.values() for status in move.sources}

    assert sources.isdisjoint({"completed", "failed", "cancelled"})


def test_a_lapsed_holder_may_still_finish_until_someone_takes_over():
    action = create()
    finish = finishing("1", "1")
    takeover = requests.Takeover(expected_revision="1", reason="Gone quiet", action_id="a1")

    assert completion.complete(action, "ada", finish, LATER).status == "completed"
    assert refusal(actions.take_over, action, "bo", takeover, NOW) == (409, "claim.active")
    taken = actions.take_over(action, "bo", takeover, LATER)
    assert (taken.holder_id, taken.previous_holder_id, taken.holder_epoch) == ("bo", "ada", "2")
    assert refusal(completion.complete, taken, "ada", finishing("2", "1"), LATER) == (
        409,
        "claim.fenced",
    )


def test_a_declined_proposal_returns_the_work_without_its_result():
    finish = finishing("1", result=TextResult("Done"))
    proposed = completion.complete(create(completion="group"), "ada", finish, NOW)

    declined = completion.settle(proposed, agreed=False, now=LATER)

    assert (declined.status, declined.holder_id, declined.result) == ("in_progress", "ada", None)
    assert not actions.as_seen(declined, LATER).recoverable


@pytest.mark.parametrize("objector", [None, "cy"])
def test_review_responses_give_the_same_action_in_any_order(objector):
    outcomes = set()
    for order in permutations(TEAM[1:]):
        action = in_review()
        for seat in order:
            assert action.status == "in_review"
            action = respond(action, seat, "changes_requested" if seat == objector else "approve")
        outcomes.add(action)

    [action] = outcomes
    assert (action.status, action.holder_id) == (
        ("in_progress", "ada") if objector else ("completed", None)
    )


@pytest.mark.parametrize("seen", ["1", "3"])
def test_a_response_must_have_seen_this_round(seen):
    assert refusal(respond, in_review(), "bo", seen=seen) == (412, "action.precondition_failed")


def test_the_successor_of_a_failed_amendment_is_still_an_amendment():
    amendment = create(predecessor=in_review(team=["ada"]))
    failed = completion.fail(amendment, "ada", finishing("1"), NOW)

    retry = create(predecessor=failed)

    assert (retry.amendment, retry.completion, retry.target_artifact_id) == (True, "group", "plan")


def test_an_edit_claim_that_expired_is_fenced_and_its_epoch_is_not_reused():
    free = Artifact(
        id="plan",
        name="Plan",
        kind="native",
        media_type="text/plain",
        current_revision_id="r1",
        created_by="ada",
        baton_mode="enforced",
        exclusive=True,
        created_at=NOW,
        updated_at=NOW,
    )
    claimed = artifacts.claim(free, "ada", requests.Claim(expected_revision="1"), NOW)
    renewal = requests.Renew(claim_epoch="1")

    assert refusal(artifacts.renew, claimed, "ada", renewal, LATER) == (409, "claim.fenced")
    again = artifacts.claim(claimed, "ada", requests.Claim(expected_revision="2"), LATER)
    assert again.claim.epoch == "2"


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "Ends in a newline\n"},
        {"title": " "},
        {"title": "x", "defer": True},
        {"title": "x", "peer_guidance": None},
        {"title": "x", "mode": "all", "completion": "group"},
        {"title": "x", "mode": "all", "start": False},
        {"title": "x", "mode": "all", "participant_ids": ["ada", "ada"]},
        {"title": "x", "participant_ids": ["ada"]},
        {"title": "x", "ttl_seconds": 29},
        {"title": "x", "deadline_at": "2030-01-01T00:00:00"},
        {"title": "x", "exclusive": True, "baton_mode": "none"},
    ],
)
def test_a_contradictory_or_malformed_action_is_refused(fields):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(fields, requests.CreateAction)
