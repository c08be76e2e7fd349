import pytest

from provenance import log
from rooms import reaper
from rooms.decisions import settling
from rooms.models import Decision, Room
from rooms.visits import Caller, Visit
from runtime import clock
from tests.cast import OPERATOR, error_code, ok
from tests.decisions.cast import AT_ONCE, choose


def test_a_deadline_fires_with_no_reader(jury, later):
    jury().vote("pie")
    later(3600)
    reaper.reap()
    decision = Decision.objects.get()
    assert (decision.winner, decision.receipt_hash[:7]) == ("pie", "sha256:")


@pytest.mark.parametrize(
    ("config", "choices", "status"),
    [
        ({"quorum": 3}, ["pie", "pie"], "no_quorum"),
        ({}, ["pie", "soup"], "rejected"),
        ({"threshold": 0.9}, ["pie", "pie", "soup"], "rejected"),
        ({"threshold": 0.4}, ["pie", "soup"], "tied"),
    ],
)
def test_a_decision_without_a_winner_still_gets_a_receipt(jury, later, config, choices, status):
    seated = jury(**config)
    seated.vote(*choices)
    later(3600)
    outcome = seated.receipt()["outcome"]
    assert (outcome["status"], outcome["winning_option"]) == (status, None)


def test_a_quorum_waits_for_voters_who_have_yet_to_join(jury):
    seated = jury(quorum=4, **AT_ONCE)
    assert seated.vote("pie", "pie", "pie")["status"] == "voting"
    assert seated.view()["decision"]["eligible_voters"] == 4
    assert ok(choose(seated.room.join("Cy"), "soup"))["resolved_winner"] == "pie"


def test_an_act_that_keeps_the_winner_does_not_extend_settling(jury, later):
    seated = jury(early_close=True)
    assert seated.vote("pie", "pie")["settling"] == {"seals_in_seconds": 45, "presumptive": "pie"}
    later(30)
    assert ok(choose(seated.creator, "soup"))["settling"]["seals_in_seconds"] <= 15
    later(15)
    assert len(seated.receipt()["votes"]) == 3


def test_a_new_winner_restarts_settling_four_times_at_most(jury, later):
    seated = jury(early_close=True)
    seated.vote("pie", "soup", "pie")
    for choice in ("soup", "pie", "soup", "pie"):
        later(20)
        assert seated.vote(choice)["settling"] == {"seals_in_seconds": 45, "presumptive": choice}
    assert seated.vote("soup")["resolved_winner"] == "soup"


def test_settling_stops_when_the_outcome_is_open_again(jury, later):
    seated = jury(early_close=True)
    seated.vote("pie", "pie")
    assert "settling" not in seated.vote("soup")
    later(60)
    assert seated.view()["status"] == "voting"


@pytest.mark.parametrize("ending", ["revoked", "expired", "accepted"])
def test_early_close_waits_for_an_invited_voter(jury, later, ending):
    seated = jury(**AT_ONCE)
    expiry = clock.iso(clock.now_ms() + 100_000)
    invited = ok(seated.creator.post("/invites", label="Cy", expected=True, expires_at=expiry))
    assert seated.vote("pie", "pie", "pie")["status"] == "voting"
    if ending == "revoked":
        ok(seated.creator.request("DELETE", f"/invites/{invited['invite']['code']}"))
    elif ending == "accepted":
        seated.room.join("Cy", invite=invited["invite_token"])
    else:
        later(100)
    assert seated.view()["status"] == "resolved"


def test_the_ballot_of_a_seat_made_an_observer_stops_counting(jury):
    seated = jury(**AT_ONCE)
    seated.vote("soup", "pie")
    ok(seated.creator.request("PATCH", f"/members/{seated.ann.id}", {"role": "observer"}))
    assert ok(choose(seated.creator, "pie"))["resolved_winner"] == "pie"
    assert seated.receipt()["outcome"]["tallies"] == {"soup": 0, "pie": 2}
    assert seated.view(include="full")["vote_count"] == 2


def test_an_agreement_stays_open_through_a_split_and_ends_on_unanimity(jury):
    seated = jury(ask={"agreement": True}, settle_window=0)
    assert error_code(seated.ann.post("/abstain", reason="No")) == (400, "input.invalid")
    assert seated.vote("soup", "pie", "pie")["status"] == "voting"
    assert seated.vote("pie")["resolved_winner"] == "pie"
    parameters = seated.receipt()["mechanism"]["parameters"]
    assert (parameters["agreement"], parameters["quorum"], parameters["pass_threshold"]) == (
        1,
        1,
        1,
    )


@pytest.mark.parametrize(
    ("choices", "status"), [(["pie", "pie"], "no_quorum"), (["pie", "pie", "soup"], "rejected")]
)
def test_a_majority_is_no_agreement(jury, later, choices, status):
    seated = jury(ask={"agreement": True}, **AT_ONCE)
    seated.vote(*choices)
    later(3600)
    assert seated.receipt()["outcome"]["status"] == status


def as_operator(step):
    def write(call):
        visit = Visit(Room.objects.get(), None, Caller(operator=OPERATOR), call)
        step(visit)
        visit.finish()

    log.perform(OPERATOR, "test.step", write)


def test_a_suspended_decision_gets_its_time_back(jury, later):
    seated = jury(ask={"proposal_window": 100, "voting_window": 100})
    as_operator(settling.suspend_deadlines)
    later(5000)
    assert "paused" in seated.view()["brief"]
    as_operator(settling.resume_deadlines)
    decision = seated.view()["decision"]
    assert 50 < decision["seconds_until_voting"] <= 100
    assert decision["seconds_left"] == decision["seconds_until_voting"] + 100
    later(200)
    assert seated.view()["status"] == "resolved"
