"""Joining a room."""

from typing import Annotated, Any

import msgspec

from rooms import access
from rooms.models import Seat
from rooms.operations import operation
from rooms.visits import Visit
from runtime import tokens
from runtime.errors import Forbidden

TOKEN_PREFIX = "cst"

DisplayName = Annotated[str, msgspec.Meta(min_length=1, max_length=100)]


class Join(msgspec.Struct):
    display_name: DisplayName | None = None


@operation("rooms.join", access.anyone)
def join(visit: Visit, request: Join) -> dict[str, Any]:
    visit.refuse_if_concluded()
    if visit.room.config.visibility == "private":
        raise Forbidden("room.invite_required", "This room is private.")
    token = add(visit, request.display_name)
    return {
        "participant_id": visit.member.id,
        "participant_token": token,
        "role": visit.member.role,
    }


def add(visit: Visit, display_name: str | None, *, is_creator: bool = False) -> str:
    """Seat the caller and return the seat's token."""
    token, principal = tokens.new(TOKEN_PREFIX), visit.call.actor.principal
    seat = Seat.objects.create(
        room=visit.room,
        display_name=display_name,
        is_creator=is_creator,
        token_hash=tokens.digest(token),
        principal_name=principal.name if principal else "",
        joined_at_ms=visit.now_ms,
    )
    if visit.caller.operator is None:
        access.take_seat(visit, seat)
    visit.seat = seat
    visit.emit("participant.joined", {**attribution(seat), "role": seat.role})
    return token


def attribution(seat: Seat) -> dict[str, Any]:
    """The members of an event's data that say who acted."""
    return {"participant_id": seat.id, "display_name": seat.name}
