import pytest

from rooms.models import Room
from tests.cast import Member, bearer, error_code, ok
from tests.decisions.cast import AT_ONCE, choose


def create(http, alice, **body):
    return http.post("/api/rooms", json=body, headers=bearer(alice.token))


def test_a_question_given_at_creation_is_the_first_decision(http, alice):
    made = ok(create(http, alice, question="Ship?", context="v2", options=["yes", "no"]))
    decision = ok(Member(http, made["slug"], "", made["creator_token"]).get())["decision"]
    assert (decision["seq"], decision["question"], decision["context"]) == (1, "Ship?", "v2")
    assert decision["closes_at"] == made["voting_ends_at"]


def test_a_room_whose_first_question_is_refused_is_not_created(http, alice):
    refused = create(http, alice, question="Ship?", options=["yes", "yes"])
    assert error_code(refused) == (400, "input.invalid")
    assert not Room.objects.exists()


@pytest.mark.parametrize(
    ("config", "body"),
    [
        ({}, {"question": "?"}),
        ({}, {"options": ["a", " "]}),
        ({}, {"voting_window": 0}),
        ({}, {"agreement": "yes"}),
        ({}, {"eligible": ["Nobody"]}),
        ({}, {"eligible": []}),
        ({"creator_votes": False}, {"eligible": ["Creator"]}),
        ({"max_options": 2}, {"options": ["a", "b", "c"]}),
        ({"mechanism": "plurality"}, {"agreement": True}),
        ({"option_proposal_authority": {"kind": "none"}}, {"options": ["a"]}),
    ],
)
def test_a_malformed_question_opens_nothing(jury, config, body):
    seated = jury(ask=None, **config)
    assert error_code(seated.ask(**body)) == (400, "input.invalid")
    assert seated.view()["status"] == "open"


def test_a_name_that_two_voters_share_names_neither(jury):
    seated = jury(ask=None)
    seated.room.join("Ann")
    assert error_code(seated.ask(eligible=["Ann"])) == (400, "input.invalid")
    ok(seated.ask(eligible_participant_ids=[seated.ann.id]))


def test_asking_proposing_and_starting_need_their_authority(jury):
    operator = {"kind": "operator"}
    seated = jury(
        ask={"proposal_window": 60},
        decision_opening_authority=operator,
        option_proposal_authority=operator,
    )
    denied = (403, "authority.denied")
    assert error_code(seated.ann.post("/ask", question="Why?")) == denied
    assert error_code(seated.ann.post("/options", option="tea")) == denied
    assert error_code(seated.ann.post("/start-choosing")) == denied
    decision = ok(seated.ann.get())["decision"]
    assert not decision["can_propose_more"]
    assert not decision["can_start_choosing"]


def test_a_full_room_refuses_a_question_until_the_open_one_expires(jury, later):
    seated = jury()
    refused = seated.ask(question="Dinner?")
    assert error_code(refused) == (409, "decision.already_open")
    assert "Lunch?" in refused.json()["error"]["message"]
    later(3600)
    assert ok(seated.ask(question="Dinner?"))["decision"]["seq"] == 2


def test_with_several_open_an_act_meets_the_oldest_unless_it_names_one(jury):
    seated = jury(max_open_decisions=3)
    ok(seated.ask(question="Dinner?"))
    assert "decisions 1 and 2 (target each" in ok(seated.ann.get(since=0))["your_status"]
    seated.vote("soup")
    ok(seated.ann.post("/options", option="tea", decision=2))
    rows = ok(seated.ann.get())["decisions_open"]
    assert [(row["choices_cast"], row["options"], "needs_you" in row) for row in rows] == [
        (1, 2, False),
        (0, 3, True),
    ]


def test_options_are_collected_then_frozen(jury):
    seated = jury(ask={"options": [], "proposal_window": 600}, **AT_ONCE)
    assert error_code(seated.ben.post("/start-choosing")) == (400, "input.invalid")
    assert ok(seated.ann.post("/options", option="tea"))["choosing_open"] is False
    assert error_code(choose(seated.ann, "tea")) == (400, "decision.proposing")
    started = ok(seated.ben.post("/start-choosing"))["decision"]
    assert (started["status"], started["option_proposers"]) == ("voting", ["Ann"])
    assert ok(seated.ann.post("/start-choosing", decision_id=started["id"]))["already_open"]
    assert error_code(seated.ann.post("/options", option="late")) == (400, "input.invalid")
    assert seated.vote("tea", "tea")["resolved_winner"] == "tea"


def test_choosing_starts_by_itself_with_a_whole_voting_window(jury, later):
    seated = jury(ask={"proposal_window": 600, "voting_window": 100})
    later(600)
    decision = seated.view()["decision"]
    assert decision["status"] == "voting"
    assert 50 < decision["seconds_left"] <= 100


def test_a_slate_that_stays_empty_ends_with_a_receipt(jury, later):
    seated = jury(ask={"options": [], "proposal_window": 600})
    later(600)
    assert seated.receipt()["outcome"]["status"] == "no_quorum"


def test_asking_and_proposing_spend_a_turn_but_a_duplicate_or_a_choice_does_not(jury):
    seated = jury(ask=None, conversation_policy="speaking_turns")
    ann = seated.ann
    assert error_code(seated.ask()) == (409, "turn.read_required")
    ann.request_turn()
    ok(ann.post("/ask", ann.observe(), question="Lunch?", options=["soup"]))
    assert error_code(ann.post("/options", option="pie")) == (409, "turn.read_required")
    ann.request_turn()
    observed = ann.observe()
    ok(choose(ann, "soup"))
    assert ok(ann.post("/options", observed, option="soup"))["accepted"] is False
    assert ok(ann.post("/options", observed, option="pie"))["accepted"] is True
    assert ok(ann.get())["speaking_turn"]["holder"] is None


def test_a_slate_has_a_size_limit(jury):
    ann = jury(ask={"options": []}).ann
    statuses = [ann.post("/options", option=letter * 500_000).status_code for letter in "abcde"]
    assert statuses == [200, 200, 200, 200, 400]


def test_a_working_set_clips_long_options_and_the_receipt_keeps_them(jury):
    essay = "x" * 500_000
    seated = jury(ask={"options": [essay, "no"]}, **AT_ONCE)
    seated.vote("1")
    assert len(seated.creator.get().content) < 100_000
    seated.vote("1", "1")
    assert len(seated.creator.get().content) < 100_000
    assert seated.receipt()["outcome"]["winning_option"] == essay
