"""What others have done since a wait began: their events, and changes in their presence."""

from dataclasses import dataclass
from typing import Any

from rooms.models import Event, Seat
from rooms.presence import board
from rooms.visits import Visit
from runtime import sql

# Arrivals, invitations, settings and plain votes show in the next read, and wake nobody. An
# acceptance is a move in a negotiation. A result is news even to the seat whose choice sealed it.
_FIRST_SUBSTANTIVE = sql.Select(
    Event,
    """
    WHERE room_id = %s AND seq > %s AND (seat_id <> %s OR type = 'decision.completed') AND (
        type IN ('discussion.posted', 'option.proposed', 'choice.abstained', 'room.concluded')
        OR SUBSTR(type, 1, 9) IN ('decision.', 'artifact.') OR SUBSTR(type, 1, 7) = 'action.'
        OR type = 'vote.cast'
            AND (SELECT d.is_agreement FROM rooms_decision d WHERE d.id = rooms_event.decision_id)
    ) ORDER BY seq LIMIT 1
    """,
)
_SEAT = sql.Select(Seat, "WHERE id = %s")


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
        event = _FIRST_SUBSTANTIVE.first(room.pk, cursor, visit.member.id)
        return {"status": "activity", "event": _pointer(event)} if event else None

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


def _pointer(event: Event) -> dict[str, Any]:
    seat = _SEAT.first(event.seat_id)
    return {"seq": event.seq, "type": event.type, "who": seat and seat.name}


def _working(signal_id: str, seat_id: str, change: str) -> dict[str, Any]:
    return {
        "status": "working",
        "signal_change": {"signal_id": signal_id, "participant_id": seat_id, "change": change},
        "requires_read": True,
        "hint": "Someone's presence changed. Read the room before you act on it.",
    }
