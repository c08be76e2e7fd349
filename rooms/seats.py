"""Joining a room, recovering a seat and changing its role."""

from typing import Annotated, Any

import msgspec

from provenance import authority, principals
from rooms import access, invites
from rooms.invites import DisplayName, Role
from rooms.models import Invite, Seat, SupersededToken
from rooms.operations import operation
from rooms.presence import signals
from rooms.turns import floor
from rooms.visits import Visit, electorate_changed
from runtime import tokens
from runtime.errors import Conflict, Forbidden, Invalid, NotFound, Refusal, Unauthenticated
from runtime.fields import escape_nul

TOKEN_PREFIX = "t"

Secret = Annotated[str, msgspec.Meta(max_length=1024)]


class Join(msgspec.Struct):
    display_name: DisplayName | None = None
    password: Secret | None = None
    invite: Secret | None = None


class SetRole(msgspec.Struct):
    participant: Annotated[str, msgspec.Meta(description="An id, or a unique display name.")]
    role: Role


@operation("rooms.join", access.anyone)
def join(visit: Visit, request: Join) -> dict[str, Any]:
    """Take a seat, or with an accepted invite, take the same seat back."""
    visit.refuse_if_concluded()
    access.require_accepted_credential(visit)
    if visit.mandate and visit.seat:
        return _joined(visit.seat, None)
    invite = invites.presented(visit, request.invite) if request.invite else None
    if invite and invite.seat:
        return _recover(visit, invite.seat)
    if invite is None:
        _admit_uninvited(visit, request.password or visit.caller.password)
    token = None if visit.mandate else tokens.new(TOKEN_PREFIX)
    if invite:
        _accept(visit, invite, token)
    else:
        add(visit, Seat(display_name=request.display_name), token)
    electorate_changed(visit)
    return _joined(visit.member, token)


@operation("rooms.set_role", access.room_operator)
def set_role(visit: Visit, request: SetRole) -> dict[str, Any]:
    """Make a member a participant or an observer."""
    visit.refuse_if_concluded()
    seat = _named(visit, request.participant)
    if seat.role != request.role:
        if seat.is_creator:
            raise Forbidden("authority.denied", "The role of the room's creator cannot change.")
        seat.role = request.role
        _check_capacity(visit, seat)
        seat.save(update_fields=["role"])
        if seat.is_observer:
            floor.end_turn_of(visit, seat.id, "removed")
            signals.withdraw(visit, seat.id)
        visit.emit("participant.role_updated", {**attribution(seat), "role": seat.role})
        electorate_changed(visit)
    described = {"id": seat.id, "display_name": seat.display_name, "role": seat.role}
    return {"slug": visit.room.slug, "participant": described}


def add(visit: Visit, seat: Seat, token: str | None) -> None:
    """Give the caller this new seat, tied to every credential that they showed."""
    _check_capacity(visit, seat)
    seat.room, seat.joined_at_ms = visit.room, visit.now_ms
    seat.token_hash = token and tokens.digest(token)
    if principal := visit.call.actor.principal:
        seat.principal_name = principal.name
    if mandate := visit.mandate:
        seat.mandate_issuer, seat.agent_did, seat.mandate_id = mandate.iss, mandate.sub, mandate.jti
    seat.save(force_insert=True)
    visit.seat = seat
    if visit.caller.operator is None:
        access.take_seat(visit, seat)
    visit.emit("participant.joined", {**attribution(seat), "role": seat.role})


def held_by(token: str | None) -> list[Seat]:
    """The seats of a participant token or a principal's token, newest first."""
    if not token:
        raise Unauthenticated("auth.required", "Send a participant's or a principal's token.")
    seats = Seat.objects.filter(room__deleted_at_ms=None).select_related("room")
    in_force = authority.now().authority
    if token.startswith(principals.TOKEN_PREFIX):
        principal = in_force.authenticate(token).principal
        return list(seats.filter(principal_name=str(principal)).order_by("-joined_at_ms")[:500])
    seat = seats.filter(token_hash=tokens.digest(token)).first()
    if seat is None:
        raise Unauthenticated("auth.invalid_token", "That token is not of a seat in any room.")
    if seat.principal_name:
        in_force.actor(seat.principal_name)
    return [seat]


def attribution(seat: Seat) -> dict[str, Any]:
    """The members of an event's data that say who acted."""
    return {"participant_id": seat.id, "display_name": seat.name}


def _admit_uninvited(visit: Visit, password: str | None) -> None:
    room = visit.room
    if room.config.visibility == "private" and not access.knows_password(visit, password):
        ways = "an invite or its password" if room.password_hash else "an invite"
        raise Forbidden("room.invite_required", f"This room is private: joining needs {ways}.")


def _accept(visit: Visit, invite: Invite, token: str | None) -> None:
    add(visit, Seat(display_name=invite.label, role=invite.role), token)
    invite.seat, invite.accepted_at_ms = visit.member, visit.now_ms
    invites.save(visit, invite, "invite.accepted")


def _recover(visit: Visit, seat: Seat) -> dict[str, Any]:
    if visit.mandate or seat.token_hash is None or not access.speaks_for(visit, seat):
        raise Refusal(
            "invite.invalid",
            "The invite was accepted with other credentials.",
            hint="Send the mandate or the principal's token with which the seat was taken.",
        )
    token = tokens.new(TOKEN_PREFIX)
    SupersededToken.objects.create(token_hash=seat.token_hash, seat=seat)
    seat.token_hash = tokens.digest(token)
    seat.save(update_fields=["token_hash"])
    access.take_seat(visit, seat)
    visit.emit("participant.recovered", attribution(seat))
    return _joined(seat, token)


def _joined(seat: Seat, token: str | None) -> dict[str, Any]:
    joined = {"participant_id": seat.id, "participant_token": token, "role": seat.role}
    return joined | ({"agent_did": seat.agent_did} if seat.agent_did else {})


def _check_capacity(visit: Visit, newcomer: Seat) -> None:
    cap = visit.room.config.max_participants
    if cap and not newcomer.is_observer:
        participants = visit.room.seats.filter(role=Seat.Role.PARTICIPANT)
        if participants.count() >= cap:
            raise Conflict("room.at_capacity", f"The room is full: max_participants is {cap}.")


def _named(visit: Visit, name: str) -> Seat:
    seats = visit.room.seats
    match list(seats.filter(id=escape_nul(name)) or seats.filter(display_name=name)[:2]):
        case [seat]:
            return seat
        case []:
            raise NotFound("participant.not_found", "No member has that id or display name.")
    raise Invalid("Several members have that display name; use a participant id.")
