"""A hidden choice is a record apart from its event, open only to its author and to auditors."""

from provenance.actors import Actor
from rooms.audience import record_rule
from rooms.models import Decision, Room, Seat
from runtime.fields import escape_nul


def ballot_address(room: Room, decision: Decision, seat: Seat) -> str:
    return f"{room.address}/ballot#{decision.seq}/{seat.id}"


@record_rule("ballot")
def _is_author(actor: Actor, room: Room, address: str) -> bool:
    seats = room.seats.filter(id=escape_nul(address.rpartition("/")[2]))
    return (
        actor.principal is not None and seats.filter(principal_name=actor.principal.name).exists()
    )


@record_rule("receipt")
def _any_reader(actor: Actor, room: Room, address: str) -> bool:
    """A receipt holds only the choices that the room may see."""
    return True
