"""Reading a room's events back from the log, a bounded number of bytes at a time."""

from typing import Any, NamedTuple

import msgspec

from rooms.models import Room
from runtime import sql

# The official client refuses a larger response.
MAX_PAGE_BYTES = 2 * 1024 * 1024


def _page(where: str, order: str) -> str:
    """Sizes are summed in the index, so that no body beyond the budget is loaded."""
    return f"""
        SELECT seq, type, seat_id, (SELECT body FROM provenance_record WHERE address = e.address)
        FROM (
            SELECT *, SUM(size) OVER w AS bytes, ROW_NUMBER() OVER w AS number FROM (
                SELECT seq, type, seat_id, address, size FROM rooms_event
                WHERE room_id = %s AND {where} ORDER BY {order} LIMIT %s
            ) candidates WINDOW w AS (ORDER BY {order})
        ) e WHERE bytes <= %s OR number = 1 ORDER BY seq
    """


_AFTER = _page("seq > %s", "seq")
_LATEST = _page("type = %s", "seq DESC")


class Stored(NamedTuple):
    seq: int
    type: str
    seat_id: str
    # GRP's RoomEvent, with nothing hidden; None once it has been erased.
    event: dict[str, Any] | None


def after(room: Room, seq: int, limit: int, max_bytes: int = MAX_PAGE_BYTES) -> list[Stored]:
    """The next events in order: as many as fit, and one even if it does not."""
    return _load(sql.run(_AFTER, [room.pk, seq, limit, max_bytes]))


def latest(
    room: Room, event_type: str, limit: int, max_bytes: int = MAX_PAGE_BYTES
) -> list[Stored]:
    """The last few events of one type, oldest first."""
    return _load(sql.run(_LATEST, [room.pk, event_type, limit, max_bytes]))


def _load(rows: list[sql.Row]) -> list[Stored]:
    return [
        Stored(seq, kind, seat_id, msgspec.json.decode(body)["content"]["event"] if body else None)
        for seq, kind, seat_id, body in rows
    ]
