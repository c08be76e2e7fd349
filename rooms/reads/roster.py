"""Who is in a room and who is expected, as reads show it."""

from typing import Any

from rooms import access
from rooms.models import Seat
from rooms.roster import describe_invite, invites_of
from rooms.visits import Visit
from runtime import clock, sql

_SEATS = sql.Select(Seat, "WHERE room_id = %s ORDER BY joined_at_ms, id")


def summary(visit: Visit) -> dict[str, Any]:
    seats = _SEATS.all(visit.room.pk)
    joined = [_joined(visit, seat) for seat in seats if not seat.is_observer]
    observers = len(seats) - len(joined)
    expected = [
        {"name": invite.label, "role": invite.role, "status": invite.status(visit.now_ms)}
        for invite in invites_of(visit.room)
        if invite.is_expected
    ]
    return {
        "joined": joined,
        "expected": expected,
        "waiting_for": [entry["name"] for entry in expected if entry["status"] == "pending"],
        **({"observers": observers} if observers else {}),
    }


def in_full(visit: Visit) -> dict[str, Any]:
    seats = _SEATS.all(visit.room.pk)
    return {
        "participant_count": len(seats),
        "participants": [_engagement(visit, seat) for seat in seats],
        "invites": _invites(visit),
    }


def _invites(visit: Visit) -> list[dict[str, Any]]:
    invites = [describe_invite(invite, visit.now_ms) for invite in invites_of(visit.room)]
    # A binding may be someone's email address.
    if not access.has_authority(visit, visit.room.config.invite_authority):
        for invite in invites:
            invite["binding"]["value"] = None
    return invites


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
        "agent_did": seat.agent_did or None,
        "mandate_id": seat.mandate_id or None,
    }
