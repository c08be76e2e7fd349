"""Timing the same requests on the small and the large installation, turn and turn about."""

import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.table import Column, Table

from benchmarks.features.sites import Site
from benchmarks.load import Connection, Response

GROWTH_TARGET = 1.5

Timings = dict[str, list[float]]


class Visitor(Connection):
    """A connection to one installation that keeps the seconds that each feature took."""

    def __init__(self, site: Site) -> None:
        super().__init__(site.url)
        self.site, self.cast = site, site.cast
        self.timings: Timings = defaultdict(list)

    @contextmanager
    def timing(self, feature: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.timings[feature].append(time.perf_counter() - began)

    async def fetch(self, feature: str, *request: Any) -> Response:
        """Time one request, given as to `send`. A refusal fails the run."""
        with self.timing(feature):
            self.send(*request)
            response = await self.receive()
        assert response.status in (200, 204), (feature, response)
        return response


Scene = Callable[[Any], Awaitable[None]]


async def interleave(visitors: Sequence[Visitor], scenes: Sequence[Scene], rounds: int) -> None:
    """The first round warms caches and is not kept. Who goes first alternates."""
    for number in range(rounds + 1):
        for scene in scenes:
            for visitor in reversed(visitors) if number % 2 else visitors:
                async with visitor:
                    await scene(visitor)
        if number == 0:
            for visitor in visitors:
                visitor.timings.clear()


def growth_table(title: str, small: Timings, large: Timings) -> Table:
    """Times are medians, and so is the ratio: of neighbouring requests, which met equal load."""
    figures = (Column(name, justify="right") for name in ("Small, ms", "Large, ms", "Ratio"))
    table = Table(Column(title, overflow="fold"), *figures, f"Within {GROWTH_TARGET}x")
    for feature in small:
        pairs = zip(small[feature], large[feature], strict=True)
        ratio = statistics.median(slow / quick for quick, slow in pairs)
        table.add_row(
            feature,
            *(f"{statistics.median(each[feature]) * 1000:.1f}" for each in (small, large)),
            f"{ratio:.2f}",
            "yes" if ratio <= GROWTH_TARGET else "NO",
        )
    return table
