"""A room's events from a cursor: by the page, as a stream, or as a signed transcript."""

import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec

from provenance import erased
from provenance.calls import Call
from provenance.models import Record
from rooms import access, audience, events
from rooms.models import Room
from rooms.models.events import seq_in
from rooms.operations import NoSuchRoom, operation
from rooms.reads.read import Cursor
from rooms.visits import Caller, Visit, room_topic
from runtime import clock, wakeups
from runtime.errors import Gone, Invalid, Refusal

MAX_PAGE_EVENTS = 1000
# The official client takes a short page for the last one, but reports one over 2 MiB. So a page
# ends early only well beyond that size, and the client never shows a part as the whole.
MAX_PAGE_BYTES = 8 * 1024 * 1024
STREAM_BATCH_BYTES = 256 * 1024

RoomEvent = dict[str, Any]
Limit = Annotated[int, msgspec.Meta(ge=1)]


class Since(msgspec.Struct):
    since_seq: Cursor = 0
    since_event_id: str | None = None


class ListEvents(Since):
    limit: Limit = MAX_PAGE_EVENTS


class Transcript(msgspec.Struct):
    slug: str
    since_seq: Cursor = 0
    limit: Limit = 100


@operation("rooms.list_events", access.reader, writes=False)
def list_events(visit: Visit, request: ListEvents) -> dict[str, Any]:
    """Replay the room's events after a cursor."""
    room, limit = visit.room, min(request.limit, MAX_PAGE_EVENTS)
    page = events.after(room, _start(room, request), limit, MAX_PAGE_BYTES)
    return {
        "slug": room.slug,
        "events": [shown(room, stored) for stored in page],
        "has_more": bool(page) and page[-1].seq < room.event_seq,
    }


@dataclass
class _Position:
    caller: Caller
    seq: int


def follow(caller: Caller, slug: str, since: Since) -> AsyncGenerator[list[RoomEvent], None]:
    """Admit the caller now; then yield events for as long as the caller would still be admitted."""
    position = _subscribe.run(caller, slug, since).result

    async def batches() -> AsyncGenerator[list[RoomEvent], None]:
        try:
            while batch := await wakeups.until(
                lambda: _next_batch.run(position.caller, slug, position).result
            ):
                yield batch
        except Refusal:
            # The client reconnects, and is told why in an ordinary response.
            return

    return batches()


def transcript(call: Call, request: Transcript) -> dict[str, Any]:
    """The events written at or before the call's revision, each cited in its trail."""
    if (room := audience.living_room(request.slug)) is None:
        if call.is_replay:
            erased.refuse_replay(f"room:{request.slug}/event#", call.read_rev)
        raise NoSuchRoom
    call.capability = capability = f"read:room/{room.slug}"
    if audience.reading_capability(call.actor, room) and not call.actor.holds(capability):
        call.require_declared(capability)
    else:
        call.require(capability)
    index = room.events.filter(seq__gt=request.since_seq).order_by("seq")
    rows = index.values_list("address", "size")[: min(request.limit, MAX_PAGE_EVENTS)]
    addresses: list[str] = []
    total = 0
    for address, size in rows:
        if (total := total + size) > events.MAX_PAGE_BYTES and addresses:
            break
        addresses.append(address)
    stored = {record.address: record for record in Record.objects.filter(address__in=addresses)}
    found = []
    for address in addresses:
        if (record := stored.get(address)) is None:
            raise Gone("record.erased", f"{address} has been erased; ask for the events after it.")
        if record.rev > call.read_rev:
            break
        call.cite(record)
        found.append(record.content["event"])
    return {"events": found}


def shown(room: Room, stored: events.Stored) -> RoomEvent:
    """An erased event keeps its place, so that cursors and page sizes still add up."""
    return stored.event or {
        "id": str(stored.seq),
        "seq": stored.seq,
        "event_type": "event.erased",
        "occurred_at": clock.iso(room.created_at_ms),
        "decision_id": None,
        "data": {},
    }


@operation("rooms.subscribe", access.reader, writes=False)
def _subscribe(visit: Visit, request: Since) -> _Position:
    return _Position(replace(visit.caller, is_resumed=True), _start(visit.room, request))


@operation("rooms.follow", access.reader, writes=False)
def _next_batch(visit: Visit, request: _Position) -> list[RoomEvent] | wakeups.Sleep:
    room = visit.room
    if wakeups.is_closing():
        return []
    if request.seq >= room.event_seq:
        return wakeups.Sleep([room_topic(room)], wakeups.SWEEP_SECONDS)
    page = events.after(room, request.seq, MAX_PAGE_EVENTS, STREAM_BATCH_BYTES)
    request.seq = page[-1].seq if page else room.event_seq
    return [shown(room, stored) for stored in page]


def _start(room: Room, since: Since) -> int:
    event_id = since.since_event_id
    if not event_id:
        return since.since_seq
    if re.fullmatch("[0-9]{1,15}", event_id):
        return int(event_id)
    if seq := seq_in(event_id):
        for stored in events.after(room, seq - 1, 1):
            if stored.event is None or stored.event["id"] == event_id:
                return seq
    raise Invalid("The cursor is not the id of an event in this room.")
