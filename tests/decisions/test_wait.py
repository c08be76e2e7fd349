import pytest

from rooms.visits import Caller
from rooms.waits import wait
from runtime import sql
from runtime.wakeups import Sleep
from tests.cast import ok
from tests.decisions.cast import AT_ONCE


def scan(member, **query):
    return ok(member.get("/next-action", wait=0, **query))


def parked(member, **query):
    """A wait that has been checked once and found nothing. Call it to check again."""
    check = wait.waiter(Caller(token=member.token), member.slug, wait.Wait(**query))
    assert isinstance(check(), Sleep)
    return check


def test_a_seat_is_woken_for_each_choice_that_it_owes(jury):
    seated = jury(max_open_decisions=2)
    ok(seated.ask(question="Dinner?"))
    woken = scan(seated.ann)
    assert (woken["decision"]["seq"], woken["also_actionable"][0]["seq"]) == (1, 2)
    seated.vote("pie")
    ok(seated.ann.post("/abstain", reason="Away", decision=2))
    assert scan(seated.ann)["status"] == "timeout"


@pytest.mark.parametrize("ask", [{"eligible": ["Ben"]}, {"options": []}, {"proposal_window": 60}])
def test_a_seat_that_cannot_choose_is_left_alone(jury, ask):
    assert scan(jury(ask=ask).ann)["status"] == "timeout"


def test_an_agreement_wakes_only_the_last_to_accept(jury):
    seated = jury(ask={"agreement": True})
    seated.vote("pie", "soup")
    assert scan(seated.creator)["status"] == "timeout"
    seated.vote("soup")
    assert scan(seated.creator)["decision"]["agreement"] is True


def test_a_wait_for_completion_ends_at_the_deadline(jury):
    seated = jury(ask={"voting_window": 1})
    woken = ok(seated.ann.get("/next-action", wait=20, **{"for": "completion"}))
    assert woken["decision"]["status"] == "resolved"
    assert scan(seated.ann, since_seq=1, **{"for": "completion"})["status"] == "timeout"


def test_a_wait_for_completion_ignores_what_was_sealed_before_it(jury):
    seated = jury(**AT_ONCE)
    seated.vote("pie", "pie")
    ok(seated.ask(question="Dinner?"))
    check = parked(seated.ann, for_="completion")
    seated.vote("pie", "pie")
    assert check()["decision"]["seq"] == 2


def test_the_asker_hears_once_that_their_question_is_sealed(jury):
    seated = jury(creator_votes=False, **AT_ONCE)
    check = parked(seated.creator)
    seated.vote("pie", "pie")
    assert check()["decision"]["status"] == "resolved"
    assert scan(seated.creator)["status"] == "timeout"


def test_the_asker_hears_of_each_question_that_was_sealed_between_two_waits(jury):
    seated = jury(creator_votes=False, **AT_ONCE)
    seated.vote("pie", "pie")
    ok(seated.ask(question="Dinner?"))
    seated.vote("pie", "pie")

    assert [scan(seated.creator)["decision"]["seq"] for _ in range(2)] == [1, 1]
    waits = [ok(seated.creator.get("/next-action", wait=0.01)) for _ in range(3)]
    assert [each.get("decision", {}).get("seq") for each in waits] == [1, 2, None]
    assert scan(seated.ann)["status"] == "timeout"


@pytest.mark.parametrize(("path", "query"), [("", {}), ("", {"since": 0}), ("/outcome", {})])
def test_an_asker_who_has_read_the_result_is_not_woken_for_it(jury, path, query):
    seated = jury(creator_votes=False, **AT_ONCE)
    seated.vote("pie", "pie")
    ok(seated.creator.get(path, **query))
    assert scan(seated.creator)["status"] == "timeout"


def test_a_wait_loads_no_other_voter(jury, monkeypatch):
    seated, loaded, run = jury(), [], sql.run
    seated.vote("pie", "soup")
    monkeypatch.setattr(sql, "run", lambda *query: loaded.append(run(*query)) or loaded[-1])

    parked(seated.ann)
    assert max(map(len, loaded)) == 1
