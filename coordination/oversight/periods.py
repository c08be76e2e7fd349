"""Whole days in UTC, as officers name them."""

from dataclasses import dataclass
from datetime import date
from typing import Self

from django.db.models import Q

from provenance.selection import Selection
from runtime import clock

DAY_MS = 86_400_000
_EPOCH_DAY = date(1970, 1, 1).toordinal()


def day_of(at_ms: int) -> date:
    return date.fromordinal(_EPOCH_DAY + at_ms // DAY_MS)


def start_of(day: date) -> int:
    return (day.toordinal() - _EPOCH_DAY) * DAY_MS


def today() -> date:
    return day_of(clock.now_ms())


@dataclass(frozen=True, slots=True)
class Period:
    """Both days are included. None leaves that end open."""

    since: date | None = None
    until: date | None = None

    @classmethod
    def around(cls, selection: Selection) -> Self:
        """The whole days that a selection touches."""
        since, until = selection.since_ms, selection.until_ms
        return cls(day_of(since) if since else None, day_of(until - 1) if until else None)

    @property
    def since_ms(self) -> int | None:
        return start_of(self.since) if self.since else None

    @property
    def until_ms(self) -> int | None:
        """The first instant after the period."""
        return start_of(self.until) + DAY_MS if self.until else None

    @property
    def days(self) -> tuple[date, date]:
        return self.since or date.min, self.until or date.max

    def covers(self, column: str) -> Q:
        """A filter on a column of milliseconds."""
        bounds = {f"{column}__gte": self.since_ms, f"{column}__lt": self.until_ms}
        return Q(**{lookup: bound for lookup, bound in bounds.items() if bound is not None})

    def as_query(self) -> dict[str, str]:
        days = {"since": self.since, "until": self.until}
        return {name: day.isoformat() for name, day in days.items() if day}

    def __str__(self) -> str:
        if self.since is None:
            return f"everything up to {self.until or today()}"
        return f"{self.since} to {self.until or today()}"
