"""Mixed load while servers and services die; then check that nothing was lost or repeated."""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx

from benchmarks import stage
from benchmarks.faults import judge
from benchmarks.faults.clients import LEASE_SECONDS, Client, Speaker
from benchmarks.faults.history import Post, Stored, Told
from benchmarks.faults.layouts import Cluster, Embedded, Layout
from benchmarks.load import Connection
from benchmarks.workloads import Agent, open_room
from tests.servers import eventually

WRITERS, ROOMS, SEATS = 6, 4, 4


async def play(
    layout: Layout, agents: list[Agent], options: argparse.Namespace
) -> tuple[Told, Counter[str]]:
    told, chance, faults = Told(), random.Random(options.seed), Counter()
    steps: list[Callable[[], Awaitable[None]]] = []
    async with Connection(layout.urls[0]) as connection:
        for agent in agents[:ROOMS]:
            times = {"lease_seconds": LEASE_SECONDS}
            for seat in await open_room(connection, agent, SEATS, speaking_turns=times):
                speaker = Speaker(layout.urls, told, chance.getrandbits(64))
                steps.append(speaker.sit(seat.path, seat.headers).take_turn)
    for agent in agents:
        client = Client(layout.urls, told, chance.getrandbits(64))
        steps.append(partial(client.write_and_read_a_row, agent))

    async def repeat(step: Callable[[], Awaitable[None]]) -> None:
        while not wrecking.done():
            await step()

    async def wreck() -> None:
        # Shuffled in whole rounds, so that a short run still meets every kind of fault.
        kinds = list(layout.faults)
        plan = [kind for _ in range(options.faults) for kind in chance.sample(kinds, len(kinds))]
        for number, kind in enumerate([*plan[: options.faults], None]):
            due = told.operations + options.operations / (options.faults + 1)
            while told.operations < due:
                await asyncio.sleep(0.05)
            if kind:
                failed_before = told.failed_attempts
                await asyncio.to_thread(layout.faults[kind])
                failed = told.failed_attempts - failed_before
                print(f"Fault {number + 1}: {kind}; {failed} attempts failed meanwhile", flush=True)
                faults[kind] += 1

    async with asyncio.TaskGroup() as group:
        wrecking = group.create_task(wreck())
        for step in steps:
            group.create_task(repeat(step))
    return told, faults


def read_back() -> Stored:
    from django.db import connection

    from provenance.models import Delta, Head, Manifest, Record

    connection.close()
    texts, posts = Counter(), []
    for record in Record.objects.filter(address__gte="ro", address__lt="rp").iterator():
        if record.address.startswith("row:"):
            texts[record.content["data"]] += 1
        elif grant := record.content.get("grant"):
            event, room = record.content["event"], record.address[5:].partition("/")[0]
            texts[event["data"]["body"]] += 1
            posts.append(Post(room, event["seq"], int(grant["epoch"]), grant["request_id"]))
    return Stored(
        Head.objects.get().rev,
        list(Delta.objects.order_by("rev").values_list("rev", flat=True)),
        texts,
        set(Manifest.objects.values_list("leaf_hash", flat=True)),
        posts,
    )


def wait_until_caught_up(layout: Layout, manifests: int) -> None:
    """Servers are ready, and a checkpoint covers every manifest: the jobs came back too."""
    for url in layout.urls:
        eventually(lambda url=url: httpx.get(f"{url}/readyz").is_success, seconds=90)

    def checkpoint_size() -> int:
        return int(httpx.get(f"{layout.urls[0]}/log/checkpoint").text.splitlines()[1])

    eventually(lambda: checkpoint_size() >= manifests, seconds=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embedded", action="store_true", help="one server on SQLite")
    parser.add_argument("--operations", type=int, default=100_000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        layout = (Embedded if options.embedded else Cluster)(stack, directory)
        agents = stage.enrol(layout.deployment, WRITERS)
        layout.start()
        began = time.monotonic()
        told, faults = asyncio.run(play(layout, agents, options))
        stored = read_back()
        wait_until_caught_up(layout, len(stored.manifest_leaves))
        found = judge.breaches(told, stored)
        checked = layout.deployment.run("log", "check")
        if checked.returncode:
            found.append(f"log check failed: {checked.stdout}{checked.stderr}")

    print(
        f"{told.operations} operations and {faults.total()} faults {dict(faults)} "
        f"in {time.monotonic() - began:.0f} s: {len(told.acknowledged)} writes acknowledged "
        f"({len(stored.posts)} in turns), {len(told.manifest_leaves)} manifests held, "
        f"slowest wake {told.slowest_wake_seconds:.1f} s, {len(found)} breaches."
    )
    sys.exit("\n".join(found[:50]) or None)


main()
