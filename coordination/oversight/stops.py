"""Stop and resume a principal, a room or everything (Article 14(4)(e)).

The `Stop` row is what refuses writes, so it commits first and alone. What follows from it in each
room is idempotent and is repeated before a resume, so a crash in between leaves no turn usable.
"""

from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import msgspec
from django.db.models import QuerySet
from django.utils.text import capfirst

from coordination.a2a.gateway import cancel
from coordination.models import Intervention
from coordination.oversight import interventions
from coordination.oversight.interventions import Kind
from provenance import log
from provenance.actors import Actor
from provenance.calls import Call
from provenance.models import Principal, Stop
from rooms import access
from rooms.decisions import settling
from rooms.models import Room
from rooms.operations import NoSuchRoom, Operation, operation
from rooms.turns import floor
from rooms.visits import Caller, Visit
from runtime import jobs
from runtime.errors import Conflict, NotFound
from runtime.shapes import Nothing

R = TypeVar("R")

_JOB = Actor.system("stops")


class Fence(msgspec.Struct):
    """Whose turns to end; None is everyone's."""

    principal: str | None


class RevokeTurn(msgspec.Struct):
    seat_id: str
    request_id: str
    reason: str


def stop(actor: Actor, scope: str, reason: str) -> None:
    def begin(call: Call) -> dict[str, Any]:
        recorded = _record(call, Kind.STOP, scope, reason)
        if Stop.objects.filter(scope=scope).exists():
            raise Conflict("stop.exists", f"{describe(scope)} is already stopped.")
        Stop.objects.create(
            scope=scope, reason=reason, stopped_by=actor.name, stopped_at_ms=call.now_ms
        )
        return recorded

    log.perform(actor, "oversight.stop", begin, {"scope": scope, "reason": reason})
    _fence(actor, scope)


def resume(actor: Actor, scope: str, reason: str) -> None:
    def end(call: Call) -> dict[str, Any]:
        recorded = _record(call, Kind.RESUME, scope, reason)
        deleted, _ = Stop.objects.filter(scope=scope).delete()
        if not deleted:
            raise NotFound("stop.not_found", f"{describe(scope)} is not stopped.")
        return recorded

    if Stop.objects.filter(scope=scope).exists():
        _fence(actor, scope)
    log.perform(actor, "oversight.resume", end, {"scope": scope, "reason": reason})
    restart_clocks(actor)


@jobs.every(60, "stops")
def restart_clocks(actor: Actor = _JOB) -> None:
    """Resume deadlines wherever no stop remains. The job finishes what a crash cut short."""
    paused = Room.objects.filter(decisions_paused_at_ms__isnull=False)
    _in_each(paused, _resume_deadlines, actor, Nothing())


@operation("oversight.revoke_turn", access.server_operator)
def revoke_turn(visit: Visit, request: RevokeTurn) -> dict[str, Any]:
    """End one request for the floor, held or queued."""
    turn = floor.load(visit.room).turn_of(request.seat_id)
    if turn is None or turn.request_id != request.request_id:
        raise Conflict("turn.request_closed", "That turn has already ended.")
    floor.end_turn_of(visit, request.seat_id, "removed")
    seat = visit.room.seats.get(pk=request.seat_id)
    principal = Principal.objects.filter(name=seat.principal_name).first()
    return interventions.record(
        visit.call,
        Kind.REVOKE_TURN,
        f"{visit.room.address}/seat#{seat.id}",
        request.reason,
        acting_agent=principal.acting_agent if principal else f"participant:{seat.id}",
        scope=f"room/{visit.room.slug}",
    )


def describe(scope: str) -> str:
    return "Everything" if scope == Stop.EVERYTHING else capfirst(scope.replace(":", " ", 1))


def _record(call: Call, kind: Kind, scope: str, reason: str) -> dict[str, Any]:
    what, _, name = scope.partition(":")
    if scope == Stop.EVERYTHING:
        concerns = {"scope": Intervention.EVERY_SCOPE}
    elif what == "principal" and (principal := Principal.objects.filter(name=name).first()):
        concerns = {"acting_agent": principal.acting_agent}
    elif what == "room":
        concerns = {"scope": f"room/{name}"}
    else:
        raise NotFound("stop.unknown_scope", f"There is no {scope} to stop.")
    call.require(f"stop:{what}/{name or '*'}")
    call.change_authority()
    return interventions.record(call, kind, scope, reason, **concerns)


def _fence(actor: Actor, scope: str) -> None:
    what, _, name = scope.partition(":")
    # A room with a live turn or a running decision always has a deadline.
    busy = Room.objects.with_deadline()
    if what == "room":
        _in_each(Room.objects.filter(slug=name), _fence_room, actor, Fence(None))
    elif what == "principal":
        cancel.cancel_all(actor, Principal.objects.get(name=name))
        _in_each(busy.filter(seats__principal_name=name), _fence_room, actor, Fence(name))
    else:
        cancel.cancel_all(actor)
        _in_each(busy, _fence_room, actor, Fence(None))


def _in_each(rooms: QuerySet[Room], step: Operation[R, None], actor: Actor, request: R) -> None:
    """A fault in one room is raised once the others have had their turn."""

    def run(slug: str) -> None:
        with suppress(NoSuchRoom):
            step.run(Caller(operator=actor), slug, request)

    with ExitStack() as steps:
        for slug in set(rooms.values_list("slug", flat=True)):
            steps.callback(run, slug)


@operation("oversight.fence", access.server_operator)
def _fence_room(visit: Visit, request: Fence) -> None:
    if request.principal is None:
        floor.end_all(visit, "removed")
        settling.suspend_deadlines(visit)
    else:
        for seat in visit.room.seats.filter(principal_name=request.principal):
            floor.end_turn_of(visit, seat.id, "removed")


@operation("oversight.resume_deadlines", access.server_operator)
def _resume_deadlines(visit: Visit, request: Nothing) -> None:
    if not Stop.objects.filter(scope__in=[Stop.EVERYTHING, visit.room.address]).exists():
        settling.resume_deadlines(visit)
