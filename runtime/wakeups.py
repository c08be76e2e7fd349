"""Waking parked requests, in any process, through the channel layer.

A wake-up names topics and carries nothing: the sleeper looks at the database again. Each process
holds one subscription and fans out locally, so a sleeper costs a future and a timer.
"""

import asyncio
import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.conf import settings

from runtime import background, pool

logger = logging.getLogger(__name__)

T = TypeVar("T")

GROUP = "wakeups"
HEARTBEAT_SECONDS = 0.5
PUBLISH_TIMEOUT_SECONDS = 2
# Catches what no wake-up announces, such as a command run beside an embedded server.
SWEEP_SECONDS = 20
_SLOTS = 1 << 14


@dataclass(slots=True)
class Sleep:
    """What a check returns for "not yet": look again on these topics, or after `seconds`."""

    topics: Collection[str]
    seconds: float
    since: int = 0


def attempt(check: Callable[[], T | Sleep]) -> T | Sleep:
    """Run a check, noting when it began, so that a wake-up before its sleep is not lost."""
    # It may use a reading of the log's head that was shared while it was still queued.
    since = pool.queued_at() or time.monotonic_ns()
    outcome = check()
    if isinstance(outcome, Sleep):
        outcome.since = since
    return outcome


async def until(check: Callable[[], T | Sleep], attempted: Sleep | None = None) -> T:
    """Repeat a check on the thread pool until it answers. `attempted` is its first outcome."""
    outcome: T | Sleep = attempted if attempted else await _attempt_on_pool(check)
    while isinstance(outcome, Sleep):
        await _hub.sleep(outcome)
        outcome = await _attempt_on_pool(check)
    return outcome


def _attempt_on_pool(check: Callable[[], T | Sleep]) -> asyncio.Future[T | Sleep]:
    return pool.run(lambda: attempt(check))


def wake(topics: Collection[str]) -> None:
    """Call after the commit, from any thread or process. It never fails."""
    if loop := background.loop():
        loop.call_soon_threadsafe(_hub.publish, topics)
    elif settings.REDIS_URL:  # The in-memory layer reaches no other process.
        async_to_sync(_send)(topics)


def is_closing() -> bool:
    """Once the server is shutting down, a check must answer instead of sleeping."""
    return _hub.closing


def close() -> None:
    _hub.closing = True
    _hub.wake_all()


def sleeper_count() -> int:
    return len(_hub.parked)


async def _send(topics: Collection[str], heartbeat: str = "") -> None:
    message = {"type": "wake", "topics": list(topics), "sender": _hub.name, "heartbeat": heartbeat}
    try:
        async with asyncio.timeout(PUBLISH_TIMEOUT_SECONDS):
            await _layer().group_send(GROUP, message)
    except Exception as error:
        logger.warning("Wake-ups are delayed: the channel layer is unreachable (%r)", error)


def _layer() -> Any:
    return get_channel_layer()


def _rouse(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)


class _Hub:
    """This process's sleepers. Only the event loop changes it."""

    def __init__(self) -> None:
        self.name = secrets.token_hex(8)
        self.closing = False
        self.parked: set[asyncio.Future[None]] = set()
        self._by_topic: defaultdict[str, set[asyncio.Future[None]]] = defaultdict(set)
        # When each topic was last woken, in fixed memory: a collision costs one extra check.
        self._woken_at = [0] * _SLOTS
        self._all_woken_at = 0
        self._outbox: set[str] = set()
        self._outbox_filled = asyncio.Event()
        self._awaited_heartbeat = ""

    async def sleep(self, sleep: Sleep) -> None:
        woken_at = [self._woken_at[hash(topic) % _SLOTS] for topic in sleep.topics]
        if max([self._all_woken_at, *woken_at]) >= sleep.since:
            return
        loop = asyncio.get_running_loop()
        future = loop.create_future()
        timer = loop.call_later(min(sleep.seconds, SWEEP_SECONDS), _rouse, future)
        self.parked.add(future)
        for topic in sleep.topics:
            self._by_topic[topic].add(future)
        try:
            await future
        finally:
            timer.cancel()
            self.parked.discard(future)
            for topic in sleep.topics:
                self._by_topic[topic].discard(future)
                if not self._by_topic[topic]:
                    del self._by_topic[topic]

    def publish(self, topics: Collection[str]) -> None:
        if settings.REDIS_URL:
            # Our own sleepers need not wait for the round trip, or for Redis to be up.
            self._deliver(topics)
        self._outbox.update(topics)
        self._outbox_filled.set()

    def wake_all(self) -> None:
        self._all_woken_at = time.monotonic_ns()
        for future in self.parked:
            _rouse(future)

    def _deliver(self, topics: Collection[str]) -> None:
        for topic in topics:
            self._woken_at[hash(topic) % _SLOTS] = time.monotonic_ns()
            for future in self._by_topic.get(topic, ()):
                _rouse(future)

    async def run(self) -> None:
        self.closing, self._outbox_filled = False, asyncio.Event()
        await asyncio.gather(self._receive(), self._drain_outbox(), self._watch_link())

    async def _receive(self) -> None:
        layer = _layer()
        while True:
            try:
                channel = await layer.new_channel()
                await layer.group_add(GROUP, channel)
                while True:
                    message = await layer.receive(channel)
                    if not (settings.REDIS_URL and message["sender"] == self.name):
                        self._deliver(message["topics"])
                    if message["heartbeat"] == self._awaited_heartbeat:
                        self._awaited_heartbeat = ""
            except Exception as error:
                logger.warning("Cannot subscribe to wake-ups (%r)", error)
                await asyncio.sleep(1)

    async def _drain_outbox(self) -> None:
        while await self._outbox_filled.wait():
            self._outbox_filled.clear()
            topics, self._outbox = self._outbox, set()
            await _send(topics)

    async def _watch_link(self) -> None:
        """Pub/sub drops messages silently, so poll while our own heartbeats go missing."""
        was_down = False
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            is_down = bool(self._awaited_heartbeat)
            if is_down or was_down:
                self.wake_all()
            was_down = is_down
            self._awaited_heartbeat = secrets.token_hex(8)
            await _send((), self._awaited_heartbeat)


_hub = _Hub()
background.service(_hub.run)
