"""Running an operation in a room: lock or snapshot, admit the caller, settle deadlines, commit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar, get_type_hints

import msgspec

from provenance import log
from provenance.actors import ANONYMOUS, Actor
from provenance.calls import Call
from provenance.log import Answer
from rooms import access, limits, passwords
from rooms.idempotency import Replay, Slot
from rooms.models import Room, Seat
from rooms.visits import Caller, Unprepared, Visit, deadline_handlers
from runtime import clock, db, sql, tokens
from runtime.errors import NotFound, Refusal, Unavailable
from runtime.fields import escape_nul

R = TypeVar("R")
T = TypeVar("T")

SETTLE_ATTEMPTS = 5
CREDENTIAL_MEMBERS = frozenset({"password", "invite", "lease_token", "secret"})

_BY_SLUG = "WHERE slug = %s AND deleted_at_ms IS NULL"
_ROOM_AND_SEAT = sql.SelectWith(
    Room, Seat, f"LEFT JOIN rooms_seat ON room_id = rooms_room.id AND token_hash = %s {_BY_SLUG}"
)
_LOCKED_ROOM = sql.Select(Room, _BY_SLUG + sql.LOCK)


class NoSuchRoom(NotFound):
    def __init__(self) -> None:
        super().__init__("room.not_found", "There is no such room.")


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
        hashed = without_credentials(request) if self.writes and not request_sha else None
        for _ in range(SETTLE_ATTEMPTS):
            call = Call.begin(ANONYMOUS, self.name, hashed, request_sha)
            try:
                return (self._write if self.writes else self._read)(call, caller, slug, request)
            except _DeadlinePassed:
                settle_deadlines(slug)
            except access.PasswordUnchecked as offered:
                passwords.check(offered.room, offered.password, caller.client_address)
                caller = replace(caller, password_checked=True)
            except Unprepared as slow:
                caller = replace(caller, prepared=slow.work(), is_resumed=True)
            except Replay as replay:
                return replay.answer
        raise Unavailable("state.snapshot_busy", "The room is changing too fast. Try again.")

    def _read(self, call: Call, caller: Caller, slug: str, request: R) -> Answer[T]:
        with db.snapshot():
            visit, _ = self._enter(call, caller, slug, request)
            result = self.function(visit, request)
        for callback in call.after_commit:
            callback()
        return Answer(result)

    def _write(self, call: Call, caller: Caller, slug: str, request: R) -> Answer[T]:
        def write() -> T:
            visit, slot = self._enter(call, caller, slug, request)
            call.refuse_if_stopped()
            result = self.function(visit, request)
            visit.finish()
            if slot:
                slot.keep(call, visit.room, result)
            return result

        try:
            return log.commit(call, write)
        except NoSuchRoom:
            # The one reply that outlives a room is the reply to its deletion.
            if slot := Slot.of(caller, None, slug, self.name, request):
                slot.replay_if_used()
            raise

    def _enter(
        self, call: Call, caller: Caller, slug: str, request: R
    ) -> tuple[Visit, Slot | None]:
        try:
            visit = _open(call, caller, slug, lock=self.writes)
            access.identify(visit)
            if visit.room.is_due(visit.now_ms):
                raise _DeadlinePassed
            slot = self._unused_slot(visit, request)
            if caller.operator is None:
                self.admit(visit)
        except (Refusal, Replay) as ending:
            limits.count_request(caller, call.actor, is_admitted=isinstance(ending, Replay))
            raise
        limits.count_request(caller, call.actor, is_admitted=True)
        return visit, slot

    def _unused_slot(self, visit: Visit, request: R) -> Slot | None:
        """Comes before admission: a retry is answered even if the first try closed the room."""
        if not self.writes or visit.caller.idempotency_key is None:
            return None
        access.identify_by_mandate(visit)
        if slot := Slot.of(visit.caller, visit.mandate, visit.room.slug, self.name, request):
            slot.replay_if_used()
        return slot


def without_credentials(request: object) -> dict[str, Any]:
    """What `request_sha` covers of a request struct or body."""
    members = request if isinstance(request, dict) else msgspec.to_builtins(request)
    return {name: value for name, value in members.items() if name not in CREDENTIAL_MEMBERS}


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
        visit = _open(call, Caller(operator=reaper), slug, lock=True)
        access.identify(visit)
        due = [name for name, at_ms in visit.room.deadlines.items() if at_ms <= visit.now_ms]
        for name in due:
            visit.schedule(name, None)
            deadline_handlers[name](visit)
        visit.finish()
        return {"slug": slug, "deadlines": due}

    log.commit(call, settle)


def _open(call: Call, caller: Caller, slug: str, *, lock: bool) -> Visit:
    if lock:
        # Not the seat too: it would be as it stood before the wait for the lock.
        room, seat = _LOCKED_ROOM.first(escape_nul(slug)), None
    else:
        room, seat = _ROOM_AND_SEAT.first(tokens.digest(caller.token or ""), escape_nul(slug))
    if room is None:
        raise NoSuchRoom
    # Read the clock after any wait for the lock, so that time never runs backwards in a room.
    call.now_ms = clock.now_ms()
    call.stop_scope = room.address
    return Visit(room, None, caller, call, token_seat=seat)
