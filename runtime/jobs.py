"""Periodic work. Celery beat schedules these functions; without Redis, `serve` does."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from django.conf import settings
from django.dispatch import Signal

from runtime import background, db

logger = logging.getLogger(__name__)

Work = Callable[[], object]
W = TypeVar("W", bound=Work)

MAX_STALLED_RUNS = 16

# Sent by each job that has run without an error.
finished = Signal()


@dataclass(frozen=True)
class Job:
    name: str
    seconds: float
    work: Work
    # Where the runs of a job that may stall go on, once their caller has stopped waiting.
    threads: ThreadPoolExecutor | None = None

    def run(self) -> None:
        if self.threads is None:
            self._run()
        else:
            wait([self.threads.submit(self._run)], timeout=self.seconds)

    def _run(self) -> None:
        try:
            db.drop_dead_connection()
            self.work()
            finished.send(self)
        except Exception:
            logger.exception("The job %s failed", self.name)


registry: dict[str, Job] = {}


def every(seconds: float, name: str, *, may_stall: bool = False) -> Callable[[W], W]:
    """Register a job. Runs may overlap on several workers, so it must claim its own work.

    A job that waits on other people's servers `may_stall`. A run of it that outlasts `seconds`
    finishes in the background, and holds up neither the next run nor a Celery worker.
    """

    def register(work: W) -> W:
        threads = ThreadPoolExecutor(MAX_STALLED_RUNS, name) if may_stall else None
        registry[name] = Job(name, seconds, work, threads)
        return work

    return register


@contextmanager
def contained(item: object) -> Iterator[None]:
    """Around the work on one item, so that its fault does not keep those after it waiting."""
    try:
        yield
    except Exception:
        logger.exception("The work on %s failed", item)


@background.service
async def run_embedded() -> None:
    if settings.EMBEDDED_JOBS:
        await asyncio.gather(*map(_repeat, registry.values()))


async def _repeat(job: Job) -> None:
    # A thread each, so that a slow job never delays the reaper.
    with ThreadPoolExecutor(1, thread_name_prefix=job.name) as thread:
        while True:
            await asyncio.wrap_future(thread.submit(job.run))
            await asyncio.sleep(job.seconds)
