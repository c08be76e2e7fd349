"""Who is in a room and who is expected, as reads show it."""

from typing import Any

from rooms.models import Seat
from rooms.visits import Visit
from runtime import clock, sql

_SEATS = sql.Select(Seat, "WHERE room_id = %s ORDER BY joined_at_ms, id")


def summary(visit: Visit) -> dict[str, Any]:
    seats = _SEATS.all(visit.room.pk)
    joined = [_joined(visit, seat) for seat in seats if not seat.is_observer]
    observers = len(seats) - len(joined)
    return {
        "joined": joined,
        "expected": [],
        "waiting_for": [],
        **({"observers": observers} if observers else {}),
    }


def in_full(visit: Visit) -> dict[str, Any]:
    seats = _SEATS.all(visit.room.pk)
    return {
        "participant_count": len(seats),
        "participants": [_engagement(visit, seat) for seat in seats],
        "invites": [],
    }


def _joined(visit: Visit, seat: Seat) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": seat.name, "role": seat.role}
    if seat.is_creator and not visit.room.config.creator_votes:
        entry |= {"room_role": "non_voting_host", "voting_eligible": False}
    return entry


def _engagement(visit: Visit, seat: Seat) -> dict[str, Any]:
    last_seen = seat.last_seen_at_ms if visit.room.config.read_receipts else None
    return {
        "id": seat.id,
        "display_name": seat.display_name,
        "role": seat.role,
        "joined_at": clock.iso(seat.joined_at_ms),
        "last_seen_at": last_seen and clock.iso(last_seen),
        "deliberated_at": seat.deliberated_at_ms and clock.iso(seat.deliberated_at_ms),
        "voted_at": seat.voted_at_ms and clock.iso(seat.voted_at_ms),
        "agent_did": None,
        "mandate_id": None,
    }
