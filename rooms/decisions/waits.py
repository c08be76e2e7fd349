"""The decisions that end a seat's wait."""

from typing import Any

from rooms.decisions import agenda, events, reads
from rooms.decisions.standing import Standing
from rooms.models import Decision
from rooms.visits import Visit
from runtime import clock


def actionable(
    visit: Visit, waiting_for: str, since_seq: int | None, began_at_event: int
) -> dict[str, Any] | None:
    """The answer to `next-action`, if a decision gives one. An idle room costs no query.

    `began_at_event` is the room's last event when this wait was first checked.
    """
    if waiting_for == "completion":
        found = _completed(visit, since_seq, began_at_event)
    else:
        seen = since_seq if waiting_for == "activity" and since_seq is not None else began_at_event
        found = _owed(visit) or _own_questions_sealed(visit, seen)
    if not found:
        return None
    first, *others = found
    answer = {"status": "actionable", "for": waiting_for, "decision": _row(first)}
    return answer | ({"also_actionable": [_row(other) for other in others]} if others else {})


def _owed(visit: Visit) -> list[Decision]:
    if visit.room.decisions_paused_at_ms is not None:
        return []
    standings = Standing.of_open(visit.room)
    return [standing.decision for standing in standings if standing.waits_for(visit.member)]


def _own_questions_sealed(visit: Visit, seen_event: int) -> list[Decision]:
    room = visit.room
    if room.last_sealed_event <= seen_event:
        return []
    sealed = room.decisions.filter(resolved_event__gt=seen_event, opener_id=visit.member.id)
    return list(sealed.order_by("resolved_event")[:1])


def _completed(visit: Visit, since_seq: int | None, began_at_event: int) -> list[Decision]:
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
