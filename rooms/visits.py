"""A visit: one caller in one room, for the length of one operation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from provenance.actors import Actor
from provenance.calls import Call
from rooms.mandates.claims import Mandate
from rooms.models import Event, Room, Seat
from rooms.models.events import new_event_id
from runtime import clock, sql, wakeups
from runtime.errors import Forbidden, Refusal

_EVENTS = sql.Insert(
    Event, "room", "seq", "type", "seat_id", "decision_id", "at_ms", "address", "size"
)
_SAVE_ROOM = sql.Update(Room, *Room.LIVE_FIELDS)


@dataclass(frozen=True, slots=True)
class Caller:
    """What a door knows about a request besides its arguments. None of it reaches the log."""

    token: str | None = None
    mandate: str | None = None
    password: str | None = None
    observation: str | None = None
    expected_revision: str | None = None
    idempotency_key: str | None = None
    confirm_delete: str | None = None
    client_address: str = ""
    password_checked: bool = False
    # A parked wait or a stream looking again, which is not another request to count.
    is_resumed: bool = False
    # An admin user or a job, who needs no credential and has no seat.
    operator: Actor | None = None
    # What the work of an `Unprepared` returned.
    prepared: Any = None


class Unprepared(Exception):
    """Undoes a write, so that `work` runs with no lock held. The operation then starts again."""

    def __init__(self, work: Callable[[], object]) -> None:
        self.work = work


def room_topic(room: Room) -> str:
    """Woken by every event in the room."""
    return room.address


def agenda_topic(room: Room) -> str:
    """Woken by every event but discussion, which never makes anything due from anyone."""
    return f"{room.address}/agenda"


def seat_topic(seat_id: str) -> str:
    """Woken when something concerns this seat alone, such as its turn."""
    return f"seat:{seat_id}"


@dataclass(slots=True)
class Visit:
    room: Room
    seat: Seat | None
    caller: Caller
    call: Call
    mandate: Mandate | None = None
    topics: set[str] = field(default_factory=set)
    is_invited: bool = False
    # The seat of the caller's token, where it came in the room's own query.
    token_seat: Seat | None = None
    # Run with the room's own update, at the end: at most one for any row.
    updates: list[sql.Statement] = field(default_factory=list)

    @property
    def now_ms(self) -> int:
        return self.call.now_ms

    @property
    def member(self) -> Seat:
        """The caller's seat, for an operation that cannot do without one."""
        if self.seat is None:
            raise Forbidden("room.join_required", "Join the room first.")
        return self.seat

    def refuse_if_concluded(self) -> None:
        if self.room.is_concluded:
            raise Refusal("room.concluded", "The room has concluded and is read-only.")

    def emit(
        self,
        event_type: str,
        data: dict[str, Any],
        *,
        decision_id: str | None = None,
        is_conversation: bool = False,
        refs: Sequence[str] = (),
        **evidence: Any,
    ) -> dict[str, Any]:
        """Add an event to the room and to this call's delta.

        `evidence` is kept in the record beside the event, and is not shown on the GRP wire.
        """
        room = self.room
        room.event_seq = seq = room.event_seq + 1
        if is_conversation:
            room.conversation_seq = seq
        event = {
            "id": new_event_id(seq),
            "seq": seq,
            "event_type": event_type,
            "occurred_at": clock.iso(self.now_ms),
            "decision_id": decision_id,
            "data": data,
        }
        if mandate := self.mandate:
            # Not its scope, which may name other rooms.
            evidence["mandate"] = {"iss": mandate.iss, "sub": mandate.sub, "jti": mandate.jti}
        address = room.event_address(seq)
        size = self.call.put(address, {"event": event, **evidence}, refs)
        seat_id = self.seat.id if self.seat else ""
        row = (room.pk, seq, event_type, seat_id, decision_id or "", self.now_ms, address, size)
        self.call.insert(_EVENTS, *row)
        self.topics.add(room_topic(room))
        if event_type != Event.DISCUSSION:
            self.topics.add(agenda_topic(room))
        return event

    def schedule(self, deadline: str, at_ms: int | None) -> None:
        """Set or clear the time at which the `@on_deadline` handler of this name must run."""
        deadlines = self.room.deadlines
        if at_ms is None:
            deadlines.pop(deadline, None)
        else:
            deadlines[deadline] = at_ms
        self.room.due_at_ms = min(deadlines.values(), default=None)

    def finish(self) -> None:
        """Save the room, and wake its waiters once the transaction has committed."""
        sql.run_together([_SAVE_ROOM.of(self.room), *self.updates])
        if self.topics:
            self.call.after_commit.append(lambda: wakeups.wake(self.topics))


DeadlineHandler = Callable[[Visit], None]

deadline_handlers: dict[str, DeadlineHandler] = {}


def on_deadline(name: str) -> Callable[[DeadlineHandler], DeadlineHandler]:
    """Register what happens at a deadline. The handler schedules the next one, if there is one."""

    def register(handler: DeadlineHandler) -> DeadlineHandler:
        deadline_handlers[name] = handler
        return handler

    return register


electorate_handlers: list[Callable[[Visit], None]] = []


def on_electorate_change(handler: Callable[[Visit], None]) -> Callable[[Visit], None]:
    """Register what follows a join, a role change, an invite or a change of settings."""
    electorate_handlers.append(handler)
    return handler


def electorate_changed(visit: Visit) -> None:
    for handler in electorate_handlers:
        handler(visit)
