"""A room's speaking queue: loading it, saving it and showing it."""

from typing import Any, NamedTuple

from django.conf import settings

from rooms.models import Room, TurnRequest
from rooms.turns.queue import Ending, Floor, Limits, Turn
from rooms.visits import Visit, on_deadline, seat_topic
from runtime import clock, sql
from runtime.errors import Refusal

_REQUEST = sql.Select(TurnRequest, "WHERE seat_id = %s AND request_id = %s")
_END = "UPDATE rooms_turnrequest SET ending = %s WHERE seat_id = %s AND request_id = %s"


class Target(NamedTuple):
    """What became of a request. For an alias, `request_id` is the original's."""

    request_id: str
    status: str


def require_capability() -> None:
    if not settings.SPEAKING_TURNS:
        raise Refusal("feature.not_available", "Speaking turns are switched off on this host.")


def load(room: Room) -> Floor:
    times = room.config.speaking_turns
    limits = Limits(
        times.lease_seconds * 1000, times.max_tenure_seconds * 1000, times.queue_seconds * 1000
    )
    return Floor(room.turns, room.turn_epoch, limits)


def save(visit: Visit, floor: Floor) -> None:
    """Keep what changed, and wake only the seats whose turn began or ended."""
    room = visit.room
    room.turn_epoch = floor.epoch
    room.turn_revision += bool(floor.changed)
    visit.schedule("turns", floor.next_deadline_ms)
    for turn in floor.changed:
        if not turn.is_live:
            visit.updates.append((_END, [turn.status, turn.seat_id, turn.request_id]))
        if turn.status != "queued":
            visit.topics.add(seat_topic(turn.seat_id))


@on_deadline("turns")
def _expire(visit: Visit) -> None:
    floor = load(visit.room)
    floor.reconcile(visit.now_ms)
    save(visit, floor)


def end_all(visit: Visit, ending: Ending) -> None:
    floor = load(visit.room)
    floor.end_all(ending)
    save(visit, floor)


def end_turn_of(visit: Visit, seat_id: str, ending: Ending) -> None:
    floor = load(visit.room)
    if turn := floor.turn_of(seat_id):
        floor.end(turn, ending, visit.now_ms)
        save(visit, floor)


def target(floor: Floor, seat_id: str, request_id: str) -> Target:
    """Look up one of a seat's own request ids. Another seat's is `missing`."""
    own = floor.turn_of(seat_id)
    if own and own.request_id == request_id:
        return Target(request_id, "granted" if own.status == "held" else "waiting")
    known = _REQUEST.first(seat_id, request_id)
    if known and known.alias_of:
        return target(floor, seat_id, known.alias_of)
    return Target(request_id, known.ending if known else "missing")


def projection(visit: Visit) -> dict[str, Any]:
    floor = load(visit.room)
    own = floor.turn_of(visit.seat.id) if visit.seat else None
    deadline = floor.next_deadline_ms
    return {
        "policy": "speaking_turns",
        "revision": str(visit.room.turn_revision),
        "concluded": visit.room.is_concluded,
        "holder": floor.holder and _holder(floor.holder),
        "own": own and _own(own, floor.position(own)),
        "next_deadline_at": deadline and clock.iso(deadline),
    }


def _holder(turn: Turn) -> dict[str, Any]:
    return {
        "participant_id": turn.seat_id,
        "request_id": turn.request_id,
        "epoch": str(turn.epoch),
        "expires_at": clock.iso(turn.expires_at_ms),
        "max_until": turn.max_until_ms and clock.iso(turn.max_until_ms),
    }


def _own(turn: Turn, position: int | None) -> dict[str, Any]:
    return {
        "request_id": turn.request_id,
        "status": turn.status,
        "queue_position": position,
        "expires_at": clock.iso(turn.expires_at_ms),
    }
