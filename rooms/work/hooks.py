"""What decisions tell shared work, and ask of it."""

from typing import Any

from rooms.models.work import ActionEntry
from rooms.visits import Visit
from rooms.work import changes, store
from rooms.work.rules import completion
from runtime.errors import Conflict


def completion_ended(visit: Visit, action_id: str, *, agreed: bool, address: str) -> None:
    """An action's completion decision, recorded at `address`, has ended in whatever way."""
    waiting = changes.live_actions(visit).filter(pk=action_id, status="awaiting_completion")
    for entry in store.load(visit, waiting):
        settled = completion.settle(entry.state, agreed=agreed, now=store.now(visit))
        changes.move_action(visit, entry, settled, refs=[address])
        changes.announce_action(visit, "action.completed" if agreed else "action.resumed", entry)


def action_completion(visit: Visit, action_id: str) -> dict[str, Any]:
    """What an open completion decision is about."""
    found = store.load(visit, store.entries(visit, ActionEntry).filter(pk=action_id))
    return {
        "action_id": action_id,
        "action_revision": found[0].state.revision if found else None,
        "result": found[0].state.result if found else None,
    }


def refuse_conclusion(visit: Visit) -> None:
    if not visit.room.live_action_count:
        return
    for successor in store.load(visit, changes.live_actions(visit).exclude(predecessor=None)):
        raise Conflict(
            "action.successor_open",
            f"The room cannot conclude while successor action {successor.id} is open.",
            hint="Complete, fail or cancel that action first.",
            action_id=successor.id,
        )
