"""A call: who asked for what, and what the operation used, read and changed in answering."""

import hashlib
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from provenance import authority, capabilities
from provenance.actors import Actor
from provenance.authority import Authority
from provenance.capabilities import NotPermitted
from provenance.models import Record
from runtime import canonical, clock, db, sql

RANDOM_BYTES = 16
# PostgreSQL queues waiters for one row far more slowly than a lock does, so one thread in each
# process contends. Waiting ends, in case the holder is itself waiting for a row that we locked.
_COUNTER_GATE = threading.RLock()
_GATE_SECONDS = 0.25


class NewRecord(NamedTuple):
    address: str
    is_deletion: bool
    body: bytes
    salt: bytes
    hash: str


class Step(NamedTuple):
    source: str
    capability: str
    rev: int | None  # None: written by this call


@dataclass(slots=True)
class Call:
    actor: Actor
    operation: str
    request_sha: str
    authority: Authority
    # Reads see the log as it stood here: the head when the call began, or a replay's revision.
    read_rev: int
    now_ms: int = field(default_factory=lambda: clock.now_ms())
    is_replay: bool = False
    envelope_sha: str = ""
    # What the envelope declares. None leaves the grants alone to decide.
    declared: frozenset[str] | None = None
    # The log refuses a second delta with the same key.
    once_key: str | None = None
    # The room the call is in, as its stop names it.
    stop_scope: str | None = None

    capability: str = ""
    required: set[str] = field(default_factory=set)
    records: list[NewRecord] = field(default_factory=list)
    trail: list[Step] = field(default_factory=list)
    witnesses: list[tuple[str, str]] = field(default_factory=list)
    inserts: dict[sql.Insert, list[sql.Row]] = field(default_factory=dict)
    after_commit: list[Callable[[], object]] = field(default_factory=list)
    new_rev: int | None = None
    _holds_gate: bool = False
    _spare_random: bytes = b""

    @classmethod
    def begin(cls, actor: Actor, operation: str, request: object = None, sha: str = "") -> Self:
        """`sha` is of the wire request. Without one, `request` is hashed: keep secrets out."""
        rev, in_force = authority.now()
        request_sha = sha or canonical.sha({"operation": operation, "request": request})
        return cls(actor, operation, request_sha, in_force, rev)

    def permits(self, capability: str) -> bool:
        return self.actor.holds(capability) and (
            self.declared is None or capabilities.covers(self.declared, capability)
        )

    def require(self, capability: str) -> None:
        """Exercise a capability. The first one is what the call is filed under."""
        self.capability = self.capability or capability
        if not self.actor.holds(capability):
            raise NotPermitted("capability.not_granted", f"{self.actor.name} lacks {capability}.")
        self.require_declared(capability)
        self.required.add(capability)

    def require_declared(self, capability: str) -> None:
        """An envelope also narrows what is open without a grant, such as a public room."""
        if self.declared is not None and not capabilities.covers(self.declared, capability):
            raise NotPermitted("envelope.exceeded", f"The envelope does not declare {capability}.")

    def put(
        self, address: str, content: object, refs: Sequence[str] = (), capability: str = ""
    ) -> int:
        """Add a record to this call's delta and return its size. None deletes the address."""
        body = canonical.dumps({"address": address, "content": content, "refs": refs})
        salt = self.random_bytes()
        digest = hashlib.sha256(salt + body).hexdigest()
        self.records.append(NewRecord(address, content is None, body, salt, digest))
        self.trail.append(Step(address, capability or self.capability, None))
        return len(body)

    def cite(self, record: Record, capability: str = "") -> None:
        """Put a record that the answer shows or relies on into the trail."""
        self.trail.append(Step(record.address, capability or self.capability, record.rev))

    def insert(self, table: sql.Insert, *row: object) -> None:
        """Write an index row in the same round trip as the delta."""
        self.inserts.setdefault(table, []).append(row)

    def revision(self) -> int:
        """Take the revision counter and return the revision that this call will write.

        No one else can write until the commit, so checks made from here on cannot be raced.
        Everyone is also waiting: take it last, and take no other lock afterwards.
        """
        if self.new_rev is None:
            if not db.connection().in_atomic_block:
                raise RuntimeError("writes go through provenance.log.commit")
            self._spare_random = os.urandom(4 * RANDOM_BYTES)
            self._holds_gate = _COUNTER_GATE.acquire(timeout=_GATE_SECONDS)
            [(self.new_rev, authority_rev)] = sql.run(
                "UPDATE provenance_head SET rev = rev + 1 RETURNING rev, authority_rev"
            )
            if authority_rev != self.authority.rev:
                self._authorise_again(Authority(authority_rev))
            self.refuse_if_stopped()
        return self.new_rev

    def leave_counter(self) -> None:
        if self._holds_gate:
            self._holds_gate = False
            _COUNTER_GATE.release()

    def random_bytes(self) -> bytes:
        """Drawn ahead for use under the counter: a system call there lets other threads cut in."""
        drawn, self._spare_random = (
            self._spare_random[:RANDOM_BYTES],
            self._spare_random[RANDOM_BYTES:],
        )
        return drawn or os.urandom(RANDOM_BYTES)

    def change_authority(self) -> None:
        """Make every process drop its cached principals, policies, keys and stops."""
        sql.run("UPDATE provenance_head SET authority_rev = %s", [self.revision()])
        # Its own, since the shared cache must not learn of a change that may yet roll back.
        self.authority = Authority(self.revision())

    def refuse_if_stopped(self) -> None:
        if self.authority.stopped_scopes and not self.actor.is_operator:
            principal = self.actor.principal
            self.authority.refuse_if_stopped(
                principal.address if principal else "", self.stop_scope or ""
            )

    def _authorise_again(self, in_force: Authority) -> None:
        self.authority = in_force
        if self.actor.principal:
            current = in_force.actor(self.actor.principal.name)
            for capability in self.required:
                if not current.holds(capability):
                    raise NotPermitted("capability.not_granted", f"{capability} was just revoked.")
