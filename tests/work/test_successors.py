import pytest

from tests.cast import error_code, ok
from tests.work.cast import PLAN, approve, nothing_changes


@pytest.fixture
def approved(ada, bo):
    return approve(ada.draft()[0], ada, bo)


def authoritative(worker):
    return ok(worker.get())["authoritative_result"]


def test_the_old_result_stands_until_its_amendment_is_approved(ada, bo, approved):
    artifact, first = {"id": approved["target_artifact_id"]}, authoritative(ada)
    assert first["revision_id"] == approved["result"]["reference"]["revision_id"]

    amendment = bo.start(supersedes_action_id=approved["id"])
    revision = ok(bo.publish(artifact, amendment, sync_content=PLAN + "\nRest.\n"))["revision"]

    assert authoritative(ada) == first | {"open_successor_action_id": amendment["id"]}
    approve(amendment, bo, ada)
    assert authoritative(ada)["revision_id"] == revision["id"]
    assert authoritative(ada)["open_successor_action_id"] is None
    assert len(ada.history(amendment)["review_presentation"]["changed_blocks"]) == 1


def test_an_amendment_cannot_get_round_exact_review(ada, approved):
    other = ada.write()["id"]
    for way in ({"completion": "holder"}, {"mode": "all"}, {"target_artifact_id": other}):
        response = ada.post("/actions", title="Amend", supersedes_action_id=approved["id"], **way)
        assert error_code(response) == (400, "input.invalid")

    amendment = ada.start(supersedes_action_id=approved["id"])

    assert error_code(ada.act("complete", amendment, ada.guard())) == (400, "input.invalid")


def test_only_an_ended_action_is_superseded_and_by_one_successor_at_a_time(ada):
    action = ada.start()
    retry = {"title": "Again", "supersedes_action_id": action["id"]}
    assert error_code(ada.post("/actions", **retry)) == (400, "input.invalid")
    ok(ada.act("fail", action))

    ok(ada.act("cancel", ada.start(**retry)))
    latest = ada.start(**retry)

    assert error_code(ada.post("/actions", **retry)) == (409, "action.successor_open")
    assert ok(ada.get(f"/actions/{action['id']}"))["superseded_by"] == {
        "action_id": latest["id"],
        "status": "in_progress",
    }


def test_an_open_successor_blocks_conclusion(ada, approved):
    amendment = ada.start(supersedes_action_id=approved["id"])

    with nothing_changes(ada):
        assert error_code(ada.post("/close", statement="Done")) == (409, "action.successor_open")
    ok(ada.act("cancel", amendment))
    ok(ada.post("/close", statement="Done"))

    assert authoritative(ada)["action_id"] == approved["id"]
    assert error_code(ada.post("/actions", title="More"))[1] == "room.concluded"


def test_two_deliverables_have_no_single_result(ada, bo, approved):
    approve(bo.draft()[0], bo, ada)

    view = ok(ada.get())

    assert len(view["authoritative_results"]) == 2
    assert "authoritative_result" not in view
