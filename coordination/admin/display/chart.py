"""Stacked bars of calls per day, as coordinates for an SVG template."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count

AXIS_LABELS = 5


@dataclass(frozen=True, slots=True)
class Day:
    day: date
    writes: int = 0
    reads: int = 0
    refusals: int = 0

    @property
    def total(self) -> int:
        return self.writes + self.reads + self.refusals


@dataclass(frozen=True, slots=True)
class Segment:
    """Sizes are percentages of the plot, so the chart stretches and its text does not."""

    kind: str
    top: float
    height: float


@dataclass(frozen=True, slots=True)
class Bar:
    day: Day
    left: float
    width: float
    segments: list[Segment]
    labelled: bool


@dataclass(frozen=True, slots=True)
class Chart:
    bars: list[Bar]
    ticks: list[int]


def stacked_bars(days: Sequence[Day]) -> Chart:
    step = _round_step(max(day.total for day in days))
    slot = 100 / len(days)
    every = max(1, len(days) // AXIS_LABELS)
    bars = [
        Bar(
            day,
            left=round((index + 0.15) * slot, 2),
            width=round(0.7 * slot, 2),
            segments=_stack(day, ceiling=4 * step),
            labelled=(len(days) - 1 - index) % every == 0,
        )
        for index, day in enumerate(days)
    ]
    return Chart(bars, ticks=[step * line for line in range(4, -1, -1)])


def _round_step(highest: int) -> int:
    """The smallest of 1, 2, 3, 5, 10, 20... of which four cover the highest bar."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 3, 5))
    return int(next(step for step in steps if 4 * step >= highest))


def _stack(day: Day, ceiling: int) -> list[Segment]:
    segments, top = [], 100.0
    for kind, calls in (("refusals", day.refusals), ("writes", day.writes), ("reads", day.reads)):
        if calls:
            # One refusal among a million calls must still be visible.
            height = max(100 * calls / ceiling, 1)
            top -= height
            segments.append(Segment(kind, round(top, 2), round(height, 2)))
    return segments
