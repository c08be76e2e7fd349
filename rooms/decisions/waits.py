"""The decisions that end a seat's wait."""

from typing import Any

from rooms.decisions import agenda, events, openers, reads
from rooms.decisions.standing import waits_for
from rooms.models import Decision
from rooms.visits import Visit
from runtime import clock


def actionable(waiting_for: str, found: list[Decision]) -> dict[str, Any]:
    """The answer to `next-action` that names these decisions."""
    first, *others = found
    answer = {"status": "actionable", "for": waiting_for, "decision": _row(first)}
    return answer | ({"also_actionable": [_row(other) for other in others]} if others else {})


def owed(visit: Visit) -> list[Decision]:
    """An idle room costs no query."""
    room = visit.room
    running = agenda.open_decisions(room) if room.decisions_paused_at_ms is None else []
    return [decision for decision in running if waits_for(room, decision, visit.member)]


def own_sealed(visit: Visit, after_event: int) -> list[Decision]:
    """The first of the caller's questions to be sealed after an event."""
    seat = visit.member
    if seat.own_seal_event <= after_event:
        return []
    sealed = visit.room.decisions.filter(resolved_event__gt=after_event, opener_id=seat.id)
    return list(sealed.order_by("resolved_event")[:1])


def unheard(visit: Visit, *, consume: bool) -> list[Decision]:
    """The caller's next question whose seal no read or wait has shown them yet."""
    sealed = own_sealed(visit, visit.member.heard_event)
    if sealed and consume:
        openers.note_heard(visit, sealed[0].resolved_event or 0)
    return sealed


def completed(visit: Visit, since_seq: int | None, began_at_event: int) -> list[Decision]:
    """`began_at_event` is the room's last event when this wait was first checked."""
    room = visit.room
    if since_seq is None:
        still_watching = room.open_decisions and room.last_sealed_event <= began_at_event
        last = None if still_watching else agenda.last_sealed(room)
        return [last] if last else []
    if room.decision_count <= since_seq:
        return []
    sealed = room.decisions.filter(seq__gt=since_seq, status=Decision.Status.RESOLVED)
    return list(sealed.order_by("seq")[:1])


def _row(decision: Decision) -> dict[str, Any]:
    return {
        "id": decision.id,
        "seq": decision.seq,
        "question": decision.question,
        "options": reads.shown_options(decision),
        "voting_ends_at": clock.iso(decision.voting_ends_at_ms),
        "status": str(decision.status),
        **events.agreement_flag(decision),
        **({"completion_action_id": decision.action_id} if decision.action_id else {}),
    }
