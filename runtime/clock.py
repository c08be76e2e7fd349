"""Time as integer Unix milliseconds. Call it as `clock.now_ms()`, so that tests can move it."""

import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_datetime(at_ms: int) -> datetime:
    return _EPOCH + at_ms * _MILLISECOND


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


# A room's deadlines are shown again in every answer.
@lru_cache(maxsize=1024)
def iso(at_ms: int) -> str:
    return to_datetime(at_ms).isoformat(timespec="milliseconds").replace("+00:00", "Z")
