"""`next-action`: wait until there is something for the caller to do."""

import time
from collections.abc import Callable
from typing import Annotated, Any

import msgspec

from rooms import access
from rooms.operations import operation
from rooms.turns import floor as floors
from rooms.turns.requests import RequestId
from rooms.visits import Caller, Visit, seat_topic
from runtime import clock, wakeups
from runtime.wakeups import Sleep

MAX_WAIT_SECONDS = 50


class Wait(msgspec.Struct):
    turn_request: RequestId
    wait: Annotated[float, msgspec.Meta(ge=0)] = 25


def waiter(caller: Caller, slug: str, request: Wait) -> Callable[[], dict[str, Any] | Sleep]:
    """The check to repeat until it answers: see `wakeups.until` and `long_poll`."""
    give_up_at = time.monotonic() + min(request.wait, MAX_WAIT_SECONDS)

    def check() -> dict[str, Any] | Sleep:
        remaining = 0 if wakeups.is_closing() else max(0, give_up_at - time.monotonic())
        return scan.run(caller, slug, msgspec.structs.replace(request, wait=remaining)).result

    return check


@operation("rooms.wait", access.seated, writes=False)
def scan(visit: Visit, request: Wait) -> dict[str, Any] | Sleep:
    room, seat = visit.room, visit.member
    status = floors.target_status(floors.load(room), seat.id, request.turn_request)
    if status == "waiting" and request.wait:
        until_due = (room.due_at_ms - visit.now_ms) / 1000 if room.due_at_ms else request.wait
        return Sleep([seat_topic(seat.id)], min(request.wait, until_due))
    target = {"request_id": request.turn_request, "status": status}
    turn = {"speaking_turn": {**floors.projection(visit), "target": target}}
    if status == "waiting":
        hint = "Nothing yet; wait again."
        return {"status": "timeout", "next_poll_at": clock.iso(visit.now_ms), "hint": hint, **turn}
    return {"status": "speaking_turn", **turn}
