"""The agreement decision by which a group accepts an action's result."""

from rooms.decisions import agenda, opening, sealing
from rooms.visits import Visit
from rooms.work.resources import Action, RevisionResult


def ask(visit: Visit, action: Action) -> str:
    """Returns the decision's id. Its option spells out the result, so that its receipt does."""
    if isinstance(action.result, RevisionResult):
        exact = action.result.reference
        option = (
            f"revision {exact.revision_id} of artifact {exact.artifact_id}, SHA-256 {exact.sha256}"
        )
    else:
        option = action.result.reference if action.result else ""
    question = f'Is "{action.title}" complete with this result?'
    return opening.open_agreement(visit, question, f"Accept: {option}", action.id).id


def withdraw(visit: Visit, decision_id: str, reason: str) -> None:
    decision = agenda.target_by_reference(visit.room, decision_id)
    sealing.cancel(visit, decision, reason, "action_owner")
