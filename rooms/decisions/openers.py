"""Telling whoever asked a question that it has been sealed, until they have heard."""

from rooms.models import Decision, Seat
from rooms.visits import Visit
from runtime import db


def tell(decision: Decision) -> None:
    Seat.objects.filter(pk=decision.opener_id).update(own_seal_event=decision.resolved_event)


def note_heard(visit: Visit, through_event: int) -> None:
    """The answer to this read shows the caller every seal up to this event."""
    seat = visit.seat
    if seat is None or min(seat.own_seal_event, through_event) <= seat.heard_event:
        return

    def save() -> None:
        behind = Seat.objects.filter(pk=seat.id, heard_event__lt=through_event)
        with db.writing():
            behind.update(heard_event=through_event)

    # The read's own snapshot cannot write.
    visit.call.after_commit.append(save)
