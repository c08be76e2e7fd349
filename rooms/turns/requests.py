"""Requesting, renewing and releasing a speaking turn."""

from typing import Annotated, Any, Literal

import msgspec

from rooms import access
from rooms.models import TurnRequest
from rooms.operations import operation
from rooms.turns import floor as floors
from rooms.turns.queue import Floor, Turn, check_new_request_id
from rooms.visits import Visit
from runtime import sql
from runtime.errors import Conflict, Forbidden

RequestId = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,128}\Z")]

_REQUESTS = sql.Insert(TurnRequest, "seat", "request_id", "alias_of", "ending", "accepted_at_ms")


class TurnOperation(msgspec.Struct):
    operation: Literal["request", "renew", "release"]
    request_id: RequestId
    epoch: Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,30}\Z")] | None = None


@operation("rooms.turn", access.token_holder)
def change_turn(visit: Visit, request: TurnOperation) -> dict[str, Any]:
    if not visit.room.config.takes_turns:
        raise Conflict("turn.disabled", "This room does not use speaking turns.")
    if visit.member.is_observer:
        raise Forbidden("turn.ineligible", "An observer cannot hold a turn.")
    visit.refuse_if_concluded()
    floor = floors.load(visit.room)
    status = floors.target_status(floor, visit.member.id, request.request_id)
    turn = floor.turn_of(visit.member.id) if status in ("waiting", "granted") else None
    if request.operation == "request" and status == "missing":
        _enqueue(visit, floor, request.request_id)
    elif turn is None:
        raise Conflict("turn.request_closed", "That request is over; make a new one.")
    elif request.operation == "renew":
        floor.renew(_fenced(turn, request.epoch), visit.now_ms)
    elif request.operation == "release":
        floor.end(_fenced(turn, request.epoch), "released", visit.now_ms)
    floors.save(visit, floor)
    return {"speaking_turn": floors.projection(visit)}


def _enqueue(visit: Visit, floor: Floor, request_id: str) -> None:
    check_new_request_id(request_id, visit.now_ms)
    turn = floor.enqueue(visit.member.id, request_id, visit.now_ms)
    alias_of = "" if turn.request_id == request_id else turn.request_id
    _REQUESTS.add(visit.member.id, request_id, alias_of, "", visit.now_ms)


def _fenced(turn: Turn, epoch: str | None) -> Turn:
    if turn.status == "held" and epoch != str(turn.epoch):
        raise Conflict("turn.fenced", "A held turn needs its current epoch.")
    return turn
