from concurrent.futures import ThreadPoolExecutor

import pytest

from provenance import integrity, keys
from provenance.verify.packs import verify_pack
from tests.cast import error_code, ok
from tests.decisions.cast import AT_ONCE, choose
from tests.evidence.ledger import pack


@pytest.mark.parametrize(
    ("mechanism", "choice", "recorded"),
    [
        ("simple_majority", "2", "pie"),
        ("supermajority", "#2", "pie"),
        ("plurality", ["pie"], "pie"),
        ("approval", ["pie", "2"], ["pie"]),
        ("ranked_choice", ["2", "soup"], ["pie", "soup"]),
        ("ranked_pairwise", "pie", ["pie"]),
        ("score_vote", {"1": 0.1, "pie": 5}, {"soup": 0.1, "pie": 5}),
        ("quadratic_vote", {"1": 2, "2": 7}, {"soup": 2, "pie": 7}),
    ],
)
def test_every_mechanism_resolves_to_a_receipt_that_recounts(
    jury, later, mechanism, choice, recorded
):
    seated = jury(mechanism=mechanism)
    assert seated.vote(choice, choice, choice)["status"] == "voting"
    assert len(seated.view()["choices"]) == 3
    assert [row["type"] for row in seated.view(since=0)["new"]].count("choice_submitted") == 3
    later(3600)
    receipt = seated.receipt()
    assert receipt["outcome"]["winning_option"] == "pie"
    assert [vote["choice"] for vote in receipt["votes"]] == [recorded] * 3
    assert integrity.check().findings == []


def test_exact_text_wins_over_an_option_number(jury):
    seated = jury(ask={"options": ["2", "1"]})
    assert seated.vote("1")["cast_choice"] == "1"
    assert seated.vote("#1")["cast_choice"] == "2"


def test_options_keep_every_character(jury):
    options = ["Nd5", "nd5", " a\x00😀\n"]
    seated = jury(ask={"question": "Move\x00?", "options": options}, **AT_ONCE)
    assert seated.vote(options[2], options[2])["resolved_winner"] == options[2]
    assert seated.receipt()["mechanism"]["parameters"]["options"] == options


def test_an_unknown_option_is_refused_with_the_slate(jury):
    refused = choose(jury().ann, "3")
    assert error_code(refused) == (400, "choice.invalid_option")
    assert '#1 "soup", #2 "pie"' in refused.json()["error"]["message"]


@pytest.mark.parametrize(
    ("mechanism", "choice"),
    [
        ("simple_majority", ["1", "2"]),
        ("simple_majority", None),
        ("ranked_choice", ["1", "soup"]),
        ("score_vote", {"1": 1, "soup": 2}),
        ("quadratic_vote", {"1": 10}),
    ],
)
def test_a_ballot_that_could_not_be_counted_is_refused(jury, mechanism, choice):
    seated = jury(mechanism=mechanism)
    assert error_code(choose(seated.ann, choice)) == (400, "input.invalid")
    assert seated.view()["decision"]["choices_cast"] == 0


def test_a_choice_and_an_abstention_replace_each_other(jury):
    seated = jury()
    seated.vote("soup")
    ok(seated.ann.post("/abstain", reason="No view"))
    view = seated.view()
    assert (view["choices"], view["abstentions"][0]["reason"]) == ([], "No view")
    seated.vote("pie", rationale="Warm")
    view = seated.view(include="full")
    assert [(vote["choice"], vote["rationale"]) for vote in view["votes"]] == [("pie", "Warm")]
    assert view["abstentions"] == []


def test_an_abstention_makes_quorum_and_is_signed(jury, later):
    seated = jury(quorum=2)
    seated.vote("soup")
    ok(seated.ben.post("/abstain", reason="Conflict of interest"))
    later(3600)
    receipt = seated.receipt()
    assert receipt["outcome"]["winning_option"] == "soup"
    assert receipt["abstentions"][0]["reason"] == "Conflict of interest"


@pytest.mark.parametrize("mechanism", ["plurality", "ranked_choice", "ranked_pairwise"])
def test_abstentions_alone_elect_nothing(jury, mechanism):
    seated = jury(mechanism=mechanism, creator_votes=False, **AT_ONCE)
    for member in (seated.ann, seated.ben):
        ok(member.post("/abstain", reason="Neither"))
    assert seated.receipt()["outcome"]["winning_option"] is None


def test_only_the_named_voters_choose_and_count(jury):
    seated = jury(ask={"eligible": ["Ann"]}, quorum=3, **AT_ONCE)
    assert error_code(choose(seated.ben, "pie")) == (403, "choice.not_eligible")
    assert error_code(seated.ben.post("/abstain", reason="x")) == (403, "choice.not_eligible")
    assert seated.vote("soup")["resolved_winner"] == "soup"
    assert seated.receipt()["eligible_participant_ids"] == [seated.ann.id]


def test_a_creator_without_a_vote_cannot_choose(jury):
    seated = jury(creator_votes=False)
    assert error_code(choose(seated.creator, "pie")) == (403, "choice.not_eligible")
    assert seated.view()["decision"]["eligible_voters"] == 2


def test_a_late_choice_is_refused_and_the_decision_still_resolves(jury, later):
    seated = jury()
    later(3600)
    assert error_code(choose(seated.ann, "pie")) == (400, "decision.not_open")
    assert error_code(choose(seated.ann, "pie", decision=1)) == (400, "decision.not_open")
    assert error_code(choose(seated.ann, "pie", decision=2)) == (404, "decision.not_found")
    assert seated.receipt()["outcome"]["status"] == "no_quorum"


def test_simultaneous_choices_seal_exactly_one_receipt(jury):
    seated = jury(**AT_ONCE)
    voters = [seated.ann, seated.ben, seated.creator, *map(seated.room.join, "WXYZ")]
    with ThreadPoolExecutor(len(voters)) as pool:
        replies = list(pool.map(lambda member: choose(member, "pie"), voters))
    assert sorted(reply.status_code for reply in replies) == [200] * 4 + [400] * 3
    assert len(seated.receipt()["votes"]) == 4


def test_a_single_choice_can_be_cast_by_get_but_not_by_head_or_by_a_link_alone(jury, http):
    seated = jury()
    link = {"choice": "soup", "token": seated.ben.token}
    assert http.get(f"/api/rooms/{seated.ben.slug}/choose", params=link).status_code == 401
    assert seated.ben.request("HEAD", "/choose", params=link).status_code == 405

    cast = seated.ann.get("/choose", choice="2", rationale="Warm", decision=1)
    assert (ok(cast)["cast_choice"], "Provenance-Manifest" in cast.headers) == ("pie", True)
    [row] = seated.view()["choices"]
    assert (row["who"], row["option"], row["rationale"]) == ("Ann", 2, "Warm")


def vote_on_essays(make_room, voters, **config):
    room = make_room(mechanism="ranked_choice", early_close=True, settle_window=0, **config)
    seats = [room.creator, *(room.join(f"Voter {number}") for number in range(1, voters))]
    ok(room.creator.post("/ask", question="Which?", options=["a" * 499_000]))
    for letter in "bcd":
        ok(room.creator.post("/options", option=letter * 499_000))
    return seats


def test_the_largest_receipt_still_verifies_in_a_pack(make_room):
    replies = [ok(seat.post("/choose", choice=[*"1234"])) for seat in vote_on_essays(make_room, 16)]

    assert replies[-1]["status"] == "resolved"
    assert verify_pack(pack(), keys.keyring())


def test_the_first_ballot_takes_no_more_of_the_receipt_than_the_last_could(make_room):
    first, *_ = vote_on_essays(make_room, 17)
    secret, *_ = vote_on_essays(make_room, 17, choice_visibility="never")

    assert "1,882,352 each" in first.post("/choose", choice=[*"1234"]).json()["error"]["message"]
    assert ok(first.post("/choose", choice=[*"123"]))
    assert ok(secret.post("/choose", choice=[*"1234"]))


def test_a_slate_is_measured_as_the_receipt_holds_it(jury):
    ann = jury().ann
    options = ["\x01" * 300_000, "\x02" * 100_000]
    assert [ann.post("/options", option=each).status_code for each in options] == [200, 400]
