"""Running an operation in a room: lock or snapshot, admit the caller, settle deadlines, commit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_type_hints

from provenance import log
from provenance.actors import ANONYMOUS, Actor
from provenance.calls import Call
from provenance.log import Answer
from rooms import access
from rooms.models import Room
from rooms.visits import Caller, Visit, deadline_handlers
from runtime import clock, db, sql
from runtime.errors import NotFound, Unavailable
from runtime.fields import escape_nul

R = TypeVar("R")
T = TypeVar("T")

SETTLE_ATTEMPTS = 4

_BY_SLUG = "WHERE slug = %s AND deleted_at_ms IS NULL"
_ROOM = sql.Select(Room, _BY_SLUG)
_LOCKED_ROOM = sql.Select(Room, _BY_SLUG + sql.LOCK)


class _DeadlinePassed(Exception):
    """Expiry commits by itself before the operation runs, so that a refusal cannot undo it."""


@dataclass(frozen=True)
class Operation(Generic[R, T]):
    """What REST, MCP and the admin all call. `function` is the bare rule, for use in a visit."""

    name: str
    function: Callable[[Visit, R], T]
    request_type: type[R]
    admit: Callable[[Visit], None]
    writes: bool

    def run(self, caller: Caller, slug: str, request: R, request_sha: str = "") -> Answer[T]:
        for _ in range(SETTLE_ATTEMPTS):
            call = Call.begin(ANONYMOUS, self.name, request if self.writes else None, request_sha)
            try:
                return self._attempt(call, caller, slug, request)
            except _DeadlinePassed:
                settle_deadlines(slug)
        raise Unavailable("state.snapshot_busy", "The room is changing too fast. Try again.")

    def _attempt(self, call: Call, caller: Caller, slug: str, request: R) -> Answer[T]:
        if not self.writes:
            with db.snapshot():
                result = self.function(self._enter(call, caller, slug, _ROOM), request)
            for callback in call.after_commit:
                callback()
            return Answer(result)

        def write() -> T:
            visit = self._enter(call, caller, slug, _LOCKED_ROOM)
            call.refuse_if_stopped()
            result = self.function(visit, request)
            visit.finish()
            return result

        return log.commit(call, write)

    def _enter(self, call: Call, caller: Caller, slug: str, rooms: sql.Select[Room]) -> Visit:
        visit = _open(call, caller, slug, rooms)
        if visit.room.is_due(visit.now_ms):
            raise _DeadlinePassed
        access.identify(visit)
        if caller.operator is None:
            self.admit(visit)
        return visit


def operation(
    name: str, admit: Callable[[Visit], None], *, writes: bool = True
) -> Callable[[Callable[[Visit, R], T]], Operation[R, T]]:
    """Declare `def verb(visit: Visit, request: SomeStruct)` as an operation in a room."""

    def declare(function: Callable[[Visit, R], T]) -> Operation[R, T]:
        request_type: Any = get_type_hints(function, include_extras=True)["request"]
        return Operation(name, function, request_type, admit, writes)

    return declare


def settle_deadlines(slug: str) -> None:
    """Run the handler of each deadline that has passed, as the system's own change."""
    reaper = Actor.system("reaper")
    call = Call.begin(reaper, "rooms.expire", {"slug": slug})

    def settle() -> dict[str, Any]:
        visit = _open(call, Caller(operator=reaper), slug, _LOCKED_ROOM)
        access.identify(visit)
        due = [name for name, at_ms in visit.room.deadlines.items() if at_ms <= visit.now_ms]
        for name in due:
            visit.schedule(name, None)
            deadline_handlers[name](visit)
        visit.finish()
        return {"slug": slug, "deadlines": due}

    log.commit(call, settle)


def _open(call: Call, caller: Caller, slug: str, rooms: sql.Select[Room]) -> Visit:
    room = rooms.first(escape_nul(slug))
    if room is None:
        raise NotFound("room.not_found", "There is no such room.")
    # Read the clock after any wait for the lock, so that time never runs backwards in a room.
    call.now_ms = clock.now_ms()
    call.stop_scope = room.address
    return Visit(room, None, caller, call)
