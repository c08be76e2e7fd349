"""Expiry and loss of eligibility in rooms that nobody is touching."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec

from provenance import authority
from provenance.actors import Actor
from provenance.models import Principal
from rooms import access
from rooms.models import Room, Seat
from rooms.operations import operation, settle_deadlines
from rooms.presence import signals
from rooms.turns import floor
from rooms.visits import Caller, Visit, seat_topic
from runtime import clock, jobs, wakeups
from runtime.errors import NotFound


@jobs.every(1, "reaper")
def reap() -> None:
    """Any number of these may run at once: each room is settled under its own lock."""
    # Revocations change the authority, so looking once for each change misses none.
    authority.now().authority.remember("revoked seats evicted", _evict_revoked)
    due = Room.objects.due(clock.now_ms()).filter(deleted_at_ms=None)
    for slug in list(due.order_by("due_at_ms").values_list("slug", flat=True)):
        _attempt(slug, partial(settle_deadlines, slug))


def _attempt(slug: str, work: Callable[[], object]) -> bool:
    with jobs.contained(f"room {slug}"):
        with suppress(NotFound):
            work()
        return True
    return False


def _evict_revoked() -> bool | None:
    """None, which is not remembered, if a room has to be tried again."""
    revoked = Principal.objects.filter(revoked_at_ms__isnull=False).values("name")
    seats = Seat.objects.filter(principal_name__in=revoked, room__deleted_at_ms=None)
    # Only a room with a deadline can have a live turn or signal.
    busy = seats.filter(room__in=Room.objects.with_deadline())
    reaper = Caller(operator=Actor.system("reaper"))
    evicted = [
        _attempt(slug, partial(_evict.run, reaper, slug, _Eviction(seat_id)))
        for slug, seat_id in list(busy.values_list("room__slug", "id"))
    ]
    if topics := [seat_topic(seat_id) for seat_id in seats.values_list("id", flat=True)]:
        wakeups.wake(topics)
    return all(evicted) or None


class _Eviction(msgspec.Struct):
    seat_id: str


@operation("rooms.evict", access.server_operator)
def _evict(visit: Visit, request: _Eviction) -> None:
    floor.end_turn_of(visit, request.seat_id, "removed")
    signals.withdraw(visit, request.seat_id)
