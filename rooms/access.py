"""Who the caller is in a room, and the classes of caller that operations admit."""

from collections.abc import Callable
from typing import Any

from provenance import principals
from provenance.actors import Actor
from rooms.config import Authority
from rooms.mandates import trust
from rooms.mandates.claims import Action
from rooms.models import Invite, Room, Seat, SupersededToken
from rooms.visits import Visit
from runtime import sql, tokens
from runtime.errors import Forbidden, Refusal, Unauthenticated

_SEAT_BY_TOKEN = sql.Select(Seat, "WHERE token_hash = %s")
_SEAT_BY_MANDATE = sql.Select(Seat, "WHERE room_id = %s AND mandate_issuer = %s AND agent_did = %s")

_WHO_MAY = {
    "none": "nobody",
    "operator": "only the room's operator",
    "designated": "only designated participants",
    "any_participant": "only participants",
}


class PasswordUnchecked(Exception):
    """The password is checked outside the room's transaction, and the operation run again."""

    def __init__(self, room: Room, password: str) -> None:
        self.room = room
        self.password = password


def identify(visit: Visit) -> None:
    """Set the visit's seat and its call's actor from the bearer token. A bad one is refused."""
    call, caller, slug = visit.call, visit.caller, visit.room.slug
    call.capability = f"{'operate' if caller.operator else 'join'}:room/{slug}"
    if caller.operator:
        call.actor = caller.operator
    elif caller.token and caller.token.startswith(principals.TOKEN_PREFIX):
        call.actor = call.authority.authenticate(caller.token)
    elif caller.token and caller.token.startswith(Invite.TOKEN_PREFIX):
        _accept_invitation(visit, caller.token)
    elif caller.token and not caller.mandate:
        take_seat(visit, visit.token_seat or _seat_of(caller.token, visit.room))


def identify_by_mandate(visit: Visit) -> None:
    """Only operations that accept mandates call this; to any other, a mandate gives no seat."""
    if not visit.caller.mandate or visit.mandate:
        return
    room = visit.room
    visit.mandate = mandate = trust.verify(visit.caller.mandate, visit.call)
    mandate.check_room([room.slug, f"urn:grp:room:{room.slug}", room.url])
    if room.config.auth == "token_only":
        raise Forbidden("auth.mandate_not_accepted", "This room takes participant tokens only.")
    if seat := _SEAT_BY_MANDATE.first(room.pk, mandate.iss, mandate.sub):
        if not speaks_for(visit, seat):
            raise Unauthenticated("auth.invalid_token", "The seat belongs to another principal.")
        take_seat(visit, seat)


def speaks_for(visit: Visit, seat: Seat) -> bool:
    """A principal's seat signs as that principal, so only that principal may take it again."""
    principal = visit.call.actor.principal
    return seat.principal_name in ("", principal and principal.name)


def take_seat(visit: Visit, seat: Seat) -> None:
    call, name = visit.call, seat.principal_name
    visit.seat = seat
    call.actor = call.authority.actor(name) if name else Actor(f"participant:{seat.id}")
    call.capability = f"act:room/{visit.room.slug}"


def knows_password(visit: Visit, password: str | None) -> bool:
    if not (password and visit.room.password_hash):
        return False
    if not visit.caller.password_checked:
        raise PasswordUnchecked(visit.room, password)
    return True


def restricted_view(room: Room) -> dict[str, Any]:
    """All that a stranger may learn about a room that is not public."""
    return {
        "slug": room.slug,
        "visibility": room.config.visibility,
        "join_required": True,
        "password_supported": bool(room.password_hash),
    }


def has_authority(visit: Visit, authority: Authority) -> bool:
    seat = visit.seat
    if seat is None or seat.is_observer:
        return visit.caller.operator is not None
    return authority.admits(seat.id, is_operator=seat.is_creator)


def require_authority(visit: Visit, authority: Authority, act: str) -> None:
    if not has_authority(visit, authority):
        raise Forbidden("authority.denied", f"In this room {_WHO_MAY[authority.kind]} may {act}.")


def anyone(visit: Visit) -> None:
    """The operation decides for itself."""
    identify_by_mandate(visit)


def reader(visit: Visit) -> None:
    identify_by_mandate(visit)
    room = visit.room
    if not (
        visit.seat
        or visit.is_invited
        or room.config.visibility == "public"
        or visit.call.actor.holds(f"read:room/{room.slug}")
        or knows_password(visit, visit.caller.password)
    ):
        raise Forbidden(
            "room.join_required",
            f"This room is {room.config.visibility}: join it before reading.",
            hint=f"POST /api/rooms/{room.slug}/join, then read with your participant token.",
            **restricted_view(room),
        )


def seated(visit: Visit) -> None:
    """Any seat, an observer's too."""
    identify_by_mandate(visit)
    if visit.seat is None and visit.mandate:
        raise Forbidden("room.join_required", "Join the room with this mandate first.")
    if visit.seat is None:
        raise Unauthenticated("auth.required", "Send your participant token as a bearer token.")


def credentialed(visit: Visit) -> None:
    """As `seated`, where GRP answers a missing credential with 400 and keeps 401 for a bad one."""
    if not (visit.caller.token or visit.caller.mandate):
        raise Refusal("auth.required", "Send your participant token as a bearer token.")
    seated(visit)


def token_holder(visit: Visit) -> None:
    """A seat that shows its participant token, and no mandate beside it."""
    if visit.caller.mandate:
        raise Refusal("input.invalid", "Send your participant token, and no X-Mandate.")
    credentialed(visit)


def participant(visit: Visit) -> None:
    """A seat that may act and shows its token, in a room that is still open."""
    if visit.caller.mandate:
        token_holder(visit)
    _active_seat(visit)
    require_accepted_credential(visit)


def may(action: Action) -> Callable[[Visit], None]:
    """As `participant`, for an act that a mandate can authorise too."""

    def admit(visit: Visit) -> None:
        _active_seat(visit)
        authorise(visit, action)

    return admit


def authorise(visit: Visit, action: Action) -> None:
    """Hold a seat's act to its mandate's scope, or its token to the room's `auth`."""
    if visit.mandate:
        visit.mandate.check_action(action)
        trust.count_action(visit.mandate, visit.member.id, visit.now_ms)
    # Running the room stays open to its creator, who may have nothing but a token.
    elif not (visit.member.is_creator and action in ("close", "invite")):
        require_accepted_credential(visit)


def server_operator(visit: Visit) -> None:
    """For the admin and jobs, which skip admission: no one else passes."""
    raise Forbidden("authority.denied", "Only an operator of this server can do that.")


def room_operator(visit: Visit) -> None:
    """The creator, by token: no mandate action covers settings, roles or deletion."""
    seated(visit)
    if visit.mandate or not visit.member.is_creator:
        raise Forbidden("authority.denied", "That needs the token of the room's creator.")


def require_accepted_credential(visit: Visit) -> None:
    if visit.room.config.auth == "mandate_required" and not visit.mandate:
        raise Unauthenticated("auth.mandate_required", "This room needs a mandate in X-Mandate.")


def not_observer(visit: Visit) -> None:
    seated(visit)
    if visit.member.is_observer:
        raise Forbidden("authority.denied", "An observer can only read and watch.")


def _active_seat(visit: Visit) -> None:
    not_observer(visit)
    visit.refuse_if_concluded()


def _accept_invitation(visit: Visit, token: str) -> None:
    """An invite that anyone holding it could redeem lets its holder read before joining."""
    invite = visit.room.invites.filter(token_hash=tokens.digest(token)).first()
    if not (invite and invite.status(visit.now_ms) == "pending" and invite.binding.kind == "token"):
        raise Unauthenticated(
            "auth.invalid_token",
            "That is not a pending, unbound invite to this room.",
            hint="Join with the invite, then send your participant token.",
        )
    visit.is_invited = True


def _seat_of(token: str, room: Room) -> Seat:
    digest = tokens.digest(token)
    seat = _SEAT_BY_TOKEN.first(digest)
    if seat and seat.room_id == room.pk:
        return seat
    if SupersededToken.objects.filter(token_hash=digest, seat__room=room).exists():
        raise Unauthenticated(
            "participant.token_superseded", "Another session has recovered this seat by its invite."
        )
    raise Unauthenticated("auth.invalid_token", "That token is not of a seat in this room.")
