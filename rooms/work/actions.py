"""Creating, holding and ending actions."""

from typing import Any

from django.db.models import Q
from msgspec.structs import replace

from rooms import access
from rooms.models.seats import new_id
from rooms.models.work import ActionEntry, ArtifactEntry, RevisionEntry
from rooms.operations import operation
from rooms.visits import Visit
from rooms.work import agreements, changes, requests, store
from rooms.work.resources import Action, RevisionResult
from rooms.work.rules import actions as rules
from rooms.work.rules import completion
from runtime.errors import Conflict, Invalid


@operation("actions.create", access.participant)
def create(visit: Visit, request: requests.CreateAction) -> dict[str, Any]:
    """Start a piece of work, for one holder at a time or for every participant."""
    changes.check_room_revision(visit)
    predecessor = None
    if request.supersedes_action_id:
        predecessor = store.get(visit, ActionEntry, request.supersedes_action_id).state
    action = rules.create(
        request,
        action_id=new_id(),
        seat=visit.member.id,
        workers=changes.worker_ids(visit),
        predecessor=predecessor,
        now=store.now(visit),
    )
    if action.target_artifact_id:
        store.get(visit, ArtifactEntry, action.target_artifact_id)
    if predecessor:
        _refuse_second_successor(visit, action)
    entry = ActionEntry(id=action.id)
    changes.save_action(visit, entry, action)
    changes.announce_action(
        visit, "action.created", entry, mode=action.mode, holder_id=action.holder_id
    )
    return changes.answer(visit, entry)


@operation("actions.claim", access.participant)
def claim(visit: Visit, request: requests.ClaimAction) -> dict[str, Any]:
    """Become the holder of an action that nobody holds."""
    entry = store.get(visit, ActionEntry, request.action_id)
    claimed = rules.claim(entry.state, visit.member.id, request, store.now(visit))
    return _moved(visit, entry, claimed, "action.claimed")


@operation("actions.renew", access.participant)
def renew(visit: Visit, request: requests.RenewAction) -> dict[str, Any]:
    """Extend your lease on an action."""
    entry = store.get(visit, ActionEntry, request.action_id)
    renewed = rules.renew(entry.state, visit.member.id, request, store.now(visit))
    changes.save_action(visit, entry, renewed)
    return changes.answer(visit, entry)


@operation("actions.hand_off", access.participant)
def hand_off(visit: Visit, request: requests.Handoff) -> dict[str, Any]:
    """Pass an action to one participant, or offer it to the group."""
    entry = store.get(visit, ActionEntry, request.action_id)
    passed = rules.hand_off(entry.state, visit.member.id, request, store.now(visit))
    if holder := passed.holder_id:
        rules.require_workers([holder], changes.worker_ids(visit))
    return _moved(
        visit,
        entry,
        passed,
        "action.handed_off",
        to_holder_id=holder,
        to=changes.names(visit)[holder] if holder else None,
        to_group=request.to_group,
        note=request.note,
    )


@operation("actions.take_over", access.participant)
def take_over(visit: Visit, request: requests.Takeover) -> dict[str, Any]:
    """Take an action from a holder whose lease has lapsed, or override a live lease."""
    entry = store.get(visit, ActionEntry, request.action_id)
    taken = rules.take_over(entry.state, visit.member.id, request, store.now(visit))
    return _moved(
        visit,
        entry,
        taken,
        "action.taken_over",
        from_holder_id=taken.previous_holder_id,
        reason=request.reason,
        override=taken.recovery_override,
    )


@operation("actions.complete", access.participant)
def complete(visit: Visit, request: requests.Finish) -> dict[str, Any]:
    """Finish an action, propose its result to the group, or make your report in mode all."""
    entry = store.get(visit, ActionEntry, request.action_id)
    action, seat = entry.state, visit.member.id
    _check_result(visit, request)
    if request.result is None and action.target_artifact_id:
        current = store.get(visit, ArtifactEntry, action.target_artifact_id).state
        revision = RevisionEntry.objects.get(pk=current.current_revision_id)
        request = replace(request, result=RevisionResult(revision.reference))
    action = completion.complete(action, seat, request, store.now(visit))
    changes.check_room_revision(visit, required=action.completion == "group")
    if action.status == "awaiting_completion":
        action = replace(action, completion_decision_id=agreements.ask(visit, action))
        return _moved(visit, entry, action, "action.completion_proposed")
    if action.status == "completed":
        return _moved(visit, entry, action, "action.completed")
    return _moved(visit, entry, action, "action.participant_completed")


@operation("actions.fail", access.participant)
def fail(visit: Visit, request: requests.Finish) -> dict[str, Any]:
    """End an action as failed."""
    changes.check_room_revision(visit)
    entry = store.get(visit, ActionEntry, request.action_id)
    _check_result(visit, request)
    failed = completion.fail(entry.state, visit.member.id, request, store.now(visit))
    return _moved(visit, entry, failed, "action.failed")


@operation("actions.cancel", access.participant)
def cancel(visit: Visit, request: requests.Cancel) -> dict[str, Any]:
    """Call off an action, with any review or completion decision that is pending."""
    changes.check_room_revision(visit)
    entry = store.get(visit, ActionEntry, request.action_id)
    cancelled = rules.cancel(entry.state, visit.member.id, request, store.now(visit))
    return _withdrawn(visit, entry, cancelled, "action.cancelled", "The action was cancelled.")


@operation("actions.resume", access.participant)
def resume(visit: Visit, request: requests.Resume) -> dict[str, Any]:
    """Withdraw your completion proposal and go back to work."""
    changes.check_room_revision(visit, required=True)
    entry = store.get(visit, ActionEntry, request.action_id)
    resumed = completion.resume(entry.state, visit.member.id, request, store.now(visit))
    return _withdrawn(visit, entry, resumed, "action.resumed", request.reason)


def _moved(
    visit: Visit, entry: ActionEntry, action: Action, event_type: str, **data: Any
) -> dict[str, Any]:
    changes.move_action(visit, entry, action)
    changes.announce_action(visit, event_type, entry, **data)
    return changes.answer(visit, entry)


def _withdrawn(
    visit: Visit, entry: ActionEntry, action: Action, event_type: str, reason: str
) -> dict[str, Any]:
    decision_id = entry.state.completion_decision_id
    # The action moves first, so that the end of its decision finds nothing left to settle.
    changes.move_action(visit, entry, action)
    if decision_id:
        agreements.withdraw(visit, decision_id, reason)
    changes.announce_action(visit, event_type, entry, reason=reason)
    return changes.answer(visit, entry)


def _check_result(visit: Visit, request: requests.Finish) -> None:
    if isinstance(request.result, RevisionResult):
        reference = request.result.reference
        revision = store.entries(visit, RevisionEntry).filter(pk=reference.revision_id).first()
        if revision is None or revision.reference != reference:
            raise Invalid("The result names no revision in this room with that artifact and hash.")


def _refuse_second_successor(visit: Visit, action: Action) -> None:
    rivals = Q(predecessor=action.supersedes_action_id)
    if action.amendment:
        rivals |= Q(is_amendment=True, target=action.target_artifact_id)
    for rival in store.load(visit, changes.live_actions(visit).filter(rivals)):
        raise Conflict(
            "action.successor_open",
            f"Successor action {rival.id} is still open.",
            action_id=rival.id,
        )
