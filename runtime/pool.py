"""The few threads that run all synchronous API work, each with its own lasting connection."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import TypeVar, TypeVarTuple

from django.conf import settings

from runtime import db, logs

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_submitted_at: ContextVar[int | None] = ContextVar("submitted_at", default=None)


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(settings.API_THREADS, thread_name_prefix="api")


def run(function: Callable[[*Arguments], T], *arguments: *Arguments) -> asyncio.Future[T]:
    """Await database work from the event loop. It must not block on anything else."""

    request_id, submitted_at = logs.request_id.get(), time.monotonic_ns()

    def work() -> T:
        _submitted_at.set(submitted_at)
        logs.request_id.set(request_id)
        db.drop_dead_connection()
        return function(*arguments)

    return asyncio.get_running_loop().run_in_executor(_executor(), work)


def take_submission_time() -> int | None:
    """When the running work was queued, in `time.monotonic_ns`. Only its first asker is told."""
    submitted_at = _submitted_at.get()
    _submitted_at.set(None)
    return submitted_at
