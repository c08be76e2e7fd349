"""Many waits parked in one worker: what each holds, and whether each is woken."""

import asyncio
import re
import resource
import statistics
import sys
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import psycopg
from rich.table import Table

from benchmarks.features.cast import PRINCIPAL
from benchmarks.features.sites import Site, status
from benchmarks.load import Connection
from benchmarks.workloads import Agent, Speaker, open_room
from provenance.signing import Signer

KILOBYTES_TARGET = 25
SEATS = 100
WAIT_SECONDS = 50
# A wait also looks again every 20 seconds, so a lost wake-up would show as a late answer.
LOST_AFTER_SECONDS = 5


async def measure(site: Site, count: int) -> Table:
    """Each wait has a seat and a connection of its own, and one post wakes a room's waits."""
    founder, pid = Agent(PRINCIPAL, site.cast.token, Signer(site.cast.seed)), site.server.pid
    seats = min(count, SEATS)
    async with AsyncExitStack() as stack:
        control = await stack.enter_async_context(Connection(site.url))
        rooms = [
            await open_room(control, founder, seats + 1, conversation_policy="open")
            for _ in range(count // seats)
        ]
        count = len(rooms) * seats
        before = _held(site, pid)
        parked, ends_at = [], time.monotonic() + WAIT_SECONDS
        for _, *listeners in rooms:
            parked.append(
                [await stack.enter_async_context(Connection(site.url)) for _ in listeners]
            )
            for connection, seat in zip(parked[-1], listeners, strict=True):
                path = f"{seat.path}/next-action?for=activity&wait={WAIT_SECONDS}"
                connection.send(path, seat.headers)
            await _until_parked(site, control, len(parked) * seats, ends_at)
        after = _held(site, pid)
        delays = [
            delay
            for (poster, *_), connections in zip(rooms, parked, strict=True)
            for delay in await _wake(control, poster, connections)
        ]

    each = (after["kilobytes"] - before["kilobytes"]) / count
    lost = sum(delay > LOST_AFTER_SECONDS for delay in delays)
    table = Table(f"{count:,} parked waits", "Measured", "Target")
    table.add_row("Memory each, KB", f"{each:.1f}", str(KILOBYTES_TARGET))
    for name in ("threads", "database connections"):
        table.add_row(name.capitalize(), f"{before[name]} before, {after[name]} parked", "")
    table.add_row("Wakes lost", str(lost), "0")
    spread = f"median {statistics.median(delays) * 1000:.0f}, most {max(delays) * 1000:.0f}"
    table.add_row(f"A post wakes {seats}, ms", spread, "")
    return table


def allow_connections(count: int) -> None:
    """Raise this process's limit on open files, which the servers that it starts inherit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count + 1000), hard))


async def _until_parked(site: Site, control: Connection, count: int, ends_at: float) -> None:
    while time.monotonic() < ends_at:
        control.send("/metrics", {"Authorization": f"Bearer {site.metrics_token}"})
        metrics = (await control.receive()).body
        if float(re.search(rb"\ncoordination_parked_requests (\S+)", metrics)[1]) >= count:
            return
        await asyncio.sleep(0.01)
    sys.exit(f"The first waits ran out before {count:,} were parked: the machine is too busy.")


async def _wake(control: Connection, poster: Speaker, parked: list[Connection]) -> list[float]:
    async def delay(connection: Connection) -> float:
        reply = (await connection.receive()).json()
        return time.perf_counter() - posted_at if reply["status"] == "activity" else float("inf")

    posted_at = time.perf_counter()
    post = control.call(f"{poster.path}/discuss", poster.headers, {"body": poster.text})
    _, *delays = await asyncio.gather(post, *map(delay, parked))
    return delays


def _held(site: Site, pid: int) -> dict[str, int]:
    return {
        "kilobytes": status(pid, "VmRSS"),
        "threads": status(pid, "Threads"),
        "database connections": _database_connections(site, pid),
    }


def _database_connections(site: Site, pid: int) -> int:
    if url := site.env.get("DATABASE_URL"):
        others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
        with psycopg.connect(url) as database:
            return database.execute(f"SELECT FROM pg_stat_activity WHERE {others}").rowcount
    count = 0
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            count += descriptor.readlink().suffix == ".sqlite3"
    return count
