"""What others have done since a wait began: their events, and changes in their presence."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from rooms.models import Event, Seat
from rooms.presence import board
from rooms.visits import Visit

# Arrivals, invitations and settings show in the next read, and are no reason to wake an agent.
_SUBSTANTIVE = Q(type__regex=r"^(discussion|option|decision|choice|action|artifact)\.") | Q(
    type="room.concluded"
)


@dataclass(slots=True)
class News:
    """One wait's memory between its checks. The first check fills in what is missing."""

    cursor: int | None
    # For each signal of another seat: whose it is, and the digest of its lease.
    signals: dict[str, tuple[str, str]] | None = None

    def activity(self, visit: Visit) -> dict[str, Any] | None:
        room, cursor = visit.room, self.cursor
        self.cursor = max(cursor or 0, room.event_seq)
        if cursor is None or cursor >= room.event_seq:
            return None
        event = (
            room.events.filter(_SUBSTANTIVE, _by_others(visit), seq__gt=cursor)
            .order_by("seq")
            .first()
        )
        return event and {"status": "activity", "event": _pointer(event)}

    def presence(self, visit: Visit) -> dict[str, Any] | None:
        before = self.signals
        self.signals = now = {
            signal.id: (signal.seat_id, signal.lease_hash)
            for signal in board.live(visit.room, visit.now_ms)
            if signal.seat_id != visit.member.id
        }
        if before is None:
            return None
        for signal_id, (seat_id, _) in (before | now).items():
            if before.get(signal_id) != now.get(signal_id):
                change = "changed" if signal_id in before else "started"
                return _working(signal_id, seat_id, change if signal_id in now else "stopped")
        return None


def _by_others(visit: Visit) -> Q:
    # A result is news to everyone, the seat whose choice happened to seal it included.
    return ~Q(seat_id=visit.member.id) | Q(type="decision.completed")


def _pointer(event: Event) -> dict[str, Any]:
    seat = Seat.objects.filter(pk=event.seat_id).first()
    return {"seq": event.seq, "type": event.type, "who": seat and seat.name}


def _working(signal_id: str, seat_id: str, change: str) -> dict[str, Any]:
    return {
        "status": "working",
        "signal_change": {"signal_id": signal_id, "participant_id": seat_id, "change": change},
        "requires_read": True,
        "hint": "Someone's presence changed. Read the room before you act on it.",
    }
