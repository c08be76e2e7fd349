"""Coroutines that outlive a request, on the server's event loop."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

logger = logging.getLogger(__name__)

Service = Callable[[], Coroutine[Any, Any, None]]

_services: list[Service] = []
_tasks: set[asyncio.Task[None]] = set()
_loop: asyncio.AbstractEventLoop | None = None


def service(function: Service) -> Service:
    """Register a coroutine function that every server process starts."""
    _services.append(function)
    return function


def loop() -> asyncio.AbstractEventLoop | None:
    """The server's loop; None in a command or a Celery worker."""
    return _loop


def spawn(coroutine: Coroutine[Any, Any, None]) -> None:
    """Start a coroutine from any thread of a server process. Shutdown cancels it."""
    if _loop is None:
        raise RuntimeError("background work needs a running server")
    _loop.call_soon_threadsafe(_start, coroutine)


def start() -> None:
    global _loop
    _loop = asyncio.get_running_loop()
    for function in _services:
        _start(function())


async def stop() -> None:
    global _loop
    _loop = None
    for task in _tasks:
        task.cancel()
    await asyncio.gather(*_tasks, return_exceptions=True)


def _start(coroutine: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(coroutine)
    _tasks.add(task)
    task.add_done_callback(_finished)


def _finished(task: asyncio.Task[None]) -> None:
    _tasks.discard(task)
    if not task.cancelled() and task.exception():
        logger.error("Background work failed", exc_info=task.exception())
