"""The room's open decisions: finding the one that a request means, and keeping their clocks."""

from typing import Annotated

import msgspec

from rooms.models import Decision, Room
from rooms.models.rooms import OpenDecision
from rooms.visits import Visit
from runtime import sql
from runtime.errors import NotFound, Refusal

DEADLINE = "decisions"

Selector = Annotated[
    int,
    msgspec.Meta(ge=1, le=2**31 - 1, description="A decision's number; default: the oldest open."),
]

_BY_ID = sql.Select(Decision, "WHERE id = %s")
_SEALED_BY = sql.Select(Decision, "WHERE room_id = %s AND resolved_event = %s")


def load(entry: OpenDecision) -> Decision:
    [decision] = _BY_ID.all(entry.id)
    return decision


def open_decisions(room: Room) -> list[Decision]:
    """Oldest first."""
    return [load(entry) for entry in room.open_decisions]


def current(room: Room) -> Decision | None:
    """The oldest open decision or, with none open, the one sealed last."""
    return load(room.open_decisions[0]) if room.open_decisions else last_sealed(room)


def last_sealed(room: Room) -> Decision | None:
    return _SEALED_BY.first(room.pk, room.last_sealed_event) if room.last_sealed_event else None


def select(room: Room, seq: int | None) -> OpenDecision:
    """The open decision with this number, or the oldest."""
    for entry in room.open_decisions:
        if seq in (None, entry.seq):
            return entry
    if seq is None:
        raise Refusal("decision.not_open", "No decision is open.", hint="Ask a question first.")
    if seq <= room.decision_count:
        raise Refusal("decision.not_open", f"Decision {seq} has resolved. {describe(room)}")
    raise NotFound("decision.not_found", f"This room has no decision {seq}. {describe(room)}")


def target(room: Room, seq: int | None) -> Decision:
    return load(select(room, seq))


def target_by_reference(room: Room, reference: str) -> Decision:
    """As `target`, given a decision's id or its number as text."""
    if reference.isascii() and reference.isdigit() and 0 < len(reference.lstrip("0")) < 10:
        return target(room, int(reference))
    known = reference.isprintable() and room.decisions.filter(id=reference).only("seq").first()
    if not known:
        raise NotFound("decision.not_found", f"This room has no such decision. {describe(room)}")
    return target(room, known.seq)


def discussed(room: Room, seq: int | None) -> str | None:
    """The id of the decision that a message attaches to; None between decisions."""
    return select(room, seq).id if room.open_decisions or seq is not None else None


def describe(room: Room) -> str:
    listed = ", ".join(f'{each} ("{each.question}")' for each in open_decisions(room))
    return f"Still open: {listed}." if listed else "No decision is open."


def save(visit: Visit, decision: Decision, recheck_at_ms: int | None = None) -> None:
    """Store a decision, and have the room woken when its next deadline passes."""
    decision.save()
    room = visit.room
    entry = select(room, decision.seq)
    if decision.is_resolved:
        room.open_decisions.remove(entry)
    elif decision.is_proposing:
        entry.due_at_ms = decision.choosing_from_ms
    else:
        times = (decision.voting_ends_at_ms, decision.settles_at_ms, recheck_at_ms)
        entry.due_at_ms = min(at_ms for at_ms in times if at_ms is not None)
    schedule(visit)


def schedule(visit: Visit) -> None:
    room = visit.room
    running = room.open_decisions if room.decisions_paused_at_ms is None else []
    visit.schedule(DEADLINE, min((entry.due_at_ms for entry in running), default=None))


def seconds_until(visit: Visit, at_ms: int) -> int:
    """Rounded up. The clocks of a stopped room stand still."""
    now_ms = visit.room.decisions_paused_at_ms or visit.now_ms
    return max(0, -((now_ms - at_ms) // 1000))
