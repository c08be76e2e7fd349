"""Posting to a room's discussion."""

from typing import Annotated, Any

import msgspec

from rooms import access, events, seats
from rooms.models import Seat
from rooms.operations import operation
from rooms.turns.contributions import contributing
from rooms.visits import Visit
from runtime import sql

_SAVE_COUNT = sql.Update(Seat, "message_count")


class Discuss(msgspec.Struct):
    body: Annotated[str, msgspec.Meta(min_length=1, max_length=100_000)]
    stance: Annotated[str, msgspec.Meta(max_length=100)] | None = None


@operation("rooms.discuss", access.participant)
def discuss(visit: Visit, request: Discuss) -> dict[str, Any]:
    room, seat = visit.room, visit.member
    with contributing(visit) as contribution:
        room.discussion_count += 1
        seat.message_count += 1
        _SAVE_COUNT.save(seat)
        event = visit.emit(
            events.DISCUSSION,
            {**seats.attribution(seat), "body": request.body, "stance": request.stance},
            is_conversation=True,
            refs=contribution.refs,
            **contribution.evidence,
        )
    return {"ok": True, "id": event["id"], "state_revision": room.state_revision}
