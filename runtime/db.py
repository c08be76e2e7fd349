"""Transactions and this thread's connection."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from runtime.libpq import Session

IDLE_SECONDS_BEFORE_PING = 1.0

# SQLite admits one writer, and the others poll with growing sleeps. A lock queues them instead.
_sqlite_writer = threading.RLock()


class _Thread(threading.local):
    def __init__(self) -> None:
        self.connection = connections[DEFAULT_DB_ALIAS]
        self.session: Session | None = None
        self.last_used = 0.0


_thread = cache(_Thread)


def connection() -> BaseDatabaseWrapper:
    """`django.db.connection` without the proxy, which is slow enough to show on hot paths."""
    return _thread().connection


def session() -> Session:
    """This thread's open PostgreSQL connection, for `runtime.sql`."""
    thread = _thread()
    if thread.session is None or thread.session.driver is not thread.connection.connection:
        thread.session = Session(thread.connection.connection)
    return thread.session


def is_postgresql() -> bool:
    return connection().vendor == "postgresql"


def in_transaction() -> bool:
    """Whether the last query's result was private: uncommitted, or from an older snapshot."""
    return session().in_transaction if is_postgresql() else connection().connection.in_transaction


def writer_turn() -> AbstractContextManager[object]:
    """Enough for a single statement that commits by itself."""
    return nullcontext() if is_postgresql() else _sqlite_writer


@contextmanager
def writing() -> Iterator[None]:
    """A write transaction; inside another, part of that one."""
    with writer_turn(), transaction.atomic(savepoint=False):
        yield


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same state. It takes no lock and must not write."""
    database = connection()
    if database.in_atomic_block:
        yield
        return
    if database.connection is None:
        database.ensure_connection()
    with database.wrap_database_errors:
        if is_postgresql():
            session().command(b"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            end = partial(session().command, b"COMMIT")
        else:
            database.connection.execute("BEGIN")
            end = database.connection.commit
        try:
            yield
        finally:
            end()


def drop_dead_connection() -> None:
    """Call before each unit of work on a long-lived thread, to outlive a database restart."""
    thread, now = _thread(), time.monotonic()
    database = thread.connection
    if database.errors_occurred or now - thread.last_used > IDLE_SECONDS_BEFORE_PING:
        database.errors_occurred = False
        if database.connection is not None and not database.is_usable():
            database.close()
    thread.last_used = now
