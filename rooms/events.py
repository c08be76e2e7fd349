"""Reading a room's events back from the log."""

from typing import Any, NamedTuple

import msgspec

from rooms.models import Room
from runtime import sql

DISCUSSION = "discussion.posted"

_SELECT = """
    SELECT e.seq, e.type, e.seat_id, r.body FROM rooms_event e
    LEFT JOIN provenance_record r ON r.address = e.address WHERE e.room_id = %s
"""
_AFTER = _SELECT + "AND e.seq > %s ORDER BY e.seq LIMIT %s"
_LATEST = _SELECT + "AND e.type = %s ORDER BY e.seq DESC LIMIT %s"


class Stored(NamedTuple):
    seq: int
    type: str
    seat_id: str
    # GRP's RoomEvent, with nothing hidden; None once it has been erased.
    event: dict[str, Any] | None


def after(room: Room, seq: int, limit: int) -> list[Stored]:
    return _load(sql.run(_AFTER, [room.pk, seq, limit]))


def latest(room: Room, event_type: str, limit: int) -> list[Stored]:
    """The last few events of one type, oldest first."""
    return _load(sql.run(_LATEST, [room.pk, event_type, limit]))[::-1]


def _load(rows: list[sql.Row]) -> list[Stored]:
    return [
        Stored(seq, kind, seat_id, msgspec.json.decode(body)["content"]["event"] if body else None)
        for seq, kind, seat_id, body in rows
    ]
