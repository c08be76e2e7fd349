"""Reading a room as the events after a cursor."""

from typing import Annotated, Any

import msgspec

from rooms import access, events
from rooms.operations import operation
from rooms.turns import contributions, floor
from rooms.visits import Visit

MAX_SCANNED_EVENTS = 500


class Read(msgspec.Struct):
    since: Annotated[int, msgspec.Meta(ge=0, le=2**53)] = 0


@operation("rooms.read", access.reader, writes=False)
def read(visit: Visit, request: Read) -> dict[str, Any]:
    room = visit.room
    scanned = events.after(room, request.since, MAX_SCANNED_EVENTS)
    through = scanned[-1].seq if scanned else room.event_seq
    rows = [
        _row(stored.event)
        for stored in scanned
        if stored.event and stored.type == events.DISCUSSION
    ]
    complete = through == room.event_seq
    view: dict[str, Any] = {
        "slug": room.slug,
        "status": "open",
        "agent": "Read what is new, then act.",
        "state": "no question open",
        "new": rows,
        "current_through": through,
        "more": {},
        "page": {
            "displayed_from_event": rows[0]["seq"] if rows else None,
            "displayed_through_event": rows[-1]["seq"] if rows else None,
            "through_event": through,
            "room_event": room.event_seq,
            "complete": complete,
            "bodies_elided": False,
            **({} if complete else {"next_since": through}),
        },
        "state_revision": room.state_revision,
        "composing": [],
        "actions": [],
        "artifacts": [],
    }
    if room.config.takes_turns:
        view["speaking_turn"] = floor.projection(visit)
        if complete and (observation := contributions.observation(visit)):
            view["speaking_turn"]["observation"] = observation
    return view


def _row(event: dict[str, Any]) -> dict[str, Any]:
    return {
        "seq": event["seq"],
        "type": "discussion",
        "at": event["occurred_at"],
        "who": event["data"]["display_name"],
        "said": event["data"]["body"],
    }
