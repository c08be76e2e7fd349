"""The few threads that run all synchronous API work, each with its own lasting connection."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar, TypeVarTuple

from django.conf import settings

from runtime import db, logs

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(settings.API_THREADS, thread_name_prefix="api")


def run(function: Callable[[*Arguments], T], *arguments: *Arguments) -> asyncio.Future[T]:
    """Await database work from the event loop. It must not block on anything else."""

    request_id = logs.request_id.get()

    def work() -> T:
        logs.request_id.set(request_id)
        db.drop_dead_connection()
        return function(*arguments)

    return asyncio.get_running_loop().run_in_executor(_executor(), work)
