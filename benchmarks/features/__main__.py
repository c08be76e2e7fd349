"""Each feature through each door, on a large installation beside one a hundredth of its size."""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

import uvloop
from rich.console import Console

from benchmarks.features import commands, doors, pages, sites, waits
from benchmarks.features.cast import Size
from benchmarks.features.rounds import Scene, Visitor, growth_table, interleave
from benchmarks.features.sites import Site
from tests.a2a import scenario_agent
from tests.services import Redis

DATABASES = ["sqlite", "postgresql"]
PARTS = ["doors", "commands", "admin", "log", "waits"]
GROWTH = 100

console = Console(width=130)


def compare(title: str, visitors: list[Visitor], scenes: list[Scene], rounds: int) -> None:
    uvloop.run(interleave(visitors, scenes, rounds))
    console.print(growth_table(title, *(visitor.timings for visitor in visitors)))


def measure_growth(both: list[Site], options: argparse.Namespace) -> None:
    # A longer step needs fewer rounds to rise above the noise.
    fewer, fewest = (max(1, options.rounds // divisor) for divisor in (3, 7))
    if "doors" in options.part:
        with scenario_agent.running() as upstream:
            for site in both:
                site.command("agent", "add", "echo", "--url", upstream.url)
            compare("Feature", list(map(doors.Caller, both)), doors.SCENES, options.rounds)
        compare("Whole history", list(map(doors.Caller, both)), [doors.whole_history], fewest)
    if "commands" in options.part:
        compare("Command", list(map(Visitor, both)), [commands.quick], fewest)
    if "admin" in options.part:
        overseers = list(map(pages.Overseer, both))
        compare("Admin page", overseers, pages.scenes(overseers), fewer)
    if "log" in options.part:
        runs = dict(zip(("small", "large"), map(commands.whole_log, both), strict=True))
        console.print(commands.whole_log_table(runs))
        console.print(commands.verification_table(runs))


def measure(database: str, scratch: Path, options: argparse.Namespace) -> None:
    large = Size(options.deltas, options.events, options.seats)
    small = Size(options.deltas // GROWTH, options.events // GROWTH, options.seats)
    if set(options.part) - {"waits"}:
        with ExitStack() as stack:
            console.print(f"Filling {database} to {large.deltas:,} deltas…")
            kept = options.keep and options.keep / database
            both = [
                stack.enter_context(sites.filled(database, scratch / "small", small)),
                stack.enter_context(sites.filled(database, scratch / "large", large, kept)),
            ]
            for site in both:
                site.serve_one_worker()
            measure_growth(both, options)
    if "waits" in options.part:
        with ExitStack() as stack:
            waits.allow_connections(options.waits)
            site = stack.enter_context(sites.filled(database, scratch / "waits", Size(0, 0, 1)))
            if database == "postgresql":
                site.env["REDIS_URL"] = stack.enter_context(Redis()).url()
            site.serve_one_worker()
            console.print(uvloop.run(waits.measure(site, options.waits)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--deltas", type=int, default=1_000_000, help="in the large log")
    parser.add_argument("--events", type=int, default=100_000, help="in its longest room")
    parser.add_argument("--seats", type=int, default=200, help="in the most crowded room")
    parser.add_argument("--waits", type=int, default=10_000, help="parked at once")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument(
        "--keep",
        type=lambda text: Path(text).resolve(),
        metavar="DIRECTORY",
        help="keep the large installations there, and reuse those that this version left",
    )
    options = parser.parse_args()
    for database in options.database:
        console.rule(database)
        with tempfile.TemporaryDirectory(prefix="coordination-features-") as scratch:
            # PostgreSQL may run as another user.
            Path(scratch).chmod(0o711)
            measure(database, Path(scratch), options)


if __name__ == "__main__":
    main()
