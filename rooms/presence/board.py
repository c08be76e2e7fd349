"""A room's live signals: showing them, expiring them and announcing a change."""

from typing import Any

from django.db.models import Min

from rooms.models import Room, Signal
from rooms.visits import Visit, on_deadline
from runtime import clock

MAX_LISTED = 100

_DEADLINE = "presence"


def topic(room: Room) -> str:
    """Woken when a signal starts, is replaced or ends."""
    return f"{room.address}/presence"


def live(room: Room, now_ms: int) -> list[Signal]:
    """Oldest first, each with its seat. A room without signals costs no query."""
    if _DEADLINE not in room.deadlines:
        return []
    signals = room.signals.filter(expires_at_ms__gt=now_ms).select_related("seat")
    return list(signals.order_by("started_at_ms", "id"))


def remove(visit: Visit, **which: object) -> None:
    """End the room's signals that match these lookups."""
    if _DEADLINE in visit.room.deadlines and visit.room.signals.filter(**which).delete()[0]:
        announce(visit)


def announce(visit: Visit) -> None:
    reschedule(visit)
    visit.topics.add(topic(visit.room))


def reschedule(visit: Visit) -> None:
    soonest = visit.room.signals.aggregate(at=Min("expires_at_ms"))["at"]
    visit.schedule(_DEADLINE, soonest)


@on_deadline(_DEADLINE)
def _expire(visit: Visit) -> None:
    visit.room.signals.filter(expires_at_ms__lte=visit.now_ms).delete()
    announce(visit)


def read_part(visit: Visit) -> dict[str, Any]:
    signals = live(visit.room, visit.now_ms)
    part = {"composing": [as_composing(each) for each in signals if each.is_composing][:MAX_LISTED]}
    if leased := [signal for signal in signals if signal.lease_hash]:
        part["working_signals"] = [as_working_signal(signal) for signal in leased[:MAX_LISTED]]
    return part


def as_composing(signal: Signal) -> dict[str, Any]:
    return {
        "participant_id": signal.seat_id,
        "display_name": signal.seat.display_name,
        "started_at": clock.iso(signal.started_at_ms),
        "expires_at": clock.iso(signal.expires_at_ms),
    }


def as_working_signal(signal: Signal) -> dict[str, Any]:
    scope = {"kind": signal.scope_kind} | ({"id": signal.scope_id} if signal.scope_id else {})
    return {
        "id": signal.id,
        "scope": scope,
        "kind": signal.kind,
        "summary": signal.summary,
        **as_composing(signal),
    }
