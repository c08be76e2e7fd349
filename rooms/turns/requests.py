"""Requesting, renewing and releasing a speaking turn."""

from typing import Annotated, Any, Literal

import msgspec
from django.db.models import Exists, OuterRef

from provenance import paging
from rooms import access
from rooms.models import TurnRequest
from rooms.operations import operation
from rooms.turns import floor as floors
from rooms.turns.queue import MAX_REQUEST_AGE_MS, Floor, Turn, check_new_request_id
from rooms.visits import Visit
from runtime import clock, db, jobs, sql
from runtime.errors import Conflict, Forbidden

KEPT_MS = 7 * MAX_REQUEST_AGE_MS

RequestId = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,128}\Z")]

_REQUESTS = sql.Insert(TurnRequest, "seat", "request_id", "alias_of", "ending", "accepted_at_ms")
_REMEMBER_IF_NEW = _REQUESTS.statement() + " ON CONFLICT DO NOTHING RETURNING id"
_NEW_ID_HINT = "Request a turn with a new request_id."


class TurnOperation(msgspec.Struct):
    operation: Literal["request", "renew", "release"]
    request_id: RequestId
    epoch: Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,30}\Z")] | None = None


@operation("rooms.turn", access.token_holder)
def change_turn(visit: Visit, request: TurnOperation) -> dict[str, Any]:
    """Request a speaking turn, or renew or release your request."""
    floors.require_capability()
    if not visit.room.config.takes_turns:
        raise Conflict("turn.disabled", "This room does not use speaking turns.")
    if visit.member.is_observer:
        raise Forbidden("turn.ineligible", "An observer cannot hold a turn.")
    floor = floors.load(visit.room)
    match request.operation:
        case "request":
            _request(visit, floor, request.request_id)
        case "renew":
            floor.renew(_fenced(visit, floor, request), visit.now_ms)
        case "release":
            floor.end(_fenced(visit, floor, request), "released", visit.now_ms)
    floors.save(visit, floor)
    return {"speaking_turn": floors.projection(visit)}


def _request(visit: Visit, floor: Floor, request_id: str) -> None:
    seat_id = visit.member.id
    own = floor.turn_of(seat_id)
    # Inserting first tells a new id from a retry in one query; a refusal rolls it back.
    row = (seat_id, request_id, own.request_id if own else "", "", visit.now_ms)
    if not sql.run(_REMEMBER_IF_NEW, row):
        _live_turn(visit, floor, request_id)
        return
    visit.refuse_if_concluded()
    check_new_request_id(request_id, visit.now_ms)
    if any(turn.request_id == request_id for turn in floor.live):
        raise Conflict(
            "turn.request_closed", "That request_id is another participant's.", hint=_NEW_ID_HINT
        )
    floor.enqueue(seat_id, request_id, visit.now_ms)


def _live_turn(visit: Visit, floor: Floor, request_id: str) -> Turn:
    target = floors.target(floor, visit.member.id, request_id)
    own = floor.turn_of(visit.member.id)
    if own is None or own.request_id != target.request_id:
        raise Conflict(
            "turn.request_closed",
            f"You have no live request with that request_id: it is {target.status}.",
            hint=_NEW_ID_HINT,
            status=target.status,
        )
    return own


def _fenced(visit: Visit, floor: Floor, request: TurnOperation) -> Turn:
    turn = _live_turn(visit, floor, request.request_id)
    if turn.status == "held" and request.epoch != str(turn.epoch):
        raise Conflict(
            "turn.fenced",
            "This request holds the floor, so the call needs its current epoch.",
            hint="Repeat the same request to see holder.epoch; do not make a new one.",
        )
    return turn


@jobs.every(6 * 60 * 60, "turn-requests")
def forget_ended() -> None:
    """By then an id is too old to be accepted again. An alias goes after its original."""
    old = TurnRequest.objects.filter(accepted_at_ms__lt=clock.now_ms() - KEPT_MS)
    original = TurnRequest.objects.filter(seat=OuterRef("seat"), request_id=OuterRef("alias_of"))
    for ended in (old.exclude(ending=""), old.exclude(alias_of="").exclude(Exists(original))):
        for page in paging.pages(ended):
            with db.writing():
                TurnRequest.objects.filter(pk__in=[request.pk for request in page]).delete()
