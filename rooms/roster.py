"""Who a room has invited, and is still waiting for."""

from typing import Any

from rooms.models import Invite, Room, Seat
from runtime import clock, sql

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
