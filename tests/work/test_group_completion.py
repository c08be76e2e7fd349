import pytest

from tests.cast import error_code, ok
from tests.work.cast import nothing_changes, text

DAY = 86_400


@pytest.fixture
def room(make_room):
    return make_room(type="persistent", settle_window=0, voting_window=DAY)


@pytest.fixture
def proposed(ada, bo):
    """An action whose artifact Ada has proposed as its result."""
    action, _ = ada.draft()
    return ok(ada.act("complete", action, ada.guard()))["action"]


def target(action):
    return {"id": action["target_artifact_id"]}


def test_a_proposal_needs_a_result_and_a_current_view_of_the_room(ada, bo):
    action, stale = ada.start(completion="group"), ada.guard()
    ok(bo.say("Wait."))

    with nothing_changes(ada):
        assert ada.act("complete", action, result=text("Done")).status_code == 400
        assert ada.act("complete", action, stale, result=text("Done")).status_code == 412
        assert ada.act("complete", action, ada.guard()).status_code == 400


def test_the_action_completes_when_everyone_accepts_the_proposer_included(ada, bo, proposed):
    assert proposed["status"] == "awaiting_completion"
    owed = ok(bo.get("/next-action", wait=0))
    assert owed["decision"]["completion_action_id"] == proposed["id"]
    decision = ok(bo.get())["decision"]
    assert decision["action_completion"]["result"] == proposed["result"]
    assert proposed["result"]["reference"]["sha256"] in decision["options"][0]
    frozen = ada.publish(target(proposed), proposed, content="Swapped")
    assert error_code(frozen) == (409, "artifact.frozen")

    ok(bo.post("/choose", choice="1"))
    assert ada.current(proposed)["status"] == "awaiting_completion"
    ok(ada.post("/choose", choice="1"))

    done = ada.current(proposed)
    assert (done["status"], done["result"]) == ("completed", proposed["result"])
    assert ada.open(target(done))["artifact"]["claimable"] is True


def test_without_agreement_the_work_goes_back_to_its_holder(ada, bo, proposed, later):
    ok(ada.post("/choose", choice="1"))

    later(DAY + 1)

    returned = ada.current(proposed)
    assert (returned["status"], returned["holder_id"]) == ("in_progress", ada.id)
    assert (returned["result"], returned["recoverable"]) == (None, False)
    ok(ada.publish(target(proposed), proposed, content="Better"))


def test_only_the_proposer_resumes_which_cancels_the_decision(ada, bo, proposed):
    assert ada.act("resume", proposed, reason="A typo").status_code == 400
    assert bo.act("resume", proposed, bo.guard(), reason="A typo").status_code == 403

    resumed = ok(ada.act("resume", proposed, ada.guard(), reason="A typo"))

    assert resumed["action"] == ada.current(proposed)
    assert resumed["action"]["status"] == "in_progress"
    view = ok(bo.get())
    assert (view["decision"], view["state_revision"]) == (None, resumed["state_revision"])
    ok(ada.publish(target(proposed), proposed, content="Fixed"))


def test_cancelling_the_action_cancels_its_decision(ada, proposed):
    ok(ada.act("cancel", proposed))

    assert ada.current(proposed)["status"] == "cancelled"
    assert ok(ada.get())["decision"] is None


def test_cancelling_the_decision_returns_the_action(ada, proposed):
    ok(ada.post(f"/decisions/{proposed['completion_decision_id']}/cancel", reason="Too early"))

    assert ada.current(proposed)["status"] == "in_progress"


def test_a_proposal_that_finds_the_agenda_full_changes_nothing(ada, bo, proposed):
    other = bo.start(completion="group")

    with nothing_changes(ada):
        response = bo.act("complete", other, bo.guard(), result=text("Done"))
    assert error_code(response) == (409, "decision.already_open")
