"""Principals, stops and the signing key, cached until the log says that they changed."""

import time
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from provenance import keys
from provenance.actors import Actor
from provenance.models import Principal, Stop
from provenance.signing import Signer
from runtime import db, pool, sql, tokens
from runtime.errors import Forbidden, Unauthenticated

T = TypeVar("T")

_BY_TOKEN = sql.Select(Principal, "WHERE token_hash = %s")
_BY_NAME = sql.Select(Principal, "WHERE name = %s")


class Authority:
    """What held at one `authority_rev`. Treat all that it returns as read-only."""

    def __init__(self, rev: int) -> None:
        self.rev = rev
        self._remembered: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, load: Callable[[], T]) -> T:
        """Cache a row whose every change calls `Call.change_authority`. None is not cached."""
        value: T | None = self._remembered.get(key)
        if value is None and (value := load()) is not None:
            self._remembered[key] = value
        return value  # type: ignore[return-value]

    def authenticate(self, token: str) -> Actor:
        digest = tokens.digest(token)
        return _active(self.remember(("token", digest), lambda: _actor(_BY_TOKEN.first(digest))))

    def actor(self, name: str) -> Actor:
        """The actor of a principal that has proved who it is in some other way."""
        return _active(self.remember(("name", name), lambda: _actor(_BY_NAME.first(name))))

    def refuse_if_stopped(self, *scopes: str) -> None:
        for scope in (Stop.EVERYTHING, *scopes):
            if scope in self.stopped_scopes:
                what = "all writes" if scope == Stop.EVERYTHING else f"writes for {scope}"
                raise Forbidden("operator.stopped", f"An operator has stopped {what}.")

    @cached_property
    def stopped_scopes(self) -> frozenset[str]:
        return frozenset(Stop.objects.values_list("scope", flat=True))

    @cached_property
    def signer(self) -> Signer:
        return keys.load_current()


def _actor(principal: Principal | None) -> Actor | None:
    return Actor.of(principal) if principal and principal.is_active else None


def _active(actor: Actor | None) -> Actor:
    if actor is None:
        raise Unauthenticated("auth.invalid_token", "The credential is unknown or revoked.")
    return actor


class Now(NamedTuple):
    """The head of the log and the authority in force there."""

    rev: int
    authority: Authority


_NEVER_READ = (0, Now(0, Authority(-1)))

# When this process last began to read the head, and what it saw.
_last_read = _NEVER_READ


def now() -> Now:
    """One query, which is what makes a revocation hold on the next request in every worker.

    Requests that queued together share it: a read that began after one arrived has seen all that
    was committed before it was sent.
    """
    global _last_read
    arrived_at, (read_at, seen) = pool.queued_at(), _last_read
    # A later reading in the same request has to see that request's own writes.
    pool.forget_queueing()
    if arrived_at is not None and read_at > arrived_at:
        return seen
    read_at = time.monotonic_ns()
    [(rev, authority_rev)] = sql.run("SELECT rev, authority_rev FROM provenance_head")
    in_force = seen.authority if seen.authority.rev == authority_rev else Authority(authority_rev)
    current = Now(rev, in_force)
    if not db.in_transaction():
        _last_read = read_at, current
    return current


def forget() -> None:
    """For when the database has been replaced under a running process."""
    global _last_read
    _last_read = _NEVER_READ
