"""The few threads that run all synchronous API work, each with its own lasting connection.

`run_in_executor` would do, but its two futures and their locks are a twentieth of a request.
"""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

from django.conf import settings

from runtime import db, logs

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class _Job(NamedTuple):
    work: Callable[[], Any]
    future: asyncio.Future[Any]
    request_id: str | None
    queued_at: int


class _Thread(threading.local):
    queued_at: int | None = None


_thread = _Thread()


def run(function: Callable[[*Arguments], T], *arguments: *Arguments) -> asyncio.Future[T]:
    """Await database work from the event loop. It must not block on anything else."""
    future = asyncio.get_running_loop().create_future()
    work = partial(function, *arguments)
    _queue().put(_Job(work, future, logs.request_id.get(), time.monotonic_ns()))
    return future


def queued_at() -> int | None:
    """When the running work was queued, in `time.monotonic_ns`; None after `forget_queueing`."""
    return _thread.queued_at


def forget_queueing() -> None:
    _thread.queued_at = None


@cache
def _queue() -> SimpleQueue[_Job]:
    queue: SimpleQueue[_Job] = SimpleQueue()
    for number in range(settings.API_THREADS):
        threading.Thread(target=_serve, args=[queue], name=f"api-{number}", daemon=True).start()
    return queue


def _serve(queue: SimpleQueue[_Job]) -> None:
    while True:
        _perform(queue.get())


def _perform(job: _Job) -> None:
    if job.future.cancelled():
        return
    _thread.queued_at = job.queued_at
    logs.request_id.set(job.request_id)
    try:
        db.drop_dead_connection()
        settle = partial(job.future.set_result, job.work())
    except Exception as error:
        settle = partial(job.future.set_exception, error)
    # The loop may have closed while the work ran.
    with suppress(RuntimeError):
        job.future.get_loop().call_soon_threadsafe(lambda: job.future.cancelled() or settle())
