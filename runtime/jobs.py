"""Periodic work. Celery beat schedules these functions; without Redis, `serve` does."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from django.conf import settings
from django.dispatch import Signal

from runtime import background, db

logger = logging.getLogger(__name__)

Work = Callable[[], object]
W = TypeVar("W", bound=Work)

# Sent by each job that has run without an error.
finished = Signal()


@dataclass(frozen=True)
class Job:
    name: str
    seconds: float
    work: Work

    def run(self) -> None:
        db.drop_dead_connection()
        self.work()
        finished.send(self)


registry: dict[str, Job] = {}


def every(seconds: float, name: str) -> Callable[[W], W]:
    """Register a job. Runs may overlap on several workers, so it must claim its own work."""

    def register(work: W) -> W:
        registry[name] = Job(name, seconds, work)
        return work

    return register


@background.service
async def run_embedded() -> None:
    if settings.EMBEDDED_JOBS:
        await asyncio.gather(*map(_repeat, registry.values()))


async def _repeat(job: Job) -> None:
    # A thread each, so that a slow delivery never delays the reaper.
    with ThreadPoolExecutor(1, thread_name_prefix=job.name) as thread:
        while True:
            try:
                await asyncio.wrap_future(thread.submit(job.run))
            except Exception:
                logger.exception("The job %s failed", job.name)
            await asyncio.sleep(job.seconds)
