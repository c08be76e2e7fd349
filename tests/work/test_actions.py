import pytest

from tests.cast import error_code, ok
from tests.mandates.issuing import mandate
from tests.work.cast import Worker, approve, nothing_changes, text


def test_the_creator_holds_a_new_action_and_completes_it(ada):
    action = ada.start(description="Two\nlines 😀", deadline_at="2031-01-01T09:00:00+02:00")
    assert (action["status"], action["holder_id"]) == ("in_progress", ada.id)

    done = ok(ada.act("complete", action, result=text("Shipped")))["action"]

    assert (done["status"], done["result"]) == ("completed", text("Shipped"))
    assert done["lease_expires_at"] is None
    assert ada.current(action) == done


def test_an_unstarted_action_goes_to_its_first_claimant(ada, bo, cy):
    action = ada.start(start=False)
    assert (action["status"], action["available"]) == ("open", True)

    assert ok(bo.act("claim", action))["action"]["holder_id"] == bo.id
    with nothing_changes(ada):
        assert error_code(cy.act("claim", action)) == (409, "claim.active")


def test_an_unstarted_assignment_waits_for_its_assignee(ada, bo, cy):
    action = ada.start(start=False, assignee_id=bo.id)

    assert error_code(cy.act("claim", action)) == (403, "action.forbidden")
    ok(bo.act("claim", action))


def test_a_handoff_fences_the_old_holder(ada, bo):
    action = ada.start(mode="handoff")

    passed = ok(ada.act("handoff", action, to_participant_id=bo.id, note="Yours"))["action"]

    assert (passed["holder_id"], passed["previous_holder_id"]) == (bo.id, ada.id)
    assert passed["handoff_note"] == "Yours"
    old_epoch = action["holder_epoch"]
    with nothing_changes(ada):
        assert error_code(ada.act("complete", action)) == (403, "action.forbidden")
        assert error_code(bo.act("fail", action, claim_epoch=old_epoch)) == (409, "claim.fenced")
        renewal = ada.put(f"/actions/{action['id']}/claim", claim_epoch=old_epoch)
        assert error_code(renewal) == (409, "claim.fenced")


def test_work_handed_to_the_group_is_anyones_to_claim(ada, bo):
    action = ada.start(mode="handoff", assignee_id=ada.id)

    offered = ok(ada.act("handoff", action, to_group=True))["action"]

    assert (offered["holder_id"], offered["assignee_id"], offered["available"]) == (
        None,
        None,
        True,
    )
    assert ok(bo.act("claim", action))["action"]["available"] is False


def test_a_single_action_cannot_be_handed_off(ada, bo):
    response = ada.act("handoff", ada.start(), to_participant_id=bo.id)

    assert error_code(response) == (400, "input.invalid")


def test_a_live_lease_yields_only_to_an_override(ada, bo):
    action = ada.start()
    assert error_code(bo.act("takeover", action, reason="Urgent")) == (409, "claim.active")

    taken = ok(bo.act("takeover", action, reason="Urgent", override=True))["action"]

    assert taken["holder_id"] == bo.id
    assert (taken["recovery_reason"], taken["recovery_override"]) == ("Urgent", True)


def test_a_lapsed_lease_makes_an_action_recoverable_and_renewal_undoes_that(ada, later):
    action = ada.start(ttl_seconds=30)
    later(31)
    assert ada.current(action) == action | {"recoverable": True}

    renewed = ok(ada.put(f"/actions/{action['id']}/claim", claim_epoch="1"))["action"]

    assert (renewed["recoverable"], renewed["revision"]) == (False, action["revision"])


def test_an_action_for_all_completes_on_the_last_report(ada, bo, cy):
    action = ada.start(mode="all", participant_ids=[ada.id, bo.id])
    path = f"/actions/{action['id']}/complete"

    first = ok(ada.post(path, result=text("Mine")))["action"]
    assert (first["status"], first["progress"]) == ("in_progress", {"completed": 1, "required": 2})
    assert error_code(ada.post(path)) == (409, "action.conflict")
    assert error_code(cy.post(path)) == (403, "action.forbidden")
    last = ok(bo.post(path, expected_revision=action["revision"]))["action"]

    assert (last["status"], last["completion"]) == ("completed", "all")
    assert last["participants"][0]["result"] == text("Mine")


def test_any_member_fails_an_action_for_all_but_only_its_creator_cancels_one(ada, bo):
    assert ok(bo.act("fail", ada.start(mode="all")))["action"]["status"] == "failed"

    action = ada.start(mode="all")
    assert error_code(bo.act("cancel", action)) == (403, "action.forbidden")
    assert ok(ada.act("cancel", action))["action"]["status"] == "cancelled"


@pytest.mark.parametrize(
    ("verb", "body"),
    [
        ("claim", {}),
        ("handoff", {"to_group": True}),
        ("takeover", {"reason": "Mine", "override": True}),
        ("complete", {}),
        ("fail", {}),
        ("cancel", {}),
        ("resume", {"reason": "More to do"}),
    ],
)
def test_a_stale_counter_is_412_and_an_ended_action_409(ada, verb, body):
    action = ada.start(mode="handoff")
    ok(ada.act("fail", action))

    with nothing_changes(ada):
        stale = ada.act(verb, action, ada.guard(), expected_revision="1", **body)
        assert error_code(stale) == (412, "action.precondition_failed")
        assert error_code(ada.act(verb, action, ada.guard(), **body)) == (409, "action.conflict")


def test_the_room_guard_refuses_work_after_any_unseen_event(ada, bo):
    guard = ada.guard()
    bo.start()

    with nothing_changes(ada):
        response = ada.post("/actions", guard, title="The same thing")
    assert error_code(response) == (412, "state.precondition_failed")


def test_a_result_must_name_real_bytes_and_defaults_to_the_actions_artifact(ada):
    action = ada.start()
    artifact = ada.write(action=action)
    revision = ada.open(artifact)["revision"]
    exact = {"artifact_id": artifact["id"], "revision_id": revision["id"]}
    forged = {"kind": "artifact_revision", "reference": exact | {"sha256": "0" * 64}}

    assert error_code(ada.act("complete", action, result=forged)) == (400, "input.invalid")
    result = ok(ada.act("complete", action))["action"]["result"]
    assert result["reference"] == exact | {"sha256": revision["sha256"]}


def test_an_observer_reads_work_and_is_given_none(ada, observer):
    action = ada.start(mode="all")

    assert [report["participant_id"] for report in action["participants"]] == [ada.id]
    assert observer.current(action) == action
    assert observer.post("/actions", title="Mine").status_code == 403
    assert ada.post("/actions", title="Theirs", assignee_id=observer.id).status_code == 400


def test_no_work_waits_for_a_seat_that_has_only_a_mandate(settings, room, ada, bo):
    settings.OPEN_ROOMS = True
    tokenless = room.join("Agent", {"X-Mandate": mandate()})

    assert approve(ada.draft()[0], ada, bo)["status"] == "completed"
    assert ada.start(mode="all")["progress"]["required"] == 2
    assert ada.post("/actions", title="Theirs", assignee_id=tokenless.id).status_code == 400


def test_a_mandate_is_refused_even_beside_a_token(ada):
    assert ada.post("/actions", {"X-Mandate": "a.b.c"}, title="Mine").status_code in (400, 401)


def test_work_is_invisible_from_outside_its_room(http, ada, make_room):
    action, artifact = ada.draft()
    stranger = Worker.of(make_room().creator)

    assert http.get(f"/api/rooms/{ada.slug}/actions/{action['id']}").status_code in (401, 403)
    assert error_code(stranger.get(f"/actions/{action['id']}")) == (404, "action.not_found")
    assert error_code(stranger.get(f"/artifacts/{artifact['id']}")) == (404, "artifact.not_found")
    for link in ({"target_artifact_id": artifact["id"]}, {"supersedes_action_id": action["id"]}):
        assert stranger.post("/actions", title="Borrowed", **link).status_code == 404
    assert stranger.get("/actions/%00").status_code == 400
