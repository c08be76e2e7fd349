"""Who is in a room, who has been invited, and who it is still waiting for."""

from typing import Any

from rooms import access
from rooms.models import Invite, Room, Seat
from rooms.visits import Visit
from runtime import clock, sql

# In each list of people in a working set, so that it stays small in a room of any size.
NAMES_SHOWN = 250

_SEATS = sql.Select(Seat, "WHERE room_id = %s ORDER BY joined_at_ms, id")
_FIRST_PARTICIPANTS = sql.Select(
    Seat, "WHERE room_id = %s AND role = 'participant' ORDER BY joined_at_ms, id LIMIT %s"
)
_HEADCOUNT = "SELECT role, COUNT(*) FROM rooms_seat WHERE room_id = %s GROUP BY role"
_INVITES = sql.Select(Invite, "WHERE room_id = %s ORDER BY id")


def invites_of(room: Room) -> list[Invite]:
    return _INVITES.all(room.pk) if room.invite_count else []


def awaited(room: Room, now_ms: int) -> list[Invite]:
    """Expected participants who have yet to arrive. No decision closes early without them."""
    return [
        invite
        for invite in invites_of(room)
        if invite.is_expected
        and invite.role == Seat.Role.PARTICIPANT
        and invite.status(now_ms) == "pending"
    ]


def describe_invite(invite: Invite, now_ms: int) -> dict[str, Any]:
    return {
        "code": invite.code,
        "label": invite.label,
        "role": invite.role,
        "expected": invite.is_expected,
        "status": invite.status(now_ms),
        "binding": {"kind": invite.binding.kind, "value": invite.binding.value},
        "created_at": clock.iso(invite.created_at_ms),
        "expires_at": invite.expires_at_ms and clock.iso(invite.expires_at_ms),
        "accepted_at": invite.accepted_at_ms and clock.iso(invite.accepted_at_ms),
        "accepted_participant_id": invite.seat_id,
        "revoked_at": invite.revoked_at_ms and clock.iso(invite.revoked_at_ms),
    }


def summary(visit: Visit) -> dict[str, Any]:
    room = visit.room
    joined = [_joined(visit, seat) for seat in _FIRST_PARTICIPANTS.all(room.pk, NAMES_SHOWN)]
    headcount: dict[str, int] = dict(sql.run(_HEADCOUNT, [room.pk]))
    expected = [
        {"name": invite.label, "role": invite.role, "status": invite.status(visit.now_ms)}
        for invite in invites_of(room)
        if invite.is_expected
    ]
    waiting_for = [entry["name"] for entry in expected if entry["status"] == "pending"]
    unlisted = {
        "observers": headcount.get(Seat.Role.OBSERVER, 0),
        "joined_more": headcount.get(Seat.Role.PARTICIPANT, 0) - len(joined),
        "expected_more": len(expected[NAMES_SHOWN:]),
        "waiting_for_more": len(waiting_for[NAMES_SHOWN:]),
    }
    return {
        "joined": joined,
        "expected": expected[:NAMES_SHOWN],
        "waiting_for": waiting_for[:NAMES_SHOWN],
        **{name: count for name, count in unlisted.items() if count},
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
