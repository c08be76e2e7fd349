import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rooms.mechanisms import BadBallot, Poll, configure

ABC = ["a", "b", "c"]


def count(kind, ballots, *, options=ABC, voters=None, abstentions=0, seed="seed", **rules):
    poll = Poll(ballots, voters or len(ballots) + abstentions, seed, abstentions)
    return configure(kind, options, **rules).count(poll)


@pytest.mark.parametrize(
    ("kind", "ballots", "outcome", "winner"),
    [
        ("simple_majority", ["a", "a", "b"], "pass", "a"),
        ("simple_majority", ["a", "a", "b", "c"], "no_pass", None),
        ("supermajority", ["a", "a", "b"], "pass", "a"),
        ("supermajority", ["a", "a", "a", "b", "b"], "no_pass", None),
        ("plurality", ["a", "a", "b", "c"], "plurality_pass", "a"),
        ("approval", [["a", "b"], ["b", "b"], ["c"]], "pass", "b"),
        ("ranked_choice", [["a"], ["a"], ["b"], ["b"], ["c", "b"]], "pass", "b"),
        ("ranked_pairwise", [["a", "c"], ["a", "c"], ["b", "c"], ["b", "c"], ["c"]], "pass", "c"),
        ("score_vote", [{"a": 5, "b": 3}, {"b": 2.5}], "pass", "b"),
        ("quadratic_vote", [{"a": 9}, {"b": 4}, {"b": 4}], "pass", "b"),
    ],
)
def test_each_mechanism_finds_its_winner(kind, ballots, outcome, winner):
    result = count(kind, ballots)
    assert (result.outcome, result.winner) == (outcome, winner)


def test_a_cycle_of_preferences_breaks_at_its_weakest_defeat():
    ballots = [["a", "b", "c"]] * 4 + [["b", "c", "a"]] * 3 + [["c", "a", "b"]] * 2
    assert count("ranked_pairwise", ballots).per_option_score == {"a": 2, "b": 0, "c": -2}


# Winners that the reference engine picks for the seeds "0" to "7".
@pytest.mark.parametrize(
    ("kind", "options", "ballots", "winners"),
    [
        ("plurality", ABC, ABC, "b b b c a a c b"),
        ("plurality", ["x", "10", "2"], ["x", "10", "2"], "x 2 2 2 2 2 10 x"),
        ("approval", ABC, [["a", "c"]], "c a a a a c c c"),
        ("ranked_choice", ["x", "10", "2"], [["x"], ["10"], ["2"]], "2 2 x 10 x 2 10 10"),
        ("ranked_pairwise", ABC, [["a"], ["b"]], "b a a b b b a b"),
        ("score_vote", ABC, [{"a": 5, "b": 5, "c": 5}], "b b b c a a c b"),
        ("quadratic_vote", ABC, [{"b": 4, "c": 4}], "c c b b b c c c"),
    ],
)
def test_seeded_tie_breaks_match_the_reference_engine(kind, options, ballots, winners):
    picked = [count(kind, ballots, options=options, seed=str(seed)).winner for seed in range(8)]
    assert picked == winners.split()


def test_an_abstention_counts_for_quorum_and_for_no_option():
    assert not count("simple_majority", ["a"], voters=4, quorum=0.5).quorum_met
    result = count("simple_majority", ["a"], voters=4, abstentions=1, quorum=0.5)
    assert (result.winner, result.per_option_score) == ("a", {"a": 1, "b": 0, "c": 0})


@pytest.mark.parametrize(
    ("kind", "threshold", "ballots", "winner"),
    [
        ("simple_majority", 0.75, ["a", "a", "a", "b"], "a"),
        ("simple_majority", 0.75, ["a", "a", "b"], None),
        ("simple_majority", 0.5, ["a", "a", "b", "c"], None),
        ("approval", 1, [["a", "b"], ["a"], ["c"]], None),
    ],
)
def test_a_rooms_threshold_replaces_the_mechanisms_own(kind, threshold, ballots, winner):
    assert count(kind, ballots, threshold=threshold).winner == winner


@pytest.mark.parametrize(
    ("kind", "ballot"),
    [
        ("simple_majority", ["a", "b"]),
        ("simple_majority", "z"),
        ("approval", []),
        ("ranked_choice", ["a", "a"]),
        ("ranked_pairwise", {"a": 1}),
        ("score_vote", "a"),
        ("score_vote", {"a": 5.5}),
        ("score_vote", {"a": 0}),
        ("quadratic_vote", {"a": 5, "b": 5}),
        ("quadratic_vote", {"a": 1.5}),
        ("quadratic_vote", {"a": 10, "b": -1}),
    ],
)
def test_a_malformed_ballot_is_refused_and_never_counted(kind, ballot):
    with pytest.raises(BadBallot):
        configure(kind, ABC).read(ballot)
    result = count(kind, [ballot])
    assert (result.cast_votes, result.trace["invalid_votes"]) == (0, 1)


def test_a_majority_is_locked_once_the_absent_cannot_undo_it():
    majority = configure("simple_majority", ABC)
    assert majority.locked_result(Poll(["a", "a"], 4, "seed")) is None
    assert majority.locked_result(Poll(["a", "a", "a"], 4, "seed")).winner == "a"


def ballots_for(kind, options):
    option = st.sampled_from(options)
    if kind in ("score_vote", "quadratic_vote"):
        most = 5 if kind == "score_vote" else 9
        return st.dictionaries(option, st.integers(1, most), min_size=1, max_size=1)
    if kind in ("simple_majority", "supermajority", "plurality"):
        return option
    return st.lists(option, min_size=1, unique=True)


@pytest.mark.parametrize(
    "kind", ["simple_majority", "supermajority", "plurality", "approval", "score_vote"]
)
@settings(max_examples=60, deadline=None)
@given(data=st.data())
def test_no_late_ballot_or_new_option_changes_a_locked_winner(kind, data):
    early = data.draw(st.lists(ballots_for(kind, ["a", "b"]), min_size=1, max_size=7))
    late = data.draw(st.lists(ballots_for(kind, ["b", "c"]), min_size=1, max_size=2))
    locked = configure(kind, ["a", "b"]).locked_result(Poll(early, len(early + late), "seed"))
    if locked is not None:
        assert count(kind, early + late).winner == locked.winner
