"""The one way to write, and the one way to sign an answer that wrote nothing."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db import IntegrityError

from provenance import manifests
from provenance.actors import Actor
from provenance.calls import Call
from provenance.models import Delta, Manifest, Record
from runtime import canonical, db, sql
from runtime.batching import Batcher
from runtime.errors import Conflict
from runtime.fields import escape_nul

T = TypeVar("T")

_DELTAS = sql.Insert(Delta, "rev", "sha", "operation", "at_ms", "once_key")
_RECORDS = sql.Insert(Record, "delta", "position", "address", "is_deletion", "body", "salt", "hash")


class AlreadyApplied(Conflict):
    def __init__(self) -> None:
        super().__init__("log.already_applied", "This request has already been applied.")


@dataclass(frozen=True, slots=True)
class Answer(Generic[T]):
    """A result with, if it was signed, its canonical bytes and its manifest's."""

    result: T
    body: bytes = b""
    manifest: bytes = b""


def commit(call: Call, operation: Callable[[], T]) -> Answer[T]:
    """Run an operation, and commit its state, one delta and the signed manifest together.

    The manifest binds what the operation returns. One that puts no record writes no delta and gets
    no manifest. Any exception rolls all of it back, the revision included.
    """
    try:
        with db.writing():
            result = operation()
            answer = _append(call, result) if call.records else _unlogged(call, result)
    finally:
        call.leave_counter()
    for callback in call.after_commit:
        callback()
    return answer


def perform(
    actor: Actor, name: str, operation: Callable[[Call], T], request: object = None
) -> Answer[T]:
    """`commit` for the admin, commands and jobs. `request` and the result must encode as JSON."""
    call = Call.begin(actor, name, request)
    return commit(call, lambda: operation(call))


def attest(call: Call, result: T, *, logged: bool = True) -> Answer[T]:
    """Sign the answer to a read. The manifest is durable before this returns."""
    return _signed(call, result, Manifest.OK, "", logged)


def attest_in_batch(call: Call, result: T) -> Callable[[], Awaitable[Answer[T]]]:
    """`attest` for the busiest reads: await the answer on the event loop.

    Its manifest shares a statement and a commit with those of the reads around it.
    """
    body = canonical.dumps(result)
    manifest, row = manifests.sign(call, body)

    async def stored() -> Answer[T]:
        await _read_manifests.do(row)
        return Answer(result, body, manifest)

    return stored


def attest_refusal(
    call: Call, error: T, code: str, *, invariant: str = "", logged: bool = True
) -> Answer[T]:
    """Sign a refusal. Whatever the operation had gathered was rolled back, so none is claimed."""
    call.trail.clear()
    call.witnesses.clear()
    return _signed(call, error, code, invariant, logged)


def _signed(call: Call, result: T, outcome: str, invariant: str, logged: bool) -> Answer[T]:
    body = canonical.dumps(result)
    manifest, row = manifests.sign(
        call, body, outcome=outcome, failed_invariant=invariant, logged=logged
    )
    if logged:
        _store([row])
    return Answer(result, body, manifest)


def _store(rows: list[sql.Row]) -> None:
    with db.writer_turn():
        sql.insert_together({manifests.INSERT: rows})


_read_manifests = Batcher(_store)


def _unlogged(call: Call, result: T) -> Answer[T]:
    if call.new_rev is not None:
        # The counter was taken for a check that found nothing to write: leave no gap.
        sql.run("UPDATE provenance_head SET rev = rev - 1")
    return Answer(result)


def _append(call: Call, result: T) -> Answer[T]:
    body = canonical.dumps(result)
    delta_sha = canonical.sha([record.hash for record in call.records])
    rev = call.revision()
    manifest, manifest_row = manifests.sign(call, body, delta_sha=delta_sha)
    # The delta goes first, so that a repeat is refused before it uses up a manifest's id: the
    # tree has to watch each missing id for a day, in case it is only late.
    batches: dict[sql.Insert, list[sql.Row]] = {
        _DELTAS: [(rev, delta_sha, call.operation, call.now_ms, call.once_key)],
        _RECORDS: [
            (rev, position, escape_nul(address), *rest)
            for position, (address, *rest) in enumerate(call.records)
        ],
        manifests.INSERT: [manifest_row],
        **call.inserts,
    }
    try:
        sql.insert_together(batches)
    except IntegrityError as error:
        if "once_key" in str(error):
            raise AlreadyApplied from None
        raise
    return Answer(result, body, manifest)
