import pytest

from tests.cast import error_code, ok
from tests.work.cast import COMMIT, PLAN, Worker, approve, nothing_changes


def test_unanimous_approval_completes_the_action_with_the_exact_bytes(ada, bo, cy, observer):
    action, artifact = ada.draft()

    opened = ok(ada.submit(action))
    seen = opened["action"]
    assert (seen["status"], seen["holder_id"]) == ("in_review", None)
    assert seen["review"]["required_participant_ids"] == [ada.id, bo.id, cy.id]
    assert [(r["reviewer_id"], r["disposition"]) for r in opened["reviews"]] == [
        (ada.id, "approve")
    ]
    assert ok(bo.answer(seen))["action"]["status"] == "in_review"
    last = ok(cy.answer(seen))

    assert last["action"]["status"] == "completed"
    assert last["action"]["result"]["reference"]["sha256"] == opened["revision"]["sha256"]
    assert last["reviews"] == ada.open(artifact)["reviews"]
    assert last["artifact"]["claimable"] is True
    assert error_code(bo.answer(seen)) == (409, "action.review_closed")


def test_a_round_with_nobody_else_to_ask_is_approved_at_once(ada):
    action, _ = ada.draft()

    assert ok(ada.submit(action))["action"]["status"] == "completed"


def test_the_artifact_is_frozen_until_the_round_ends(ada, bo):
    action, artifact = ada.draft()
    rival = bo.start(completion="group", target_artifact_id=artifact["id"])
    ok(ada.submit(action))

    with nothing_changes(ada):
        for attempt in (
            ada.publish(artifact, action, content="x"),
            bo.publish(artifact, rival, content="x"),
            bo.claim(artifact),
            bo.submit(rival),
        ):
            assert error_code(attempt) == (409, "artifact.frozen")
        assert error_code(bo.act("claim", action)) == (409, "action.review_in_progress")

    assert ok(ada.act("cancel", action))["action"]["review"] is None
    ok(bo.publish(artifact, rival, content="x"))
    assert len(ada.history(action)["rounds"]) == 1


def test_a_change_request_waits_for_everyone_and_then_returns_the_work(ada, bo, cy):
    action, artifact = ada.draft()
    seen = ok(ada.submit(action))["action"]

    assert ok(bo.object_to(seen))["action"]["review"]["state"] == "pending"
    assert ok(cy.get(f"/actions/{action['id']}"))["review_round"] == {"can_approve": False}
    returned = ok(cy.answer(seen))["action"]

    assert (returned["status"], returned["holder_id"]) == ("in_progress", ada.id)
    assert error_code(ada.submit(action)) == (409, "action.review_closed")
    ok(ada.publish(artifact, action, sync_content="Monday."))
    ok(ada.submit(action))
    assert error_code(bo.answer(seen)) == (409, "action.review_closed")


def test_a_reviewer_may_change_an_answer_they_have_seen(ada, bo, cy):
    seen = ok(ada.submit(ada.draft()[0]))["action"]
    ok(bo.object_to(seen))

    with nothing_changes(ada):
        assert error_code(bo.answer(seen)) == (412, "review.precondition_failed")
    changed = ok(bo.answer(seen, expected_review_revision="1"))

    assert [review["revision"] for review in changed["reviews"]] == ["1", "2"]
    assert ok(cy.answer(seen))["action"]["status"] == "completed"


def test_only_those_asked_respond(room, ada, bo):
    seen = ok(ada.submit(ada.draft()[0]))["action"]
    latecomer = Worker.of(room.join("Di"))

    assert error_code(latecomer.answer(seen)) == (403, "action.forbidden")
    assert error_code(ada.object_to(seen)) == (403, "action.forbidden")
    assert error_code(bo.answer(seen, "changes_requested")) == (400, "input.invalid")


@pytest.mark.parametrize(
    ("pin", "refusal"),
    [
        ({"expected_action_revision": "1"}, (412, "action.precondition_failed")),
        ({"expected_artifact_revision": "2"}, (412, "artifact.precondition_failed")),
        ({"artifact_revision_id": "older"}, (409, "artifact.base_conflict")),
    ],
)
def test_review_is_requested_only_of_what_the_requester_saw(ada, pin, refusal):
    action, _ = ada.draft()

    with nothing_changes(ada):
        assert error_code(ada.submit(action, **pin)) == refusal


def test_a_standalone_review_neither_counts_in_a_round_nor_gets_in_its_way(ada, bo, cy):
    action, artifact = ada.draft()
    seen = ok(ada.submit(action))["action"]
    path = f"/artifacts/{artifact['id']}/revisions/{artifact['current_revision_id']}/review"

    ok(bo.put(path, disposition="approve"))
    assert ada.current(action) == seen
    reviews = ok(bo.object_to(seen, expected_review_revision="1"))["reviews"]

    assert [r["disposition"] for r in reviews] == ["approve", "changes_requested", "approve"]
    assert reviews == ada.open(artifact)["reviews"]


def test_notes_add_to_the_history_and_change_no_outcome(room, ada, bo):
    action, artifact = ada.draft()
    done = approve(action, ada, bo)
    adas, bos = ada.open(artifact)["reviews"]

    def note(author, **body):
        pin = {
            "artifact_revision_id": artifact["current_revision_id"],
            "body": "On reflection, no.",
        }
        return author.post(f"/actions/{action['id']}/review-notes", **pin, **body)

    correction = ok(note(bo, kind="correction", corrects_review_id=bos["id"]))["review_note"]
    late = ok(note(ada, kind="late"))["review_note"]

    assert note(bo, kind="correction", corrects_review_id=adas["id"]).status_code == 403
    assert note(room.join("Di"), kind="late").status_code == 403
    history = ada.history(action)
    [only] = history["rounds"]
    assert history["action"] == done
    assert only["notes"] == [correction, late]
    assert only["reviews"][0]["later_corrected"] is False
    assert only["reviews"][1] == bos | {"later_corrected": True, "corrections": [correction]}


def test_each_viewer_is_shown_the_changes_since_their_own_last_review(room, ada, bo, observer):
    action, artifact = ada.draft()
    seen = ok(ada.submit(action))["action"]
    assert bo.history(action)["review_presentation"]["fallback_reason"] == "first_revision"
    ok(bo.object_to(seen))
    newcomer = Worker.of(room.join("Di"))
    ok(ada.publish(artifact, action, sync_content=PLAN.replace("Friday", "Monday")))
    ok(ada.publish(artifact, action, sync_content=PLAN.replace("Friday", "Monday") + "\nRest.\n"))
    ok(ada.submit(action))

    shown = bo.history(action)["review_presentation"]

    assert (shown["base"]["ordinal"], shown["current"]["ordinal"], shown["round"]) == (1, 3, 2)
    assert [(block["change"], block["current_number"]) for block in shown["changed_blocks"]] == [
        ("modified", 2),
        ("inserted", 4),
    ]
    assert [seat["responded"] for seat in shown["roster"]] == [True, False, False]
    for viewer, obligation in ((newcomer, "review"), (observer, None)):
        shown = viewer.history(action)["review_presentation"]
        assert (shown["fallback_reason"], shown["your_obligation"]) == (
            "no_trusted_base",
            obligation,
        )


def test_an_external_artifact_is_shown_in_full(ada, bo):
    made = ok(
        ada.post("/artifacts", name="Code", kind="external", external=COMMIT, sha256="1" * 64)
    )
    action = ada.start(completion="group", target_artifact_id=made["artifact"]["id"])
    ok(ada.submit(action))

    assert bo.history(action)["review_presentation"]["fallback_reason"] == "external_artifact"


def test_the_third_round_carries_a_checkpoint(ada, bo):
    action, artifact = ada.draft()
    for ending in ("!", "!!"):
        ok(bo.object_to(ok(ada.submit(action))["action"]))
        assert bo.history(action)["review_presentation"]["checkpoint"] is None
        ok(ada.publish(artifact, action, sync_content=PLAN + ending))
    ok(ada.submit(action))

    checkpoint = bo.history(action)["review_presentation"]["checkpoint"]

    assert (checkpoint["growth_bytes"], checkpoint["changed_block_count"]) == (2, 1)
    assert checkpoint["prior_round"] == {"approvals": 1, "changes_requested": 1}
    assert checkpoint["outstanding_participant_ids"] == [bo.id]
