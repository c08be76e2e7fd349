"""Loading shared work from the log, and saving it to the log and its index together."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec
from django.db.models import OuterRef, QuerySet, Subquery

from provenance.models import Record
from rooms.models.work import Entry
from rooms.visits import Visit
from runtime import clock
from runtime.errors import NotFound

E = TypeVar("E", bound=Entry)
T = TypeVar("T")

_LATEST = Record.objects.filter(address=OuterRef("address")).order_by("-delta", "-id")[:1]


class _Body(msgspec.Struct, Generic[T]):
    content: T
    refs: tuple[str, ...]


def now(visit: Visit) -> datetime:
    return clock.to_datetime(visit.now_ms)


def entries(visit: Visit, model: type[E]) -> QuerySet[E]:
    return model._default_manager.filter(room=visit.room)


def load(visit: Visit, found: QuerySet[E]) -> list[E]:
    """`read`, citing each record in the call's trail."""
    loaded = read(found)
    for entry in loaded:
        visit.call.cite(Record(address=entry.address, delta_id=entry.rev))
    return loaded


def read(found: QuerySet[E]) -> list[E]:
    """Each entry with its state as of the last commit. Erased ones are left out."""
    body_type = _Body[found.model.shape]  # type: ignore[name-defined]
    rows: Iterable[Any] = found.annotate(
        body=Subquery(_LATEST.values("body")), rev=Subquery(_LATEST.values("delta"))
    )
    loaded = []
    for entry in rows:
        if entry.body is not None:
            body = msgspec.json.decode(entry.body, type=body_type)
            entry.state, entry.refs = body.content, body.refs
            loaded.append(entry)
    return loaded


def get(visit: Visit, model: type[E], entry_id: str) -> E:
    return one(visit, entries(visit, model).filter(pk=entry_id))


def one(visit: Visit, found: QuerySet[E]) -> E:
    for entry in load(visit, found):
        return entry
    raise missing(found.model)


def missing(model: type[Entry]) -> NotFound:
    return NotFound(f"{model.kind}.not_found", f"There is no such {model.kind} here.")


def save(visit: Visit, entry: Entry, state: msgspec.Struct, refs: Sequence[str] = ()) -> None:
    """Record a new state. `refs` join those that the entry already has."""
    entry.room = visit.room
    entry.address = entry.address_in(visit.room, entry.id)
    entry.changed_seq = visit.room.event_seq
    entry.refs = tuple(dict.fromkeys([*entry.refs, *refs]))
    entry.state = state  # type: ignore[attr-defined]
    entry.save(force_insert=entry._state.adding)
    visit.call.put(entry.address, state, entry.refs)
