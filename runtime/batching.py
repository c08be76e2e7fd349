"""Doing at once the same small piece of work for all the requests that are waiting on it."""

import asyncio
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from runtime import pool

T = TypeVar("T")

MAX_BATCH = 32


class Batcher(Generic[T]):
    """A batch stays open only while it queues for a thread, so no one waits for company."""

    def __init__(self, work: Callable[[list[T]], None]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._open: list[T] | None = None
        self._done: asyncio.Future[None]

    async def do(self, item: T) -> None:
        """Returns once the work is done for `item`; raises what the work raised."""
        with self._lock:
            if self._open is None or len(self._open) >= MAX_BATCH:
                self._open = []
                self._done = pool.run(self._run, self._open)
            self._open.append(item)
        await asyncio.shield(self._done)

    def _run(self, batch: list[T]) -> None:
        with self._lock:
            if self._open is batch:
                self._open = None
        self._work(batch)
