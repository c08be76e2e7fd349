"""Growing an installation to a size, through the operations that its doors call.

It runs as a process of that installation, and carries on from whatever is there already.
"""

import random
import sys
import uuid
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.features.cast import EMAIL, OTHER_PRINCIPALS, PRINCIPAL, Cast, Room, Size
from benchmarks.workloads import UNCAPPED
from coordination import installation
from coordination.a2a import sends, wire
from coordination.a2a.exchange import Exchange
from coordination.oversight import indexing
from provenance import authority, log, principals, transparency
from provenance.calls import Call
from provenance.signing import Signer
from rooms import conversation, lifecycle, models, seats
from rooms.decisions import choosing, opening
from rooms.operations import Operation
from rooms.visits import Caller
from rooms.work import actions
from runtime import db, shapes, sql
from tests.cast import OPERATOR, add_principal

LONG_ROOM_SEATS = 8
DELTAS_PER_ROOM = 1000
WRITES_PER_BATCH = 200
BATCHES_PER_CATCH_UP = 50

Write = Callable[[], object]


def main() -> None:
    size, cast_file = msgspec.json.decode(sys.argv[1], type=Size), Path(sys.argv[2])
    installation.prepare()
    if not db.is_postgresql():
        for setting in ("synchronous=OFF", "secure_delete=OFF", "cache_size=-2000000"):
            sql.run(f"PRAGMA {setting}")
    if not cast_file.exists():
        cast_file.write_bytes(msgspec.json.encode(_new_cast(size)))
    cast, rooms = Cast.load(cast_file), models.Room.objects

    def missing_events() -> int:
        return size.events - rooms.get(slug=cast.long_room.slug).event_seq

    _grow(missing_events, lambda: _converse(cast.long_room), lambda: _settle(cast.long_room))
    _grow(lambda: size.deltas // DELTAS_PER_ROOM - rooms.count(), lambda: _room(cast.token, 2))
    _grow(lambda: size.deltas - authority.now().rev, _write_row)
    if db.is_postgresql():
        # What autovacuum would have done, had the data arrived at a natural pace.
        sql.run("VACUUM ANALYZE")
        sql.run("CHECKPOINT")


def _grow(missing: Callable[[], int], write: Write, first: Write = lambda: None) -> None:
    """Repeat `write` until nothing is missing. `first` opens each batch."""
    # Outside a transaction, where what it reads is cached.
    authority.now()
    while missing() > 0:
        # Updates to one row pile up within a transaction on PostgreSQL; SQLite gains by long ones.
        with nullcontext() if db.is_postgresql() else db.writing():
            for _ in range(BATCHES_PER_CATCH_UP):
                if (count := missing()) > 0:
                    _batch([first] + [write] * min(count, WRITES_PER_BATCH))
            transparency.advance()
            indexing.index_all()


def _batch(writes: list[Write]) -> None:
    with db.writing():
        for write in writes:
            write()


def _new_cast(size: Size) -> Cast:
    for name in OTHER_PRINCIPALS:
        add_principal(name)
    token, signer = principals.new_token(), Signer.generate()
    grants = ["delegate:agent/echo", f"attest:workspace/{PRINCIPAL}"]
    grants += [f"read:workspace/{OTHER_PRINCIPALS[0]}"]
    new = principals.NewPrincipal(PRINCIPAL, False, [EMAIL], [signer.public_text], grants)
    log.perform(OPERATOR, "principals.add", lambda call: principals.add(call, new, token))
    long_room = _room(token, LONG_ROOM_SEATS, early_close=True, settle_window=0)
    crowded_room = _room(token, size.seats, conversation_policy="speaking_turns")
    return Cast(token, signer.seed, long_room, crowded_room)


def _room(token: str, seat_count: int, **config: object) -> Room:
    request = lifecycle.CreateRoom(about="Planning", config=UNCAPPED | config)
    made = lifecycle.create(Caller(token), request).result
    room = Room(made["slug"], [made["creator_token"]])
    for number in range(1, seat_count):
        joined = _run(seats.join, room, token, display_name=f"Seat {number}")
        room.tokens.append(joined["participant_token"])
    return room


def _converse(room: Room) -> None:
    text = f"My estimate for item {uuid.uuid4()} is three days."
    _run(conversation.discuss, room, random.choice(room.tokens), body=text)


def _settle(room: Room) -> None:
    """One whole decision and one finished action, so that these pile up with the messages."""
    chair = room.tokens[0]
    _run(opening.ask, room, chair, question="Ship it?", options=["yes", "no"])
    for number, token in enumerate(room.tokens):
        # A tie until the last seat, so that everyone's choice is needed.
        _run(choosing.choose, room, token, choice="no" if number in (1, 3, 5) else "yes")
    action = _run(actions.create, room, chair, title="Ship it")["action"]
    _run(
        actions.complete,
        room,
        chair,
        action_id=action["id"],
        expected_revision=action["revision"],
    )


def _run(operation: Operation, room: Room, token: str, **fields: Any) -> Any:
    request = shapes.parse(fields, operation.request_type)
    return msgspec.to_builtins(operation.run(Caller(token), room.slug, request).result)


def _write_row() -> None:
    name = random.choice(OTHER_PRINCIPALS)
    row = {"workspace": name, "table": "notes", "id": str(random.randrange(10**4))}
    part = {"data": {"operation": "rows.put", **row, "data": {"text": f"Order {uuid.uuid4()}"}}}
    params = {"message": {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [part]}}
    call = Call.begin(authority.now().authority.actor(name), "SendMessage", params)
    sends.send(Exchange(call, params), shapes.parse(params, wire.Send))
