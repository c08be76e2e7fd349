"""Loading shared work from the log, and saving it to the log and its index together."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec
from django.db.models import BigIntegerField, BinaryField, Func, QuerySet

from provenance.models import Record
from rooms.models.work import Entry
from rooms.visits import Visit
from runtime import clock
from runtime.errors import NotFound

E = TypeVar("E", bound=Entry)
T = TypeVar("T")


class _Latest(Func):
    """A column of the entry's last record. A `Subquery` takes longer to compile than to run."""

    template = """(
        SELECT %(column)s FROM provenance_record latest WHERE latest.address = %(expressions)s
        ORDER BY latest.rev DESC, latest.id DESC LIMIT 1
    )"""


class _Body(msgspec.Struct, Generic[T]):
    content: T
    refs: tuple[str, ...]


def now(visit: Visit) -> datetime:
    return clock.to_datetime(visit.now_ms)


def entries(visit: Visit, model: type[E]) -> QuerySet[E]:
    return model._default_manager.filter(room=visit.room)


def load(visit: Visit, found: QuerySet[E]) -> list[E]:
    """`read`, citing each record in the call's trail."""
    return _cited(visit, read(found))


def read(found: QuerySet[E]) -> list[E]:
    """Each entry with its state as of the last commit. Erased ones are left out."""
    rows = found.annotate(
        body=_Latest("address", column="body", output_field=BinaryField()),
        rev=_Latest("address", column="rev", output_field=BigIntegerField()),
    )
    return _with_state(found.model, rows)


def recent(visit: Visit, model: type[E], limit: int, flag: str = "TRUE") -> list[E]:
    """`load` those that changed last, oldest first. Raw, as every room read asks."""
    body, rev = (
        _Latest.template % {"column": column, "expressions": "entry.address"}
        for column in ("body", "rev")
    )
    statement = f"""
        SELECT *, {body} AS body, {rev} AS rev FROM {model._meta.db_table} entry
        WHERE room_id = %s AND {flag} ORDER BY changed_seq DESC LIMIT %s
    """
    rows = model._default_manager.raw(statement, [visit.room.pk, limit])
    return _cited(visit, _with_state(model, rows))[::-1]


def _with_state(model: type[E], rows: Iterable[Any]) -> list[E]:
    body_type = _Body[model.shape]  # type: ignore[name-defined]
    loaded = []
    for entry in rows:
        if entry.body is not None:
            body = msgspec.json.decode(entry.body, type=body_type)
            entry.state, entry.refs = body.content, body.refs
            loaded.append(entry)
    return loaded


def _cited(visit: Visit, loaded: list[E]) -> list[E]:
    for entry in loaded:
        visit.call.cite(Record(address=entry.address, delta_id=entry.rev))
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
