"""Request allowances kept in this process's memory, so that a check costs no query."""

import math
import threading
from collections import OrderedDict
from collections.abc import Hashable

from runtime.errors import RateLimited

MINUTE = 60
MAX_CALLERS = 50_000


def exceeded(what: str, wait_seconds: float, *, code: str = "rate_limit.exceeded") -> RateLimited:
    seconds = max(1, math.ceil(wait_seconds))
    return RateLimited(
        code, f"too many {what}", hint=f"try again in {seconds} s", retry_after_seconds=seconds
    )


class Allowances:
    """A token bucket for each caller. It holds a minute's allowance and refills evenly."""

    def __init__(self, max_callers: int = MAX_CALLERS) -> None:
        self._max_callers = max_callers
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()
        self._lock = threading.Lock()

    def spend(self, caller: Hashable, *, per_minute: int, now: float) -> None:
        cost = MINUTE / per_minute
        with self._lock:
            debt = max(self._full_at.get(caller, now) - now, 0) + cost
            # Half a request of slack absorbs rounding.
            if debt > MINUTE + cost / 2:
                raise exceeded(f"requests: the limit is {per_minute} a minute", debt - MINUTE)
            self._full_at[caller] = now + debt
            self._full_at.move_to_end(caller)
            if len(self._full_at) > self._max_callers:
                self._full_at.popitem(last=False)
