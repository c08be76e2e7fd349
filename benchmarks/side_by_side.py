"""Coordination beside the official A2A server, on one PostgreSQL, in interleaved rounds."""

import argparse
import asyncio
import os
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import uvloop
from rich.console import Console
from rich.table import Table

from benchmarks import stage
from benchmarks.load import Connection, Round, Step, closed_loop
from benchmarks.workloads import A2A, Agent, open_room
from tests.servers import Deployment
from tests.services import PostgreSQL, Redis

WORKERS = 2
CONNECTIONS = 32
PRINCIPALS = 200
ROOMS, SEATS = 50, 8

console = Console(width=110)
Samples = dict[tuple[str, str], list[float]]


async def measure(
    urls: dict[str, str], agents: list[Agent], options: argparse.Namespace
) -> Samples:
    callers = {name: A2A(agents, signed=name == "ours") for name in urls}
    for name, url in urls.items():
        console.print(f"Filling {name} with {options.tasks} tasks…")
        while len(callers[name].tasks) < options.tasks:
            await closed_loop(url, [callers[name].send_message] * CONNECTIONS, 2)
    async with Connection(urls["ours"]) as connection:
        lone_room, *rooms = [
            await open_room(connection, agents[n], SEATS) for n in range(ROOMS + 1)
        ]

    async def run(name: str, steps: list[Step], seconds: float = options.seconds) -> Round:
        # So that nobody's round pays for what our jobs still have to do after the one before.
        await asyncio.to_thread(stage.finish_jobs)
        return await closed_loop(urls[name], steps, seconds)

    samples: Samples = defaultdict(list)
    for number in range(options.rounds):
        console.print(f"Round {number + 1} of {options.rounds}…")
        for work in ("send_message", "get_task"):
            for name in urls:
                steps = [getattr(callers[name], work)] * CONNECTIONS
                samples[work, name].append((await run(name, steps)).per_second)
        cycles = await run("ours", [speaker.take_turn for room in rooms for speaker in room])
        samples["cycles", "ours"].append(cycles.per_second)

        alone = await run("peer", [callers["peer"].send_message], options.seconds / 2)
        samples["latency", "peer"].append(alone.median_ms)
        lone_room[0].handoffs.clear()
        await run("ours", [seat.take_turn for seat in lone_room], options.seconds / 2)
        samples["latency", "ours"].append(statistics.median(lone_room[0].handoffs) * 1000)
    return samples


def report(samples: Samples) -> Table:
    table = Table("Work", "Ours", "Against", "Theirs", "Ratio", "Range", "Target", "Met")
    for label, ours, theirs, target in (
        ("SendMessage /s", "send_message", ("send_message", "peer"), 5),
        ("SendMessage /s", "send_message", ("send_message", "tuned peer"), 2),
        ("GetTask /s", "get_task", ("get_task", "peer"), 2),
        ("GetTask /s", "get_task", ("get_task", "tuned peer"), None),
        ("Turn cycles /s", "cycles", ("send_message", "peer"), 2),
        ("Hand-off p50, ms", "latency", ("latency", "peer"), 2),
    ):
        pairs = zip(samples[ours, "ours"], samples[theirs], strict=True)
        ratios = [b / a if ours == "latency" else a / b for a, b in pairs]
        ratio = statistics.median(ratios)
        table.add_row(
            label,
            f"{statistics.median(samples[ours, 'ours']):.1f}",
            theirs[1] + (" SendMessage" if ours in ("cycles", "latency") else ""),
            f"{statistics.median(samples[theirs]):.1f}",
            f"{ratio:.2f}x",
            f"{min(ratios):.1f}-{max(ratios):.1f}",
            f"{target}x" if target else "",
            ("yes" if ratio >= target else "NO") if target else "",
        )
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--tasks", type=int, default=10_000)
    options = parser.parse_args()

    with PostgreSQL() as postgresql, Redis() as redis, tempfile.TemporaryDirectory() as directory:
        os.environ.update(DATABASE_URL=postgresql.url(), REDIS_URL=redis.url())
        with Deployment(Path(directory)) as ours:
            agents = stage.enrol(ours, PRINCIPALS)
            urls = {
                "ours": ours.serve("--workers", str(WORKERS)),
                "peer": stage.start_peer(ours, postgresql.create("peer"), WORKERS, tuned=False),
                "tuned peer": stage.start_peer(
                    ours, postgresql.create("tuned"), WORKERS, tuned=True
                ),
            }
            ours.celery("worker", "--concurrency", "2")
            ours.celery("beat")
            with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
                console.print(report(runner.run(measure(urls, agents, options))))


if __name__ == "__main__":
    main()
