"""Who the caller is in a room, and the classes of caller that operations admit."""

from provenance import principals
from provenance.actors import Actor
from provenance.authority import Authority
from rooms.models import Seat
from rooms.visits import Visit
from runtime import sql, tokens
from runtime.errors import Forbidden, Refusal, Unauthenticated

_SEAT_BY_TOKEN = sql.Select(Seat, "WHERE token_hash = %s")


def identify(visit: Visit) -> None:
    """Set the visit's seat and its call's actor from the credentials. A bad one is refused."""
    call, caller, slug = visit.call, visit.caller, visit.room.slug
    call.capability = f"{'operate' if caller.operator else 'join'}:room/{slug}"
    if caller.operator:
        call.actor = caller.operator
    elif caller.token and caller.token.startswith(principals.TOKEN_PREFIX):
        call.actor = call.authority.authenticate(caller.token)
    elif caller.token:
        seat = _SEAT_BY_TOKEN.first(tokens.digest(caller.token))
        if seat is None or seat.room_id != visit.room.pk:
            raise Unauthenticated("auth.invalid_token", "That token is not of a seat in this room.")
        take_seat(visit, seat)


def take_seat(visit: Visit, seat: Seat) -> None:
    visit.seat = seat
    visit.call.actor = _actor_of(seat, visit.call.authority)
    visit.call.capability = f"act:room/{visit.room.slug}"


def anyone(visit: Visit) -> None:
    """The operation decides for itself."""


def reader(visit: Visit) -> None:
    if not (
        visit.seat
        or visit.room.config.visibility == "public"
        or visit.call.actor.holds(f"read:room/{visit.room.slug}")
    ):
        raise Forbidden("room.join_required", "Join this room before reading it.")


def seated(visit: Visit) -> None:
    """Any seat, an observer's too."""
    if visit.seat is None:
        raise Unauthenticated("auth.required", "Send your participant token as a bearer token.")


def token_holder(visit: Visit) -> None:
    """A seat that shows its participant token, and no mandate beside it."""
    if visit.caller.mandate or not visit.caller.token:
        raise Refusal("input.invalid", "Send your participant token, and no X-Mandate.")
    seated(visit)


def participant(visit: Visit) -> None:
    """A seat that may act, in a room that is still open."""
    seated(visit)
    if visit.member.is_observer:
        raise Forbidden("authority.denied", "An observer can only read and watch.")
    visit.refuse_if_concluded()


def _actor_of(seat: Seat, authority: Authority) -> Actor:
    if seat.principal_name:
        return authority.actor(seat.principal_name)
    return Actor(f"participant:{seat.id}")
